/* Changes of basis that leave the likelihood as it is, and the dropping of a unit or a factor. */
#include <string.h>

#include "base/numbers.h"
#include "linalg/decompose.h"
#include "models/linear/fitter.h"

#define LEAST_GAIN_RATIO 1e-12 /* of M's eigenvalues, so that it has a Cholesky factor */
#define LEAST_GAIN_IN_ERRORS 0.05

/* A = C A C', which may be smaller than it was */
static void transform_square(fitter *self, matrix C, double *A) {
    const size_t after = C.rows, before = C.columns;
    const matrix half = mat(self->squares[3], after, before);
    matrix_multiply(1, C, mat(A, before, before), 0, half);
    matrix_multiply(1, half, transposed(C), 0, mat(A, after, after));
}

/* Takes the basis in self->wide, in which scores t become C t. */
static void change_basis(fitter *self, matrix C) {
    network *net = &self->net;
    const size_t K = C.rows;
    transform_square(self, C, net->gain);
    transform_square(self, C, self->likely.score_power);
    const matrix B = mat(self->squares[3], K, net->hidden);
    matrix_multiply(1, C, network_coupling(net), 0, B);
    net->factors = K;
    matrix_copy(B, network_coupling(net));
    matrix_copy(mat(self->wide, K, net->units), network_basis(net));
}

/* For a C with orthonormal rows. */
static void turn_basis(fitter *self, matrix C) {
    matrix_multiply(1, C, network_basis(&self->net), 0, mat(self->wide, C.rows, self->net.units));
    change_basis(self, C);
}

static bool orthonormalize_basis(fitter *self) {
    const size_t K = self->net.factors;
    const matrix U = network_basis(&self->net), Q = mat(self->wide, K, U.columns);
    const matrix C = mat(self->squares[0], K, K);
    matrix_copy(U, Q);
    if (!matrix_orthonormalize_rows(Q))
        return false;
    matrix_multiply(1, Q, transposed(U), 0, C);
    change_basis(self, C);
    return true;
}

/* The directions of the scores, in the rows of `to`, strongest first. */
static bool rank_scores(fitter *self, matrix to) {
    matrix_copy(mat(self->likely.score_power, to.rows, to.rows), to);
    return matrix_eigen(to, self->values);
}

static bool drop_factor(fitter *self) {
    const matrix directions = mat(self->squares[0], self->net.factors, self->net.factors);
    if (!rank_scores(self, directions))
        return false;
    turn_basis(self, matrix_rows(directions, 0, directions.rows - 1));
    return true;
}

/* Projects B off the direction in which the hidden units, their mean included, drive least. */
static bool silence_weakest_unit(fitter *self) {
    const size_t K = self->net.factors, H = self->net.hidden;
    const matrix B = network_coupling(&self->net), drive = mat(self->squares[0], K, H + 1);
    const matrix left = mat(self->squares[1], K, K), along = mat(self->values, 1, H);
    const matrix weakest = mat_strided(left.at + H - 1, K, 1, K);
    matrix_copy(B, mat_strided(drive.at, K, H, H + 1));
    matrix_multiply(1, B, mat(self->net.hidden_mean, H, 1), 0,
                    mat_strided(drive.at + H, K, 1, H + 1));
    if (!matrix_singular(drive, self->values, left))
        return false;
    matrix_multiply(1, transposed(weakest), B, 0, along);
    matrix_multiply(-1, weakest, along, 1, B);
    return true;
}

/* Turns factors and hidden units by the SVD of F0 and keeps the H strongest units. The directions
 * with the least hidden variance come first, which keeps the stiff entries of T in their own
 * columns. */
static bool align_with_hidden_units(fitter *self, size_t H) {
    network *net = &self->net;
    const size_t K = net->factors;
    const matrix B = mat(self->squares[0], K, net->hidden), left = mat(self->squares[1], K, K);
    const matrix C = mat(self->squares[2], K, K);
    matrix_copy(network_coupling(net), B);
    if (!matrix_singular(B, self->values, left))
        return false;
    for (size_t cell = 0; cell < K * K; cell++)
        C.at[cell] = left.at[cell % K * K + K - 1 - cell / K];
    turn_basis(self, C);
    net->hidden = H;
    memset(net->coupling, 0, K * H * sizeof *net->coupling);
    for (size_t h = 0; h < H; h++)
        net->coupling[(K - 1 - h) * H + h] = self->values[h];
    return true;
}

/* T T' = M, once M's eigenvalues are raised to a small part of their standard error: a factor of
 * no gain at all could never grow, and A0 = B' T^-T would be infinite. */
static bool factor_gain(fitter *self, matrix T) {
    const recordings *data = &self->data;
    const size_t K = T.rows, m = data->units;
    const matrix vectors = mat(self->squares[0], K, K);
    matrix_copy(network_gain(&self->net), vectors);
    if (!matrix_eigen(vectors, self->values))
        return false;
    double noise = INFINITY;
    for (size_t i = 0; i < network_noises(&self->net); i++)
        noise = fmin(noise, self->net.noise[i]);
    const double power =
        data->rows * ((double)m + vector_dot(data->input_mean, data->input_mean, m));
    const double least =
        fmax(LEAST_GAIN_IN_ERRORS * sqrt(noise / power), LEAST_GAIN_RATIO * self->values[0]);
    for (size_t cell = 0; cell < K * K; cell++)
        vectors.at[cell] *= sqrt(fmax(self->values[cell / K], least));
    matrix_multiply(1, transposed(vectors), vectors, 0, T);
    return matrix_cholesky(T);
}

static bool update_prior(fitter *self, coordinates x) {
    const matrix observed = mat(self->wide, x.span.rows, x.span.columns);
    matrix_multiply(1, transposed(x.root), network_basis(&self->net), 0, observed);
    matrix_triangular_solve(FROM_LEFT, x.root, x.coupling);
    const bool done = relevance_update(self->frame.prior, observed, x.coupling, self->spare);
    matrix_triangular_multiply(FROM_LEFT, x.root, x.coupling);
    return done;
}

static double log_above_floor(double variance) {
    return log(fmax(variance - VARIANCE_FLOOR, 1e-6 * VARIANCE_FLOOR));
}

static bool pack(fitter *self, double *numbers) {
    const network *net = &self->net;
    const size_t K = net->factors;
    self->frame.sizes->factors = (double)K;
    self->frame.sizes->hidden = (double)net->hidden;
    const coordinates x = coordinates_at(self, self->frame, numbers);
    const matrix directions = mat(self->squares[1], K, K);
    memset(numbers, 0, self->length * sizeof *numbers);
    if (!factor_gain(self, x.root) || !rank_scores(self, directions))
        return false;
    matrix_transpose(directions, mat(self->frame.turn, K, K));
    matrix_multiply(1, directions, network_basis(net), 0, x.span);
    matrix_copy(network_coupling(net), x.coupling);
    *x.log_diagonal = log_above_floor(net->diagonal);
    for (size_t i = 0; i < network_noises(net); i++)
        x.log_noise[i] = log_above_floor(net->noise[i]);
    return self->frame.sizes->with_prior == 0 || update_prior(self, x);
}

static bool reshape_on_root(fitter *self, move change, double *x) {
    const size_t hidden = self->net.hidden - (change == MOVE_DROP_HIDDEN);
    return orthonormalize_basis(self) && (change != MOVE_DROP_FACTOR || drop_factor(self)) &&
           (change != MOVE_DROP_HIDDEN || silence_weakest_unit(self)) &&
           align_with_hidden_units(self, min_size(hidden, self->net.factors)) && pack(self, x) &&
           all_finite(x, self->length);
}

/* What was dropped is now noise: a step of sy <- sum e^2 / cells, which holds at the maximum. */
static void absorb_in_noise(fitter *self, double *x) {
    coordinates_unpack(self, (position){x, self->frame});
    if (!isfinite(likelihood_of_outputs(&self->likely, &self->net)))
        return;
    const double noise =
        vector_sum(self->likely.unit_squares, self->net.units) / self->likely.noise_cells;
    double *log_noise = coordinates_at(self, self->frame, x).log_noise;
    if (isfinite(noise) && noise > self->net.noise[0])
        *log_noise = log_above_floor(noise);
    comm_broadcast(self->data.ranks, log_noise, sizeof *log_noise);
}

bool reshape(fitter *self, move change, double *x) {
    const comm *ranks = self->data.ranks;
    bool done = isfinite(likelihood_of_outputs(&self->likely, &self->net));
    if (done && comm_is_root(ranks))
        done = reshape_on_root(self, change, x);
    comm_broadcast(ranks, &done, sizeof done);
    comm_broadcast(ranks, x, self->length * sizeof *x);
    comm_broadcast(ranks, self->frame.numbers, self->chart_length * sizeof(double));
    if (done && change != MOVE_NONE && !self->net.per_unit)
        absorb_in_noise(self, x);
    return done;
}
