#include "models/linear/position.h"

#include <math.h>
#include <string.h>

enum { AT_FACTORS, AT_HIDDEN, AT_WITH_PRIOR, SCALARS };
#define LEAST_SHARE 1e-15 /* of noise or signal in an input, so that the logit is finite */
#define LEAST_EXCESS (1e-6 * VARIANCE_FLOOR) /* over the floor, so that its logarithm is finite */

size_t position_x_length(capacity most) {
    return most.factors * (most.units + most.factors + most.hidden) + 1 + most.noises +
           most.input_noises;
}

size_t position_parametrisation_length(capacity most) {
    return SCALARS + 2 * most.factors * most.factors + most.units + most.hidden;
}

parametrisation position_parametrisation(position at) {
    const size_t square_length = at.most.factors * at.most.factors;
    double *rotation = at.parametrisation_numbers + SCALARS;
    return (parametrisation){.factors = at.parametrisation_numbers + AT_FACTORS,
                             .hidden = at.parametrisation_numbers + AT_HIDDEN,
                             .with_prior = at.parametrisation_numbers + AT_WITH_PRIOR,
                             .rotation = rotation,
                             .prior = {.column_cholesky = rotation + square_length,
                                       .row_precision = rotation + 2 * square_length}};
}

coordinates position_blocks(position at, const double *vector) {
    const capacity most = at.most;
    const size_t K = (size_t)*position_parametrisation(at).factors,
                 H = (size_t)*position_parametrisation(at).hidden;
    double *gain_cholesky = (double *)vector + most.factors * most.units;
    double *coupling = gain_cholesky + most.factors * most.factors;
    double *variances = coupling + most.factors * most.hidden;
    return (coordinates){.span = mat(vector, K, most.units),
                         .gain_cholesky = mat(gain_cholesky, K, K),
                         .coupling = mat(coupling, K, H),
                         .log_diagonal = variances,
                         .log_noise = variances + 1,
                         .noise_odds = variances + 1 + most.noises};
}

void position_copy(position from, position to) {
    memcpy(to.x, from.x, position_x_length(from.most) * sizeof(double));
    memcpy(to.parametrisation_numbers, from.parametrisation_numbers,
           position_parametrisation_length(from.most) * sizeof(double));
}

void position_to_network(position at, network *net) {
    const coordinates x = position_blocks(at, at.x);
    const size_t K = x.span.rows;
    net->factors = K;
    net->hidden = x.coupling.columns;
    matrix_multiply(1, mat(position_parametrisation(at).rotation, K, K), x.span, 0,
                    network_basis(net));
    matrix_multiply(1, x.gain_cholesky, transposed(x.gain_cholesky), 0, network_gain(net));
    matrix_copy(x.coupling, network_coupling(net));
    net->diagonal = VARIANCE_FLOOR + exp(*x.log_diagonal);
    for (size_t i = 0; i < network_noises(net); i++)
        net->noise[i] = VARIANCE_FLOOR + exp(x.log_noise[i]);
    for (size_t i = 0; i < network_input_noises(net); i++)
        net->noise_share[i] = 1 / (1 + exp(-x.noise_odds[i]));
}

double position_log_variance(double variance) {
    return log(fmax(variance - VARIANCE_FLOOR, LEAST_EXCESS));
}

double position_log_odds(double share) {
    return log(fmax(share, LEAST_SHARE) / fmax(1 - share, LEAST_SHARE));
}
