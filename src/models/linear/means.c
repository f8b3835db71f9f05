#include "models/linear/means.h"

#include "base/numbers.h"

#define HIDDEN_MEAN_RANGE 1e4 /* tau, over the inputs' root mean square */
#define RELATIVE_RIDGE 1e-14  /* so F0'F0 has a Cholesky factor when two hidden units act alike */

double means_prior_var(const recordings *data, const network *net) {
    const double level = recordings_squared_input_mean(data) / (double)net->units;
    return square(HIDDEN_MEAN_RANGE) * (net->input_var + level);
}

double means_log_prior(const recordings *data, const network *net) {
    return -vector_dot(net->hidden_mean, net->hidden_mean, net->hidden) /
           (2 * means_prior_var(data, net));
}

void means_find_unexplained(const recordings *data, const network *net, scratch room, double *d) {
    const size_t m = net->units, K = net->factors;
    const matrix U = network_basis(net);
    const matrix p = scratch_small(&room, 1, K), t = scratch_small(&room, 1, K);
    for (size_t i = 0; i < m; i++)
        d[i] = data->y.mean[i] - net->diagonal * data->x.mean[i];
    matrix_multiply(1, mat(data->x.mean, 1, m), transposed(U), 0, p);
    matrix_multiply(1, p, network_gain(net), 0, t);
    matrix_multiply(-1, t, U, 1, mat(d, 1, m));
}

/* Let R be Sigma without the hidden units. The mean of the hidden inputs over the rows is
 * (F0'R^-1 F0 + I / (sl + n tau^2))^-1 F0'R^-1 d, and mu0 is the share n tau^2 / (sl + n tau^2) of
 * that. With input noise only Sigma^-1 is at hand, which gives the same with 0 for sl. */
static bool fit_hidden_mean(const recordings *data, const inference *inferred, network *net,
                            scratch room) {
    const size_t K = net->factors, H = net->hidden;
    const bool is_noisy = net->has.input_noise;
    double *d = scratch_list(&room);
    means_find_unexplained(data, net, room, d);

    const double prior_var = means_prior_var(data, net);
    const double total_var = (is_noisy ? 0 : net->input_var) + data->rows * prior_var;
    const matrix B = network_coupling(net), mu0 = mat(net->hidden_mean, 1, H);
    const matrix N = mat(is_noisy ? inferred->noisy.along_basis : inferred->overlap, K, K);
    const matrix weighed =
        is_noisy ? mat(inferred->noisy.solved_basis, K, net->units) : inferred->weighed;
    const matrix NB = scratch_small(&room, K, H);
    const matrix L = scratch_small(&room, H, H), along = scratch_small(&room, 1, K);
    matrix_multiply(1, N, B, 0, NB);
    matrix_multiply(1, transposed(B), NB, 0, L);
    for (size_t h = 0; h < H; h++)
        L.at[h * H + h] +=
            RELATIVE_RIDGE * L.at[h * H + h] + network_reference_noise(net) / total_var;
    if (!matrix_cholesky(L))
        return false;
    matrix_multiply(1, mat(d, 1, net->units), transposed(weighed), 0, along);
    matrix_multiply(data->rows * prior_var / total_var, along, B, 0, mu0);
    matrix_triangular_solve(FROM_RIGHT, transposed(L), mu0);
    matrix_triangular_solve(FROM_RIGHT, L, mu0);
    return true;
}

bool means_fit(const recordings *data, const inference *inferred, network *net, scratch room) {
    if (!net->has.offsets)
        return net->hidden == 0 || fit_hidden_mean(data, inferred, net, room);
    means_find_unexplained(data, net, room, net->offset);
    return true;
}
