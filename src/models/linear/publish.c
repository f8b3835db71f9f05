/* A fit as model.h5 holds it: A itself, at the sizes asked for and in the data's own units. */
#include "base/numbers.h"
#include "linalg/decompose.h"
#include "models/linear/fitter.h"
#include "models/linear/linear.h"

#define LEAST_LOADING 1e-6    /* of the strongest factor: A0 grows as its inverse */
#define PRUNED_PRECISION 1e12 /* in the fit's units, for what is exactly 0 */

/* With T = E S Q', the network becomes A1' = S E' U and A0' = S^-1 E' B. */
static bool take_loadings(fitter *self, matrix root) {
    network *net = &self->net;
    const size_t m = net->units, K = net->factors, H = net->hidden;
    const matrix T = mat(self->squares[0], K, K), E = mat(self->squares[1], K, K);
    const matrix observed = mat(self->wide, K, m), hidden = mat(self->squares[2], K, H);
    matrix_copy(root, T);
    if (!matrix_singular(T, self->values, E))
        return false;
    matrix_multiply(1, transposed(E), network_basis(net), 0, observed);
    matrix_multiply(1, transposed(E), network_coupling(net), 0, hidden);
    for (size_t k = 0; k < K; k++) {
        const double size = fmax(self->values[k], LEAST_LOADING * fmax(self->values[0], 0.1));
        matrix_copy_scaled(size, matrix_rows(observed, k, 1),
                           matrix_rows(network_basis(net), k, 1));
        matrix_copy_scaled(1 / size, matrix_rows(hidden, k, 1),
                           matrix_rows(network_coupling(net), k, 1));
    }
    matrix_identity(network_gain(net));
    return true;
}

/* Also turns A to the frame in which the precisions hold. `gain` is the unit of A A'. */
static bool put_precisions(fitter *self, double gain, bundle *out) {
    const network *net = &self->net;
    const size_t rows = net->units + self->asked_hidden;
    double *alpha = pool_doubles(&out->memory, rows, 1);
    double *beta = pool_doubles(&out->memory, self->asked_factors, 1);
    if (!alpha || !beta)
        return false;
    for (size_t i = 0; i < rows; i++)
        alpha[i] = i < net->units + net->hidden ? 1 : PRUNED_PRECISION;
    const relevance prior = {.row_precision = alpha, .column_root = self->squares[0]};
    const matrix observed = network_basis(net), hidden = network_coupling(net);
    if (!relevance_update(prior, observed, hidden, self->spare) ||
        !relevance_turn_factors(prior, observed, hidden, beta, self->spare))
        return false;
    for (size_t k = 0; k < self->asked_factors; k++)
        beta[k] = (k < net->factors ? beta[k] : PRUNED_PRECISION) / gain;
    bundle_put_vector(out, "params/row_precision", alpha, rows);
    bundle_put_vector(out, "params/column_precision", beta, self->asked_factors);
    return true;
}

/* `count` values times `unit`, then zeros up to `length`. */
static void put_scaled(bundle *out, const char *name, const double *values, size_t count,
                       size_t length, double unit) {
    double *scaled = pool_doubles(&out->memory, length, 1);
    for (size_t i = 0; scaled && i < count; i++)
        scaled[i] = unit * values[i];
    bundle_put_vector(out, name, scaled, length);
}

static void put_active(bundle *out, const char *name, size_t alive, size_t length) {
    int64_t *active = pool_take(&out->memory, length, sizeof *active);
    for (size_t i = 0; active && i < alive; i++)
        active[i] = 1;
    bundle_put_integers(out, name, active, length);
}

static void put_parameters(const fitter *self, double gain, bundle *out) {
    const network *net = &self->net;
    const size_t m = net->units, rows = m + self->asked_hidden, columns = self->asked_factors;
    const double input = self->data.input_unit, output = self->data.output_unit;
    double *A = pool_doubles(&out->memory, rows, columns);
    if (A) {
        network_to_loadings(net, mat(A, rows, columns));
        matrix_scale(sqrt(gain), mat(A, rows, columns));
    }
    bundle_put_matrix(out, "params/A", A, rows, columns);
    put_scaled(out, "params/observed_mean", self->data.input_mean, m, m, input);
    bundle_put_number(out, "params/diagonal", gain * net->diagonal);
    bundle_put_number(out, "params/input_var", square(input));
    if (net->per_unit) {
        put_scaled(out, "params/offset", net->offset, m, m, output);
        put_scaled(out, "params/noise_var", net->noise, m, m, square(output));
    } else {
        put_scaled(out, "params/hidden_mean", net->hidden_mean, net->hidden, rows - m, input);
        bundle_put_number(out, "params/noise_var", square(output) * net->noise[0]);
    }
    put_active(out, "active_hidden", net->hidden, self->asked_hidden);
    put_active(out, "active_factors", net->factors, columns);
}

/* The rival exists to predict new rows. With few rows its noises would be far too small for that,
 * and a hidden unit could beat it merely by being less sure. */
static void widen_noises(fitter *self) {
    network *net = &self->net;
    for (size_t i = 0; i < net->units; i++)
        net->noise[i] *= linear_optimism((double)net->factors, self->data.rows);
}

status linear_publish(void *context, const double *x, bundle *out, failure *error) {
    fitter *self = context;
    const comm *ranks = self->data.ranks;
    const position best = search_best(self, x);
    const double gain = self->data.output_unit / self->data.input_unit;
    coordinates_unpack(self, best);
    const bool done = take_loadings(self, coordinates_at(self, best.frame, best.x).root) &&
                      (!self->ard || put_precisions(self, gain, out));
    TRY(comm_check_pool(ranks, &out->memory, error));
    TRY(comm_agree(ranks, done ? STATUS_OK : FAIL(error, "the fitted A cannot be decomposed"),
                   error));
    if (self->net.per_unit)
        widen_noises(self);
    likelihood_fit_means(&self->likely, &self->net);
    const double of_outputs = likelihood_of_outputs(&self->likely, &self->net);
    if (!isfinite(of_outputs))
        return FAIL(error, "the likelihood of the fitted A is not finite");
    bundle_put_number(out, "objective", coordinates_full_likelihood(self, of_outputs));
    put_parameters(self, gain, out);
    summary_put(self, out);
    return comm_check_pool(ranks, &out->memory, error);
}
