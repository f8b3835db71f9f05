#include "models/gp/predict/outlier_filter.h"

#include "base/numbers.h"
#include "models/gp/posterior/listing.h"

static status find_usable(const problem *job, const bundle *stored, pool *memory, table *usable,
                          failure *error) {
    const table *data = problem_data(job);
    const double *observed = bundle_doubles(stored, "posterior/observed");
    size_t unseen = 0, first = 0;
    for (size_t d = data->columns; d-- > 0;)
        if (observed[d] == 0) {
            unseen++;
            first = d;
        }
    *usable = *data;
    if (unseen == 0)
        return STATUS_OK;
    log_warning(job->log,
                "the fit saw no entry of column %s%s: new entries there are ignored, and the "
                "predictions there mean nothing",
                text_name_or_number(&data->column_names, first).text,
                unseen > 1 ? " and of others (see /posterior/observed)" : "");
    usable->values = pool_doubles(memory, data->rows.count, data->columns);
    TRY(comm_check_pool(job->ranks, memory, error));
    usable->stored = (sparse_storage){0};
    for (size_t n = 0; n < data->rows.count; n++) {
        double *row = usable->values + n * data->columns;
        table_load_row(data, n, row);
        for (size_t d = 0; d < data->columns; d++)
            row[d] = observed[d] == 0 ? NAN : row[d];
    }
    return STATUS_OK;
}

static size_t bytes_a_row(const outlier_filter *self) {
    return (self->fit->columns + 7) / 8;
}

static bool is_outlier(const outlier_filter *self, size_t row, size_t column) {
    return self->marks && self->marks[row * bytes_a_row(self) + column / 8] >> column % 8 & 1;
}

status outlier_filter_open(const problem *job, const bundle *stored, posterior *fit,
                           size_t free_dims, pool *memory, outlier_filter *out, failure *error) {
    const size_t D = fit->columns, rows = problem_data(job)->rows.count;
    *out = (outlier_filter){
        .fit = fit, .rows = rows_of_job(job, (row_moments){0}), .y = pool_doubles(memory, D, 1)};
    TRY(find_usable(job, stored, memory, &out->usable, error));
    if (outlier_filter_is_needed(out)) {
        out->marks = pool_take(memory, rows, bytes_a_row(out));
        out->classifier = classifier_create(fit->simd, D, free_dims, memory);
        out->mean = pool_doubles(memory, POSTERIOR_LANES, D);
        out->var = pool_doubles(memory, POSTERIOR_LANES, D);
    }
    return comm_check_pool(job->ranks, memory, error);
}

size_t outlier_filter_load_row(const outlier_filter *self, size_t row, double *y) {
    size_t inliers = posterior_scale_row(self->fit, &self->usable, row, y);
    for (size_t i = 0, bytes = self->marks ? bytes_a_row(self) : 0; i < bytes; i++)
        for (unsigned bits = self->marks[row * bytes + i]; bits; bits &= bits - 1, inliers--)
            y[8 * i + (size_t)__builtin_ctz(bits)] = NAN;
    return inliers;
}

/* True if the classifier's verdict is new. */
static bool mark_row(outlier_filter *self, size_t row) {
    const size_t D = self->fit->columns;
    bool changed = false;
    for (size_t d = 0; d < D; d++)
        if (self->classifier.is_outlier[d] != is_outlier(self, row, d)) {
            self->marks[row * bytes_a_row(self) + d / 8] ^= (uint8_t)(1U << d % 8);
            changed = true;
        }
    return changed;
}

void outlier_filter_classify(outlier_filter *self, const contaminated_t *likelihood, size_t first,
                             matrix points, bool *changed) {
    const size_t D = self->fit->columns;
    row_moments rows = row_moved_to(row_moments_from(self->rows, first), points.at);
    rows.mean_stride = points.stride;
    posterior_at_points(self->fit, rows, points.rows, self->mean, self->var);
    for (size_t i = 0; i < points.rows; i++) {
        const row_moments there = row_moments_from(rows, i);
        posterior_scale_row(self->fit, &self->usable, first + i, self->y);
        classifier_linearise(&self->classifier, self->fit, there, self->mean + i * D,
                             self->var + i * D);
        classifier_find_outliers(&self->classifier, likelihood, self->y, there.mean, 1);
        if (mark_row(self, first + i) && changed)
            changed[i] = true;
    }
}

static status list_outliers(const problem *job, const outlier_filter *self, size_t count,
                            const double *mean, const double *var, bundle *out, failure *error) {
    const size_t D = self->fit->columns;
    outlier_listing outliers;
    TRY(listing_open(job->ranks, problem_data(job), count, out, &outliers, error));
    for (size_t n = 0, i = 0; n < self->usable.rows.count; n++)
        for (size_t d = 0; d < D; d++, i++)
            if (is_outlier(self, n, d))
                listing_add(&outliers, n, d, mean[i], sqrt(var[i]));
    listing_announce(&outliers, job->log);
    return STATUS_OK;
}

status outlier_filter_conclude(const problem *job, const outlier_filter *self, const double *mean,
                               const double *var, double *log_density, bundle *out,
                               failure *error) {
    const posterior *fit = self->fit;
    double *log_scale = pool_doubles(&out->memory, fit->columns, 1);
    TRY(comm_check_pool(job->ranks, &out->memory, error));
    for (size_t d = 0; d < fit->columns; d++)
        log_scale[d] = log(fit->scale[d]);
    size_t count = 0;
    for (size_t n = 0; n < self->usable.rows.count; n++) {
        double change = 0;
        posterior_scale_row(fit, &self->usable, n, self->y);
        for (size_t d = 0; d < fit->columns; d++) {
            change -= isnan(self->y[d]) ? 0 : log_scale[d];
            if (is_outlier(self, n, d)) {
                change += contaminated_t_log_outlier(&fit->robust, d, self->y[d]);
                count++;
            }
        }
        log_density[n] += change;
    }
    bundle_put_rows(out, "log_density", log_density, self->usable.rows, 0);
    return outlier_filter_is_needed(self) && mean
               ? list_outliers(job, self, count, mean, var, out, error)
               : STATUS_OK;
}
