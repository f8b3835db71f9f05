/* The passes where all rows share their variances (docs/shortcuts.md, eq. 1). With phi the expected
 * features at twice those variances,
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
    const targets *Y;
    products *with_Y;
    size_t dims;
    double *roots;                      /* [lanes] of scratch */
    double *W, *of_psi;                 /* [M, lanes] */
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
    return block_whiten(whitener, matrix_rows(phi, 0, whitener.rows), self->W);
}

static void find_pairs(const tied *self, const row_pass *pass, matrix gram, double *pairs) {
    const matrix whitener = corner(pass, pass->whitener.at), squares = corner(pass, self->squares),
                 excess = corner(pass, self->excess);
    matrix_copy(gram, squares);
    matrix_mirror(squares);
    matrix_triangular_solve(FROM_LEFT, whitener, squares);
    matrix_triangular_solve(FROM_RIGHT, transposed(whitener), squares);
    pass->features->kind->find_excess(pass->features, pass->rows.var, excess);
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
        matrix_gram(1, whitened_phi(self, pass, first), 1, gram);
    }
    matrix_triangular_multiply(FROM_RIGHT, transposed(pass->whitener), cross);
    matrix_triangular_multiply(FROM_RIGHT, transposed(pass->whitener), with_known);
    find_pairs(self, pass, gram, sums->pairs);
    return true;
}

/* With P = dF/dC, dF/dphi = 2 (H L^-1 + L' (P o excess))' L^-1 phi. Gives the matrix in brackets,
 * and carries back the slopes in log(1 + excess). */
static matrix begin_backward(const tied *self, const row_pass *pass, const sum_slopes *slopes,
                             row_slopes of_rows) {
    const matrix through = corner(pass, pass->scratch.at), of_log = corner(pass, self->squares);
    for (size_t m = 0; m < through.rows; m++)
        for (size_t other = 0, i = m * through.stride; other <= m; other++, i++) {
            const double slope = slopes->of_pairs[pair_count(m) + other];
            through.at[i] = (other < m ? slope / 2 : slope) * self->excess[i];
            of_log.at[i] *= slope * (1 + self->excess[i]);
        }
    pass->features->kind->carry_back_excess(pass->features, pass->rows.var, of_log, of_rows);
    matrix_mirror(through);
    matrix_triangular_solve(FROM_LEFT, transposed(corner(pass, pass->whitener.at)), through);
    matrix_add(1, corner(pass, slopes->of_gram), through);
    return through;
}

static void carry_back_psi(const tied *self, const row_pass *pass, const sum_slopes *slopes,
                           size_t first, row_slopes of_rows) {
    const size_t M = pass->whitener.rows, J = pass->features->known;
    const matrix psi = block_expect(pass->features, pass->rows, self->Y, first, self->roots),
                 of_psi = mat_strided(self->of_psi, M, psi.columns, psi.stride),
                 of_known = known_rows(pass, mat(slopes->of_gram, M, M));
    matrix_zero(block_padded(of_psi));
    self->with_Y->kind->add_slopes(self->with_Y, first, 0,
                                   mat(slopes->of_cross, slopes->run.columns, M), of_psi);
    if (J > 0) {
        matrix_multiply(2, of_known, psi, 1, known_rows(pass, of_psi));
        matrix_multiply(2, transposed(mat_strided(of_known.at, J, M - J, M)), known_rows(pass, psi),
                        1, matrix_rows(of_psi, 0, M - J));
    }
    pass->features->kind->carry_back(pass->features, (feature_slopes){.of_psi = of_psi.at},
                                     of_rows);
}

static void carry_back_phi(const tied *self, const row_pass *pass, matrix through, size_t first,
                           row_slopes of_rows) {
    const matrix W = block_padded(whitened_phi(self, pass, first)),
                 of_phi = mat(self->of_psi, pass->whitener.rows, W.columns);
    matrix_multiply(2, transposed(through), W, 0, matrix_rows(of_phi, 0, W.rows));
    matrix_zero(known_rows(pass, of_phi));
    of_rows.unit_var = self->twice_unit_var;
    pass->features->kind->carry_back(pass->features, (feature_slopes){.of_psi = of_phi.at},
                                     of_rows);
}

static bool backward(statistics *base, const row_pass *pass, const sum_slopes *slopes,
                     row_slopes of_rows) {
    const tied *self = (const tied *)base;
    const matrix through = begin_backward(self, pass, slopes, of_rows);
    for (size_t q = 0; q < self->dims; q++)
        self->twice_unit_var[q] = 2 * of_rows.unit_var[q];
    for (size_t first = 0; first < self->Y->data->rows.count; first += base->lanes) {
        if (problem_tick(self->job, 0))
            return false;
        carry_back_psi(self, pass, slopes, first, row_slopes_from(of_rows, first));
        carry_back_phi(self, pass, through, first, row_slopes_from(of_rows, first));
    }
    return true;
}

static const statistics_kind TIED = {forward, backward, fill};

statistics *tied_statistics(const workshop *shop, const targets *Y, bool rows_are_uncertain) {
    (void)rows_are_uncertain;
    const size_t M = shop->points, lanes = block_lanes(shop, Y, BLOCK_ROWS);
    pool *memory = shop->memory;
    tied *self = pool_take(memory, 1, sizeof *self);
    if (!self)
        return NULL;
    *self = (tied){.base = {&TIED, lanes},
                   .job = shop->job,
                   .Y = Y,
                   .with_Y = products_for(shop, Y, lanes),
                   .dims = shop->dims,
                   .roots = pool_doubles(memory, lanes, 1),
                   .W = pool_doubles(memory, M, lanes),
                   .of_psi = pool_doubles(memory, M, lanes),
                   .twice_var = pool_doubles(memory, shop->dims, 1),
                   .twice_unit_var = pool_doubles(memory, shop->dims, 1),
                   .excess = pool_doubles(memory, M, M),
                   .squares = pool_doubles(memory, M, M)};
    return &self->base;
}
