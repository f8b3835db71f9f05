#include "models/linear/likelihood.h"

#include <string.h>

#include "base/numbers.h"
#include "models/linear/input_noise_gradient.h"
#include "models/linear/means.h"

enum { SUM_GRAD_DIAGONAL, SUM_FAILED_RANKS, SUM_SCALARS }; /* the head of the buffer */
#define LEAST_KEPT 1e-12 /* of 1 - h, which rounding could take to 0 */

/* Points the sums into the buffer, if that exists, and returns their length. */
static size_t lay_out_sums(likelihood *self, const network *net) {
    const size_t m = net->units, K = net->factors, H = net->hidden;
    const struct {
        double **start;
        size_t length;
    } parts[] = {{&self->grad.basis, K * m},
                 {&self->grad.gain, K * K},
                 {&self->grad.coupling, K * H},
                 {&self->grad.hidden_mean, H},
                 {&self->squares.residual, m},
                 {&self->squares.activity, K * K},
                 {&self->squares.projected, K},
                 {&self->squares.deviation, H},
                 {&self->grad.offset, net->has.offsets ? m : 0},
                 {&self->noisy.squares, network_input_noises(net)},
                 {&self->noisy.with_inputs, network_input_noises(net)},
                 {&self->noisy.totals, network_input_noises(net)},
                 {&self->noisy.distance, net->has.input_noise}};
    size_t length = SUM_SCALARS;
    for (size_t i = 0; i < COUNT_OF(parts); length += parts[i++].length)
        *parts[i].start = self->buffer ? self->buffer + length : NULL;
    self->grad.factors = K;
    self->grad.hidden = H;
    return length;
}

likelihood likelihood_create(const recordings *data, const network *largest, pool *memory) {
    const inference inferred = inference_create(largest, memory);
    const size_t block = inferred.block, K = largest->factors;
    const size_t noisy = network_input_noises(largest);
    likelihood self = {.data = data,
                       .inferred = inferred,
                       .terms = {.grad_activity = pool_doubles(memory, block, K),
                                 .grad_projected = pool_doubles(memory, block, K),
                                 .hidden_inputs = pool_doubles(memory, block, largest->hidden)},
                       .noisy = {.precision = pool_doubles(memory, noisy, 1),
                                 .input_precision = pool_doubles(memory, noisy, 1),
                                 .wide = pool_doubles(memory, K, noisy)},
                       .absorbed = pool_doubles(memory, largest->units, 1),
                       .grad = {.units = largest->units,
                                .has = largest->has,
                                .observed_mean = pool_doubles(memory, largest->units, 1),
                                .observed_var = pool_doubles(memory, noisy, 1),
                                .noise_share = pool_doubles(memory, noisy, 1),
                                .noise = pool_doubles(memory, network_noises(largest), 1)}};
    self.buffer = pool_doubles(memory, lay_out_sums(&self, largest), 1);
    return self;
}

/* Returns w = e / sy, and sums what needs only e or w. The residuals are used up: w takes their
 * place, since a second array of that size would not stay in the cache. */
static matrix weigh_residuals(likelihood *self, const network *net, matrix inputs, double weight) {
    const size_t m = net->units;
    const double precision = 1 / net->noise[0];
    for (size_t row = 0; row < inputs.rows; row++) {
        double *e = self->inferred.residual + row * m;
        for (size_t i = 0; i < m; i++) {
            self->squares.residual[i] += square(e[i]);
            e[i] = net->has.unit_noises ? e[i] / net->noise[i] : e[i] * precision;
        }
        for (size_t i = 0; i < m && net->has.offsets && weight != 0; i++)
            self->grad.offset[i] += weight * e[i];
        self->buffer[SUM_GRAD_DIAGONAL] += vector_dot(e, inputs.at + row * inputs.stride, m);
    }
    return mat(self->inferred.residual, inputs.rows, m);
}

/* z minimises the distance, so it is differentiated as if it were known. With v = U w:
 *     dU = t w' + M v x'       dM = v p'       dB = v (mu0 + z)'       d mu0 = B'v = z / sl   */
static void add_rows(likelihood *self, const network *net, matrix inputs, matrix outputs,
                     double weight) {
    const size_t rows = inputs.rows, K = net->factors, H = net->hidden;
    inference *inferred = &self->inferred;
    inference_explain(inferred, net, inputs, outputs, weight);
    if (net->has.input_noise)
        likelihood_add_noisy_rows(self, net, rows, weight);
    const matrix w = weigh_residuals(self, net, inferred->inputs, weight);
    const matrix p = mat(inferred->projected, rows, K), t = mat(inferred->activity, rows, K);
    const matrix v = mat(self->terms.grad_activity, rows, K);
    const matrix Mv = mat(self->terms.grad_projected, rows, K);
    const matrix hidden_inputs = mat(self->terms.hidden_inputs, rows, H);
    for (size_t row = 0; row < rows; row++) {
        for (size_t k = 0; k < K && weight == 0; k++)
            self->squares.projected[k] += square(p.at[row * K + k]);
        for (size_t h = 0; h < H; h++) {
            const double z = inferred->deviation[row * H + h];
            self->squares.deviation[h] += square(z);
            self->grad.hidden_mean[h] += weight * z / net->input_var;
            hidden_inputs.at[row * H + h] = z + weight * net->hidden_mean[h];
        }
    }
    matrix_multiply(1, w, transposed(network_basis(net)), 0, v);
    matrix_multiply(1, v, network_gain(net), 0, Mv);
    matrix_multiply(1, transposed(t), t, 1, mat(self->squares.activity, K, K));
    matrix_multiply(1, transposed(v), p, 1, network_gain(&self->grad));
    matrix_multiply(1, transposed(v), hidden_inputs, 1, network_coupling(&self->grad));
    matrix_multiply(1, transposed(t), w, 1, network_basis(&self->grad));
    matrix_multiply(1, transposed(Mv), inferred->inputs, 1, network_basis(&self->grad));
}

/* The rows are centred. The root adds their means as one more row, multiplied by sqrt(n). */
static void add_local_rows(likelihood *self, const network *net, bool with_means, scratch room) {
    const recordings *data = self->data;
    const size_t m = net->units, block = self->inferred.block;
    for (size_t first = 0; first < data->inputs.rows; first += block) {
        const size_t rows = min_size(block, data->inputs.rows - first);
        add_rows(self, net, matrix_rows(data->inputs, first, rows),
                 matrix_rows(data->outputs, first, rows), 0);
    }
    if (!with_means || !comm_is_root(data->ranks))
        return;
    const matrix x = mat(scratch_list(&room), 1, m), y = mat(scratch_list(&room), 1, m);
    matrix_copy_scaled(sqrt(data->rows), mat(data->x.mean, 1, m), x);
    matrix_copy_scaled(sqrt(data->rows), mat(data->y.mean, 1, m), y);
    add_rows(self, net, x, y, sqrt(data->rows));
}

/* The gradients of -n/2 log|P| in U and B. Sets h = diag(U'B P^-1 B'U) s / sy, and returns tr P^-1.
 */
static double add_log_det_gradient(likelihood *self, const network *net, scratch room) {
    const size_t K = net->factors, H = net->hidden;
    memset(self->absorbed, 0, net->units * sizeof *self->absorbed);
    if (H == 0)
        return 0;
    const double n = self->data->rows;
    const matrix N = mat(self->inferred.overlap, K, K), B = network_coupling(net);
    const matrix inverse = scratch_small(&room, H, H); /* of P's Cholesky factor */
    const matrix BP = scratch_small(&room, K, H);      /* B P^-1 */
    const matrix BPB = scratch_small(&room, K, K);     /* B P^-1 B' */
    matrix_copy(mat(self->inferred.precision_cholesky, H, H), inverse);
    matrix_triangular_invert(inverse);
    matrix_copy(B, BP);
    matrix_triangular_multiply(FROM_RIGHT, transposed(inverse), BP);
    matrix_triangular_multiply(FROM_RIGHT, inverse, BP);
    matrix_multiply(1, BP, transposed(B), 0, BPB);
    matrix_multiply(-n, N, BP, 1, network_coupling(&self->grad));
    matrix_multiply(-n, BPB, self->inferred.weighed, 1, network_basis(&self->grad));
    const matrix BPBU = scratch_wide(&room, K, net->units);
    matrix_multiply(1, BPB, self->inferred.weighed, 0, BPBU);
    for (size_t k = 0; k < K; k++)
        for (size_t i = 0; i < net->units; i++)
            self->absorbed[i] += BPBU.at[k * net->units + i] * net->basis[k * net->units + i];
    return vector_dot(inverse.at, inverse.at, H * H);
}

/* Completes the gradients from the sums over all ranks, and returns the sum of the distances. */
static double finish_exact(likelihood *self, const network *net, scratch room) {
    const size_t m = net->units;
    const double n = self->data->rows, H = (double)net->hidden, sl = net->input_var;
    const double trace = add_log_det_gradient(self, net, room);
    const double hidden_distance = vector_sum(self->squares.deviation, net->hidden) / sl;
    const double determined =
        H - network_reference_noise(net) / sl * trace; /* hidden inputs that a row fixes */
    double distance = hidden_distance;
    self->noise_freedom = n * ((double)m - determined);
    for (size_t i = 0; i < network_noises(net); i++) {
        const double squares = net->has.unit_noises ? self->squares.residual[i]
                                                    : vector_sum(self->squares.residual, m);
        const double entries =
            net->has.unit_noises ? n * (1 - self->absorbed[i]) : self->noise_freedom;
        distance += squares / net->noise[i];
        self->grad.noise[i] = (squares / net->noise[i] - entries) / (2 * net->noise[i]);
    }
    self->grad.input_var = (hidden_distance - n * determined) / (2 * sl);
    return distance;
}

/* sum_n log p(y_n | x_n) */
static double finish_outputs(likelihood *self, const network *net, scratch room) {
    self->grad.diagonal = self->buffer[SUM_GRAD_DIAGONAL];
    memset(self->grad.observed_mean, 0, net->units * sizeof *self->grad.observed_mean);
    const double distance =
        (net->has.input_noise ? likelihood_finish_noisy : finish_exact)(self, net, room);
    const double constant = (double)net->units * LOG_TWO_PI + self->inferred.log_det;
    return -(self->data->rows * constant + distance) / 2;
}

/* sum_n log N(x_n | mu1, sl I). Adds to the gradients in mu1 and sl. */
static double add_inputs(likelihood *self, const network *net) {
    const recordings *data = self->data;
    const double n = data->rows, sl = net->input_var;
    double sum = 0;
    for (size_t i = 0; i < data->units; i++) {
        const double shift = data->x.mean[i] - net->observed_mean[i];
        const double distance = (data->x.squares[i] + n * square(shift)) / sl;
        self->grad.observed_mean[i] += n * shift / sl;
        self->grad.input_var += (distance - n) / (2 * sl);
        sum -= (n * (LOG_TWO_PI + log(sl)) + distance) / 2;
    }
    return sum;
}

/* A rank that is not `ready` has failed already, and only takes part in the collectives. */
static bool evaluate(likelihood *self, const network *net, bool ready, bool with_means,
                     scratch room) {
    const recordings *data = self->data;
    const size_t length = lay_out_sums(self, net);
    memset(self->buffer, 0, length * sizeof *self->buffer);
    if (ready)
        add_local_rows(self, net, with_means, room);
    else
        self->buffer[SUM_FAILED_RANKS] = 1;
    comm_sum(data->ranks, self->buffer, length);
    if (self->buffer[SUM_FAILED_RANKS] > 0)
        return false;
    self->of_outputs = finish_outputs(self, net, room);
    comm_broadcast(data->ranks, &self->of_outputs, sizeof self->of_outputs);
    self->whole = self->of_outputs + add_inputs(self, net) -
                  recordings_entries(data) * (log(data->x.scale) + log(data->y.scale));
    return isfinite(self->whole);
}

bool likelihood_evaluate(likelihood *self, const network *net, scratch room) {
    return evaluate(self, net, inference_prepare(&self->inferred, net, room), true, room);
}

/* The best offsets fit the means exactly. Their row would add nothing but a false activity. */
bool likelihood_evaluate_at_best_means(likelihood *self, network *net, scratch room) {
    const bool ready = inference_prepare(&self->inferred, net, room) &&
                       means_fit(self->data, &self->inferred, net, room);
    return evaluate(self, net, ready, !net->has.offsets, room);
}

static double kept_share(const likelihood *self, size_t unit) {
    return fmax(1 - self->absorbed[unit], LEAST_KEPT);
}

/* Without the unit's own output, its residual would be e / (1 - h). */
double likelihood_unpredicted(const likelihood *self, size_t unit) {
    return self->squares.residual[unit] / self->data->rows / square(kept_share(self, unit));
}

/* The model expects sy / (1 - h) for that variance, and any change of sy adds to it. */
double likelihood_best_noise(const likelihood *self, const network *net, size_t unit) {
    const double noise = network_noise(net, unit);
    return noise + likelihood_unpredicted(self, unit) - noise / kept_share(self, unit);
}
