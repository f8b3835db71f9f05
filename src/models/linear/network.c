#include "models/linear/network.h"

#include "base/numbers.h"

enum { BLOCK_CELLS = 1 << 16, LEAST_BLOCK = 48, LARGEST_BLOCK = 256 };

network network_create(network shape, pool *memory) {
    shape.basis = pool_doubles(memory, shape.factors, shape.units);
    shape.gain = pool_doubles(memory, shape.factors, shape.factors);
    shape.coupling = pool_doubles(memory, shape.factors, shape.hidden);
    shape.hidden_mean = pool_doubles(memory, shape.hidden, 1);
    shape.offset = pool_doubles(memory, shape.units, 1);
    shape.noise = pool_doubles(memory, network_noises(&shape), 1);
    return shape;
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

void network_hidden_variance(const network *net, double *scratch, double *variance) {
    const matrix row = mat(scratch, 1, net->hidden); /* of F0 */
    for (size_t i = 0; i < net->units; i++) {
        const matrix u = mat_strided(net->basis + i, net->factors, 1, net->units);
        matrix_multiply(1, transposed(u), network_coupling(net), 0, row);
        variance[i] = net->input_var * vector_dot(row.at, row.at, net->hidden);
    }
}

inference inference_create(const network *largest, pool *memory) {
    const size_t m = largest->units, K = largest->factors, H = largest->hidden;
    const size_t block = min_size(max_size(BLOCK_CELLS / m, LEAST_BLOCK), LARGEST_BLOCK);
    return (inference){.block = block,
                       .overlap = pool_doubles(memory, K, K),
                       .pull = pool_doubles(memory, K, H),
                       .precision = pool_doubles(memory, H, H),
                       .projected = pool_doubles(memory, block, K),
                       .surprise = pool_doubles(memory, block, H),
                       .scores = pool_doubles(memory, block, K),
                       .residual = pool_doubles(memory, block, m),
                       .spare = pool_doubles(memory, block, K)};
}

bool inference_prepare(inference *work, const network *net) {
    const size_t K = net->factors, H = net->hidden;
    const matrix N = mat(work->overlap, K, K), NB = mat(work->pull, K, H);
    const matrix P = mat(work->precision, H, H), B = network_coupling(net);
    const double ratio = net->noise[0] / net->input_var;
    matrix_multiply(1, network_basis(net), transposed(network_basis(net)), 0, N);
    matrix_multiply(1, N, B, 0, NB);
    matrix_identity(P);
    matrix_scale(ratio, P);
    matrix_multiply(1, transposed(B), NB, 1, P);
    if (!matrix_cholesky(P))
        return false;
    /* log|Sigma| = sum_i log sy + log|P| - H log(sy / sl) */
    double noise_term = 0;
    for (size_t i = 0; i < network_noises(net); i++)
        noise_term += log(net->noise[i]);
    work->log_det = noise_term * (net->per_unit ? 1 : (double)net->units) +
                    2 * matrix_log_trace(P) - (double)H * log(ratio);
    return true;
}

void inference_explain(inference *work, const network *net, matrix inputs, matrix outputs,
                       double weight) {
    const size_t rows = inputs.rows, m = net->units, K = net->factors, H = net->hidden;
    const matrix U = network_basis(net), B = network_coupling(net), P = mat(work->precision, H, H);
    const matrix p = mat(work->projected, rows, K), t = mat(work->scores, rows, K);
    const matrix z = mat(work->surprise, rows, H), e = mat(work->residual, rows, m);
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
        const matrix along = mat(work->spare, rows, K); /* U r */
        matrix_multiply(1, z, transposed(B), 1, t);
        matrix_multiply(1, e, transposed(U), 0, along);
        matrix_multiply(-1, t, mat(work->overlap, K, K), 1, along);
        matrix_multiply(1, along, B, 0, z); /* z = P^-1 F0' r */
        matrix_triangular_solve(FROM_RIGHT, transposed(P), z);
        matrix_triangular_solve(FROM_RIGHT, P, z);
        matrix_multiply(1, z, transposed(B), 1, t);
    }
    matrix_multiply(-1, t, U, 1, e);
}

double inference_distance(const inference *work, const network *net, size_t row) {
    const double *e = work->residual + row * net->units, *z = work->surprise + row * net->hidden;
    double distance = vector_dot(z, z, net->hidden) / net->input_var;
    for (size_t i = 0; i < net->units; i++)
        distance += square(e[i]) / network_noise(net, i);
    return distance;
}
