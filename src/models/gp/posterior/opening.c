#include "models/gp/posterior/opening.h"

#include <string.h>

#include "base/limits.h"
#include "base/numbers.h"
#include "models/gp/covariance/choose.h"
#include "models/gp/covariance/covariates.h"
#include "models/gp/posterior/tangent.h"

static status read_patterns(const bundle *stored, size_t count, size_t *pattern, failure *error) {
    const array *item = bundle_find(stored, "posterior/pattern");
    for (size_t d = 0; d < array_length(item); d++) {
        const double index = item->type == ELEMENT_INTEGER
                                 ? (double)((const int64_t *)item->data)[d]
                                 : ((const double *)item->data)[d];
        if (index >= (double)count)
            return REFUSE(error, "/posterior/pattern holds %g, but there are %zu patterns", index,
                          count);
        pattern[d] = (size_t)index;
    }
    return STATUS_OK;
}

void posterior_reload(posterior *fit) {
    layout_read(&fit->vector, fit->stored, fit->x);
    fit->features->kind->adopt(fit->features, fit->stored);
    fit->features->kind->load(fit->features, fit->x);
}

/* The covariance alone makes up the vector here. */
static status open_covariance(const problem *job, const bundle *stored, pool *memory,
                              posterior *fit, failure *error) {
    const size_t J = bundle_extent(stored, "params/covariate_var", 0);
    build_context build = {.job = job,
                           .stored = stored,
                           .dims = fit->dims,
                           .points = fit->points - J,
                           .vector = &fit->vector,
                           .buffer = &fit->buffer,
                           .memory = memory,
                           .covariates = J,
                           .guided = &fit->guided};
    TRY(comm_agree(job->ranks, kernels_choose(job->settings->simd, &build.simd, error), error));
    fit->simd = build.simd;
    const covariance_family *family;
    TRY(covariance_choose(&build, &family, error));
    fit->features = covariates_add(
        &build, family->build(&build, NULL, fit->columns, POSTERIOR_LANES), NULL, fit->columns);
    layout_settle(&fit->vector);
    exchange_settle(&fit->buffer, memory);
    fit->x = pool_doubles(memory, layout_length(&fit->vector), 1);
    TRY(comm_check_pool(job->ranks, memory, error));
    posterior_reload(fit);
    return STATUS_OK;
}

static void read_levels(const bundle *stored, const char *level, const char *by_column,
                        size_t columns, double *values) {
    const double *factors = bundle_doubles(stored, by_column),
                 common = bundle_number(stored, level);
    for (size_t d = 0; d < columns; d++)
        values[d] = common * (factors ? factors[d] : 1);
}

/* The usual row has none of the levels, and each number's offset. */
static status open_known(const bundle *stored, pool *memory, posterior *fit, failure *error) {
    const size_t J = fit->features->known, F = fit->points - J, D = fit->columns;
    const double *is_level = bundle_doubles(stored, "covariates/is_level"),
                 *offset = bundle_doubles(stored, "params/covariate_offset");
    fit->known = known_features_create(J, memory);
    fit->centred_known = known_features_create(J, memory);
    fit->usual_effect = pool_doubles(memory, D, 1);
    fit->by_feature = mat(pool_doubles(memory, F, tangent_width(D)), F, tangent_width(D));
    TRY(pool_check(memory, error));
    double *usual = fit->known.usual;
    for (size_t j = 0; j < J; j++)
        usual[j] = is_level && is_level[j] != 0 ? 0 : offset[j];
    matrix_copy(matrix_rows(posterior_known_features(fit, usual), F, J), mat(usual, J, 1));
    for (size_t j = 0; j < J; j++)
        fit->centred_known.usual[j] = usual[j] - (fit->feature_mean ? fit->feature_mean[F + j] : 0);
    return STATUS_OK;
}

static void derive_from_weights(posterior *fit) {
    const size_t J = fit->features->known, D = fit->columns;
    matrix_copy(fit->weights, fit->feature_weights);
    matrix_triangular_multiply(FROM_RIGHT, fit->whitener, fit->feature_weights);
    matrix_transpose(mat_strided(fit->feature_weights.at, D, fit->points - J, fit->points),
                     fit->by_feature);
    matrix_multiply(1, mat_strided(fit->weights.at + fit->points - J, D, J, fit->points),
                    mat(fit->known.usual, J, 1), 0, mat(fit->usual_effect, D, 1));
}

void posterior_enter_batch(posterior *fit, size_t batch) {
    const size_t D = fit->columns;
    if (fit->batches.count == 0)
        return;
    matrix_copy(mat(bundle_doubles(fit->stored, "posterior/weights"), D, fit->points),
                fit->weights);
    memcpy((double *)fit->offset, bundle_doubles(fit->stored, "params/offset"), D * sizeof(double));
    if (batch < fit->batches.count)
        batch_functions_add(&fit->batches, batch, fit->scale, fit->weights, (double *)fit->offset);
    derive_from_weights(fit);
}

/* With batches the weights and the offsets are its own. */
static status open_means(const problem *job, pool *memory, posterior *fit, failure *error) {
    size_t batch;
    const bool is_in_batch = problem_shown_batch(job, &batch);
    if (!bundle_find(fit->stored, BATCH_WEIGHTS) && !is_in_batch) {
        derive_from_weights(fit);
        return STATUS_OK;
    }
    TRY(batch_functions_open(fit->stored, &fit->batches, error));
    fit->weights.at = pool_doubles(memory, fit->columns, fit->points);
    fit->offset = pool_doubles(memory, fit->columns, 1);
    TRY(pool_check(memory, error));
    posterior_enter_batch(fit, batch);
    return is_in_batch ? departure_variance_open(&fit->batches, batch, fit->feature_mean,
                                                 &fit->centred_known, POSTERIOR_LANES, memory,
                                                 &fit->departure, error)
                       : STATUS_OK;
}

static status open_functions(const problem *job, pool *memory, posterior *fit, failure *error) {
    const bundle *stored = fit->stored;
    const size_t M = fit->points, D = fit->columns,
                 G = bundle_extent(stored, "posterior/covariance", 0);
    size_t *pattern = pool_take(memory, D, sizeof *pattern);
    double *gamma = pool_doubles(memory, D, 1);
    TRY(pool_check(memory, error));
    TRY(open_known(stored, memory, fit, error));
    TRY(read_patterns(stored, G, pattern, error));
    for (size_t d = 0; d < D; d++)
        gamma[d] = fit->signal_var[d] / fit->noise_var[d];
    TRY(open_means(job, memory, fit, error));
    TRY(shrinkage_open(mat(bundle_doubles(stored, "posterior/covariance"), G, M * M), M, pattern,
                       gamma, D, &fit->centred_known, POSTERIOR_LANES, memory, &fit->shrunk,
                       error));
    const size_t S = min_size(bundle_extent(stored, "posterior/lone_directions", 0),
                              bundle_extent(stored, "posterior/lone_variances", 0));
    return shrinkage_take_leverage_rows(
        &fit->shrunk, mat(bundle_doubles(stored, "posterior/lone_directions"), S, M),
        mat(bundle_doubles(stored, "posterior/lone_variances"), S, D), POSTERIOR_LANES, memory,
        error);
}

status posterior_stored_sizes(const bundle *stored, size_t *dims, size_t *points, failure *error) {
    *points = bundle_extent(stored, "params/inducing", 0);
    *dims = bundle_extent(stored, "params/inducing", 1);
    if (*points < 1 || *points > LIMIT_INDUCING || *dims < 1)
        return REFUSE(
            error, "/params/inducing is %zu x %zu; it takes 1 to %d rows and at least one column",
            *points, *dims, LIMIT_INDUCING);
    if (!bundle_find(stored, "params/covariate_var") !=
        !bundle_find(stored, "params/covariate_offset"))
        return REFUSE(error, "/params/covariate_var and /params/covariate_offset go together");
    return STATUS_OK;
}

static status read_likelihood(const bundle *stored, posterior *fit, failure *error) {
    const char *name = bundle_text(stored, "params/likelihood");
    fit->likelihood = likelihood_find(name);
    if (!fit->likelihood)
        return REFUSE(error, "/params/likelihood is '%.100s', which this version does not know",
                      name);
    const char *dataset = fit->likelihood->parameter;
    const double *parameter = dataset ? bundle_doubles(stored, dataset) : NULL;
    for (size_t d = 0; d < fit->columns; d++)
        fit->parameter[d] = parameter ? parameter[d] : 1;
    TRY(contaminated_t_read(stored, &fit->robust, error));
    if (posterior_is_gaussian(fit))
        return STATUS_OK;
    fit->column_mean = bundle_doubles(stored, "posterior/column_mean");
    fit->feature_mean = bundle_doubles(stored, "posterior/feature_mean");
    if (bundle_extent(stored, "posterior/depth_prior", 0) == 2)
        fit->depth_prior = bundle_doubles(stored, "posterior/depth_prior");
    if (!fit->column_mean || (dataset && !parameter))
        return REFUSE(error, "/%s is missing, and the %s likelihood needs it",
                      fit->column_mean ? dataset : "posterior/column_mean", name);
    return STATUS_OK;
}

status posterior_open(const problem *job, const bundle *stored, pool *memory, posterior **opened,
                      failure *error) {
    size_t Q, M;
    TRY(posterior_stored_sizes(stored, &Q, &M, error));
    M += bundle_extent(stored, "params/covariate_var", 0);
    if (bundle_extent(stored, "posterior/whitener", 0) != M)
        return REFUSE(
            error,
            "/posterior/whitener should have %zu rows, one for each inducing point and covariate",
            M);
    const size_t D = bundle_extent(stored, "params/offset", 0);
    posterior *fit = *opened = pool_take(memory, 1, sizeof *fit);
    TRY(comm_check_pool(job->ranks, memory, error));
    *fit = (posterior){.dims = Q,
                       .points = M,
                       .columns = D,
                       .stored = stored,
                       .takes_shortcuts = job->settings->shortcuts,
                       .signal_var = pool_doubles(memory, D, 1),
                       .noise_var = pool_doubles(memory, D, 1),
                       .parameter = pool_doubles(memory, D, 1),
                       .offset = bundle_doubles(stored, "params/offset"),
                       .scale = bundle_doubles(stored, "params/scale"),
                       .whitener = mat(bundle_doubles(stored, "posterior/whitener"), M, M),
                       .weights = mat(bundle_doubles(stored, "posterior/weights"), D, M),
                       .feature_weights = mat(pool_doubles(memory, D, M), D, M),
                       .feature_tangent = pool_doubles(memory, M, 1 + Q)};
    TRY(guide_read(stored, Q, &fit->guided, error));
    TRY(open_covariance(job, stored, memory, fit, error));
    TRY(read_likelihood(stored, fit, error));
    read_levels(stored, "params/signal_var", "params/column_signal", D, fit->signal_var);
    read_levels(stored, "params/noise_var", "params/column_noise", D, fit->noise_var);
    return comm_agree(job->ranks, open_functions(job, memory, fit, error), error);
}

/* With the D M + 2 M^2 of posterior_averaged. At most D - G patterns have several columns. */
double posterior_bytes(size_t points, size_t columns, size_t patterns, size_t levels) {
    const double M = (double)points, D = (double)columns,
                 spectra = levels > 1 ? (double)min_size(patterns, columns - patterns) : 0;
    return 8 * (M * (3 * D + 2 * M) + 2 * POSTERIOR_LANES * M +
                (spectra > 0 ? spectra * M * M + D * (M + POSTERIOR_LANES) : 0));
}
