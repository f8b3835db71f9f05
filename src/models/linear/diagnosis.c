#include "models/linear/diagnosis.h"

#include "models/linear/search.h"

#define LEAST_OWN_GAIN 1e-5               /* between tables of variance 1 */
#define NEAR_FLOOR (100 * VARIANCE_FLOOR) /* a fit may converge before it is all the way down */

static double find_hidden_share(const network *net, scratch room) {
    double *hidden = scratch_list(&room), *all = scratch_list(&room);
    network_hidden_variance(net, room, hidden);
    network_residual_variance(net, room, all);
    return vector_sum(hidden, net->units) / vector_sum(all, net->units);
}

static double find_own_noise(const fitter *fit) {
    const size_t m = fit->net.units;
    return fit->net.has.input_noise
               ? vector_sum(fit->likely.inferred.noisy.private_var, m) / (double)m
               : network_mean_noise(&fit->net);
}

static bool is_exact(const recordings *data) {
    const double m = (double)data->units;
    return data->reduced && data->regression_squares < NEAR_FLOOR * m * (data->rows - m - 1);
}

/* Hidden units do not move the mean, so they cannot be why a regression predicts better. A
 * network with no own gain is a low-rank regression, which would do as well on unpaired columns. */
static poor_fit_cause find_cause(const diagnosis *found) {
    if (found->heldout.is_swapped && found->settled)
        return CAUSE_SWAPPED;
    if ((found->heldout.misfit || (found->heldout.trails && !found->has_own_gain)) &&
        found->settled)
        return CAUSE_FORM;
    return found->verdict.says == ANSWER_MISSING ? CAUSE_MISSING : CAUSE_DATA;
}

status diagnosis_make(fitter *fit, position best, pool *memory, diagnosis *out, double *explained,
                      failure *error) {
    const recordings *data = &fit->data;
    const network *net = &fit->net;
    *out = (diagnosis){.factors = net->factors,
                       .hidden = net->hidden,
                       .settled = search_has_settled(fit),
                       .has_own_gain = net->diagonal > LEAST_OWN_GAIN,
                       .noise_at_floor = find_own_noise(fit) < NEAR_FLOOR,
                       .is_exact = is_exact(data),
                       .hidden_share = find_hidden_share(net, fit->room)};
    out->explained = fitter_explain(fit, explained);
    TRY(copies_find(data, &out->copied, error));
    TRY(copies_find_duplicates(data, memory, &out->repeated, error));
    TRY(fitter_find_verdict(fit, error));
    TRY(validation_make(fit, best, &out->heldout, error));
    out->verdict = fit->verdict;
    out->cause = find_cause(out);
    return STATUS_OK;
}
