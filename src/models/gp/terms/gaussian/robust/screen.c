/* The linear model is probabilistic PCA (Tipping and Bishop 1999) of the standardized columns, with
 * enough components to follow a curved sheet, and what they leave of each column as its noise. */
#include "models/gp/terms/gaussian/robust/screen.h"

#include "base/numbers.h"
#include "models/gp/data/pca.h"
#include "models/gp/posterior/classifier.h"

enum { MOST_COMPONENTS = 16, ROWS_A_COMPONENT = 10, MOST_ROUNDS = 6 };

#define LEAST_NOISE 1e-3   /* of a column's variance */
#define SETTLED_SHARE 0.05 /* of the outliers: a smaller change in their count is the last */

/* A row is let off this many times the usual variance. What the linear model misses at the edges of
 * the sheet is no noise. */
#define ROW_TOLERANCE 4.0
#define SIZE_TOLERANCE 10.0 /* likewise, of the entries themselves */

typedef struct {
    const problem *job;
    const contaminated_t *likelihood;
    targets *Y;
    size_t count;                    /* of components */
    double *scale;                   /* [D]: the columns' usual spreads in the data's units */
    double *scores, *components, *y; /* [rows, count], [count, D] by position, [D] */
    double eigenvalues[MOST_COMPONENTS];
    outlier_classifier classifier;
    tangent complete; /* the same model, solved for a row with all its entries */
} screening;

static size_t component_count(const table *data) {
    return min_size(MOST_COMPONENTS,
                    min_size(data->columns / 2, data->rows.total / ROWS_A_COMPONENT));
}

/* A row far out in most columns would be a component of its own, and so be explained. Its share of
 * the variance is made to fall as it grows. */
static double weight_by_size(const screening *it, size_t n) {
    double squares = 0, entries = 0;
    for (size_t d = 0; d < it->Y->data->columns; d++) {
        const double entry = targets_entry(it->Y, n, d);
        if (!isnan(entry) && !targets_is_outlier(it->Y, n, d) &&
            fabs(entry) >= it->likelihood->leeway[d]) {
            squares += square(entry / it->likelihood->spread[d]);
            entries++;
        }
    }
    const double ratio = SIZE_TOLERANCE * (entries + 2) / (squares + 2);
    return fmin(1, square(ratio));
}

static status fit_linear_model(screening *it, const problem *job, targets *Y, failure *error) {
    const size_t D = Y->data->columns, K = it->count;
    targets_measure(job->ranks, Y);
    targets standardized = *Y;
    standardized.scale = it->scale;
    TRY(pca_find(job, &standardized, K, it->scores, K, it->eigenvalues, it->components, error));
    const double discarded = fmax(0, (double)D - vector_sum(it->eigenvalues, K)) / (double)(D - K);
    for (size_t position = 0; position < D; position++) {
        const size_t d = Y->order[position];
        const double spread = it->likelihood->spread[d];
        double explained = 0;
        for (size_t k = 0; k < K; k++) {
            const double slope = tangent_slopes(&it->classifier.line, k)[d] =
                spread * it->components[k * D + position] *
                sqrt(fmax(0, it->eigenvalues[k] - fmin(discarded, it->eigenvalues[K - 1])));
            explained += square(slope);
        }
        const double variance = Y->squares[position] / fmax(1, Y->inliers[position]);
        it->classifier.var[d] = fmax(variance - explained, LEAST_NOISE * square(spread));
    }
    return STATUS_OK;
}

static const double ORIGIN[MOST_COMPONENTS];

static void solve_complete_row(screening *it) {
    tangent *line = &it->complete;
    matrix_copy(mat(it->classifier.line.plane, 1 + line->dims, line->width),
                mat(line->plane, 1 + line->dims, line->width));
    for (size_t d = 0; d < line->columns; d++) {
        line->precision[d] = 1 / it->classifier.var[d];
        it->y[d] = 0;
    }
    tangent_solve(line, it->y, ORIGIN);
    tangent_find_variances(line);
}

/* Most rows have no gap, and no entry that the classifier would try. They share one factorisation,
 * which then gives their chi-square. */
static bool is_plainly_clean(screening *it) {
    tangent *line = &it->complete;
    for (size_t d = 0; d < line->columns; d++)
        if (isnan(it->y[d]) || classifier_is_far(&it->classifier, it->likelihood, it->y, d))
            return false;
    tangent_solve_again(line, it->y);
    for (size_t d = 0; d < line->columns; d++)
        if (line->precision[d] * square(line->residual[d]) >
            LEAST_LOO_SQUARE * tangent_kept(line, d))
            return false;
    return true;
}

/* Gives the count of outliers on all ranks. */
static double impute_rows(screening *it) {
    const targets *Y = it->Y;
    const size_t D = Y->data->columns;
    double outliers = 0;
    solve_complete_row(it);
    for (size_t n = 0; n < Y->data->rows.count; n++) {
        targets_load_entries(Y, n, it->y);
        const bool is_clean = is_plainly_clean(it);
        const tangent *line = is_clean ? &it->complete : &it->classifier.line;
        if (!is_clean)
            outliers +=
                (double)classifier_find_outliers(&it->classifier, it->likelihood, it->y, ORIGIN, 1);
        double entries = 0;
        for (size_t d = 0; d < D; d++) {
            const bool is_outlier = !is_clean && it->classifier.is_outlier[d];
            targets_set_fill(Y, n, d, is_outlier ? tangent_predict(line, d) : NAN);
            entries += line->precision[d] > 0;
        }
        targets_imputation(Y, n)->weight =
            fmin(weight_by_size(it, n),
                 ROW_TOLERANCE * contaminated_t_weight(it->likelihood, entries, line->squares));
    }
    comm_sum(it->job->ranks, &outliers, 1);
    return outliers;
}

static status screen_alone(screening *it, failure *error) {
    for (size_t n = 0; n < it->Y->data->rows.count; n++)
        targets_imputation(it->Y, n)->weight = weight_by_size(it, n);
    double before = 0;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        TRY(fit_linear_model(it, it->job, it->Y, error));
        const double outliers = impute_rows(it);
        if (fabs(outliers - before) <= SETTLED_SHARE * outliers)
            break;
        before = outliers;
    }
    return STATUS_OK;
}

/* The earlier rows are taken without the fills of a relaxed draft. */
static status screen_after(screening *it, const view *earlier, pool *memory, failure *error) {
    const targets *Y = &earlier->Y;
    targets classified;
    TRY(targets_create(it->job->ranks, Y->data, Y->offset, Y->scale, memory, &classified, error));
    classified.batch_offsets = Y->batch_offsets;
    classified.batch_of = Y->batch_of;
    classified.imputations = Y->imputations;
    classified.imputation_stride = Y->imputation_stride;
    TRY(fit_linear_model(it, earlier->job, &classified, error));
    impute_rows(it);
    return STATUS_OK;
}

static status screen(screening *it, const view *earlier, pool *memory, failure *error) {
    TRY(comm_check_pool(it->job->ranks, memory, error));
    for (size_t d = 0; d < it->Y->data->columns; d++)
        it->scale[d] = it->Y->scale[d] * it->likelihood->spread[d];
    return earlier ? screen_after(it, earlier, memory, error) : screen_alone(it, error);
}

status screen_rows(const kernel_set *simd, view *table, const view *earlier,
                   const contaminated_t *likelihood, failure *error) {
    targets *Y = &table->Y;
    const size_t D = Y->data->columns, K = component_count(Y->data);
    if (K == 0)
        return STATUS_OK;
    pool memory = {0};
    screening it = {.job = table->job,
                    .likelihood = likelihood,
                    .Y = Y,
                    .count = K,
                    .scale = pool_doubles(&memory, D, 1),
                    .scores =
                        pool_doubles(&memory, (earlier ? earlier : table)->Y.data->rows.count, K),
                    .components = pool_doubles(&memory, K, D),
                    .y = pool_doubles(&memory, D, 1),
                    .classifier = classifier_create(simd, D, K, &memory),
                    .complete = tangent_create(simd, D, K, &memory)};
    const status result = screen(&it, earlier, &memory, error);
    pool_free(&memory);
    return result;
}

double screen_bytes(const table *data) {
    const size_t K = component_count(data);
    return pca_bytes(data, K) + 8 * (double)K * (double)(data->rows.count + 7 * data->columns);
}
