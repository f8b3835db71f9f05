#include "models/linear/inference.h"

#include "base/numbers.h"
#include "models/linear/relevance.h"

/* A block's residuals should stay in the cache, yet have rows enough for a fast matrix product. */
enum { BLOCK_ENTRIES = 1 << 16, LEAST_BLOCK = 48, LARGEST_BLOCK = 256 };

inference inference_create(const network *largest, pool *memory) {
    const size_t m = largest->units, K = largest->factors, H = largest->hidden;
    const size_t block = min_size(max_size(BLOCK_ENTRIES / m, LEAST_BLOCK), LARGEST_BLOCK);
    const size_t noisy_rows = largest->has.input_noise ? block : 0;
    return (inference){.block = block,
                       .noisy = input_noise_create(largest, block, memory),
                       .unshared = pool_doubles(memory, noisy_rows, m),
                       .scores = pool_doubles(memory, noisy_rows, largest->components),
                       .true_inputs = pool_doubles(memory, noisy_rows, m),
                       .input_gradient = pool_doubles(memory, noisy_rows, m),
                       .distances = pool_doubles(memory, noisy_rows, 1),
                       .spare_basis = pool_doubles(memory, largest->has.unit_noises ? K : 0, m),
                       .overlap = pool_doubles(memory, K, K),
                       .precision_cholesky = pool_doubles(memory, H, H),
                       .projected = pool_doubles(memory, block, K),
                       .deviation = pool_doubles(memory, block, H),
                       .activity = pool_doubles(memory, block, K),
                       .residual = pool_doubles(memory, block, m),
                       .along = pool_doubles(memory, block, K)};
}

bool inference_prepare(inference *self, const network *net, scratch room) {
    if (net->has.input_noise) {
        const bool done = input_noise_prepare(&self->noisy, net);
        self->log_det = self->noisy.log_det;
        return done;
    }
    const size_t K = net->factors, H = net->hidden;
    const matrix N = mat(self->overlap, K, K), NB = scratch_small(&room, K, H);
    const matrix P = mat(self->precision_cholesky, H, H), B = network_coupling(net);
    const double ratio = network_reference_noise(net) / net->input_var;
    self->weighed = network_weighed_basis(net, self->spare_basis);
    network_overlap(net, self->weighed, N, NB);
    matrix_identity(P);
    matrix_scale(ratio, P);
    matrix_multiply(1, transposed(B), NB, 1, P);
    if (!matrix_cholesky(P))
        return false;
    /* log|Sigma| = sum_i log sy + log|P| - H log(s / sl) */
    double noise_term = 0;
    for (size_t i = 0; i < network_noises(net); i++)
        noise_term += log(net->noise[i]);
    self->log_det = noise_term * (net->has.unit_noises ? 1 : (double)net->units) +
                    2 * matrix_log_trace(P) - (double)H * log(ratio);
    return true;
}

/* The true inputs' mean given the recorded ones alone: each is shrunk towards what the others say.
 */
static matrix shrink_inputs(const inference *self, const network *net, matrix inputs,
                            double weight) {
    const size_t m = net->units, rows = inputs.rows, J = net->components;
    const matrix u = mat(self->unshared, rows, m), scores = mat(self->scores, rows, J);
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < m; i++)
            u.at[row * m + i] = inputs.at[row * inputs.stride + i] - weight * net->observed_mean[i];
    matrix_multiply(1, u, transposed(mat(net->component_weights, J, m)), 0, scores);
    relevance_weigh(u, net->own_weight, u);
    matrix_multiply(-1, scores, mat(net->component_loadings, J, m), 1, u);
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < m; i++)
            self->true_inputs[row * m + i] =
                inputs.at[row * inputs.stride + i] - net->noise_share[i] * u.at[row * m + i];
    return mat(self->true_inputs, rows, m);
}

/* p and t, from x and z. */
static void find_activity(const inference *self, const network *net, double weight) {
    const size_t rows = self->inputs.rows, K = net->factors, H = net->hidden;
    const matrix p = mat(self->projected, rows, K), t = mat(self->activity, rows, K);
    const matrix B = network_coupling(net), baseline = mat(self->along, 1, K);
    matrix_multiply(1, self->inputs, transposed(network_basis(net)), 0, p);
    matrix_multiply(1, p, network_gain(net), 0, t);
    matrix_multiply(1, mat(self->deviation, rows, H), transposed(B), 1, t);
    matrix_multiply(weight, mat(net->hidden_mean, 1, H), transposed(B), 0, baseline);
    for (size_t row = 0; row < rows && weight != 0; row++)
        vector_add(1, baseline.at, K, t.at + row * K);
}

void inference_predict(inference *self, const network *net, matrix inputs, double weight,
                       matrix mean) {
    self->inputs = net->has.input_noise ? shrink_inputs(self, net, inputs, weight) : inputs;
    matrix_zero(mat(self->deviation, inputs.rows, net->hidden));
    find_activity(self, net, weight);
    for (size_t row = 0; row < inputs.rows; row++) {
        const double *x = self->inputs.at + row * self->inputs.stride;
        for (size_t i = 0; i < net->units; i++)
            mean.at[row * mean.stride + i] = net->diagonal * x[i] + weight * net->offset[i];
    }
    matrix_multiply(1, mat(self->activity, inputs.rows, net->factors), network_basis(net), 1, mean);
}

/* With w = Sigma^-1 r: z = sl F0'w, and the inputs gain D F1 w. */
static void explain_noisy(inference *self, const network *net, matrix inputs, matrix outputs,
                          double weight) {
    const size_t rows = inputs.rows, m = net->units, K = net->factors;
    const matrix w = mat(self->residual, rows, m), a = mat(self->input_gradient, rows, m);
    const matrix U = network_basis(net), v = mat(self->along, rows, K);
    const matrix Mv = mat(self->activity, rows, K);
    inference_predict(self, net, inputs, weight, w);
    matrix_scale(-1, w);
    matrix_add(1, outputs, w);
    input_noise_solve(&self->noisy, net, w, self->distances);
    matrix_multiply(1, w, transposed(U), 0, v);
    matrix_multiply(net->input_var, v, network_coupling(net), 0,
                    mat(self->deviation, rows, net->hidden));
    matrix_multiply(1, v, network_gain(net), 0, Mv);
    matrix_multiply(1, Mv, U, 0, a);
    for (size_t first = 0; first < rows * m; first += m)
        for (size_t i = 0; i < m; i++) {
            a.at[first + i] += net->diagonal * w.at[first + i];
            self->true_inputs[first + i] += self->noisy.posterior_var[i] * a.at[first + i];
            w.at[first + i] *= net->noise[i];
        }
    find_activity(self, net, weight);
}

static void explain_exact(inference *self, const network *net, matrix inputs, matrix outputs,
                          double weight) {
    self->inputs = inputs;
    const size_t rows = inputs.rows, m = net->units, K = net->factors, H = net->hidden;
    const matrix U = network_basis(net), B = network_coupling(net),
                 P = mat(self->precision_cholesky, H, H);
    const matrix p = mat(self->projected, rows, K), t = mat(self->activity, rows, K);
    const matrix z = mat(self->deviation, rows, H), e = mat(self->residual, rows, m);
    for (size_t row = 0; row < rows; row++) {
        const double *x = inputs.at + row * inputs.stride, *y = outputs.at + row * outputs.stride;
        for (size_t i = 0; i < m; i++)
            e.at[row * m + i] = y[i] - net->diagonal * x[i] - weight * net->offset[i];
        for (size_t h = 0; h < H; h++)
            z.at[row * H + h] = weight * net->hidden_mean[h];
    }
    matrix_multiply(1, inputs, transposed(U), 0, p);
    matrix_multiply(1, p, network_gain(net), 0, t);
    if (H > 0) {
        const matrix along = mat(self->along, rows, K);
        matrix_multiply(1, z, transposed(B), 1, t);
        matrix_multiply(1, e, transposed(self->weighed), 0, along);
        matrix_multiply(-1, t, mat(self->overlap, K, K), 1, along);
        matrix_multiply(1, along, B, 0, z); /* z = P^-1 F0' diag(s / sy) r */
        matrix_triangular_solve(FROM_RIGHT, transposed(P), z);
        matrix_triangular_solve(FROM_RIGHT, P, z);
        matrix_multiply(1, z, transposed(B), 1, t);
    }
    matrix_multiply(-1, t, U, 1, e);
}

void inference_explain(inference *self, const network *net, matrix inputs, matrix outputs,
                       double weight) {
    (net->has.input_noise ? explain_noisy : explain_exact)(self, net, inputs, outputs, weight);
}

double inference_distance(const inference *self, const network *net, size_t row) {
    if (net->has.input_noise)
        return self->distances[row];
    /* |e|^2 / sy + |z|^2 / sl: a sum with no cancellation */
    const double *e = self->residual + row * net->units, *z = self->deviation + row * net->hidden;
    double distance = vector_dot(z, z, net->hidden) / net->input_var;
    for (size_t i = 0; i < net->units; i++)
        distance += square(e[i]) / network_noise(net, i);
    return distance;
}
