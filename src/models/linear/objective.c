#include "models/linear/objective.h"

#include <string.h>

#include "base/numbers.h"
#include "models/linear/means.h"
#include "models/linear/priors.h"
#include "models/linear/reach.h"

/* Adds their slopes to the likelihood's, but for those in T and in the logits, which go straight to
 * the gradient. */
static bool sum_priors(fitter *self, position at, coordinates gradient, double *log_prior) {
    const chart view = position_chart(at);
    network *slope = &self->likely.slope;
    *log_prior = means_log_prior(&self->data, &self->net);
    if (fitter_frees_noises(self))
        priors_add_noise_guard(&self->net, log_prior, slope);
    if (self->net.has.input_noise)
        *log_prior += priors_of_input_noises(
            &self->measured, &self->net, position_blocks(at, at.x).noise_odds, gradient.noise_odds);
    if (self->plan.is_rival)
        priors_add_rival_noises(&self->net, at.most.factors + 1, log_prior, slope);
    return *view.with_prior == 0 ||
           priors_add_relevance(view.prior, &self->net, position_blocks(at, at.x).gain_cholesky,
                                self->room, log_prior, slope, gradient.gain_cholesky);
}

/* The chain rule through position_to_network. */
static void pull_back(position at, const network *net, const network *slope, coordinates gradient) {
    const coordinates x = position_blocks(at, at.x);
    const size_t K = x.span.rows;
    const matrix W = mat(position_chart(at).turn, K, K), T_slope = gradient.gain_cholesky;
    matrix_multiply(1, transposed(W), network_basis(slope), 0, gradient.span);
    matrix_multiply(1, network_gain(slope), x.gain_cholesky, 1, T_slope);
    matrix_multiply(1, transposed(network_gain(slope)), x.gain_cholesky, 1, T_slope);
    for (size_t j = 0; j < K; j++) /* T stays lower triangular */
        memset(T_slope.at + j * K + j + 1, 0, (K - j - 1) * sizeof *T_slope.at);
    matrix_copy(network_coupling(slope), gradient.coupling);
    *gradient.log_diagonal = exp(*x.log_diagonal) * slope->diagonal;
    for (size_t i = 0; i < network_noises(slope); i++)
        gradient.log_noise[i] = exp(x.log_noise[i]) * slope->noise[i];
    for (size_t i = 0; i < network_input_noises(net); i++)
        gradient.noise_odds[i] +=
            net->noise_share[i] * (1 - net->noise_share[i]) * slope->noise_share[i];
}

evaluation linear_evaluate(void *context, const double *x, double *gradient, double *reach) {
    fitter *self = context;
    const position at = fitter_position(self, x);
    const coordinates slopes = position_blocks(at, gradient);
    memset(gradient, 0, position_x_length(at.most) * sizeof *gradient);
    memset(reach, 0, position_x_length(at.most) * sizeof *reach);

    evaluation result = {NAN, NAN}; /* how the optimiser is told to step back */
    double log_prior;
    if (fitter_evaluate(self, at) && sum_priors(self, at, slopes, &log_prior)) {
        pull_back(at, &self->net, &self->likely.slope, slopes);
        reach_guess(self, at, slopes, position_blocks(at, reach));
        result = (evaluation){self->likely.of_outputs + log_prior, self->likely.whole};
    }
    comm_broadcast(self->data.ranks, &result, sizeof result);
    return result;
}
