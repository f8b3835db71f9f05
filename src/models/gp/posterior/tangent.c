#include "models/gp/posterior/tangent.h"

#include <string.h>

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
                     .scratch = pool_doubles(memory, width, 1),
                     .by_dim = pool_doubles(memory, dims, 1)};
}

static matrix factor_of(const tangent *line) {
    return mat(line->factor, line->dims, line->dims);
}

/* out [width] = weights' B, for B [terms, width]. */
static void combine(const tangent *line, const double *weights, const double *B, size_t terms,
                    double *out) {
    line->simd->multiply_small(
        &(small_product){1, terms, line->width, weights, 0, 1, B, out, .adds = false});
}

/* sums [rows] += A diag(precision) b, for A [rows, width]. */
static void add_dots(const tangent *line, const double *A, size_t rows, const double *b,
                     double *sums) {
    line->simd->add_small_dots(A, rows, line->width, line->precision, b, sums);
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

/* The residuals, with 0 for an entry that is not seen, in scratch. */
static const double *seen_residuals(const tangent *line) {
    const double *restrict residual = line->residual, *restrict precision = line->precision;
    double *restrict seen = line->scratch;
    for (size_t d = 0, D = line->columns; d < D; d++) {
        const double own = residual[d];
        seen[d] = precision[d] > 0 ? own : 0;
    }
    return seen;
}

static const double *begin_residuals(const tangent *line, const double *restrict y) {
    const double *restrict mean = line->plane;
    double *restrict residual = line->residual;
    for (size_t d = 0, D = line->columns; d < D; d++)
        residual[d] = y[d] - mean[d];
    return seen_residuals(line);
}

/* Takes weights' B from the residuals, for B [Q, width], and gives their chi-square. */
static double move_residuals(const tangent *line, const double *weights, const double *B) {
    double squares = 0;
    for (size_t q = 0; q < line->dims; q++)
        line->by_dim[q] = -weights[q];
    line->simd->multiply_small(&(small_product){1, line->dims, line->width, line->by_dim, 0, 1, B,
                                                line->residual, .adds = true});
    const double *seen = seen_residuals(line);
    add_dots(line, seen, 1, seen, &squares);
    return squares;
}

/* One step of scoring is exact here. A Gaussian that is held includes the row's prior. */
void tangent_solve(tangent *line, const double *y, const double *point) {
    const size_t Q = line->dims;
    const double *J = tangent_slopes(line, 0);
    double least_pivot = 1;
    for (size_t q = 0; q < line->guidance->count && q < Q; q++)
        least_pivot = fmin(least_pivot, 1 / square(guide_prior(line->guidance, line->given, q).sd));
    (line->held ? begin_with_gaussian : begin_with_prior)(line, point);
    for (size_t q = 0; q < Q; q++)
        add_dots(line, J, q + 1, tangent_slopes(line, q), line->factor + q * Q);
    add_dots(line, J, Q, begin_residuals(line, y), line->step);
    scoring_solve(factor_of(line), least_pivot, line->step);
    line->squares =
        tangent_prior_squares(line, point, line->step) + move_residuals(line, line->step, J);
}

/* With u = root diag(precision) residual, the step moves the means by root' u, and lowers the
 * chi-square by |u|^2. */
void tangent_solve_again(tangent *line, const double *y) {
    const double *seen = begin_residuals(line, y);
    double *u = memset(line->step, 0, line->dims * sizeof *u);
    line->squares = 0;
    add_dots(line, seen, 1, seen, &line->squares);
    add_dots(line, line->root, line->dims, seen, u);
    for (size_t q = 0; q < line->dims; q++)
        line->squares -= square(u[q]);
    move_residuals(line, u, line->root);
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
    double *restrict mean_var = memset(line->mean_var, 0, width * sizeof(double));
    memcpy(line->root, tangent_slopes(line, 0), Q * width * sizeof(double));
    for (size_t q = 0; q < Q; q++) {
        const double *L = line->factor + q * Q;
        double *root = line->root + q * width;
        line->by_dim[q] = 1 / L[q];
        for (size_t r = 0; r < q; r++)
            line->by_dim[r] = -L[r] * line->by_dim[q];
        combine(line, line->by_dim, line->root, q + 1, root);
        for (size_t d = 0; d < width; d++)
            mean_var[d] += square(root[d]);
    }
}

/* With r the column's root, root' root gains factor (root' r)(r' root). So the root gains
 * r (r' root) factor / (1 + sqrt(1 + factor r' r)), as in Potter's square-root filter. */
void tangent_drop(tangent *line, size_t column) {
    const size_t Q = line->dims, width = line->width;
    const double factor = line->precision[column] / tangent_kept(line, column),
                 residual = line->residual[column],
                 share = factor / (1 + sqrt(1 + factor * line->mean_var[column]));
    double *r = line->by_dim, *shared_var = line->scratch;
    line->squares = fmax(0, line->squares - factor * square(residual));
    line->precision[column] = 0;
    for (size_t q = 0; q < Q; q++)
        r[q] = line->root[q * width + column];
    combine(line, r, line->root, Q, shared_var);
    for (size_t q = 0; q < Q; q++)
        r[q] *= share;
    line->simd->multiply_small(
        &(small_product){Q, 1, width, r, 1, 0, shared_var, line->root, .adds = true});
    for (size_t d = 0; d < line->columns; d++) {
        line->mean_var[d] += factor * square(shared_var[d]);
        line->residual[d] += factor * shared_var[d] * residual;
    }
}
