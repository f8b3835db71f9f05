#include "models/gp/terms/snapshot.h"

void snapshot_prepare(snapshot *self) {
    const size_t D = self->functions->columns, Q = self->functions->dims;
    if (self->view_count == 1)
        return;
    self->line = pool_take(self->memory, 1, sizeof *self->line);
    if (self->line)
        *self->line = tangent_create(self->functions->simd, D, Q, self->memory);
    self->row = observed_rows_create(1, D, self->memory);
    self->gradient = pool_doubles(self->memory, D, 1);
    self->held =
        (latent_gaussian){pool_doubles(self->memory, Q, 1), pool_doubles(self->memory, Q, Q)};
}

void snapshot_load_entries(const snapshot *self, size_t row, observed_row out) {
    const targets *Y = &self->table->Y;
    const posterior *fit = self->functions;
    const double weight = targets_weight(Y, row);
    posterior_scale_row(fit, Y->data, row, out.y);
    for (size_t d = 0; d < fit->columns; d++) {
        out.y[d] = targets_is_outlier(Y, row, d) ? NAN : out.y[d];
        out.parameter[d] =
            posterior_is_gaussian(fit) ? weight / fit->noise_var[d] : fit->parameter[d];
    }
}

void snapshot_add_batch(const snapshot *self, size_t row, double *mean) {
    const table *batches = problem_table(self->table->job, TABLE_BATCH);
    if (batches)
        posterior_add_departure(self->functions, row_moments_from(self->rows, row),
                                (size_t)batches->values[row], mean);
}

void snapshot_add_departure(const snapshot *self, size_t row, double *mean) {
    const targets *Y = &self->table->Y;
    const posterior *fit = self->functions;
    snapshot_add_batch(self, row, mean);
    for (size_t d = 0; d < fit->columns; d++)
        mean[d] += (fit->offset[d] - targets_offsets(Y, row)[d]) / Y->scale[d];
}

/* Each entry stands as a Gaussian one: its working response, with the precision c. */
static void update_by_view(const snapshot *other, size_t n, const latent_gaussian *before,
                           const latent_gaussian *after) {
    const row_moments row = row_moments_from(other->rows, n);
    const double *log_depth = other->table->log_depth;
    posterior *fit = other->functions;
    tangent *line = other->line;
    double *eta = other->row.known, *response = other->row.y;
    posterior_describe_row(fit, row, log_depth ? log_depth[n] : 0, other->row);
    snapshot_load_entries(other, n, other->row);
    snapshot_add_batch(other, n, eta);
    posterior_tangent(fit, fit->by_feature, row.mean, line->plane);
    for (size_t d = 0; d < fit->columns; d++)
        eta[d] += tangent_mean(line, d);
    likelihood_deviance(fit->likelihood, fit->simd,
                        (predictors){fit->columns, eta, other->row.parameter}, other->row.y,
                        other->gradient, line->precision);
    for (size_t d = 0; d < fit->columns; d++)
        response[d] = tangent_mean(line, d) + other->gradient[d] / line->precision[d];
    line->guidance = &fit->guided;
    line->given = row.given;
    line->held = before;
    tangent_solve(line, response, row.mean);
    tangent_conclude(line, row.mean, after);
}

const latent_gaussian *snapshot_cavity(const snapshot *self, size_t row) {
    const latent_gaussian *so_far = NULL;
    for (const snapshot *other = self->views; other < self->views + self->view_count; other++)
        if (other != self) {
            update_by_view(other, row, so_far, &self->held);
            so_far = &self->held;
        }
    return so_far;
}

void snapshot_measure_distances(const snapshot *self, matrix points, matrix distances) {
    const size_t L = points.rows;
    double *G = distances.at, *squares = pool_doubles(self->memory, L, 1);
    for (size_t v = 0; v < self->view_count; v++) {
        posterior *fit = self->views[v].functions;
        const matrix means = mat(pool_doubles(self->memory, L, fit->columns), L, fit->columns);
        if (self->memory->failed)
            return;
        posterior_means(fit, rows_at(points.at, fit->dims), means);
        for (size_t i = 0; i < L * fit->columns; i++)
            means.at[i] /= sqrt(fit->noise_var[i % fit->columns]);
        matrix_gram(1, means, 1, distances);
        pool_give_back(self->memory, means.at);
    }
    matrix_mirror(distances);
    for (size_t i = 0; squares && i < L; i++)
        squares[i] = G[i * (L + 1)];
    for (size_t i = 0; squares && i < L; i++)
        for (size_t j = 0; j < L; j++)
            G[i * L + j] = fmax(0, squares[i] + squares[j] - 2 * G[i * L + j]);
}
