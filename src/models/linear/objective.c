#include "models/linear/objective.h"

#include <string.h>

#include "base/numbers.h"
#include "models/linear/means.h"
#include "models/linear/preconditioner.h"
#include "models/linear/priors.h"

/* Adds their gradients to the likelihood's, but for those in T and in the logits, which go straight
 * to the gradient. */
static bool sum_priors(fitter *self, position at, coordinates gradient, double *log_prior) {
    const parametrisation view = position_parametrisation(at);
    network *grad = &self->likely.grad;
    *log_prior = means_log_prior(&self->data, &self->net);
    if (fitter_frees_noises(self))
        priors_add_heywood_penalty(&self->net, log_prior, grad);
    if (self->net.has.input_noise)
        *log_prior += priors_of_input_noises(
            &self->measured, &self->net, position_blocks(at, at.x).noise_odds, gradient.noise_odds);
    if (self->plan.is_rival)
        priors_add_rival_noises(&self->net, at.most.factors + 1, log_prior, grad);
    return *view.with_prior == 0 ||
           priors_add_relevance(view.prior, &self->net, position_blocks(at, at.x).gain_cholesky,
                                self->room, log_prior, grad, gradient.gain_cholesky);
}

/* The tridiagonal rule through position_to_network. */
static void write_gradient(position at, const network *net, const network *grad,
                           coordinates gradient) {
    const coordinates x = position_blocks(at, at.x);
    const size_t K = x.span.rows;
    const matrix W = mat(position_parametrisation(at).rotation, K, K),
                 grad_T = gradient.gain_cholesky;
    matrix_multiply(1, transposed(W), network_basis(grad), 0, gradient.span);
    matrix_multiply(1, network_gain(grad), x.gain_cholesky, 1, grad_T);
    matrix_multiply(1, transposed(network_gain(grad)), x.gain_cholesky, 1, grad_T);
    for (size_t j = 0; j < K; j++) /* T stays lower triangular */
        memset(grad_T.at + j * K + j + 1, 0, (K - j - 1) * sizeof *grad_T.at);
    matrix_copy(network_coupling(grad), gradient.coupling);
    *gradient.log_diagonal = exp(*x.log_diagonal) * grad->diagonal;
    for (size_t i = 0; i < network_noises(grad); i++)
        gradient.log_noise[i] = exp(x.log_noise[i]) * grad->noise[i];
    for (size_t i = 0; i < network_input_noises(net); i++)
        gradient.noise_odds[i] +=
            net->noise_share[i] * (1 - net->noise_share[i]) * grad->noise_share[i];
}

evaluation linear_evaluate(void *context, const double *x, double *gradient,
                           double *preconditioner) {
    fitter *self = context;
    const position at = fitter_position(self, x);
    const coordinates grad_x = position_blocks(at, gradient);
    memset(gradient, 0, position_x_length(at.most) * sizeof *gradient);
    memset(preconditioner, 0, position_x_length(at.most) * sizeof *preconditioner);

    evaluation result = {NAN, NAN}; /* how the optimiser is told to step back */
    double log_prior;
    if (fitter_evaluate(self, at) && sum_priors(self, at, grad_x, &log_prior)) {
        write_gradient(at, &self->net, &self->likely.grad, grad_x);
        preconditioner_estimate(self, at, grad_x, position_blocks(at, preconditioner));
        result = (evaluation){self->likely.of_outputs + log_prior, self->likely.whole};
    }
    comm_broadcast(self->data.ranks, &result, sizeof result);
    return result;
}
