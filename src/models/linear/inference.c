#include "models/linear/inference.h"

#include "base/numbers.h"

/* A block's residuals should stay in the cache, yet have rows enough for a fast matrix product. */
enum { BLOCK_CELLS = 1 << 16, LEAST_BLOCK = 48, LARGEST_BLOCK = 256 };

inference inference_create(const network *largest, pool *memory) {
    const size_t m = largest->units, K = largest->factors, H = largest->hidden;
    const size_t block = min_size(max_size(BLOCK_CELLS / m, LEAST_BLOCK), LARGEST_BLOCK);
    return (inference){.block = block,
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

void inference_explain(inference *self, const network *net, matrix inputs, matrix outputs,
                       double weight) {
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

double inference_distance(const inference *self, const network *net, size_t row) {
    const double *e = self->residual + row * net->units, *z = self->deviation + row * net->hidden;
    double distance = vector_dot(z, z, net->hidden) / net->input_var;
    for (size_t i = 0; i < net->units; i++)
        distance += square(e[i]) / network_noise(net, i);
    return distance;
}
