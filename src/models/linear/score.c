#include "models/linear/score.h"

#include "base/numbers.h"
#include "models/linear/priors.h"

#define LEAST_LOG_ROWS 2  /* in the place of log n: a parameter costs no less than under AIC */
#define CROWDED_SHARE 0.9 /* parameters an entry, past which their charge grows linearly */

/* Schwarz's (1978) charge of (log n) / 2 a parameter. The count p is replaced by what fitting p
 * numbers to N entries of noise gains, -N log(1 - p/N), which is far more when rows are few. */
static double parameter_charge(const fitter *self) {
    const double entries = recordings_entries(&self->data);
    const double share = network_parameters(&self->net) / entries;
    const double gain_an_entry =
        -log1p(-fmin(share, CROWDED_SHARE)) + fmax(share - CROWDED_SHARE, 0) / (1 - CROWDED_SHARE);
    return entries * gain_an_entry * fmax(log(self->data.rows), LEAST_LOG_ROWS) / 2;
}

/* The charge below, where the sy / c_k are the eigenvalues of (U T^-1 U')^-1 U Sigma^-1 U'. */
static bool find_noisy_bending(const fitter *self, double excess, scratch room, double *charge) {
    const size_t K = self->net.factors;
    const noisy_covariance *Sigma = &self->likely.inferred.noisy;
    const matrix plain = scratch_small(&room, K, K), wider = scratch_small(&room, K, K);
    matrix_copy(mat(Sigma->overlap, K, K), plain);
    matrix_copy(plain, wider);
    matrix_add(excess, mat(Sigma->along_basis, K, K), wider);
    if (!matrix_cholesky(plain) || !matrix_cholesky(wider))
        return false;
    *charge = (self->data.rows - (double)K) * (matrix_log_trace(wider) - matrix_log_trace(plain));
    return true;
}

/* With more units than rows, the factors can be bent until the recorded inputs seem to explain what
 * is really hidden input. The likelihood gains by that, but few A are bent just so. The charge is
 * the logarithm of the volume of A that is given up:
 *     (n - K)/2 sum_k log(1 + (m/n - 1) sy / c_k)
 * The c_k are the residual's variances along the factors: P's eigenvalues, and K - H times sy. */
static bool find_bending_charge(const fitter *self, double *charge) {
    const network *net = &self->net;
    const size_t K = net->factors, H = net->hidden;
    const double n = self->data.rows, excess = fmax((double)net->units / n - 1, 0);
    scratch room = self->room;
    if (net->has.input_noise)
        return find_noisy_bending(self, excess, room, charge);
    const matrix L = mat(self->likely.inferred.precision_cholesky, H, H);
    const matrix wider = scratch_small(&room, H, H);
    matrix_multiply(1, L, transposed(L), 0, wider);
    matrix_add_to_diagonal(excess * network_reference_noise(net), wider);
    if (!matrix_cholesky(wider))
        return false;
    *charge = (n - (double)K) *
              (matrix_log_trace(wider) - matrix_log_trace(L) + (double)(K - H) * log1p(excess) / 2);
    return true;
}

rating score_position(fitter *self, position at) {
    rating result = {-INFINITY, -INFINITY};
    double bending;
    if (fitter_evaluate(self, at) && find_bending_charge(self, &bending)) {
        result.likelihood = self->likely.of_outputs;
        result.score = result.likelihood - parameter_charge(self) - bending;
        if (self->net.has.input_noise) /* uneven noises can mimic a hidden unit, at this price */
            result.score += priors_of_input_noises(&self->measured, &self->net,
                                                   position_blocks(at, at.x).noise_odds, NULL);
    }
    comm_broadcast(self->data.ranks, &result, sizeof result);
    return result;
}

/* A worse score does not end the drops: a large network can fit the noise so well that only several
 * together pay. They end when even the likelihood, with no charge, is below the best score. */
bool score_prune(fitter *self, drop wanted, position at) {
    const position best = self->state.kept;
    rating now = score_position(self, at);
    double best_score = now.score;
    bool pruned = false;
    position_copy(at, best);
    *position_parametrisation(at).with_prior = 0;
    while (now.likelihood > best_score && reparametrise_position(self, wanted, at)) {
        now = score_position(self, at);
        if (now.score > best_score) {
            best_score = now.score;
            pruned = true;
            position_copy(at, best);
        }
    }
    position_copy(best, at);
    return pruned;
}
