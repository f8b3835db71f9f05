#include "models/linear/diagnosis.h"

#include "base/numbers.h"
#include "linalg/decompose.h"
#include "models/linear/means.h"
#include "models/linear/search.h"

#define NEAR_FLOOR (100 * VARIANCE_FLOOR) /* a fit may converge before it is all the way down */
#define TOLERATED_MISFIT 1.25             /* no real network has exactly the model's form */
#define MISFIT_ERRORS 4                   /* standard errors allowed for chance, beyond that */
#define UNEVEN_NOISE 1.75 /* a unit's variance over the geometric mean, beyond chance */
#define VARYING_ERRORS 3  /* standard errors by which a hidden unit must add to the noise */

/* The eigenvalues of sl B'NB are the variances that the hidden units add along their directions.
 * One that only carries a baseline still gets a little: the sampling error of the noise's variance,
 * sqrt(2/n) sy, and up to |baseline|^2 / tau^2, by which it keeps mu0 within its prior. */
static bool count_varying(const fitter *fit, const double *baseline, scratch room, size_t *count) {
    const network *net = &fit->net;
    const size_t K = net->factors, H = net->hidden;
    const matrix N = scratch_small(&room, K, K), NB = scratch_small(&room, K, H);
    const matrix added = scratch_small(&room, H, H);
    double *variances = scratch_list(&room);
    const matrix weighed = network_weighed_basis(net, scratch_wide(&room, K, net->units).at);
    network_overlap(net, weighed, N, NB);
    matrix_multiply(net->input_var, transposed(network_coupling(net)), NB, 0, added);
    if (!matrix_eigen(added, variances))
        return false;
    const double by_chance =
        VARYING_ERRORS * sqrt(2 / fit->data.rows) * network_reference_noise(net);
    double by_prior = 0;
    for (size_t i = 0; i < net->units && !net->has.offsets; i++)
        by_prior += square(baseline[i]) * network_reference_noise(net) / network_noise(net, i);
    by_prior /= means_prior_var(&fit->data, net);
    *count = 0;
    for (size_t h = 0; h < H; h++)
        *count += variances[h] > by_chance + by_prior + NEAR_FLOOR;
    return true;
}

static double find_hidden_share(const network *net, double noise, scratch room) {
    double *of_units = scratch_list(&room);
    network_hidden_variance(net, room, of_units);
    const double variance = vector_sum(of_units, net->units) / (double)net->units;
    return variance / (variance + noise);
}

/* By what the other units cannot predict of each, since a hidden unit may have taken up its noise.
 */
static bool is_noise_uneven(const fitter *fit) {
    const size_t m = fit->net.units;
    double largest = 0, mean_log = 0;
    for (size_t i = 0; i < m; i++) {
        const double level = log(likelihood_unpredicted(&fit->likely, i) + VARIANCE_FLOOR);
        largest = i == 0 ? level : fmax(largest, level);
        mean_log += level / (double)m;
    }
    const double by_chance = sqrt(2 * log((double)m)) * sqrt(2 / fit->data.rows);
    return !fit->net.has.unit_noises && largest - mean_log > log(UNEVEN_NOISE) + by_chance;
}

/* Each residual variance is for its own degrees of freedom. The standard error of their ratio is
 * that of the worst case, in which all the residual lies in one direction. */
static comparison compare_with_regression(const fitter *fit, double squares) {
    const recordings *data = &fit->data;
    const double n = data->rows, m = (double)data->units;
    const double freedom = n * m - network_parameters(&fit->net);
    if (!data->reduced || freedom <= 0)
        return (comparison){0};
    const double free_variance = data->regression_squares / (m * (n - m - 1));
    const double ratio = squares / freedom / (free_variance + VARIANCE_FLOOR);
    const double ratio_error = sqrt(2 * m / (n * (n - m - 1)));
    return (comparison){.made = true,
                        .explained = 1 - data->regression_squares / (n * m),
                        .ratio = ratio,
                        .misfit = ratio >= TOLERATED_MISFIT + MISFIT_ERRORS * ratio_error &&
                                  squares / freedom > NEAR_FLOOR,
                        .exact = free_variance < NEAR_FLOOR};
}

status diagnosis_make(fitter *fit, pool *memory, diagnosis *out, double *explained,
                      failure *error) {
    const recordings *data = &fit->data;
    const network *net = &fit->net;
    const size_t m = net->units;
    const double noise = network_mean_noise(net);
    scratch room = fit->room;
    *out = (diagnosis){.factors = net->factors,
                       .hidden = net->hidden,
                       .settled = search_has_settled(fit),
                       .noise = noise,
                       .noise_at_floor = noise < NEAR_FLOOR,
                       .noise_is_uneven = is_noise_uneven(fit),
                       .hidden_share = find_hidden_share(net, noise, room)};

    /* With the baseline in the place of the hidden units, the residuals are those of the mean. */
    network mean_only = *net;
    mean_only.hidden = 0;
    mean_only.offset = scratch_list(&room);
    network_baseline(net, room, mean_only.offset);
    const bool done = likelihood_evaluate(&fit->likely, &mean_only, room) &&
                      count_varying(fit, mean_only.offset, room, &out->varying);
    TRY(comm_agree(data->ranks,
                   done ? STATUS_OK : BREAK_DOWN(error, "the fit cannot be summarised"), error));

    const double *left = fit->likely.squares.residual, *total = data->y.squares;
    for (size_t i = 0; i < m; i++)
        explained[i] = data->y.constant[i] ? 0 : 1 - left[i] / total[i];
    out->explained = 1 - vector_sum(left, m) / vector_sum(total, m);
    out->regression = compare_with_regression(fit, vector_sum(left, m));
    TRY(copies_find(data, &out->copied, error));
    TRY(twins_find(data, memory, &out->repeated, error));
    return verdict_reach(fit->job, data, &out->repeated, &out->judged, error);
}
