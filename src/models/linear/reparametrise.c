#include "models/linear/reparametrise.h"

#include <string.h>

#include "base/numbers.h"
#include "linalg/decompose.h"

/* Floors under the eigenvalues of M. */
#define LEAST_GAIN_RATIO 1e-12    /* of the largest, so that M has a Cholesky factor */
#define LEAST_GAIN_IN_ERRORS 0.05 /* of their standard error: too little to change the fit */

/* A network whose basis is being changed, and the sum_n t t' [K, K] of its factors' activity. */
typedef struct {
    network *net;
    double *activity_squares;
} proposal;

/* A = C A C', which may be smaller than it was */
static void transform_square(matrix C, double *A, scratch room) {
    const size_t after = C.rows, before = C.columns;
    const matrix half = scratch_small(&room, after, before);
    matrix_multiply(1, C, mat(A, before, before), 0, half);
    matrix_multiply(1, half, transposed(C), 0, mat(A, after, after));
}

/* Takes a new basis, in which the activity t becomes C t. */
static void change_basis(proposal self, matrix basis, matrix C, scratch room) {
    network *net = self.net;
    transform_square(C, net->gain, room);
    transform_square(C, self.activity_squares, room);
    const matrix B = scratch_small(&room, C.rows, net->hidden);
    matrix_multiply(1, C, network_coupling(net), 0, B);
    net->factors = C.rows;
    matrix_copy(B, network_coupling(net));
    matrix_copy(basis, network_basis(net));
}

/* U becomes C U, for a C with orthonormal rows. */
static void turn_basis(proposal self, matrix C, scratch room) {
    const matrix basis = scratch_wide(&room, C.rows, self.net->units);
    matrix_multiply(1, C, network_basis(self.net), 0, basis);
    change_basis(self, basis, C, room);
}

static bool orthonormalize_basis(proposal self, scratch room) {
    const matrix U = network_basis(self.net), Q = scratch_wide(&room, U.rows, U.columns);
    const matrix C = scratch_small(&room, U.rows, U.rows);
    matrix_copy(U, Q);
    if (!matrix_orthonormalize_rows(Q))
        return false;
    matrix_multiply(1, Q, transposed(U), 0, C);
    change_basis(self, Q, C, room);
    return true;
}

/* U becomes L^-1 U, where L L' = U diag(1 / v) U' and v is what the other units cannot predict of
 * each. A factor or hidden unit that serves one noisy unit is weak in this basis, however large. */
static bool whiten_basis(proposal self, const likelihood *likely, scratch room) {
    const matrix U = network_basis(self.net), white = scratch_wide(&room, U.rows, U.columns);
    const matrix L = scratch_small(&room, U.rows, U.rows), C = scratch_small(&room, U.rows, U.rows);
    double *precisions = scratch_list(&room);
    for (size_t i = 0; i < U.columns; i++)
        precisions[i] = 1 / fmax(likelihood_unpredicted(likely, i), self.net->noise[i]);
    matrix_multiply(1, relevance_weigh(U, precisions, white), transposed(U), 0, L);
    if (!matrix_cholesky(L))
        return false;
    matrix_copy(U, white);
    matrix_triangular_solve(FROM_LEFT, L, white);
    matrix_transpose(L, C);
    change_basis(self, white, C, room);
    return true;
}

/* The principal axes of the factors' activity, strongest first, in the rows of `axes`. */
static bool find_activity_axes(proposal self, scratch room, matrix axes) {
    matrix_copy(mat(self.activity_squares, axes.rows, axes.rows), axes);
    return matrix_eigen(axes, scratch_list(&room));
}

static bool drop_weakest_factor(proposal self, scratch room) {
    const size_t K = self.net->factors;
    const matrix axes = scratch_small(&room, K, K);
    if (!find_activity_axes(self, room, axes))
        return false;
    turn_basis(self, matrix_rows(axes, 0, K - 1), room);
    return true;
}

/* Projects B off the direction in which the hidden units, their mean included, drive least. */
static bool silence_weakest_unit(network *net, scratch room) {
    const size_t K = net->factors, H = net->hidden;
    const matrix B = network_coupling(net), drive = scratch_small(&room, K, H + 1);
    const matrix axes = scratch_small(&room, K, K), along = scratch_small(&room, 1, H);
    const matrix weakest = mat_strided(axes.at + H - 1, K, 1, K);
    matrix_copy(B, mat_strided(drive.at, K, H, H + 1));
    matrix_multiply(1, B, mat(net->hidden_mean, H, 1), 0, mat_strided(drive.at + H, K, 1, H + 1));
    if (!matrix_singular(drive, scratch_list(&room), axes))
        return false;
    matrix_multiply(1, transposed(weakest), B, 0, along);
    matrix_multiply(-1, weakest, along, 1, B);
    return true;
}

/* Turns factors and hidden units by the SVD of F0 and keeps the H strongest units. The directions
 * with the least hidden variance come first, which keeps the stiff entries of T in their own
 * columns. */
static bool align_with_hidden_units(proposal self, size_t H, scratch room) {
    network *net = self.net;
    const size_t K = net->factors;
    const matrix B = scratch_small(&room, K, net->hidden), axes = scratch_small(&room, K, K);
    const matrix weakest_first = scratch_small(&room, K, K);
    double *strengths = scratch_list(&room);
    matrix_copy(network_coupling(net), B);
    if (!matrix_singular(B, strengths, axes))
        return false;
    for (size_t j = 0; j < K; j++)
        for (size_t k = 0; k < K; k++)
            weakest_first.at[j * K + k] = axes.at[k * K + K - 1 - j];
    turn_basis(self, weakest_first, room);
    net->hidden = H;
    matrix_zero(network_coupling(net));
    for (size_t h = 0; h < H; h++)
        net->coupling[(K - 1 - h) * H + h] = strengths[h];
    return true;
}

/* Sets T so that T T' = M, once M's eigenvalues are raised to their floors. A factor with no gain
 * at all could never grow, and A0 = B' T^-T would be infinite. */
static bool decompose_gain(const recordings *data, const network *net, scratch room, matrix T) {
    const size_t K = T.rows;
    const matrix axes = scratch_small(&room, K, K);
    double *gains = scratch_list(&room);
    matrix_copy(network_gain(net), axes);
    if (!matrix_eigen(axes, gains))
        return false;
    double noise = INFINITY;
    for (size_t i = 0; i < network_noises(net); i++)
        noise = fmin(noise, net->noise[i]);
    const double input_squares =
        data->rows * ((double)data->units + recordings_squared_input_mean(data));
    const double least =
        fmax(LEAST_GAIN_IN_ERRORS * sqrt(noise / input_squares), LEAST_GAIN_RATIO * gains[0]);
    for (size_t k = 0; k < K; k++)
        matrix_scale(sqrt(fmax(gains[k], least)), matrix_rows(axes, k, 1));
    matrix_multiply(1, transposed(axes), axes, 0, T);
    return matrix_cholesky(T);
}

/* The update also turns the hidden units, and so changes B. */
static bool update_prior(relevance prior, matrix U, matrix T, matrix B, scratch room) {
    const matrix observed = scratch_wide(&room, U.rows, U.columns);
    const matrix hidden = scratch_small(&room, B.rows, B.columns);
    matrix_multiply(1, transposed(T), U, 0, observed);
    matrix_copy(B, hidden);
    matrix_triangular_solve(FROM_LEFT, T, hidden);
    const bool done = relevance_update(prior, observed, hidden, room);
    matrix_copy(hidden, B);
    matrix_triangular_multiply(FROM_LEFT, T, B);
    return done;
}

/* Sets W and V, so that the rows of V have uncorrelated activity. */
static bool write_span(proposal self, matrix W, matrix V, scratch room) {
    const matrix axes = scratch_small(&room, W.rows, W.rows);
    if (!find_activity_axes(self, room, axes))
        return false;
    matrix_transpose(axes, W);
    matrix_multiply(1, axes, network_basis(self.net), 0, V);
    return true;
}

/* The inverse of position_to_network. */
static bool write_position(const recordings *data, proposal self, scratch room, position to) {
    const network *net = self.net;
    const size_t K = net->factors;
    const parametrisation view = position_parametrisation(to);
    *view.factors = (double)K;
    *view.hidden = (double)net->hidden;
    const coordinates x = position_blocks(to, to.x);
    memset(to.x, 0, position_x_length(to.most) * sizeof *to.x);
    if (!decompose_gain(data, net, room, x.gain_cholesky) ||
        !write_span(self, mat(view.rotation, K, K), x.span, room))
        return false;
    matrix_copy(network_coupling(net), x.coupling);
    *x.log_diagonal = position_log_variance(net->diagonal);
    for (size_t i = 0; i < network_noises(net); i++)
        x.log_noise[i] = position_log_variance(net->noise[i]);
    for (size_t i = 0; i < network_input_noises(net); i++)
        x.noise_odds[i] = position_log_odds(net->noise_share[i]);
    return *view.with_prior == 0 ||
           update_prior(view.prior, network_basis(net), x.gain_cholesky, x.coupling, room);
}

static bool reparametrise_on_root(fitter *fit, drop wanted, position to) {
    network *net = &fit->net;
    scratch room = fit->room;
    const size_t K = net->factors, hidden_left = net->hidden - (wanted == DROP_HIDDEN_UNIT);
    const matrix activity_squares = scratch_small(&room, K, K);
    matrix_copy(mat(fit->likely.squares.activity, K, K), activity_squares);
    const proposal self = {net, activity_squares.at};
    if (!orthonormalize_basis(self, room))
        return false;
    const bool weighs_units = wanted != DROP_NOTHING && fitter_frees_noises(fit);
    if (weighs_units && !whiten_basis(self, &fit->likely, room))
        return false;
    if (wanted == DROP_FACTOR && !drop_weakest_factor(self, room))
        return false;
    if (wanted == DROP_HIDDEN_UNIT && !silence_weakest_unit(net, room))
        return false;
    if (weighs_units && !orthonormalize_basis(self, room))
        return false;
    return align_with_hidden_units(self, min_size(hidden_left, net->factors), room) &&
           write_position(&fit->data, self, room, to) &&
           all_finite(to.x, position_x_length(to.most));
}

/* What was dropped has become noise, so raise sy to its best value. A shared one is sum e^2 /
 * entries. */
static void absorb_in_noise(fitter *self, position at) {
    const network *net = &self->net;
    if (!fitter_evaluate(self, at))
        return;
    const double shared =
        vector_sum(self->likely.squares.residual, net->units) / self->likely.noise_freedom;
    double *log_noise = position_blocks(at, at.x).log_noise;
    for (size_t i = 0; i < network_noises(net); i++) {
        const double noise =
            net->has.unit_noises ? likelihood_best_noise(&self->likely, net, i) : shared;
        if (isfinite(noise) && noise > net->noise[i])
            log_noise[i] = position_log_variance(noise);
    }
    comm_broadcast(self->data.ranks, log_noise, network_noises(net) * sizeof *log_noise);
}

bool reparametrise_network(fitter *self, drop wanted, position to) {
    const comm *ranks = self->data.ranks;
    bool done = comm_is_root(ranks) && reparametrise_on_root(self, wanted, to);
    comm_broadcast(ranks, &done, sizeof done);
    comm_broadcast(ranks, to.x, position_x_length(to.most) * sizeof(double));
    comm_broadcast(ranks, to.parametrisation_numbers,
                   position_parametrisation_length(to.most) * sizeof(double));
    if (done && wanted != DROP_NOTHING && !self->plan.is_rival)
        absorb_in_noise(self, to);
    return done;
}

bool reparametrise_position(fitter *self, drop wanted, position at) {
    const parametrisation view = position_parametrisation(at);
    const double least = self->state.hidden->least; /* a hidden unit needs a factor */
    if ((wanted == DROP_HIDDEN_UNIT && *view.hidden <= least) ||
        (wanted == DROP_FACTOR && *view.factors <= least))
        return false;
    return fitter_evaluate(self, at) && reparametrise_network(self, wanted, at);
}
