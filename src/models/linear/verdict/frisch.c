#include "models/linear/verdict/frisch.h"

#include <string.h>

#include "base/numbers.h"
#include "linalg/decompose.h"

enum { MOST_STEPS = 30, RETREATS = 4, MOST_PIVOTS = 8 };
enum { VALUES, TRIAL, STEP, GRADIENT, LEAST, IS_HELD, LISTS };
#define LEAST_GAIN 0.003 /* of deviance a step, for each output */
#define DAMPING 1e-4     /* where a unit has no connections, its two noises act alike */
#define LARGEST_FALL 10  /* of an output's noise in one step, which keeps it above 0 */

frisch frisch_create(size_t columns, pool *memory) {
    return (frisch){.products = pool_doubles(memory, columns, columns),
                    .unit = pool_take(memory, columns, sizeof(size_t)),
                    .noise = pool_doubles(memory, columns, 1),
                    .precision = pool_doubles(memory, columns, 1),
                    .squares = {pool_doubles(memory, columns, columns),
                                pool_doubles(memory, columns, columns),
                                pool_doubles(memory, columns, columns)},
                    .lists = pool_doubles(memory, LISTS, columns)};
}

static size_t width(const frisch *self) {
    return self->inputs + self->outputs;
}

static matrix square_of(const frisch *self, size_t which) {
    return mat(self->squares[which], width(self), width(self));
}

static double *list_of(const frisch *self, size_t which) {
    return self->lists + which * width(self);
}

static repeat_term bound_on(const frisch *self, const double *noise, size_t column) {
    return stimuli_likelihood(&self->bounds, self->unit[column],
                              self->share_of_noise * noise[column]);
}

/* Solves D w = theta (S + D) w, which allows a noise of 0 and a singular S. The `left` largest
 * theta belong to the residuals. Their w go to the first rows of square 1, with w'D w = 1, and
 * their variances l = 1 / theta - 1 to VALUES. The deviance a row is
 *     log|S + D| + sum_residuals (l - 1 - log(1 + l)) + sum_factors log(1 - theta) */
static double evaluate(const frisch *self, const double *noise, size_t left) {
    const size_t w = width(self);
    const matrix L = square_of(self, 0), axes = square_of(self, 1), Z = square_of(self, 2);
    double *values = list_of(self, VALUES);
    matrix_copy(mat(self->products, w, w), L);
    for (size_t i = 0; i < w; i++)
        L.at[i * w + i] += noise[i];
    if (!matrix_cholesky(L))
        return INFINITY;
    double deviance = 2 * matrix_log_trace(L);
    matrix_triangular_invert(L);
    for (size_t i = 0; i < w; i++)
        values[i] = sqrt(noise[i]);
    for (size_t i = 0; i < w; i++)
        for (size_t j = 0; j < w; j++)
            Z.at[i * w + j] = L.at[i * w + j] * values[j];
    matrix_gram(1, Z, 0, axes);
    if (!matrix_eigen(axes, values))
        return INFINITY;
    matrix_triangular_multiply(FROM_RIGHT, L, matrix_rows(axes, 0, left));
    for (size_t k = left; k < w; k++)
        deviance += log1p(-values[k]);
    for (size_t k = 0; k < left; k++) {
        deviance += 1 / values[k] - 2 + log(values[k]);
        matrix_scale(1 / sqrt(values[k]), matrix_rows(axes, k, 1));
        values[k] = 1 / values[k] - 1;
    }
    deviance *= self->freedom;
    for (size_t i = 0; i < self->inputs; i++)
        deviance -= 2 * bound_on(self, noise, i).value;
    return isfinite(deviance) ? deviance : INFINITY;
}

/* After `evaluate` at the present noises. With G = W'W, the deviance a row has the gradient
 * sum_k W_ki^2 (1 - l_k) and the expected Hessian G_ij^2, which goes to square 0. Both are for
 * each noise in units of 1 / G_ii. */
static void find_derivatives(frisch *self, size_t left) {
    const size_t w = width(self);
    const matrix W = matrix_rows(square_of(self, 1), 0, left), H = square_of(self, 0);
    double *gradient = list_of(self, GRADIENT), *G = self->precision;
    matrix_multiply(1, transposed(W), W, 0, H);
    for (size_t i = 0; i < w; i++) {
        G[i] = fmax(H.at[i * w + i], DAMPING);
        gradient[i] = 0;
    }
    for (size_t k = 0; k < left; k++)
        for (size_t i = 0; i < w; i++)
            gradient[i] += square(W.at[k * w + i]) * (1 - list_of(self, VALUES)[k]) / G[i];
    for (size_t i = 0; i < w; i++)
        for (size_t j = 0; j < w; j++)
            H.at[i * w + j] = square(H.at[i * w + j]) / (G[i] * G[j]);
    matrix_add_to_diagonal(DAMPING, H);
    for (size_t i = 0; i < self->inputs; i++) {
        const repeat_term bound = bound_on(self, self->noise, i);
        const double unit = self->share_of_noise / G[i];
        gradient[i] -= 2 * unit * bound.gradient / self->freedom;
        H.at[i * w + i] += 2 * square(unit) * bound.information / self->freedom;
    }
}

/* The Newton step in the noises that are not held at their least. */
static bool solve_free(const frisch *self) {
    const size_t w = width(self);
    const matrix H = square_of(self, 0), L = square_of(self, 2);
    const double *least = list_of(self, LEAST), *is_held = list_of(self, IS_HELD);
    const matrix step = mat(list_of(self, STEP), 1, w);
    for (size_t i = 0; i < w; i++) {
        step.at[i] = is_held[i] != 0 ? least[i] : -list_of(self, GRADIENT)[i];
        for (size_t j = 0; j < w; j++) {
            const bool is_free = is_held[i] == 0 && is_held[j] == 0;
            L.at[i * w + j] = is_free ? H.at[i * w + j] : i == j;
            step.at[i] -= is_held[i] == 0 && is_held[j] != 0 ? H.at[i * w + j] * least[j] : 0;
        }
    }
    if (!matrix_cholesky(L))
        return false;
    matrix_triangular_solve(FROM_RIGHT, transposed(L), step);
    matrix_triangular_solve(FROM_RIGHT, L, step);
    return true;
}

/* The best step for the quadratic model that takes no noise below its least, by block pivoting. */
static bool find_step(const frisch *self) {
    const size_t w = width(self);
    double *step = list_of(self, STEP), *least = list_of(self, LEAST);
    double *is_held = list_of(self, IS_HELD);
    const double *gradient = list_of(self, GRADIENT);
    for (size_t i = 0; i < w; i++) {
        const double fall = i < self->inputs ? 1 : 1 - 1.0 / LARGEST_FALL;
        least[i] = -fall * self->noise[i] * self->precision[i];
        is_held[i] = self->noise[i] == 0 && gradient[i] > 0;
    }
    bool changed = true;
    for (int pivot = 0; pivot < MOST_PIVOTS && changed; pivot++) {
        if (!solve_free(self))
            return false;
        changed = false;
        for (size_t i = 0; i < w; i++) {
            const bool holds = is_held[i] != 0
                                   ? gradient[i] + vector_dot(self->squares[0] + i * w, step, w) > 0
                                   : step[i] < least[i];
            changed |= holds != (is_held[i] != 0);
            is_held[i] = holds;
        }
    }
    for (size_t i = 0; i < w; i++)
        step[i] = fmax(step[i], least[i]) / self->precision[i];
    return true;
}

/* Moves along the step until the deviance falls, and returns that; or `deviance`, if it never does.
 */
static double take_step(frisch *self, size_t left, double deviance) {
    double *trial = list_of(self, TRIAL);
    for (int retreat = 0; retreat < RETREATS; retreat++) {
        for (size_t i = 0; i < width(self); i++)
            trial[i] = fmax(self->noise[i] + ldexp(list_of(self, STEP)[i], -2 * retreat), 0);
        const double lower = evaluate(self, trial, left);
        if (lower < deviance) {
            memcpy(self->noise, trial, width(self) * sizeof *trial);
            return lower;
        }
    }
    return deviance;
}

double frisch_fit(frisch *self, size_t hidden, double goal) {
    const size_t left = self->outputs - hidden;
    double deviance = evaluate(self, self->noise, left);
    for (int steps = 0; steps < MOST_STEPS && isfinite(deviance); steps++) {
        find_derivatives(self, left);
        if (deviance < goal || problem_tick(self->job, 0) || !find_step(self))
            break;
        const double before = deviance;
        deviance = take_step(self, left, before);
        if (before - deviance < LEAST_GAIN * (double)self->outputs)
            break;
    }
    return deviance;
}

bool frisch_start(frisch *self) {
    const size_t w = width(self);
    const matrix L = square_of(self, 0);
    matrix_copy(mat(self->products, w, w), L);
    if (!matrix_cholesky(L))
        return false;
    matrix_triangular_invert(L);
    for (size_t i = 0; i < w; i++) {
        double precision = 0;
        for (size_t j = i; j < w; j++)
            precision += square(L.at[j * w + i]);
        self->noise[i] = (1 - (double)self->inputs / (double)(2 * w)) / precision;
    }
    return true;
}
