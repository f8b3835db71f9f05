#include "models/linear/publish.h"

#include "base/numbers.h"
#include "linalg/decompose.h"
#include "models/linear/search.h"
#include "models/linear/summary.h"

/* A0 grows as the inverse of a factor's loading, which is therefore kept above a share of the
 * strongest one's, or of a typical one's if all are weak. */
#define LEAST_LOADING_SHARE 1e-6
#define TYPICAL_LOADING 0.1
#define PRUNED_PRECISION 1e12 /* for what is exactly 0, on the fit's scale */

/* What takes sigma^2 and A A' from the fit's scale to the data's. */
static double scale_ratio(const fitter *self) {
    return self->data.y.scale / self->data.x.scale;
}

/* With T = E S Q', the network becomes A1' = S E' U and A0' = S^-1 E' B. */
static bool take_loadings(network *net, matrix gain_cholesky, scratch room) {
    const size_t m = net->units, K = net->factors, H = net->hidden;
    const matrix T = scratch_small(&room, K, K), E = scratch_small(&room, K, K);
    const matrix observed = scratch_wide(&room, K, m), hidden = scratch_small(&room, K, H);
    double *S = scratch_list(&room);
    matrix_copy(gain_cholesky, T);
    if (!matrix_singular(T, S, E))
        return false;
    matrix_multiply(1, transposed(E), network_basis(net), 0, observed);
    matrix_multiply(1, transposed(E), network_coupling(net), 0, hidden);
    for (size_t k = 0; k < K; k++) {
        const double size = fmax(S[k], LEAST_LOADING_SHARE * fmax(S[0], TYPICAL_LOADING));
        matrix_copy_scaled(size, matrix_rows(observed, k, 1),
                           matrix_rows(network_basis(net), k, 1));
        matrix_copy_scaled(1 / size, matrix_rows(hidden, k, 1),
                           matrix_rows(network_coupling(net), k, 1));
    }
    matrix_identity(network_gain(net));
    return true;
}

/* Also turns A to the axes along which the precisions hold.  */
static bool put_precisions(fitter *self, bundle *out) {
    const network *net = &self->net;
    const size_t rows = net->units + self->plan.asked_hidden;
    double *alpha = pool_doubles(&out->memory, rows, 1);
    double *beta = pool_doubles(&out->memory, self->plan.asked_factors, 1);
    if (!alpha || !beta)
        return false;
    for (size_t i = 0; i < rows; i++)
        alpha[i] = i < net->units + net->hidden ? 1 : PRUNED_PRECISION;
    scratch room = self->room;
    const matrix column_cholesky = scratch_small(&room, net->factors, net->factors);
    const relevance prior = {.row_precision = alpha, .column_cholesky = column_cholesky.at};
    const matrix observed = network_basis(net), hidden = network_coupling(net);
    if (!relevance_update(prior, observed, hidden, room) ||
        !relevance_turn_factors(prior, observed, hidden, beta, room))
        return false;
    for (size_t k = 0; k < self->plan.asked_factors; k++)
        beta[k] = (k < net->factors ? beta[k] : PRUNED_PRECISION) / scale_ratio(self);
    bundle_put_vector(out, "params/row_precision", alpha, rows);
    bundle_put_vector(out, "params/column_precision", beta, self->plan.asked_factors);
    return true;
}

/* `count` values times `scale`, then zeros up to `length`. */
static void put_scaled(bundle *out, const char *name, const double *values, size_t count,
                       size_t length, double scale) {
    double *scaled = pool_doubles(&out->memory, length, 1);
    for (size_t i = 0; scaled && i < count; i++)
        scaled[i] = scale * values[i];
    bundle_put_vector(out, name, scaled, length);
}

static void put_active(bundle *out, const char *name, size_t in_use, size_t length) {
    int64_t *active = pool_take(&out->memory, length, sizeof *active);
    for (size_t i = 0; active && i < in_use; i++)
        active[i] = 1;
    bundle_put_integers(out, name, active, length);
}

static void put_components(const network *net, const char *name, const double *values,
                           bundle *out) {
    const size_t J = net->components, m = net->units;
    double *copy = pool_doubles(&out->memory, J, m);
    if (copy)
        matrix_copy(mat(values, J, m), mat(copy, J, m));
    bundle_put_matrix(out, name, copy, J, m);
}

static void put_input_noise(const network *net, double scale, bundle *out) {
    double *noise = pool_doubles(&out->memory, net->units, 1);
    for (size_t i = 0; noise && i < net->units; i++)
        noise[i] = net->noise_share[i] * (scale * net->observed_var[i]);
    bundle_put_vector(out, "params/input_noise", noise, net->units);
    put_scaled(out, "params/observed_var", net->observed_var, net->units, net->units, scale);
    if (net->components > 0) { /* the table's scale cancels between the two */
        put_components(net, "params/activity_loadings", net->component_loadings, out);
        put_components(net, "params/activity_weights", net->component_weights, out);
    }
}

static void put_parameters(const fitter *self, bundle *out) {
    const network *net = &self->net;
    const size_t m = net->units, rows = m + self->plan.asked_hidden,
                 columns = self->plan.asked_factors;
    const double input = self->data.x.scale, output = self->data.y.scale;
    double *A = pool_doubles(&out->memory, rows, columns);
    if (A) {
        network_to_loadings(net, mat(A, rows, columns));
        matrix_scale(sqrt(scale_ratio(self)), mat(A, rows, columns));
    }
    bundle_put_matrix(out, "params/A", A, rows, columns);
    put_scaled(out, "params/observed_mean", net->observed_mean, m, m, input);
    bundle_put_number(out, "params/diagonal", scale_ratio(self) * net->diagonal);
    bundle_put_number(out, "params/input_var", square(input));
    if (self->plan.is_rival) {
        put_scaled(out, "params/offset", net->offset, m, m, output);
        put_scaled(out, "params/noise_var", net->noise, m, m, square(output));
    } else {
        put_scaled(out, "params/hidden_mean", net->hidden_mean, net->hidden, rows - m, input);
        bundle_put_number(out, "params/noise_var", square(output) * network_mean_noise(net));
        if (net->has.offsets)
            put_scaled(out, "params/output_offset", net->offset, m, m, output);
        if (net->has.unit_noises)
            put_scaled(out, "params/column_noise", net->noise, m, m, 1 / network_mean_noise(net));
    }
    if (net->has.input_noise)
        put_input_noise(net, square(input), out);
    put_active(out, "active_hidden", net->hidden, self->plan.asked_hidden);
    put_active(out, "active_factors", net->factors, columns);
}

/* The rival exists to predict new rows. With few rows its noises would be far too small for that,
 * and a hidden scale could beat it merely by being less sure. */
static void widen_noises(fitter *self) {
    network *net = &self->net;
    const double n = self->data.rows, fitted = (double)net->factors + 1;
    for (size_t i = 0; i < net->units; i++)
        net->noise[i] *= (n + fitted) / fmax(n - fitted, 1);
}

status linear_publish(void *context, double *x, bundle *out, failure *error) {
    fitter *self = context;
    const comm *ranks = self->data.ranks;
    const position best = search_best(self, x);
    position_to_network(best, &self->net);
    const bool done =
        take_loadings(&self->net, position_blocks(best, best.x).gain_cholesky, self->room) &&
        (!self->plan.ard || put_precisions(self, out));
    TRY(comm_check_pool(ranks, &out->memory, error));
    TRY(comm_agree(ranks, done ? STATUS_OK : BREAK_DOWN(error, "the fitted A cannot be decomposed"),
                   error));
    if (self->plan.is_rival)
        widen_noises(self);
    if (!likelihood_evaluate_at_best_means(&self->likely, &self->net, self->room))
        return BREAK_DOWN(error, "the likelihood of the fitted A is not finite");
    bundle_put_number(out, "objective", self->likely.whole);
    put_parameters(self, out);
    if (!self->job->is_only_scored)
        TRY(summary_put(self, best, out, error));
    return comm_check_pool(ranks, &out->memory, error);
}

/* A, the components, and the lists with a number for each of its rows or columns, here and in
 * copies.c. */
double linear_publish_bytes(const void *context) {
    enum { MOST_LISTS = 16 };
    const fitter *fit = context;
    const size_plan *plan = &fit->plan;
    const double rows = (double)(plan->most.units + plan->asked_hidden);
    const double columns = (double)plan->asked_factors;
    return sizeof(double) *
           (rows * (columns + 2 * (double)fit->net.components) + MOST_LISTS * (rows + columns));
}
