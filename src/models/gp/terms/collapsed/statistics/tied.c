/* The passes where all rows share their variances (docs/methods/shortcuts.md, eq. 1). With phi the
 * expected features at twice those variances,
 *
 *     Psi2 = (phi phi') o (1 + excess)
 *
 * so the pair loop becomes a matrix product. phi is whitened before it is squared, and the part
 * with the excess, which is small, takes the place of C. Known features go with Psi1 alone. */
#include "models/gp/terms/collapsed/statistics/block_rows.h"
#include "models/gp/terms/collapsed/statistics/products.h"

typedef struct {
    statistics base;
    const problem *job;
    const kernel_set *simd;
    const targets *Y;
    products *with_Y;
    size_t dims;
    double *roots;                      /* [lanes] of scratch */
    double *W, *grad_psi;               /* [M, lanes] */
    double *twice_var, *twice_unit_var; /* [Q] */
    double *excess, *squares; /* [M, M] each; the second is phi phi' over this rank's rows */
} tied;

/* Of a matrix over all features, the part that has inducing points. */
static matrix corner(const row_pass *pass, const double *whole) {
    const size_t M = pass->features->points, inducing = M - pass->features->known;
    return mat_strided(whole, inducing, inducing, M);
}

static matrix known_rows(const row_pass *pass, matrix whole) {
    return matrix_rows(whole, whole.rows - pass->features->known, pass->features->known);
}

static void fill(statistics *base) {
    products *with_Y = ((const tied *)base)->with_Y;
    with_Y->kind->fill(with_Y);
}

/* L^-1 phi for the block from row `first`. */
static matrix whitened_phi(const tied *self, const row_pass *pass, size_t first) {
    const matrix whitener = corner(pass, pass->whitener.at);
    row_moments rows = pass->rows;
    rows.var = self->twice_var;
    const matrix phi = block_expect(pass->features, rows, self->Y, first, self->roots);
    return block_whiten(self->simd, whitener, matrix_rows(phi, 0, whitener.rows), self->W);
}

static void find_pairs(const tied *self, const row_pass *pass, matrix gram, double *pairs) {
    const matrix whitener = corner(pass, pass->whitener.at), squares = corner(pass, self->squares),
                 excess = corner(pass, self->excess);
    matrix_copy(gram, squares);
    matrix_mirror(squares);
    matrix_triangular_solve(FROM_LEFT, whitener, squares);
    matrix_triangular_solve(FROM_RIGHT, transposed(whitener), squares);
    pass->features->psi_statistics->find_excess(pass->features, pass->rows.var, excess);
    for (size_t m = 0; m < squares.rows; m++)
        for (size_t other = 0, i = m * squares.stride; other <= m; other++, i++)
            pairs[pair_count(m) + other] = squares.at[i] * excess.at[i];
}

static bool forward(statistics *base, const row_pass *pass, const row_sums *sums) {
    const tied *self = (const tied *)base;
    const size_t M = pass->whitener.rows;
    const matrix gram = corner(pass, sums->gram), cross = mat(sums->cross, sums->run.columns, M),
                 with_known = known_rows(pass, mat(sums->gram, M, M));
    for (size_t q = 0; q < self->dims; q++)
        self->twice_var[q] = 2 * pass->rows.var[q];
    for (size_t first = 0; first < self->Y->data->rows.count; first += base->lanes) {
        if (problem_tick(self->job, 0))
            return false;
        const matrix psi = block_expect(pass->features, pass->rows, self->Y, first, self->roots);
        self->with_Y->kind->add_cross(self->with_Y, first, 0, psi, cross);
        matrix_multiply(1, known_rows(pass, psi), transposed(psi), 1, with_known);
        lanes_add_gram(self->simd, 1, whitened_phi(self, pass, first), gram);
    }
    matrix_triangular_multiply(FROM_RIGHT, transposed(pass->whitener), cross);
    matrix_triangular_multiply(FROM_RIGHT, transposed(pass->whitener), with_known);
    find_pairs(self, pass, gram, sums->pairs);
    return true;
}

/* With P = dF/dC, dF/dphi = 2 (H L^-1 + L' (P o excess))' L^-1 phi. Gives the matrix in brackets,
 * and takes back the gradient in log(1 + excess). */
static matrix begin_backward(const tied *self, const row_pass *pass, const sum_gradient *grad,
                             row_gradient grad_rows) {
    const matrix through = corner(pass, pass->scratch.at), grad_log = corner(pass, self->squares);
    for (size_t m = 0; m < through.rows; m++)
        for (size_t other = 0, i = m * through.stride; other <= m; other++, i++) {
            const double derivative = grad->grad_pairs[pair_count(m) + other];
            through.at[i] = (other < m ? derivative / 2 : derivative) * self->excess[i];
            grad_log.at[i] *= derivative * (1 + self->excess[i]);
        }
    pass->features->psi_statistics->backward_excess(pass->features, pass->rows.var, grad_log,
                                                    grad_rows);
    matrix_mirror(through);
    matrix_triangular_solve(FROM_LEFT, transposed(corner(pass, pass->whitener.at)), through);
    matrix_add(1, corner(pass, grad->grad_gram), through);
    return through;
}

static void backward_psi(const tied *self, const row_pass *pass, const sum_gradient *grad,
                         size_t first, row_gradient grad_rows) {
    const size_t M = pass->whitener.rows, J = pass->features->known;
    const matrix psi = block_expect(pass->features, pass->rows, self->Y, first, self->roots),
                 grad_psi = mat_strided(self->grad_psi, M, psi.columns, psi.stride),
                 grad_known = known_rows(pass, mat(grad->grad_gram, M, M));
    matrix_zero(block_padded(grad_psi));
    self->with_Y->kind->add_gradient(self->with_Y, first, 0,
                                     mat(grad->grad_cross, grad->run.columns, M), grad_psi);
    if (J > 0) {
        matrix_multiply(2, grad_known, psi, 1, known_rows(pass, grad_psi));
        matrix_multiply(2, transposed(mat_strided(grad_known.at, J, M - J, M)),
                        known_rows(pass, psi), 1, matrix_rows(grad_psi, 0, M - J));
    }
    pass->features->kind->backward(pass->features, (feature_gradient){.grad_psi = grad_psi.at},
                                   grad_rows);
}

static void backward_phi(const tied *self, const row_pass *pass, matrix through, size_t first,
                         row_gradient grad_rows) {
    const matrix W = block_padded(whitened_phi(self, pass, first)),
                 grad_phi = mat(self->grad_psi, pass->whitener.rows, W.columns);
    lanes_multiply(self->simd, 2, transposed(through), W, matrix_rows(grad_phi, 0, W.rows));
    matrix_zero(known_rows(pass, grad_phi));
    grad_rows.unit_var = self->twice_unit_var;
    pass->features->kind->backward(pass->features, (feature_gradient){.grad_psi = grad_phi.at},
                                   grad_rows);
}

static bool backward(statistics *base, const row_pass *pass, const sum_gradient *grad,
                     row_gradient grad_rows) {
    const tied *self = (const tied *)base;
    const matrix through = begin_backward(self, pass, grad, grad_rows);
    for (size_t q = 0; q < self->dims; q++)
        self->twice_unit_var[q] = 2 * grad_rows.unit_var[q];
    for (size_t first = 0; first < self->Y->data->rows.count; first += base->lanes) {
        if (problem_tick(self->job, 0))
            return false;
        backward_psi(self, pass, grad, first, row_gradient_from(grad_rows, first));
        backward_phi(self, pass, through, first, row_gradient_from(grad_rows, first));
    }
    return true;
}

static const statistics_kind TIED = {forward, backward, fill};

statistics *tied_statistics(const build_context *build, const targets *Y, bool rows_are_uncertain) {
    (void)rows_are_uncertain;
    const size_t M = build->points, lanes = block_lanes(build, Y, BLOCK_ROWS);
    pool *memory = build->memory;
    tied *self = pool_take(memory, 1, sizeof *self);
    if (!self)
        return NULL;
    *self = (tied){.base = {&TIED, lanes},
                   .job = build->job,
                   .simd = build->simd,
                   .Y = Y,
                   .with_Y = products_for(build, Y, lanes),
                   .dims = build->dims,
                   .roots = pool_doubles(memory, lanes, 1),
                   .W = pool_doubles(memory, M, lanes),
                   .grad_psi = pool_doubles(memory, M, lanes),
                   .twice_var = pool_doubles(memory, build->dims, 1),
                   .twice_unit_var = pool_doubles(memory, build->dims, 1),
                   .excess = pool_doubles(memory, M, M),
                   .squares = pool_doubles(memory, M, M)};
    return &self->base;
}
