#include "models/gp/posterior/tangent.h"

#include <string.h>

#include "linalg/lanes.h"
#include "models/gp/posterior/scoring.h"

tangent tangent_create(const kernel_set *simd, size_t columns, size_t dims, pool *memory) {
    static const guide none;
    const size_t width = tangent_width(columns);
    return (tangent){.simd = simd,
                     .columns = columns,
                     .width = width,
                     .dims = dims,
                     .guidance = &none,
                     .plane = pool_doubles(memory, 1 + dims, width),
                     .precision = pool_doubles(memory, width, 1),
                     .step = pool_doubles(memory, dims, 1),
                     .residual = pool_doubles(memory, width, 1),
                     .mean_var = pool_doubles(memory, width, 1),
                     .root = pool_doubles(memory, dims, width),
                     .factor = pool_doubles(memory, dims, dims),
                     .scratch = pool_doubles(memory, 1 + dims, width),
                     .by_dim = pool_doubles(memory, dims, 1)};
}

static matrix factor_of(const tangent *line) {
    return mat(line->factor, line->dims, line->dims);
}

/* One of the arrays over the columns. */
static matrix lines_of(const tangent *line, const double *values, size_t count) {
    return mat(values, count, line->width);
}

static matrix slopes_of(const tangent *line) {
    return lines_of(line, tangent_slopes(line, 0), line->dims);
}

double tangent_predict(const tangent *line, size_t column) {
    double mean = tangent_mean(line, column);
    for (size_t q = 0; q < line->dims; q++)
        mean += tangent_slopes(line, q)[column] * line->step[q];
    return mean;
}

static double from_held(const tangent *line, const double *point, const double *step, size_t q) {
    return guide_apart(line->guidance->rings, q, point[q], line->held->centre[q]) +
           (step ? step[q] : 0);
}

static double held_squares(const tangent *line, const double *point, const double *step) {
    const size_t Q = line->dims;
    double squares = 0;
    for (size_t q = 0; q < Q; q++)
        for (size_t r = 0; r < Q; r++)
            squares += from_held(line, point, step, q) * line->held->precision[q * Q + r] *
                       from_held(line, point, step, r);
    return squares;
}

double tangent_prior_squares(const tangent *line, const double *point, const double *step) {
    if (line->held)
        return held_squares(line, point, step);
    double squares = 0;
    for (size_t q = line->guidance->rings; q < line->dims; q++) {
        const row_prior own = guide_prior(line->guidance, line->given, q);
        squares += square((point[q] + (step ? step[q] : 0) - own.centre) / own.sd);
    }
    return squares;
}

/* These two set `factor` to the prior's precision, and `step` to its gradient. */
static void begin_with_prior(tangent *line, const double *point) {
    matrix_zero(factor_of(line));
    for (size_t q = 0; q < line->dims; q++) {
        const row_prior own = guide_prior(line->guidance, line->given, q);
        line->factor[q * (line->dims + 1)] = 1 / square(own.sd);
        line->step[q] = q < line->guidance->rings ? 0 : (own.centre - point[q]) / square(own.sd);
    }
}

static void begin_with_gaussian(tangent *line, const double *point) {
    const size_t Q = line->dims;
    const latent_gaussian *held = line->held;
    matrix_copy(mat(held->precision, Q, Q), factor_of(line));
    matrix_zero(mat(line->step, 1, Q));
    for (size_t q = 0; q < Q; q++)
        vector_add(-from_held(line, point, NULL, q), held->precision + q * Q, Q, line->step);
}

/* Leaves precision residual in the first line of the scratch, with 0 for an entry that is not seen,
 * and gives the entries' chi-square. */
static double weigh_residuals(const tangent *line) {
    const double *restrict residual = line->residual, *restrict precision = line->precision;
    double *restrict weighted = line->scratch, squares = 0;
    for (size_t d = 0; d < line->columns; d++) {
        const double own = residual[d], seen = precision[d] > 0 ? own : 0;
        weighted[d] = precision[d] * seen;
        squares += weighted[d] * seen;
    }
    return squares;
}

/* gradient [Q] += B diag(precision) (y - mean), for B [Q, width]. Gives the entries' chi-square. */
static double add_gradient(const tangent *line, const double *y, matrix B, double *gradient) {
    for (size_t d = 0; d < line->columns; d++)
        line->residual[d] = y[d] - tangent_mean(line, d);
    const double squares = weigh_residuals(line);
    lanes_add_dots(line->simd, lines_of(line, line->scratch, 1), B, mat(gradient, 1, B.rows));
    return squares;
}

static void move_residuals(const tangent *line, matrix B) {
    lanes_add_product(line->simd, -1, mat(line->step, 1, B.rows), B,
                      lines_of(line, line->residual, 1));
}

static void add_information(const tangent *line) {
    const matrix J = slopes_of(line),
                 weighted = lines_of(line, line->scratch + line->width, J.rows);
    const double *restrict precision = line->precision;
    for (size_t i = 0; i < J.rows * J.stride; i += J.stride) {
        double *restrict own = weighted.at + i;
        for (size_t d = 0; d < J.columns; d++)
            own[d] = precision[d] * J.at[i + d];
    }
    lanes_add_dots(line->simd, weighted, J, factor_of(line));
}

/* One step of scoring is exact here. A Gaussian that is held includes the row's prior. */
void tangent_solve(tangent *line, const double *y, const double *point) {
    double least_pivot = 1;
    for (size_t q = 0; q < line->guidance->count && q < line->dims; q++)
        least_pivot = fmin(least_pivot, 1 / square(guide_prior(line->guidance, line->given, q).sd));
    (line->held ? begin_with_gaussian : begin_with_prior)(line, point);
    add_information(line);
    add_gradient(line, y, slopes_of(line), line->step);
    scoring_solve(factor_of(line), least_pivot, line->step);
    move_residuals(line, slopes_of(line));
    line->squares = tangent_prior_squares(line, point, line->step) + weigh_residuals(line);
}

/* With u = root diag(precision) residual, the step moves the means by root' u, and lowers the
 * chi-square by |u|^2. */
void tangent_solve_again(tangent *line, const double *y) {
    const matrix root = lines_of(line, line->root, line->dims);
    double *u = memset(line->step, 0, line->dims * sizeof *u);
    line->squares = add_gradient(line, y, root, u);
    for (size_t q = 0; q < line->dims; q++)
        line->squares -= square(u[q]);
    move_residuals(line, root);
}

void tangent_conclude(const tangent *line, const double *point, const latent_gaussian *out) {
    const size_t Q = line->dims;
    for (size_t q = 0; q < Q; q++)
        out->centre[q] = point[q] + line->step[q];
    matrix_multiply(1, factor_of(line), transposed(factor_of(line)), 0, mat(out->precision, Q, Q));
}

/* By forward substitution. */
void tangent_find_variances(tangent *line) {
    const size_t Q = line->dims, width = line->width;
    const matrix root = lines_of(line, line->root, Q);
    double *restrict mean_var = memset(line->mean_var, 0, width * sizeof(double));
    for (size_t q = 0; q < Q; q++) {
        const double *L = line->factor + q * Q, over_pivot = 1 / L[q];
        const matrix own = matrix_rows(root, q, 1);
        matrix_copy_scaled(over_pivot, matrix_rows(slopes_of(line), q, 1), own);
        lanes_add_product(line->simd, -over_pivot, mat(L, 1, q), matrix_rows(root, 0, q), own);
        for (size_t d = 0; d < width; d++)
            mean_var[d] += square(own.at[d]);
    }
}

/* With r the column's root, root' root gains factor (root' r)(r' root). So the root gains
 * r (r' root) factor / (1 + sqrt(1 + factor r' r)), as in Potter's square-root filter. */
void tangent_drop(tangent *line, size_t column) {
    const double factor = line->precision[column] / tangent_kept(line, column),
                 residual = line->residual[column],
                 share = factor / (1 + sqrt(1 + factor * line->mean_var[column]));
    const matrix root = lines_of(line, line->root, line->dims), r = mat(line->by_dim, root.rows, 1),
                 shared_var = lines_of(line, line->scratch, 1);
    line->squares = fmax(0, line->squares - factor * square(residual));
    line->precision[column] = 0;
    matrix_copy(mat_strided(root.at + column, root.rows, 1, root.stride), r);
    lanes_multiply(line->simd, 1, transposed(r), root, shared_var);
    lanes_add_product(line->simd, share, r, shared_var, root);
    for (size_t d = 0; d < line->columns; d++) {
        line->mean_var[d] += factor * square(shared_var.at[d]);
        line->residual[d] += factor * shared_var.at[d] * residual;
    }
}
