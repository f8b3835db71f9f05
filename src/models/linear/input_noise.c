#include "models/linear/input_noise.h"

#include "base/numbers.h"
#include "linalg/decompose.h"
#include "models/linear/relevance.h"

noisy_covariance input_noise_create(const network *largest, size_t block, pool *memory) {
    if (!largest->has.input_noise)
        return (noisy_covariance){0};
    const size_t m = largest->units, K = largest->factors;
    return (noisy_covariance){.block = block,
                              .posterior_var = pool_doubles(memory, m, 1),
                              .private_var = pool_doubles(memory, m, 1),
                              .kappa = pool_doubles(memory, m, 1),
                              .overlap = pool_doubles(memory, K, K),
                              .unmixing = pool_doubles(memory, K, K),
                              .loadings = pool_doubles(memory, K, K),
                              .cholesky = pool_doubles(memory, K, K),
                              .solved_basis = pool_doubles(memory, K, m),
                              .along_basis = pool_doubles(memory, K, K),
                              .wide = pool_doubles(memory, 2 * K, m),
                              .squares = pool_doubles(memory, 2 * K, max_size(K, largest->hidden)),
                              .by_factors = pool_doubles(memory, 2 * block, K)};
}

/* Sets E = (I + M U kappa U')^-1, by which J^-1 U' = U'E, and the unmixing E M. */
static bool invert_mixing(noisy_covariance *self, const network *net, matrix E) {
    const size_t K = net->factors;
    const matrix U = network_basis(net), unmixing = mat(self->unmixing, K, K);
    const matrix weighed =
        relevance_weigh(U, self->kappa, mat(self->wide + K * net->units, K, net->units));
    matrix_multiply(1, weighed, transposed(U), 0, unmixing);
    matrix_identity(E);
    matrix_multiply(1, network_gain(net), unmixing, 1, E);
    double log_det;
    if (!matrix_invert(E, &log_det))
        return false;
    matrix_multiply(1, E, network_gain(net), 0, unmixing);
    self->log_det += 2 * log_det;
    return true;
}

/* C C' = E (M U D (sy / T) U'M + sl B B') E'. Square roots throughout, since T may be tiny. */
static bool find_loadings(noisy_covariance *self, const network *net, matrix E) {
    const size_t m = net->units, K = net->factors;
    const matrix spread = mat(self->wide, K, m), mixed = mat(self->solved_basis, K, m);
    const matrix C = mat(self->loadings, K, K), hidden = mat(self->squares + K * K, K, net->hidden);
    for (size_t i = 0; i < m; i++) {
        const double size = sqrt(self->posterior_var[i] * net->noise[i] / self->private_var[i]);
        for (size_t k = 0; k < K; k++)
            spread.at[k * m + i] = size * net->basis[k * m + i];
    }
    matrix_multiply(1, mat(self->unmixing, K, K), spread, 0, mixed);
    matrix_multiply(sqrt(net->input_var), E, network_coupling(net), 0, hidden);
    matrix_zero(C);
    return matrix_absorb(C, mixed) && matrix_absorb(C, hidden);
}

static bool factor_inner(noisy_covariance *self, const network *net) {
    const size_t m = net->units, K = net->factors;
    const matrix N = mat(self->overlap, K, K), NC = mat(self->squares, K, K);
    const matrix C = mat(self->loadings, K, K), L = mat(self->cholesky, K, K);
    for (size_t k = 0; k < K; k++)
        for (size_t i = 0; i < m; i++)
            self->wide[k * m + i] = net->basis[k * m + i] / self->private_var[i];
    matrix_multiply(1, mat(self->wide, K, m), transposed(network_basis(net)), 0, N);
    matrix_multiply(1, N, C, 0, NC);
    matrix_identity(L);
    matrix_multiply(1, transposed(C), NC, 1, L);
    if (!matrix_cholesky(L))
        return false;
    self->log_det += 2 * matrix_log_trace(L);
    return true;
}

bool input_noise_prepare(noisy_covariance *self, const network *net) {
    const size_t m = net->units, K = net->factors;
    self->log_det = 0;
    for (size_t i = 0; i < m; i++) {
        const double d = network_posterior_var(net, i);
        self->posterior_var[i] = d;
        self->private_var[i] = net->noise[i] + square(net->diagonal) * d;
        self->kappa[i] = net->diagonal * d / self->private_var[i];
        self->log_det += log(self->private_var[i]);
    }
    const matrix E = mat(self->squares, K, K), solved = mat(self->solved_basis, K, m);
    if (!invert_mixing(self, net, E) || !find_loadings(self, net, E) || !factor_inner(self, net))
        return false;
    matrix_copy(network_basis(net), solved);
    input_noise_solve(self, net, solved, NULL);
    matrix_multiply(1, solved, transposed(network_basis(net)), 0, mat(self->along_basis, K, K));
    return true;
}

/* The distance is a sum of squares, with no cancellation. */
static void solve_block(const noisy_covariance *self, const network *net, matrix R,
                        double *distances) {
    const size_t m = net->units, K = net->factors, rows = R.rows;
    const matrix U = network_basis(net), unmixing = mat(self->unmixing, K, K);
    const matrix by_precision = mat(self->wide, K, m), by_kappa = mat(self->wide + K * m, K, m);
    const matrix C = mat(self->loadings, K, K), L = mat(self->cholesky, K, K);
    const matrix a = mat(self->by_factors, rows, K), z = mat(self->by_factors + rows * K, rows, K);
    matrix_multiply(1, R, transposed(by_kappa), 0, a); /* J^-1 r */
    matrix_multiply(1, a, unmixing, 0, z);
    matrix_multiply(-1, z, U, 1, R);

    matrix_multiply(1, R, transposed(by_precision), 0, a); /* less its shared part, U'C z */
    matrix_multiply(1, a, C, 0, z);
    matrix_triangular_solve(FROM_RIGHT, transposed(L), z);
    matrix_triangular_solve(FROM_RIGHT, L, z);
    matrix_multiply(1, z, transposed(C), 0, a);
    matrix_multiply(-1, a, U, 1, R);
    for (size_t row = 0; row < rows; row++) {
        double *e = R.at + row * R.stride, distance = vector_dot(z.at + row * K, z.at + row * K, K);
        for (size_t i = 0; i < m; i++) {
            const double weighed = e[i] / self->private_var[i];
            distance += weighed * e[i];
            e[i] = weighed;
        }
        if (distances)
            distances[row] = distance;
    }

    matrix_multiply(1, R, transposed(U), 0, a); /* times J'^-1 */
    matrix_multiply(1, a, unmixing, 0, z);
    matrix_multiply(-1, z, by_kappa, 1, R);
}

void input_noise_solve(const noisy_covariance *self, const network *net, matrix R,
                       double *distances) {
    for (size_t first = 0; first < R.rows; first += self->block)
        solve_block(self, net, matrix_rows(R, first, min_size(self->block, R.rows - first)),
                    distances ? distances + first : NULL);
}
