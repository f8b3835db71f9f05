#include "models/linear/network.h"

#include <string.h>

#include "base/numbers.h"

network network_create(network shape, pool *memory) {
    shape.basis = pool_doubles(memory, shape.factors, shape.units);
    shape.gain = pool_doubles(memory, shape.factors, shape.factors);
    shape.coupling = pool_doubles(memory, shape.factors, shape.hidden);
    shape.observed_mean = pool_doubles(memory, shape.units, 1);
    shape.hidden_mean = pool_doubles(memory, shape.hidden, 1);
    shape.offset = pool_doubles(memory, shape.units, 1);
    shape.noise = pool_doubles(memory, network_noises(&shape), 1);
    shape.observed_var = pool_doubles(memory, network_input_noises(&shape), 1);
    shape.noise_share = pool_doubles(memory, network_input_noises(&shape), 1);
    shape.own_weight = pool_doubles(memory, network_input_noises(&shape), 1);
    shape.component_loadings = pool_doubles(memory, shape.components, shape.units);
    shape.component_weights = pool_doubles(memory, shape.components, shape.units);
    return shape;
}

void network_find_own_weights(network *net) {
    const size_t m = net->units;
    for (size_t i = 0; i < m; i++) {
        net->own_weight[i] = 1;
        for (size_t k = 0; k < net->components; k++)
            net->own_weight[i] +=
                net->component_loadings[k * m + i] * net->component_weights[k * m + i];
    }
}

void network_from_loadings(network *net, const double *A) {
    const size_t m = net->units, K = net->factors;
    matrix_transpose(mat(A, m, K), network_basis(net));
    matrix_transpose(mat(A + m * K, net->hidden, K), network_coupling(net));
    matrix_identity(network_gain(net));
}

void network_to_loadings(const network *net, matrix A) {
    matrix_transpose(network_basis(net), A);
    matrix_transpose(network_coupling(net), matrix_rows(A, net->units, net->hidden));
}

/* A rotation of the factors, or of the hidden units, changes nothing and is not counted. */
double network_parameters(const network *net) {
    const double m = (double)net->units, K = (double)net->factors, H = (double)net->hidden;
    const double of_factors = m * K - K * (K - 1) / 2, of_hidden = K * H - H * (H - 1) / 2;
    const double of_means = net->has.offsets ? m : H; /* offsets leave mu0 nothing to do */
    return of_factors + of_hidden + of_means + 1 +
           (double)(network_noises(net) + network_input_noises(net));
}

void network_hidden_variance(const network *net, scratch room, double *variance) {
    const matrix row = scratch_small(&room, 1, net->hidden); /* of F0 */
    for (size_t i = 0; i < net->units; i++) {
        const matrix u = mat_strided(net->basis + i, net->factors, 1, net->units);
        matrix_multiply(1, transposed(u), network_coupling(net), 0, row);
        variance[i] = net->input_var * vector_dot(row.at, row.at, net->hidden);
    }
}

/* Adds the diagonal of F1 D F1. */
static void add_input_noise(const network *net, scratch room, double *variance) {
    const size_t m = net->units, K = net->factors;
    const matrix UDU = scratch_small(&room, K, K), Mu = scratch_small(&room, 1, K);
    const matrix spread = scratch_small(&room, 1, K);
    matrix_zero(UDU);
    for (size_t i = 0; i < m; i++) {
        const matrix u = mat_strided(net->basis + i, K, 1, m);
        matrix_multiply(network_posterior_var(net, i), u, transposed(u), 1, UDU);
    }
    for (size_t i = 0; i < m; i++) {
        matrix_multiply(1, transposed(mat_strided(net->basis + i, K, 1, m)), network_gain(net), 0,
                        Mu);
        matrix_multiply(1, Mu, UDU, 0, spread);
        double own = 0;
        for (size_t k = 0; k < K; k++)
            own += Mu.at[k] * net->basis[k * m + i];
        variance[i] +=
            network_posterior_var(net, i) * (square(net->diagonal) + 2 * net->diagonal * own) +
            vector_dot(spread.at, Mu.at, K);
    }
}

void network_residual_variance(const network *net, scratch room, double *variance) {
    network_hidden_variance(net, room, variance);
    for (size_t i = 0; i < net->units; i++)
        variance[i] += network_noise(net, i);
    if (net->has.input_noise)
        add_input_noise(net, room, variance);
}

matrix network_weighed_basis(const network *net, double *spare) {
    const size_t m = net->units;
    if (!net->has.unit_noises)
        return network_basis(net);
    for (size_t k = 0; k < net->factors; k++)
        for (size_t i = 0; i < m; i++)
            spare[k * m + i] = net->basis[k * m + i] / net->noise[i];
    return mat(spare, net->factors, m);
}

void network_overlap(const network *net, matrix weighed, matrix N, matrix NB) {
    matrix_multiply(1, weighed, transposed(network_basis(net)), 0, N);
    matrix_multiply(1, N, network_coupling(net), 0, NB);
}
