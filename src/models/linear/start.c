/* A start from the data: the leading directions of y - sigma^2 x, least squares within them, and
 * then the leading directions of what that leaves. No m x m matrix is formed. */
#include <string.h>

#include "base/numbers.h"
#include "base/random.h"
#include "linalg/decompose.h"
#include "models/linear/fitter.h"

enum { SWEEPS = 12 };
#define LEAST_DIAGONAL 1e-3 /* nearer to 0, its logarithm could hardly move */
#define LEAST_HIDDEN_SHARE 0.01

typedef enum {
    SEEK_VARIANCE,  /* where y - sigma^2 x is largest, whatever drives it */
    SEEK_COVARIANCE /* where it follows x most: not misled by a few noisy units */
} seeking;

typedef struct {
    fitter *fit;
    matrix projected; /* [rows, 2K]: p = U x, then q = U (y - sigma^2 x) */
    matrix gram;      /* of those, about their means [2K, 2K] */
    double *means;    /* [2K] */
    double cross;     /* sum_n x . y, about the means */
} starter;

static matrix half_of(matrix both, size_t which) {
    const size_t K = both.columns / 2;
    return mat_strided(both.at + which * K, both.rows, K, both.stride);
}

static matrix gram_block(const starter *self, size_t down, size_t across) {
    const size_t K = self->gram.rows / 2;
    return half_of(matrix_rows(self->gram, down * K, K), across);
}

/* to = (Y - sigma^2 X) U' */
static void project_outputs(const network *net, matrix X, matrix Y, matrix to) {
    matrix_multiply(1, Y, transposed(network_basis(net)), 0, to);
    matrix_multiply(-net->diagonal, X, transposed(network_basis(net)), 1, to);
}

/* to += scale q' (Y - sigma^2 X) */
static void spread_outputs(const network *net, double scale, matrix q, matrix X, matrix Y,
                           matrix to) {
    matrix_multiply(scale, transposed(q), Y, 1, to);
    matrix_multiply(-scale * net->diagonal, transposed(q), X, 1, to);
}

static void project_rows(starter *self) {
    const recordings *data = &self->fit->data;
    const network *net = &self->fit->net;
    const matrix means = mat(self->means, 1, self->gram.rows), U = network_basis(net);
    const matrix x = mat(data->input_mean, 1, net->units),
                 y = mat(data->output_mean, 1, net->units);
    matrix_multiply(1, data->inputs, transposed(U), 0, half_of(self->projected, 0));
    project_outputs(net, data->inputs, data->outputs, half_of(self->projected, 1));
    matrix_multiply(1, x, transposed(U), 0, half_of(means, 0));
    project_outputs(net, x, y, half_of(means, 1));
    matrix_multiply(1, transposed(self->projected), self->projected, 0, self->gram);
    comm_sum(data->ranks, self->gram.at, self->gram.rows * self->gram.rows);
}

/* Least squares outside the factors, of which the last is spared if they fill the space. */
static void fit_diagonal(starter *self) {
    network *net = &self->fit->net;
    const size_t K = min_size(net->factors, net->units - 1);
    const double total = vector_sum(self->fit->data.input_squares, net->units);
    const double outside = total - matrix_trace(matrix_rows(gram_block(self, 0, 0), 0, K));
    const double misfit = self->cross - net->diagonal * total -
                          matrix_trace(matrix_rows(gram_block(self, 0, 1), 0, K));
    if (outside > 1e-9 * total)
        net->diagonal += misfit / outside;
    net->diagonal = fmax(net->diagonal, LEAST_DIAGONAL);
}

/* One step of subspace iteration on R'R or R'X X'R, where R = Y - sigma^2 X. */
static bool improve_basis(starter *self, seeking goal) {
    const recordings *data = &self->fit->data;
    network *net = &self->fit->net;
    const size_t m = net->units, K = net->factors;
    const matrix q = half_of(self->projected, 1), next = mat(self->fit->wide, K, m);
    if (goal == SEEK_COVARIANCE) {
        matrix_multiply(1, transposed(q), data->inputs, 0, next);
        comm_sum(data->ranks, next.at, K * m);
        matrix_multiply(1, data->inputs, transposed(next), 0, q);
    }
    matrix_zero(next);
    spread_outputs(net, 1, q, data->inputs, data->outputs, next);
    comm_sum(data->ranks, next.at, K * m);
    if (goal == SEEK_VARIANCE && !net->per_unit)
        spread_outputs(net, data->rows, mat(self->means + K, 1, K), mat(data->input_mean, 1, m),
                       mat(data->output_mean, 1, m), next);
    const bool done = matrix_orthonormalize_rows(next);
    matrix_copy(next, network_basis(net));
    comm_broadcast(data->ranks, net->basis, K * m * sizeof *net->basis);
    return done;
}

/* The symmetric M that solves M Spp + Spp M = Sqp + Spq, in the eigenvectors of Spp, with its
 * negative eigenvalues set to 0. */
static bool fit_gain(starter *self) {
    fitter *fit = self->fit;
    const size_t K = fit->net.factors;
    const matrix E = mat(fit->squares[0], K, K), half = mat(fit->squares[1], K, K);
    const matrix turned = mat(fit->squares[2], K, K);
    const double *power = fit->values;
    matrix_copy(gram_block(self, 0, 0), E);
    matrix_add_to_diagonal(1e-9 * fit->data.rows, E);
    if (!matrix_eigen(E, fit->values))
        return false;
    matrix_multiply(1, E, gram_block(self, 0, 1), 0, half);
    matrix_multiply(1, half, transposed(E), 0, turned);
    for (size_t j = 0; j < K; j++)
        for (size_t k = 0; k <= j; k++)
            turned.at[j * K + k] =
                (turned.at[j * K + k] + turned.at[k * K + j]) / (power[j] + power[k]);
    if (!matrix_eigen(turned, fit->values))
        return false;
    matrix_multiply(1, turned, E, 0, half);
    for (size_t cell = 0; cell < K * K; cell++)
        half.at[cell] *= sqrt(fmax(fit->values[cell / K], 0));
    matrix_multiply(1, transposed(half), half, 0, network_gain(&fit->net));
    return true;
}

/* Probabilistic PCA of d = q - M p. The directions come from d's second moment, since its mean must
 * lie among them too, and their strengths from its covariance. `squares` is all that is
 * unexplained.
 */
static bool fit_hidden_units(starter *self, double squares) {
    fitter *fit = self->fit;
    network *net = &fit->net;
    const size_t K = net->factors, H = min_size(fit->most_hidden, K);
    const double n = fit->data.rows;
    const matrix M = network_gain(net), mean = mat(self->means + K, 1, K);
    const matrix covariance = mat(fit->squares[0], K, K), moment = mat(fit->squares[1], K, K);
    matrix_multiply(-1, mat(self->means, 1, K), M, 1, mean);
    matrix_multiply(-1, half_of(self->projected, 0), M, 1, half_of(self->projected, 1));
    matrix_multiply(1 / n, transposed(half_of(self->projected, 1)), half_of(self->projected, 1), 0,
                    covariance);
    comm_sum(fit->data.ranks, covariance.at, K * K);
    matrix_copy(covariance, moment);
    matrix_multiply(1, transposed(mean), mean, 1, moment);
    if (!matrix_eigen(moment, fit->values))
        return false;
    const size_t leading = min_size(H, net->units - 1);
    const double left = squares / n - vector_sum(fit->values, leading);
    net->noise[0] = fmax(left / (double)(net->units - leading), 2 * VARIANCE_FLOOR);

    const matrix D = matrix_rows(moment, 0, H), half = mat(fit->squares[2], H, K);
    const matrix within = mat(fit->squares[3], H, H);
    matrix_multiply(1, D, covariance, 0, half);
    matrix_multiply(1, half, transposed(D), 0, within);
    if (!matrix_eigen(within, fit->values))
        return false;
    for (size_t cell = 0; cell < H * H; cell++)
        within.at[cell] *=
            sqrt(fmax(fit->values[cell / H] - net->noise[0], LEAST_HIDDEN_SHARE * net->noise[0]));
    net->hidden = H;
    matrix_multiply(1, transposed(D), transposed(within), 0, network_coupling(net));
    return true;
}

static bool fit_residuals(starter *self) {
    fitter *fit = self->fit;
    network *net = &fit->net;
    for (size_t i = 0; i < network_noises(net); i++)
        net->noise[i] = 1;
    likelihood_fit_means(&fit->likely, net);
    likelihood_of_outputs(&fit->likely, net);
    if (!net->per_unit)
        return fit_hidden_units(self, vector_sum(fit->likely.unit_squares, net->units));
    for (size_t i = 0; i < net->units; i++)
        net->noise[i] = fmax(fit->likely.unit_squares[i] / fit->data.rows, 2 * VARIANCE_FLOOR);
    return true;
}

static bool on_all_ranks(const comm *ranks, bool done) {
    return comm_least(ranks, done) != 0;
}

/* Leaves the network in the fitter, and returns its log likelihood or NaN. */
static double seek(starter *self, seeking goal) {
    fitter *fit = self->fit;
    network *net = &fit->net;
    net->factors = self->gram.rows / 2;
    net->hidden = 0;
    net->diagonal = 0;
    for (size_t k = 0; k < net->factors; k++)
        for (size_t i = 0; i < net->units; i++)
            net->basis[k * net->units + i] =
                random_normal(fit->job->settings->seed, STREAM_DIRECTIONS, i, k);
    bool done = true;
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        project_rows(self);
        if (sweep >= 2) /* by then the basis is near enough to leave the factors out */
            fit_diagonal(self);
        project_rows(self);
        done = improve_basis(self, goal) && done;
    }
    project_rows(self);
    if (!on_all_ranks(fit->data.ranks, done && fit_gain(self)) ||
        !on_all_ranks(fit->data.ranks, fit_residuals(self)))
        return NAN;
    likelihood_fit_means(&fit->likely, net);
    return likelihood_of_outputs(&fit->likely, net);
}

/* Sets x and the chart from the better of two candidates. The later must win by more than
 * rounding, which differs between rank counts. */
static bool start_at_size(starter *self, size_t factors, double *x) {
    self->projected = mat(self->projected.at, self->projected.rows, 2 * factors);
    self->gram = mat(self->gram.at, 2 * factors, 2 * factors);
    const seeking goals[] = {SEEK_VARIANCE, SEEK_COVARIANCE};
    double best = -INFINITY;
    for (size_t i = 0; i < COUNT_OF(goals); i++) {
        const double value = seek(self, goals[i]);
        if (value > best + 1)
            best = reshape(self->fit, MOVE_NONE, x) ? value : -INFINITY;
    }
    return isfinite(best);
}

/* With few rows the start already shows every factor that could pay its way, and a climb would
 * bend the spare ones to mimic hidden input or the noise, after which they are slow to remove.
 * They also bias sigma^2, so smaller sizes get starts of their own, while those could still win. */
static void shrink_start(starter *self, position best, double *x) {
    fitter *fit = self->fit;
    const position here = {x, fit->frame};
    double best_score = -INFINITY;
    size_t factors = fit->most_factors;
    position_copy(fit, here, best);
    do {
        const rating found = search_prune_factors(fit, x);
        if (!(found.likelihood > best_score))
            break;
        if (found.score > best_score + 1) {
            best_score = found.score;
            position_copy(fit, here, best);
        }
        const size_t left = (size_t)fit->frame.sizes->factors;
        factors = left < factors ? left : 2 * factors / 3;
    } while (factors > 0 && start_at_size(self, factors, x));
    position_copy(fit, best, here);
}

static status start_with(fitter *fit, pool *scratch, double *x, failure *error) {
    const recordings *data = &fit->data;
    const size_t rows = data->inputs.rows, K = fit->most_factors;
    starter self = {.fit = fit,
                    .projected = mat(pool_doubles(scratch, rows, 2 * K), rows, 2 * K),
                    .gram = mat(pool_doubles(scratch, 2 * K, 2 * K), 2 * K, 2 * K),
                    .means = pool_doubles(scratch, 2 * K, 1)};
    double *best = pool_doubles(scratch, fit->length + fit->chart_length, 1);
    TRY(comm_check_pool(data->ranks, scratch, error));
    for (size_t row = 0; row < rows; row++)
        self.cross += vector_dot(matrix_rows(data->inputs, row, 1).at,
                                 matrix_rows(data->outputs, row, 1).at, data->units);
    comm_sum(data->ranks, &self.cross, 1);

    if (!start_at_size(&self, K, x))
        return FAIL(error, "no start could be found for these data");
    if (fit->ard && fit->few_rows)
        shrink_start(&self, (position){best, chart_at(best + fit->length, K)}, x);
    return STATUS_OK;
}

status linear_start(void *context, double *x, failure *error) {
    fitter *fit = context;
    *fit->search = (progress){0};
    memset(fit->frame.numbers, 0, fit->chart_length * sizeof(double));
    pool scratch = {0};
    const status result = start_with(fit, &scratch, x, error);
    pool_free(&scratch);
    return result;
}
