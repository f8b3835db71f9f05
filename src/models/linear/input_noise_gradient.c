#include "models/linear/input_noise_gradient.h"

#include "base/numbers.h"
#include "models/linear/relevance.h"

void likelihood_add_noisy_rows(likelihood *self, const network *net, size_t rows, double weight) {
    const size_t m = net->units;
    const inference *inferred = &self->inferred;
    for (size_t row = 0; row < rows; row++) {
        const double *a = inferred->input_gradient + row * m, *u = inferred->unshared + row * m;
        for (size_t i = 0; i < m; i++) {
            self->noisy.squares[i] += square(a[i]);
            self->noisy.with_inputs[i] += a[i] * u[i];
            self->noisy.totals[i] += weight * a[i];
        }
        *self->noisy.distance += inferred->distances[row];
    }
}

/* sums_i += weight A_i . B_i, column by column */
static void add_column_products(double weight, matrix A, matrix B, double *sums) {
    for (size_t k = 0; k < A.rows; k++)
        for (size_t i = 0; i < A.columns; i++)
            sums[i] += weight * A.at[k * A.stride + i] * B.at[k * B.stride + i];
}

/* to = diagonal from + (from U') M U: that is, from F1. */
static void times_response(const network *net, matrix from, matrix MU, scratch room, matrix to) {
    const matrix along = scratch_small(&room, from.rows, net->factors);
    matrix_multiply(1, from, transposed(network_basis(net)), 0, along);
    matrix_copy_scaled(net->diagonal, from, to);
    matrix_multiply(1, along, MU, 1, to);
}

/* Sets the diagonals of P and of F1 P F1, the first from P Sigma = I, and adds the derivatives of
 * the log determinant in U, M, B and sigma^2. */
static void add_log_det_gradient(likelihood *self, const network *net, scratch room) {
    const size_t m = net->units, K = net->factors;
    const double n = self->data->rows, own = net->diagonal;
    const noisy_covariance *Sigma = &self->inferred.noisy;
    const double *D = Sigma->posterior_var;
    const matrix U = network_basis(net), M = network_gain(net), B = network_coupling(net);
    const matrix UP = mat(Sigma->solved_basis, K, m), UPU = mat(Sigma->along_basis, K, K);
    const matrix MU = scratch_wide(&room, K, m), left = scratch_wide(&room, K, m);
    const matrix right = mat(self->noisy.wide, K, m), BB = scratch_small(&room, K, K);
    double *cross = scratch_list(&room), *P = self->noisy.precision;
    double *FPF = self->noisy.input_precision;
    matrix_multiply(1, M, U, 0, MU);
    for (size_t i = 0; i < m; i++) {
        cross[i] = FPF[i] = 0;
        P[i] = 1;
    }
    add_column_products(1, UP, MU, cross);
    matrix_multiply(1, UPU, MU, 0, left);
    add_column_products(1, left, MU, FPF);

    matrix_multiply(net->input_var, B, transposed(B), 0, BB);
    matrix_multiply(1, BB, UP, 0, left);
    add_column_products(-1, left, U, P);
    matrix_add(-n, left, network_basis(&self->grad));
    matrix_multiply(-n * net->input_var, UPU, B, 1, network_coupling(&self->grad));

    times_response(net, relevance_weigh(U, D, left), MU, room, right);
    input_noise_solve(Sigma, net, right, NULL); /* U D F1 P */
    add_column_products(-1, right, MU, P);
    times_response(net, UP, MU, room, left);
    relevance_weigh(left, D, left); /* U P F1 D */
    matrix_multiply(-n, left, transposed(U), 1, network_gain(&self->grad));
    matrix_add(1, right, left);
    matrix_multiply(-n, M, left, 1, network_basis(&self->grad));

    for (size_t i = 0; i < m; i++) {
        P[i] = (P[i] - own * D[i] * cross[i]) / Sigma->private_var[i];
        FPF[i] += square(own) * P[i] + 2 * own * cross[i];
        self->grad.diagonal -= n * D[i] * (own * P[i] + cross[i]);
    }
}

/* sl tr(F0'P F0): the hidden inputs that a row fixes. */
static double count_determined(const likelihood *self, const network *net, scratch room) {
    const size_t K = net->factors;
    const matrix B = network_coupling(net), half = scratch_small(&room, K, net->hidden);
    matrix_multiply(1, mat(self->inferred.noisy.along_basis, K, K), B, 0, half);
    return net->input_var * vector_dot(half.at, B.at, K * net->hidden);
}

double likelihood_finish_noisy(likelihood *self, const network *net, scratch room) {
    const double n = self->data->rows, sl = net->input_var;
    network *grad = &self->grad;
    add_log_det_gradient(self, net, room);
    for (size_t i = 0; i < net->units; i++) {
        const double noise = net->noise[i], share = net->noise_share[i];
        const double grad_D = (self->noisy.squares[i] - n * self->noisy.input_precision[i]) / 2;
        self->absorbed[i] = 1 - noise * self->noisy.precision[i];
        grad->noise[i] =
            (self->squares.residual[i] / square(noise) - n * self->noisy.precision[i]) / 2;
        grad->noise_share[i] =
            grad_D * net->observed_var[i] * (1 - 2 * share) - self->noisy.with_inputs[i];
        grad->observed_var[i] = grad_D * share * (1 - share);
        self->noisy.totals[i] *= share;
        grad->observed_mean[i] = net->own_weight[i] * self->noisy.totals[i];
    }
    for (size_t at = 0; at < net->components * net->units; at += net->units)
        vector_add(-vector_dot(net->component_loadings + at, self->noisy.totals, net->units),
                   net->component_weights + at, net->units, grad->observed_mean);
    grad->input_var = (vector_sum(self->squares.deviation, net->hidden) / sl -
                       n * count_determined(self, net, room)) /
                      (2 * sl);
    return *self->noisy.distance;
}
