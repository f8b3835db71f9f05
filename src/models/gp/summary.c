#include "models/gp/summary.h"

#include "base/numbers.h"

/* A latent dimension is in use when q(x) is this much narrower than the prior: -1/2 mean log S, in
 * nats. Its ARD weight alone would mislead, as a large signal variance makes up for a small one. */
#define LEAST_INFORMATION 0.05

/* An input is in use when it moves the fit by this share of the noise's variance. */
#define LEAST_SENSITIVITY 0.01

/* Below this share of the variance explained, nothing was found. */
#define LEAST_EXPLAINED 0.02

static double noise_share(const gp_family *gp, const bundle *out) {
    return bundle_number(out, "params/noise_var") / gp->F.Y.variance;
}

static void describe_noise(const gp_family *gp, bundle *out) {
    const double noise = bundle_number(out, "params/noise_var"),
                 share = fmin(1, noise_share(gp, out));
    bundle_add_line(
        out, "summary/findings",
        "The noise has a standard deviation of %.3g, against %.3g for the%s data: it is %.3g%% of "
        "the variance, and the signal the rest.",
        sqrt(noise), sqrt(gp->F.Y.variance), gp->job->settings->standardize ? " standardized" : "",
        100 * share);
    if (family_noise_at_floor(gp, noise))
        bundle_add_line(out, "summary/warnings",
                        "The noise is at its floor: the fit passes through the data. Look for "
                        "repeated rows, or "
                        "for columns computed from others.");
    double widest = 0, total = 0;
    for (size_t d = 0; d < gp->job->data->columns; d++) {
        widest = fmax(widest, square(gp->columns.spread[d]));
        total += square(gp->columns.spread[d]);
    }
    if (!gp->job->settings->standardize && gp->job->data->columns > 2 && widest > 0.9 * total)
        bundle_add_line(out, "summary/advice",
                        "One column holds over 90%% of the variance. If the columns "
                        "have different units, add --standardize.");
}

void summarise_gplvm(const gp_family *gp, bundle *out) {
    const size_t Q = gp->F.dims;
    const double *ard = bundle_doubles(out, "params/ard"),
                 *information = bundle_doubles(out, "information");
    int64_t *active = pool_take(&out->memory, Q, sizeof *active);
    if (!active)
        return;
    size_t used = 0;
    bundle_add_line(out, "summary/table", "dimension  ARD weight  nats a row  in use");
    for (size_t q = 0; q < Q; q++) {
        active[q] = information[q] > LEAST_INFORMATION;
        used += (size_t)active[q];
        bundle_add_line(out, "summary/table", "%9zu  %10.3g  %10.3f  %s", q + 1, ard[q],
                        fmax(0, information[q]), active[q] ? "yes" : "no");
    }
    bundle_put_integers(out, "active", active, Q);
    if (used == 0)
        bundle_add_line(
            out, "summary/findings",
            "No structure was found: no latent dimension is in use, and the data look like noise.");
    else
        bundle_add_line(out, "summary/findings", "%zu of %zu latent dimension%s %s in use.", used,
                        Q, text_plural(Q), used == 1 ? "is" : "are");
    describe_noise(gp, out);
    if (used == Q)
        bundle_add_line(
            out, "summary/advice",
            "Every latent dimension is in use, so the data may have more. Try --latent-dims %zu.",
            2 * Q);
    else if (used > 0)
        bundle_add_line(
            out, "summary/advice",
            "To confirm the size on held-out rows, try ardent sweep with --latent-dims %zu-%zu.",
            used > 2 ? used - 2 : 1, used + 1);
}

void summarise_sparse_gp(const gp_family *gp, bundle *out) {
    const size_t Q = gp->F.dims;
    const double *ard = bundle_doubles(out, "params/ard"),
                 *sensitivity = bundle_doubles(out, "sensitivity");
    int64_t *active = pool_take(&out->memory, Q, sizeof *active);
    if (!active)
        return;
    size_t used = 0;
    bundle_add_line(out, "summary/table", "%-20s  lengthscale  sensitivity  in use", "input");
    for (size_t q = 0; q < Q; q++) {
        active[q] = sensitivity[q] > LEAST_SENSITIVITY * noise_share(gp, out);
        used += (size_t)active[q];
        bundle_add_line(out, "summary/table", "%-20s  %11.3g  %11.3g  %s",
                        text_name_or_number(&gp->job->inputs->column_names, q).text,
                        1 / sqrt(ard[q]), sensitivity[q], active[q] ? "yes" : "no");
    }
    bundle_put_integers(out, "active", active, Q);
    if (used == 0 || noise_share(gp, out) > 1 - LEAST_EXPLAINED)
        bundle_add_line(out, "summary/findings",
                        "No structure was found: given these inputs, the data look like noise.");
    else
        bundle_add_line(out, "summary/findings", "%zu of %zu input%s %s in use.", used, Q,
                        text_plural(Q), used == 1 ? "is" : "are");
    describe_noise(gp, out);
    if (gp->F.points < gp->job->data->rows.total)
        bundle_add_line(
            out, "summary/advice",
            "To see whether more inducing points help, try ardent sweep with --inducing %zu,%zu.",
            gp->F.points, 2 * gp->F.points);
}
