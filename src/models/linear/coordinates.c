/* The objective in the optimiser's coordinates, with a guess at its curvature in each. */
#include <string.h>

#include "base/numbers.h"
#include "models/linear/fitter.h"

coordinates coordinates_at(const fitter *self, chart frame, const double *x) {
    const size_t m = self->data.units, most = self->most_factors;
    const size_t K = (size_t)frame.sizes->factors, H = (size_t)frame.sizes->hidden;
    double *root = (double *)x + most * m, *coupling = root + most * most;
    double *variances = coupling + most * self->most_hidden;
    return (coordinates){.span = mat(x, K, m),
                         .root = mat(root, K, K),
                         .coupling = mat(coupling, K, H),
                         .log_diagonal = variances,
                         .log_noise = variances + 1};
}

double coordinates_unpack(fitter *self, position at) {
    const coordinates x = coordinates_at(self, at.frame, at.x);
    network *net = &self->net;
    const size_t K = x.root.rows;
    net->factors = K;
    net->hidden = x.coupling.columns;
    matrix_multiply(1, mat(at.frame.turn, K, K), x.span, 0, network_basis(net));
    matrix_multiply(1, x.root, transposed(x.root), 0, network_gain(net));
    matrix_copy(x.coupling, network_coupling(net));
    net->diagonal = VARIANCE_FLOOR + exp(*x.log_diagonal);
    for (size_t i = 0; i < network_noises(net); i++)
        net->noise[i] = VARIANCE_FLOOR + exp(x.log_noise[i]);
    return likelihood_fit_means(&self->likely, net);
}

double coordinates_full_likelihood(const fitter *self, double of_outputs) {
    const recordings *data = &self->data;
    const double cells = data->rows * (double)data->units;
    return of_outputs + likelihood_of_inputs(data, data->input_mean, 1, NULL, NULL) -
           cells * (log(data->input_unit) + log(data->output_unit));
}

/* 1 / c_k, where c_k is the residual's variance along row k of U. The chart makes those rows
 * orthonormal and their residuals uncorrelated. */
static void find_stiffness(const network *net, double *stiffness) {
    for (size_t k = 0; k < net->factors; k++) {
        const double *u = net->basis + k * net->units, *b = net->coupling + k * net->hidden;
        stiffness[k] = net->per_unit ? 0 : 1 / (net->noise[0] + vector_dot(b, b, net->hidden));
        for (size_t i = 0; i < net->units && net->per_unit; i++)
            stiffness[k] += square(u[i]) / net->noise[i];
    }
}

/* V moves the outputs' direction, at a cost of sum t^2 / sy, and the inputs' projections. With few
 * rows, the inputs' power is crowded into the n directions that they span. */
static void reach_of_span(fitter *self, const double *stiffness, matrix reach) {
    const network *net = &self->net;
    const size_t m = net->units, K = net->factors;
    const matrix W = mat(self->frame.turn, K, K);
    const matrix power = mat(self->squares[0], K, K), gain = mat(self->squares[1], K, K);
    const double *alpha = self->frame.prior.row_precision;
    const double prior = self->frame.sizes->with_prior * (double)m;
    const double crowding = fmax(1, (double)m / self->data.rows);
    matrix_multiply(1, mat(self->likely.score_power, K, K), W, 0, power);
    matrix_multiply(1, network_gain(net), W, 0, gain);
    for (size_t j = 0; j < K; j++) {
        double outward = 0, inward = 0;
        for (size_t k = 0; k < K; k++) {
            outward += W.at[k * K + j] * power.at[k * K + j];
            inward += crowding * square(gain.at[k * K + j]) * stiffness[k];
        }
        for (size_t i = 0; i < m; i++)
            reach.at[j * m + i] =
                1 / (1 + prior * alpha[i] + fabs(outward) / network_noise(net, i) +
                     inward * self->data.input_squares[i]);
    }
}

/* The diagonals of C^-1 and of (T C T')^-1: the prior's curvature in T and, over alpha, in B. */
static void prior_curvature(fitter *self, matrix T, double *in_root, double *in_coupling) {
    const size_t K = T.rows;
    const matrix inverse = mat(self->squares[0], K, K);
    memset(in_root, 0, K * sizeof *in_root);
    memset(in_coupling, 0, K * sizeof *in_coupling);
    if (self->frame.sizes->with_prior == 0)
        return;
    matrix_copy(mat(self->frame.prior.column_root, K, K), inverse);
    matrix_triangular_invert(inverse);
    for (size_t cell = 0; cell < K * K; cell++)
        in_root[cell % K] += square(inverse.at[cell]);
    matrix_triangular_solve(FROM_RIGHT, T, inverse);
    for (size_t cell = 0; cell < K * K; cell++)
        in_coupling[cell % K] += square(inverse.at[cell]);
}

/* Fisher's information. The first K - H rows of U have no hidden variance, so only there does a
 * change in B move the mean by more than mu0 can undo. */
static void reach_within_span(fitter *self, matrix T, const double *stiffness, coordinates reach) {
    const network *net = &self->net;
    const size_t K = net->factors, H = net->hidden;
    const double n = self->data.rows, *power = self->likely.input_power;
    const double volume = self->frame.sizes->with_prior * (double)(net->units - K);
    double *in_root = self->squares[2], *in_coupling = self->squares[3];
    prior_curvature(self, T, in_root, in_coupling);
    for (size_t j = 0; j < K; j++) {
        for (size_t k = 0; k <= j; k++) {
            double curvature = 1 + in_root[k] + 2 * fabs(self->likely.slope.gain[j * K + j]);
            for (size_t i = k; i < K; i++)
                curvature += square(T.at[i * K + k]) * (i == j ? 2 : 1) *
                             (power[i] * stiffness[j] + power[j] * stiffness[i]);
            if (j == k && volume > 0)
                curvature += volume / square(T.at[k * K + k]);
            reach.root.at[j * K + k] = 1 / curvature;
        }
        for (size_t h = 0; h < H; h++) {
            const double mean = j < K - H ? n * square(net->hidden_mean[h]) : 0;
            reach.coupling.at[j * H + h] =
                1 / ((self->likely.hidden_power[h] + sqrt(n) + mean) * stiffness[j] +
                     in_coupling[j] * self->frame.prior.row_precision[net->units + h]);
        }
    }
}

/* With few rows a factor can fit one unit exactly, and that unit's own noise would vanish. So each
 * unit gets K + 1 imagined rows at the harmonic mean of the noises. Adds to their slopes. */
static double log_prior_of_noises(fitter *self) {
    const network *net = &self->net;
    const double weight = (double)(self->most_factors + 1) / 2;
    double precision = 0, value = 0;
    for (size_t i = 0; i < net->units; i++)
        precision += 1 / net->noise[i] / (double)net->units;
    for (size_t i = 0; i < net->units; i++) {
        const double ratio = 1 / (precision * net->noise[i]);
        value += weight * log(ratio);
        self->likely.slope.noise[i] += weight * (ratio - 1) / net->noise[i];
    }
    return value;
}

static void differentiate_variances(const fitter *self, coordinates x, coordinates gradient,
                                    coordinates reach) {
    const network *net = &self->net, *slope = &self->likely.slope;
    const double cells = self->data.rows * (double)(net->per_unit ? 1 : net->units);
    const double diagonal = exp(*x.log_diagonal);
    double information = 0;
    for (size_t i = 0; i < net->units; i++)
        information += self->data.input_squares[i] / network_noise(net, i);
    *gradient.log_diagonal = diagonal * slope->diagonal;
    *reach.log_diagonal =
        1 / (VARIANCE_FLOOR + square(diagonal) * information + fabs(*gradient.log_diagonal));
    for (size_t i = 0; i < network_noises(net); i++) {
        const double noise = exp(x.log_noise[i]);
        gradient.log_noise[i] = noise * slope->noise[i];
        reach.log_noise[i] = 1 / (VARIANCE_FLOOR + square(noise / net->noise[i]) * cells / 2 +
                                  fabs(gradient.log_noise[i]));
    }
}

evaluation coordinates_evaluate(void *context, const double *x, double *gradient, double *reach) {
    fitter *self = context;
    const coordinates at = coordinates_at(self, self->frame, x);
    const coordinates d = coordinates_at(self, self->frame, gradient);
    const coordinates r = coordinates_at(self, self->frame, reach);
    const size_t K = at.root.rows;
    network *slope = &self->likely.slope;
    memset(gradient, 0, self->length * sizeof *gradient);
    memset(reach, 0, self->length * sizeof *reach);

    double log_prior = coordinates_unpack(self, (position){(double *)x, self->frame});
    const double of_outputs = likelihood_of_outputs(&self->likely, &self->net);
    if (!isfinite(of_outputs))
        return (evaluation){NAN, NAN};
    if (self->net.per_unit)
        log_prior += log_prior_of_noises(self);
    if (self->frame.sizes->with_prior != 0)
        log_prior +=
            relevance_log_prior(self->frame.prior, &self->net, at.root, slope, d.root, self->spare);

    matrix_multiply(1, transposed(mat(self->frame.turn, K, K)), network_basis(slope), 0, d.span);
    matrix_multiply(1, network_gain(slope), at.root, 1, d.root);
    matrix_multiply(1, transposed(network_gain(slope)), at.root, 1, d.root);
    for (size_t j = 0; j < K; j++)
        memset(d.root.at + j * K + j + 1, 0, (K - j - 1) * sizeof *gradient);
    matrix_copy(network_coupling(slope), d.coupling);
    differentiate_variances(self, at, d, r);

    find_stiffness(&self->net, self->values);
    reach_of_span(self, self->values, r.span);
    reach_within_span(self, at.root, self->values, r);

    evaluation result = {of_outputs + log_prior, coordinates_full_likelihood(self, of_outputs)};
    comm_broadcast(self->data.ranks, &result, sizeof result);
    return result;
}
