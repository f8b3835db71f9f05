#include "models/linear/preconditioner.h"

#include <string.h>

#include "base/numbers.h"
#include "models/linear/priors.h"

#define LEAST_CURVATURE 1 /* so a coordinate that the data hardly see takes no huge step */

/* 1 / c_k, where c_k is the residual's variance along row k of U. The parametrisation makes those
 * rows orthonormal and their residuals uncorrelated. */
static void find_basis_precision(const fitter *self, double *basis_precision) {
    const network *net = &self->net;
    for (size_t k = 0; k < net->factors; k++) {
        if (net->has.input_noise) {
            basis_precision[k] =
                fabs(self->likely.inferred.noisy.along_basis[k * net->factors + k]);
            continue;
        }
        const double *u = net->basis + k * net->units, *b = net->coupling + k * net->hidden;
        double precision = 0;
        for (size_t i = 0; i < net->units && net->has.unit_noises; i++)
            precision += square(u[i]) / net->noise[i];
        const double noise = net->has.unit_noises ? 1 / precision : net->noise[0];
        basis_precision[k] = 1 / (noise + vector_dot(b, b, net->hidden));
    }
}

/* What a unit's output varies by alone. */
static double private_noise(const fitter *self, size_t unit) {
    return self->net.has.input_noise ? self->likely.inferred.noisy.private_var[unit]
                                     : network_noise(&self->net, unit);
}

/* A row of V acts twice: it reads the inputs, and it writes its factor's activity to the outputs.
 * With few rows, the inputs' variance is crowded into the n directions that they span. */
static void precondition_span(const fitter *self, parametrisation view,
                              const double *basis_precision, scratch room, matrix preconditioner) {
    const network *net = &self->net;
    const size_t m = net->units, K = net->factors;
    const matrix W = mat(view.rotation, K, K);
    const matrix activity = scratch_small(&room, K, K), gain = scratch_small(&room, K, K);
    const double *alpha = view.prior.row_precision, prior = *view.with_prior * (double)m;
    const double crowding = fmax(1, (double)m / self->data.rows);
    matrix_multiply(1, mat(self->likely.squares.activity, K, K), W, 0, activity);
    matrix_multiply(1, network_gain(net), W, 0, gain);
    for (size_t j = 0; j < K; j++) {
        double writing = 0, reading = 0;
        for (size_t k = 0; k < K; k++) {
            writing += W.at[k * K + j] * activity.at[k * K + j];
            reading += crowding * square(gain.at[k * K + j]) * basis_precision[k];
        }
        for (size_t i = 0; i < m; i++)
            preconditioner.at[j * m + i] =
                1 / (LEAST_CURVATURE + prior * alpha[i] + fabs(writing) / private_noise(self, i) +
                     reading * self->data.x.squares[i]);
    }
}

/* The diagonals of C^-1 and of (T C T')^-1: the prior's curvature in T and, over alpha, in B. */
static void find_prior_curvature(parametrisation view, matrix T, scratch room, double *in_T,
                                 double *in_B) {
    const size_t K = T.rows;
    memset(in_T, 0, K * sizeof *in_T);
    memset(in_B, 0, K * sizeof *in_B);
    if (*view.with_prior == 0)
        return;
    const matrix inverse = scratch_small(&room, K, K);
    matrix_copy(mat(view.prior.column_cholesky, K, K), inverse);
    matrix_triangular_invert(inverse);
    for (size_t entry = 0; entry < K * K; entry++)
        in_T[entry % K] += square(inverse.at[entry]);
    matrix_triangular_solve(FROM_RIGHT, T, inverse);
    for (size_t entry = 0; entry < K * K; entry++)
        in_B[entry % K] += square(inverse.at[entry]);
}

/* The sum of Fisher's information, the prior's curvature, and that of T T' itself. */
static void precondition_gain(const fitter *self, parametrisation view, matrix T,
                              const double *basis_precision, const double *of_prior,
                              matrix preconditioner) {
    const size_t K = T.rows;
    const double *squares = self->likely.squares.projected;
    const double volume = *view.with_prior * (double)(self->net.units - K);
    for (size_t j = 0; j < K; j++)
        for (size_t k = 0; k <= j; k++) {
            double curvature =
                LEAST_CURVATURE + of_prior[k] + 2 * fabs(self->likely.grad.gain[j * K + j]);
            for (size_t i = k; i < K; i++)
                curvature += square(T.at[i * K + k]) * (i == j ? 2 : 1) *
                             (squares[i] * basis_precision[j] + squares[j] * basis_precision[i]);
            if (j == k && volume > 0)
                curvature += volume / square(T.at[k * K + k]);
            preconditioner.at[j * K + k] = 1 / curvature;
        }
}

/* B also moves the outputs' mean. mu0 can undo that, except along the first K - H rows of U, which
 * the hidden units do not drive. sqrt(n) stands for the chance variance of a silent hidden unit. */
static void precondition_coupling(const fitter *self, parametrisation view,
                                  const double *basis_precision, const double *of_prior,
                                  matrix preconditioner) {
    const network *net = &self->net;
    const size_t K = net->factors, H = net->hidden;
    const double n = self->data.rows, *alpha = view.prior.row_precision + net->units;
    for (size_t j = 0; j < K; j++)
        for (size_t h = 0; h < H; h++) {
            const double of_mean = j < K - H ? n * square(net->hidden_mean[h]) : 0;
            preconditioner.at[j * H + h] =
                1 / ((self->likely.squares.deviation[h] + sqrt(n) + of_mean) * basis_precision[j] +
                     of_prior[j] * alpha[h]);
        }
}

/* The curvature in a logarithm gains the size of its own gradient. */
static void precondition_variances(const fitter *self, coordinates x, coordinates gradient,
                                   coordinates preconditioner) {
    const network *net = &self->net;
    const double entries = net->has.unit_noises ? self->data.rows : recordings_entries(&self->data);
    double information = 0;
    for (size_t i = 0; i < net->units; i++)
        information += self->data.x.squares[i] / private_noise(self, i);
    *preconditioner.log_diagonal =
        1 / (VARIANCE_FLOOR + square(exp(*x.log_diagonal)) * information +
             fabs(*gradient.log_diagonal));
    for (size_t i = 0; i < network_noises(net); i++) {
        const double share_above_floor = exp(x.log_noise[i]) / private_noise(self, i);
        preconditioner.log_noise[i] =
            1 / (VARIANCE_FLOOR + square(share_above_floor) * entries / 2 +
                 fabs(gradient.log_noise[i]));
    }
}

/* An input's share of noise lowers its gain on the outputs' mean, and raises their variance. */
static void precondition_input_noises(const fitter *self, coordinates x, coordinates gradient,
                                      coordinates preconditioner) {
    const network *net = &self->net;
    const double of_prior = priors_odds_precision(x.noise_odds, net->units);
    for (size_t i = 0; i < net->units; i++) {
        const double share = net->noise_share[i], step = share * (1 - share);
        const double seen = net->observed_var[i] * fabs(self->likely.noisy.input_precision[i]);
        const double information = self->data.rows * (seen + square(seen * (1 - 2 * share)) / 2) +
                                   stimuli_likelihood(&self->measured, i, share).information;
        preconditioner.noise_odds[i] =
            1 / (square(step) * information + of_prior + fabs(gradient.noise_odds[i]));
    }
}

void preconditioner_estimate(const fitter *self, position at, coordinates gradient,
                             coordinates preconditioner) {
    const parametrisation view = position_parametrisation(at);
    const coordinates x = position_blocks(at, at.x);
    scratch room = self->room;
    double *basis_precision = scratch_list(&room);
    double *prior_in_T = scratch_list(&room), *prior_in_B = scratch_list(&room);
    find_basis_precision(self, basis_precision);
    find_prior_curvature(view, x.gain_cholesky, room, prior_in_T, prior_in_B);
    precondition_span(self, view, basis_precision, room, preconditioner.span);
    precondition_gain(self, view, x.gain_cholesky, basis_precision, prior_in_T,
                      preconditioner.gain_cholesky);
    precondition_coupling(self, view, basis_precision, prior_in_B, preconditioner.coupling);
    precondition_variances(self, x, gradient, preconditioner);
    if (self->net.has.input_noise)
        precondition_input_noises(self, x, gradient, preconditioner);
}
