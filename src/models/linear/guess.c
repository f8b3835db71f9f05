#include "models/linear/guess.h"

#include "base/numbers.h"
#include "base/random.h"
#include "linalg/decompose.h"
#include "models/linear/means.h"

enum {
    ITERATIONS = 12,      /* of the basis: it need only be near, since L-BFGS follows */
    NOISE_ITERATIONS = 3, /* of the units' own noises */
    BLIND_ITERATIONS = 2  /* before the basis is near enough to tell sigma^2 from the factors */
};
#define LEAST_DIAGONAL 1e-3              /* nearer to 0, its logarithm could hardly move */
#define LEAST_NOISE (2 * VARIANCE_FLOOR) /* likewise */
#define LARGEST_NOISE_FALL 4    /* in one of those iterations, since all noises move at once */
#define LEAST_HIDDEN_SHARE 0.01 /* of the noise: a hidden unit at 0 could never grow */
#define INPUT_NOISE_PART 0.1    /* of a unit's noise, taken to come from its input */
#define MOST_NOISE_SHARE 0.1    /* of that input's variance */
#define NEGLIGIBLE_SHARE 1e-9   /* of the inputs' variance: too little to divide by */

typedef enum { P, Q } projection; /* the halves of `projections` */

typedef struct {
    const recordings *data;
    network *net;
    matrix rows, means, gram; /* the projections, at the network's size */
    double cross;             /* sum_n x . y, about the means */
} guesser;

projections projections_create(const fitter *fit, pool *memory) {
    const size_t width = 2 * fit->plan.most.factors;
    return (projections){.rows = pool_doubles(memory, fit->data.inputs.rows, width),
                         .means = pool_doubles(memory, width, 1),
                         .gram = pool_doubles(memory, width, width)};
}

static matrix half_of(matrix both, projection which) {
    const size_t K = both.columns / 2;
    return mat_strided(both.at + which * K, both.rows, K, both.stride);
}

static matrix gram_block(const guesser *self, projection down, projection across) {
    const size_t K = self->net->factors;
    return half_of(matrix_rows(self->gram, down * K, K), across);
}

static matrix mean_row(const recordings *data, scaled_columns of) {
    return mat(of.mean, 1, data->units);
}

static double sum_cross_products(const recordings *data) {
    double sum = 0;
    for (size_t row = 0; row < data->inputs.rows; row++)
        sum += vector_dot(matrix_rows(data->inputs, row, 1).at,
                          matrix_rows(data->outputs, row, 1).at, data->units);
    comm_sum(data->ranks, &sum, 1);
    return sum;
}

/* to = [X U' | (Y - sigma^2 X) U'] */
static void project(const network *net, matrix X, matrix Y, matrix to) {
    const matrix U = network_basis(net);
    matrix_multiply(1, X, transposed(U), 0, half_of(to, P));
    matrix_multiply(1, Y, transposed(U), 0, half_of(to, Q));
    matrix_multiply(-net->diagonal, X, transposed(U), 1, half_of(to, Q));
}

/* to += weight q' (Y - sigma^2 X) */
static void project_back(const network *net, double weight, matrix q, matrix X, matrix Y,
                         matrix to) {
    matrix_multiply(weight, transposed(q), Y, 1, to);
    matrix_multiply(-weight * net->diagonal, transposed(q), X, 1, to);
}

static void project_data(const guesser *self) {
    const recordings *data = self->data;
    project(self->net, data->inputs, data->outputs, self->rows);
    project(self->net, mean_row(data, data->x), mean_row(data, data->y), self->means);
    matrix_multiply(1, transposed(self->rows), self->rows, 0, self->gram);
    comm_sum(data->ranks, self->gram.at, self->gram.rows * self->gram.rows);
}

/* Least squares in the directions that the factors leave. If they leave none, the last factor's
 * direction is used. */
static void fit_diagonal(const guesser *self) {
    network *net = self->net;
    const size_t K = min_size(net->factors, net->units - 1);
    const double total = vector_sum(self->data->x.squares, net->units);
    const double outside = total - matrix_trace(matrix_rows(gram_block(self, P, P), 0, K));
    const double misfit = self->cross - net->diagonal * total -
                          matrix_trace(matrix_rows(gram_block(self, P, Q), 0, K));
    if (outside > NEGLIGIBLE_SHARE * total)
        net->diagonal += misfit / outside;
    net->diagonal = fmax(net->diagonal, LEAST_DIAGONAL);
}

/* q = X X' q */
static void weigh_by_inputs(const recordings *data, matrix q, scratch room) {
    const matrix covariance = scratch_wide(&room, q.columns, data->units);
    matrix_multiply(1, transposed(q), data->inputs, 0, covariance);
    comm_sum(data->ranks, covariance.at, covariance.rows * covariance.columns);
    matrix_multiply(1, data->inputs, transposed(covariance), 0, q);
}

/* One step of subspace iteration on R'R or R'X X'R, where R = Y - sigma^2 X. Uses up q. */
static bool improve_basis(const guesser *self, guess_rule rule, scratch room) {
    const recordings *data = self->data;
    const network *net = self->net;
    const matrix q = half_of(self->rows, Q), U = network_basis(net);
    if (rule == GUESS_BY_COVARIANCE)
        weigh_by_inputs(data, q, room);
    matrix_zero(U);
    project_back(net, 1, q, data->inputs, data->outputs, U);
    comm_sum(data->ranks, U.at, U.rows * U.columns);
    if (rule == GUESS_BY_VARIANCE && !net->has.offsets)
        project_back(net, data->rows, half_of(self->means, Q), mean_row(data, data->x),
                     mean_row(data, data->y), U);
    const bool done = matrix_orthonormalize_rows(U);
    comm_broadcast(data->ranks, U.at, U.rows * U.columns * sizeof *U.at);
    return done;
}

/* Sets U and sigma^2 from random directions, and leaves the data projected on U. */
static bool fit_basis(const guesser *self, const problem *job, guess_rule rule, scratch room) {
    network *net = self->net;
    net->diagonal = 0;
    for (size_t k = 0; k < net->factors; k++)
        for (size_t i = 0; i < net->units; i++)
            net->basis[k * net->units + i] =
                random_normal(job->settings->seed, STREAM_DIRECTIONS, i, k);
    bool done = true;
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        if (problem_gives_up(job))
            return false;
        if (iteration >= BLIND_ITERATIONS) {
            project_data(self);
            fit_diagonal(self);
        }
        project_data(self);
        done = improve_basis(self, rule, room) && done;
    }
    project_data(self);
    return done;
}

/* The symmetric M that solves M Spp + Spp M = Sqp + Spq, with its negative eigenvalues set to 0.
 * Along the eigenvectors E of Spp, each entry of M has an equation of its own. */
static bool fit_gain(const guesser *self, scratch room) {
    const size_t K = self->net->factors;
    const matrix E = scratch_small(&room, K, K), half = scratch_small(&room, K, K);
    const matrix turned = scratch_small(&room, K, K), axes = scratch_small(&room, K, K);
    double *squares = scratch_list(&room), *gains = scratch_list(&room);
    matrix_copy(gram_block(self, P, P), E);
    matrix_add_to_diagonal(NEGLIGIBLE_SHARE * self->data->rows, E);
    if (!matrix_eigen(E, squares))
        return false;
    matrix_multiply(1, E, gram_block(self, P, Q), 0, half);
    matrix_multiply(1, half, transposed(E), 0, turned);
    for (size_t j = 0; j < K; j++)
        for (size_t k = 0; k <= j; k++)
            turned.at[j * K + k] =
                (turned.at[j * K + k] + turned.at[k * K + j]) / (squares[j] + squares[k]);
    if (!matrix_eigen(turned, gains))
        return false;
    matrix_multiply(1, turned, E, 0, axes);
    for (size_t k = 0; k < K; k++)
        matrix_scale(sqrt(fmax(gains[k], 0)), matrix_rows(axes, k, 1));
    matrix_multiply(1, transposed(axes), axes, 0, network_gain(self->net));
    return true;
}

/* The covariance and the second moment of d = q - M p. Uses up q. */
static void find_residual_moments(const guesser *self, matrix covariance, matrix moment) {
    const matrix M = network_gain(self->net);
    const matrix d = half_of(self->rows, Q), mean = half_of(self->means, Q);
    matrix_multiply(-1, half_of(self->means, P), M, 1, mean);
    matrix_multiply(-1, half_of(self->rows, P), M, 1, d);
    matrix_multiply(1 / self->data->rows, transposed(d), d, 0, covariance);
    comm_sum(self->data->ranks, covariance.at, M.rows * M.rows);
    matrix_copy(covariance, moment);
    if (!self->net->has.offsets)
        matrix_multiply(1, transposed(mean), mean, 1, moment);
}

/* Sets B to the H leading directions of `moment`, whose eigenvectors are in its rows. Their
 * strengths are what the covariance has beyond `noise`, but no less than `least`. */
static bool fit_coupling(network *net, size_t H, matrix moment, matrix covariance, double noise,
                         double least, scratch room) {
    const matrix directions = matrix_rows(moment, 0, H),
                 half = scratch_small(&room, H, net->factors);
    const matrix within = scratch_small(&room, H, H);
    double *variances = scratch_list(&room);
    matrix_multiply(1, directions, covariance, 0, half);
    matrix_multiply(1, half, transposed(directions), 0, within);
    if (!matrix_eigen(within, variances))
        return false;
    for (size_t h = 0; h < H; h++)
        matrix_scale(sqrt(fmax(variances[h] - noise, least)), matrix_rows(within, h, 1));
    net->hidden = H;
    matrix_multiply(1, transposed(directions), transposed(within), 0, network_coupling(net));
    return true;
}

/* Sets sy and B by probabilistic PCA of d (Tipping and Bishop 1999). The directions come from its
 * second moment, since without offsets its mean must lie among them too, and their strengths from
 * its covariance. `squares` [m] is what a network with no hidden units leaves. */
static bool fit_beside_shared_noise(const guesser *self, size_t H, const double *squares,
                                    scratch room) {
    network *net = self->net;
    const size_t K = net->factors, leading = min_size(H, net->units - 1);
    const matrix covariance = scratch_small(&room, K, K), moment = scratch_small(&room, K, K);
    double *mean_squares = scratch_list(&room);
    find_residual_moments(self, covariance, moment);
    if (!matrix_eigen(moment, mean_squares))
        return false;
    const double left =
        vector_sum(squares, net->units) / self->data->rows - vector_sum(mean_squares, leading);
    const double noise = fmax(left / (double)(net->units - leading), LEAST_NOISE);
    net->noise[0] = noise;
    return fit_coupling(net, H, moment, covariance, noise, LEAST_HIDDEN_SHARE * noise, room);
}

/* Each unit's noise starts as all that it has left, and the hidden units get only what the units
 * share beyond that. One that began on a noisy unit would take over its noise, and stay. */
static bool fit_beside_unit_noises(const guesser *self, size_t H, const double *squares,
                                   scratch room) {
    network *net = self->net;
    const size_t m = net->units, K = net->factors;
    double *mean = scratch_list(&room), least = INFINITY;
    means_find_unexplained(self->data, net, room, mean);
    for (size_t i = 0; i < m; i++) {
        net->noise[i] =
            fmax(squares[i] / self->data->rows - square(mean[i] - net->offset[i]), LEAST_NOISE);
        least = fmin(least, LEAST_HIDDEN_SHARE * net->noise[i]);
    }
    const matrix covariance = scratch_small(&room, K, K), moment = scratch_small(&room, K, K);
    const matrix U = network_basis(net),
                 noisy = relevance_weigh(U, net->noise, scratch_wide(&room, K, m));
    find_residual_moments(self, covariance, moment);
    matrix_multiply(-1, noisy, transposed(U), 1, covariance);
    matrix_multiply(-1, noisy, transposed(U), 1, moment);
    return matrix_eigen(moment, scratch_list(&room)) &&
           fit_coupling(net, H, moment, covariance, 0, least, room);
}

/* Sets the noise, and the hidden units, from what the recorded inputs leave. */
static bool fit_residuals(const guesser *self, fitter *fit) {
    network *net = self->net;
    for (size_t i = 0; i < network_noises(net); i++)
        net->noise[i] = 1; /* any value: with no hidden units the residuals do not depend on it */
    if (!likelihood_evaluate_at_best_means(&fit->likely, net, fit->room))
        return false;
    const size_t H = min_size((size_t)fit->state.hidden->most, net->factors);
    return (net->has.unit_noises ? fit_beside_unit_noises : fit_beside_shared_noise)(
        self, H, fit->likely.squares.residual, fit->room);
}

/* Lowers each unit's noise by what the hidden units now explain. Collective. */
static bool refine_noises(fitter *fit) {
    network *net = &fit->net;
    for (int iteration = 0; iteration < NOISE_ITERATIONS; iteration++) {
        if (!likelihood_evaluate_at_best_means(&fit->likely, net, fit->room))
            return false;
        for (size_t i = 0; i < net->units; i++)
            net->noise[i] = fmax(likelihood_best_noise(&fit->likely, net, i),
                                 fmax(net->noise[i] / LARGEST_NOISE_FALL, LEAST_NOISE));
    }
    return true;
}

/* Gives a part of each unit's noise to its input, from where it reaches the output through the
 * unit's own gain. */
static void split_noises(network *net) {
    for (size_t i = 0; i < net->units; i++) {
        const double carried = square(net->diagonal) * net->observed_var[i];
        net->noise_share[i] = fmin(INPUT_NOISE_PART * net->noise[i] / carried, MOST_NOISE_SHARE);
        net->noise[i] = fmax(net->noise[i] - carried * net->noise_share[i], LEAST_NOISE);
    }
}

static bool on_all_ranks(const comm *ranks, bool done) {
    return comm_least(ranks, done) != 0;
}

bool guess_network(fitter *fit, projections along, size_t factors, guess_rule rule) {
    const comm *ranks = fit->data.ranks;
    const guesser self = {.data = &fit->data,
                          .net = &fit->net,
                          .rows = mat(along.rows, fit->data.inputs.rows, 2 * factors),
                          .means = mat(along.means, 1, 2 * factors),
                          .gram = mat(along.gram, 2 * factors, 2 * factors),
                          .cross = sum_cross_products(&fit->data)};
    fit->net.factors = factors;
    fit->net.hidden = 0;
    fit->net.has.input_noise = false; /* until the rest is guessed */
    const bool has_basis = fit_basis(&self, fit->job, rule, fit->room);
    const bool found = on_all_ranks(ranks, has_basis && fit_gain(&self, fit->room)) &&
                       on_all_ranks(ranks, fit_residuals(&self, fit)) &&
                       (!fitter_frees_noises(fit) || refine_noises(fit));
    fit->net.has.input_noise = fit->plan.most.input_noises > 0;
    if (found && fit->net.has.input_noise)
        split_noises(&fit->net);
    return found && likelihood_evaluate_at_best_means(&fit->likely, &fit->net, fit->room);
}
