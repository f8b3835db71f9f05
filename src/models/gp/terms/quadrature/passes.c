#include "models/gp/terms/quadrature/passes.h"

#include "base/numbers.h"

static const table *data_of(const quadrature *self) {
    return self->base.view->Y.data;
}

static size_t rows_from(const quadrature *self, size_t first) {
    return min_size(self->nodes.block_rows, self->nodes.rows.count - first);
}

static size_t block_of(const quadrature *self, size_t first) {
    return first / max_size(1, self->nodes.block_rows);
}

static bool is_kept(const quadrature *self, size_t first) {
    return block_of(self, first) < self->kept;
}

/* [F, the block's nodes], with the covariance's stride. */
static matrix by_node(const quadrature *self, double *room, size_t first) {
    const size_t count = rows_from(self, first) * self->nodes.per_row;
    return mat_strided(room, quadrature_features(self), count, round_up(count, self->simd->tile));
}

static matrix by_row(const quadrature *self, size_t which, size_t first) {
    return mat(self->row_work[which], quadrature_features(self), rows_from(self, first));
}

static double *slot_of(const quadrature *self, double *all, size_t first) {
    return all + min_size(block_of(self, first), self->kept) * (quadrature_features(self) + 1) *
                     self->nodes.lanes;
}

static matrix whiten(quadrature *self, row_moments rows, size_t first) {
    const matrix w = by_node(self, slot_of(self, self->w, first), first);
    matrix_copy(nodes_expect(&self->nodes, rows, first), w);
    matrix_triangular_multiply(FROM_LEFT, self->nodes.whitener, w);
    return w;
}

static matrix recall(quadrature *self, row_moments rows, size_t first) {
    return is_kept(self, first) ? by_node(self, slot_of(self, self->w, first), first)
                                : whiten(self, rows, first);
}

/* Each row's columns of `from`, times its factor. */
static void scale_rows(matrix from, const double *factors, size_t per_row, matrix to) {
    for (size_t f = 0; f < from.rows; f++) {
        const double *in = from.at + f * from.stride;
        double *out = to.at + f * to.stride;
        for (size_t i = 0, n = 0; i < from.columns; n++)
            for (const size_t end = i + per_row; i < end; i++)
                out[i] = in[i] * factors[n];
    }
}

bool passes_add_moments(quadrature *self, row_moments rows) {
    const size_t P = self->nodes.per_row;
    const feature_sums sums = feature_sums_at(self->summed_moments, quadrature_features(self));
    for (size_t first = 0; first < self->nodes.rows.count; first += self->nodes.block_rows) {
        if (problem_tick(self->base.view->job, 0))
            return false;
        const matrix w = whiten(self, rows, first), scaled = by_node(self, self->work, first),
                     means = by_row(self, 0, first), weighted = by_row(self, 1, first);
        const double *r = self->margins.weight + first;
        double *roots = self->values;
        for (size_t n = 0; n < means.columns; n++)
            roots[n] = sqrt(r[n]);
        scale_rows(w, roots, P, scaled);
        matrix_gram(1 / (double)P, scaled, 1, sums.second);
        nodes_average(&self->nodes, scaled, means);
        matrix_gram(1, means, 1, sums.of_means);
        matrix_multiply(1, means, mat(roots, means.columns, 1), 1, mat(sums.first, means.rows, 1));
        *sums.weight += vector_sum(r, means.columns);
        if (self->weights.is_plain)
            continue;
        scale_rows(means, roots, 1, weighted);
        matrix_multiply(1, weighted, matrix_rows(self->reference, first, means.columns), 1,
                        sums.cross);
    }
    return true;
}

/* Takes wbar off, and adds the intercept's feature. They may be the same. */
static matrix centre(const quadrature *self, matrix w, matrix out) {
    for (size_t f = 0; f < w.rows; f++) {
        const double mean = self->moments.mean[f];
        for (size_t i = 0; i < w.columns; i++)
            out.at[f * out.stride + i] = w.at[f * w.stride + i] - mean;
    }
    for (size_t i = 0; i < w.columns; i++)
        out.at[w.rows * out.stride + i] = 1;
    return mat_strided(out.at, w.rows + 1, w.columns, out.stride);
}

matrix passes_mean_features(quadrature *self, row_moments rows, size_t first) {
    const matrix means = by_row(self, 0, first);
    nodes_average(&self->nodes, recall(self, rows, first), means);
    return centre(self, means, means);
}

/* grad_w += the entries' gradient, which the relaxed form has for each row. */
static void add_entries_gradient(const quadrature *self, size_t first, matrix grad_w) {
    double *found = slot_of(self, self->grad_w, first);
    if (self->is_relaxed)
        nodes_spread(&self->nodes, mat(found, grad_w.rows, rows_from(self, first)), grad_w);
    else
        matrix_add(1, by_node(self, found, first), grad_w);
}

static glm_block entries_from(const quadrature *self, size_t first, matrix features) {
    const table *data = data_of(self);
    const bool is_sparse = table_is_sparse(data), has_depth = self->margins.depth;
    return (glm_block){.rows = rows_from(self, first),
                       .stride = features.stride,
                       .features = features.at,
                       .offsets = has_depth ? self->base.view->log_depth + first : NULL,
                       .y = is_sparse ? data->stored.values : data->values + first * data->columns,
                       .y_stride = data->columns,
                       .starts = is_sparse ? data->stored.starts + first : NULL,
                       .columns = data->stored.columns,
                       .values = self->values,
                       .grad_features = slot_of(self, self->grad_w, first),
                       .grad_offsets = has_depth ? self->grad_log_depth + first : NULL};
}

/* A block that is not kept goes back to its rows at once. */
bool passes_add_entries(quadrature *self, const term_pass *pass) {
    const entry_sums sums = entry_sums_of(self);
    self->loops->pack(&self->pass, self->packed.at, self->columns.parameter);
    for (size_t first = 0; first < self->nodes.rows.count; first += self->nodes.block_rows) {
        if (problem_tick(self->base.view->job, 0))
            return false;
        const matrix work = by_node(self, self->work, first);
        const glm_block block =
            entries_from(self, first,
                         self->is_relaxed ? passes_mean_features(self, pass->rows, first)
                                          : centre(self, recall(self, pass->rows, first), work));
        self->loops->run(&self->pass, &block);
        *sums.value += vector_sum(self->values, block.rows);
        if (is_kept(self, first) || pass->wants_posterior)
            continue;
        matrix_zero(work);
        add_entries_gradient(self, first, work);
        nodes_backward(&self->nodes, pass->rows, first, work, pass->grad_rows);
    }
    self->loops->take(&self->pass, sums.grad_weights.at, sums.grad_log_parameter);
    margins_add_tallies(&self->margins, self->family, self->columns.parameter, sums.value,
                        sums.grad_log_parameter, sums.squared_curvature);
    return true;
}

/* dF/dw = r / P (2 dF/dsecond w + 2 dF/dof_means m + dF/dfirst + dF/dcross reference) */
bool passes_backward(quadrature *self, const term_pass *pass) {
    const feature_sums *grad = &self->grad_sums;
    const size_t P = self->nodes.per_row;
    for (size_t first = 0; first < self->nodes.rows.count; first += self->nodes.block_rows) {
        if (problem_tick(self->base.view->job, 0))
            return false;
        const matrix w = recall(self, pass->rows, first), grad_w = by_node(self, self->work, first),
                     means = by_row(self, 0, first), grad_means = by_row(self, 1, first);
        for (size_t f = 0; f < grad_means.rows; f++)
            for (size_t n = 0; n < grad_means.columns; n++)
                grad_means.at[f * grad_means.stride + n] = grad->first[f];
        if (self->is_relaxed) {
            nodes_average(&self->nodes, w, means);
            matrix_multiply(2, grad->of_means, means, 1, grad_means);
        }
        if (!self->weights.is_plain)
            matrix_multiply(1, grad->cross,
                            transposed(matrix_rows(self->reference, first, means.columns)), 1,
                            grad_means);
        matrix_multiply(2 / (double)P, grad->second, w, 0, grad_w);
        nodes_spread(&self->nodes, grad_means, grad_w);
        scale_rows(grad_w, self->margins.weight + first, P, grad_w);
        if (is_kept(self, first)) {
            add_entries_gradient(self, first, grad_w);
            nodes_expect(&self->nodes, pass->rows, first);
        }
        nodes_backward(&self->nodes, pass->rows, first, grad_w, pass->grad_rows);
    }
    return true;
}
