#include "models/gp/terms/quadrature/passes.h"

#include "base/numbers.h"
#include "linalg/lanes.h"

static bool is_kept(const quadrature *self, const batch_block *block) {
    return block->index < self->kept;
}

/* [F, the block's nodes], with the covariance's stride. */
static matrix by_node(const quadrature *self, double *room, const batch_block *block) {
    const size_t count = block->count * self->nodes.per_row;
    return mat_strided(room, quadrature_features(self), count, round_up(count, self->simd->tile));
}

static matrix by_row(const quadrature *self, size_t which, const batch_block *block) {
    return mat(self->row_work[which], quadrature_features(self), block->count);
}

static double *slot_of(const quadrature *self, double *all, const batch_block *block) {
    return all +
           min_size(block->index, self->kept) * (quadrature_features(self) + 1) * self->nodes.lanes;
}

/* The block's part of a number for each row. */
static double *gathered(const quadrature *self, const batch_block *block, const double *all,
                        size_t which) {
    block_gather(block, mat(all, self->nodes.rows.count, 1),
                 mat(self->by_row[which], block->count, 1));
    return self->by_row[which];
}

static matrix reference_of(const quadrature *self, const batch_block *block) {
    block_gather(block, self->reference, self->block_reference);
    return matrix_rows(self->block_reference, 0, block->count);
}

static matrix whiten(quadrature *self, row_moments rows, const batch_block *block) {
    const matrix w = by_node(self, slot_of(self, self->w, block), block);
    lanes_triangular_multiply(self->simd, self->nodes.whitener,
                              nodes_expect(&self->nodes, rows, block->rows, block->count), w);
    return w;
}

static matrix recall(quadrature *self, row_moments rows, const batch_block *block) {
    return is_kept(self, block) ? by_node(self, slot_of(self, self->w, block), block)
                                : whiten(self, rows, block);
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

static void add_moments(quadrature *self, row_moments rows, const batch_block *block) {
    const size_t P = self->nodes.per_row, F = quadrature_features(self), count = block->count;
    const feature_sums sums = batch_sums(self, self->summed_moments, block->batch);
    const matrix w = whiten(self, rows, block), scaled = by_node(self, self->work, block),
                 means = by_row(self, 0, block), weighted = by_row(self, 1, block);
    const double *r = gathered(self, block, self->margins.weight, 0);
    double *roots = self->by_row[1];
    for (size_t n = 0; n < count; n++)
        roots[n] = sqrt(r[n]);
    scale_rows(w, roots, P, scaled);
    lanes_add_gram(self->simd, 1 / (double)P, scaled, sums.second);
    nodes_average(&self->nodes, scaled, means);
    lanes_add_gram(self->simd, 1, means, sums.of_means);
    matrix_multiply(1, means, mat(roots, count, 1), 1, mat(sums.first, F, 1));
    *sums.weight += vector_sum(r, count);
    if (self->is_plain)
        return;
    const matrix reference = reference_of(self, block);
    scale_rows(means, roots, 1, weighted);
    matrix_multiply(1, weighted, reference, 1, sums.cross);
    matrix_multiply(1, mat(r, 1, count), reference, 1, mat(sums.reference, 1, F));
}

bool passes_add_moments(quadrature *self, row_moments rows) {
    for (size_t i = 0; i < self->blocks.count; i++) {
        if (problem_tick(self->base.view->job, 0))
            return false;
        add_moments(self, rows, &self->blocks.of[i]);
    }
    return true;
}

/* Takes wbar off, and adds the intercept's feature. They may be the same. */
static matrix centre(const quadrature *self, matrix w, matrix out) {
    for (size_t f = 0; f < w.rows; f++) {
        const double mean = self->weights.moments.mean[f];
        for (size_t i = 0; i < w.columns; i++)
            out.at[f * out.stride + i] = w.at[f * w.stride + i] - mean;
    }
    for (size_t i = 0; i < w.columns; i++)
        out.at[w.rows * out.stride + i] = 1;
    return mat_strided(out.at, w.rows + 1, w.columns, out.stride);
}

matrix passes_mean_features(quadrature *self, row_moments rows, const batch_block *block) {
    const matrix means = by_row(self, 0, block);
    nodes_average(&self->nodes, recall(self, rows, block), means);
    return centre(self, means, means);
}

/* grad_w += the entries' gradient, which the relaxed form has for each row. */
static void add_entries_gradient(const quadrature *self, const batch_block *block, matrix grad_w) {
    double *found = slot_of(self, self->grad_w, block);
    if (self->is_relaxed)
        nodes_spread(&self->nodes, mat(found, grad_w.rows, block->count), grad_w);
    else
        matrix_add(1, by_node(self, found, block), grad_w);
}

/* A block that is not kept goes back to its rows at once. */
static void add_entries(quadrature *self, const term_pass *pass, const batch_block *block) {
    const view *table = self->base.view;
    const matrix work = by_node(self, self->work, block),
                 features = self->is_relaxed ? passes_mean_features(self, pass->rows, block)
                                             : centre(self, recall(self, pass->rows, block), work);
    glm_block entries = blocks_entries(&self->blocks, block, self->margins.entries);
    entries.stride = features.stride;
    entries.features = features.at;
    entries.values = self->by_row[0];
    entries.grad_features = slot_of(self, self->grad_w, block);
    entries.factors =
        self->margins.factors ? gathered(self, block, self->margins.factors, 3) : NULL;
    if (table->log_depth) {
        entries.offsets = gathered(self, block, table->log_depth, 1);
        entries.grad_offsets = self->by_row[2];
    }
    self->loops->run(&self->pass, &entries);
    *entry_sums_of(self).value += vector_sum(entries.values, block->count);
    if (table->log_depth)
        block_scatter(block, mat(entries.grad_offsets, block->count, 1),
                      mat(self->grad_log_depth, self->nodes.rows.count, 1));
    if (is_kept(self, block) || pass->wants_posterior)
        return;
    matrix_zero(work);
    add_entries_gradient(self, block, work);
    nodes_backward(&self->nodes, pass->rows, work, pass->grad_rows);
}

bool passes_add_entries(quadrature *self, const term_pass *pass) {
    const entry_sums sums = entry_sums_of(self);
    for (size_t b = 0, i = 0; b < self->batches; b++) {
        if (i == self->blocks.ends[b])
            continue;
        self->loops->pack(&self->pass, batch_weights(self, b).at, self->columns.parameter);
        for (; i < self->blocks.ends[b]; i++) {
            if (problem_tick(self->base.view->job, 0))
                return false;
            add_entries(self, pass, &self->blocks.of[i]);
        }
        self->loops->take(&self->pass, batch_grad_weights(self, b).at, self->by_column);
        vector_add(1, self->by_column, self->columns.count, sums.grad_log_parameter);
    }
    margins_add_tallies(&self->margins, self->family, self->columns.parameter, sums.value,
                        sums.grad_log_parameter, sums.squared_curvature);
    return true;
}

/* dF/dw = r / P (2 dF/dsecond w + 2 dF/dof_means m + dF/dfirst + dF/dcross reference) */
static void backward(quadrature *self, const term_pass *pass, const batch_block *block) {
    const feature_sums grad = batch_sums(self, self->grad_moments, block->batch);
    const size_t P = self->nodes.per_row;
    const matrix w = recall(self, pass->rows, block), grad_w = by_node(self, self->work, block),
                 means = by_row(self, 0, block), grad_means = by_row(self, 1, block);
    for (size_t f = 0; f < grad_means.rows; f++)
        for (size_t n = 0; n < grad_means.columns; n++)
            grad_means.at[f * grad_means.stride + n] = grad.first[f];
    if (self->is_relaxed) {
        nodes_average(&self->nodes, w, means);
        matrix_multiply(2, grad.of_means, means, 1, grad_means);
    }
    if (!self->is_plain)
        matrix_multiply(1, grad.cross, transposed(reference_of(self, block)), 1, grad_means);
    lanes_multiply(self->simd, 2 / (double)P, grad.second, w, grad_w);
    nodes_spread(&self->nodes, grad_means, grad_w);
    scale_rows(grad_w, gathered(self, block, self->margins.weight, 0), P, grad_w);
    if (is_kept(self, block)) {
        add_entries_gradient(self, block, grad_w);
        nodes_expect(&self->nodes, pass->rows, block->rows, block->count);
    }
    nodes_backward(&self->nodes, pass->rows, grad_w, pass->grad_rows);
}

bool passes_backward(quadrature *self, const term_pass *pass) {
    for (size_t i = 0; i < self->blocks.count; i++) {
        if (problem_tick(self->base.view->job, 0))
            return false;
        backward(self, pass, &self->blocks.of[i]);
    }
    return true;
}
