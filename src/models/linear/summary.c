#include "models/linear/summary.h"

#include "base/numbers.h"

#define TABLE "summary/table"
#define FINDINGS "summary/findings"
#define WARNINGS "summary/warnings"
#define ADVICE "summary/advice"

#define TOLERATED_MISFIT 1.25  /* the network's residual variance over a free regression's */
#define CONSTANT_SQUARES 1e-20 /* a cell, in the fit's units */

typedef struct {
    size_t factors, hidden;
    double parameters;
    double noise;        /* averaged over units */
    double hidden_share; /* of the residual variance */
    double squares;      /* of y less its predicted mean */
    double explained;    /* R^2 */
} figures;

static figures measure(fitter *self, double *explained) {
    network *net = &self->net;
    const size_t m = net->units, K = net->factors;
    figures fit = {.factors = K, .hidden = net->hidden, .parameters = network_parameters(net)};
    fit.noise = vector_sum(net->noise, network_noises(net)) / (double)network_noises(net);
    scratch room = self->room;
    double *values = scratch_list(&room);
    network_hidden_variance(net, room, values);
    const double hidden_variance = vector_sum(values, m) / (double)m;
    fit.hidden_share = hidden_variance / (hidden_variance + fit.noise);

    /* With F0 mu0 as an offset and no hidden units, the residuals are those of the mean. */
    network mean_only = *net;
    mean_only.hidden = 0;
    mean_only.offset = values;
    network_baseline(net, room, values);
    likelihood_evaluate(&self->likely, &mean_only, room);
    const double *left = self->likely.squares.residual, *total = self->data.y.squares;
    for (size_t i = 0; explained && i < m; i++)
        explained[i] = total[i] > CONSTANT_SQUARES * self->data.rows ? 1 - left[i] / total[i] : 0;
    fit.squares = vector_sum(left, m);
    fit.explained = 1 - fit.squares / vector_sum(total, m);
    return fit;
}

/* Hidden units act through the factors, so no more than that many can be told apart. */
static const char *at_least(figures fit) {
    return fit.hidden > 0 && fit.hidden == fit.factors ? "at least " : "";
}

static void put_table(const fitter *self, figures fit, bundle *out) {
    const bool ard = self->plan.ard;
    const double input = self->data.x.scale, output = self->data.y.scale;
    bundle_add_line(out, TABLE, "hidden units in use     %s%zu (%zu %s)", ard ? at_least(fit) : "",
                    fit.hidden, self->plan.asked_hidden, ard ? "allowed" : "asked for");
    bundle_add_line(out, TABLE, "factors in use          %zu (%zu %s)", fit.factors,
                    self->plan.asked_factors, ard ? "allowed" : "asked for");
    bundle_add_line(out, TABLE, "own gain (sigma^2)      %.4g",
                    self->net.diagonal * output / input);
    bundle_add_line(out, TABLE, "input variance          %.4g", square(input));
    bundle_add_line(out, TABLE, "noise variance          %.4g%s", fit.noise * square(output),
                    self->net.per_unit ? " (mean over units)" : "");
    bundle_add_line(out, TABLE, "R^2                     %.4f", fit.explained);
}

static void put_findings(const fitter *self, figures fit, bundle *out) {
    const bool ard = self->plan.ard;
    if (fit.factors == 0)
        bundle_add_line(out, FINDINGS,
                        "No structure was found: the units do not measurably affect each other.");
    else if (fit.hidden > 0)
        bundle_add_line(out, FINDINGS,
                        "%s %s%zu hidden unit%s and %zu factor%s. Hidden input explains %.1f%% of "
                        "the variance that the recorded inputs leave.",
                        ard ? "The data call for" : "The fit was given", ard ? at_least(fit) : "",
                        fit.hidden, text_plural(fit.hidden), fit.factors, text_plural(fit.factors),
                        100 * fit.hidden_share);
    else
        bundle_add_line(out, FINDINGS, "%s: the recorded units interact through %zu factor%s.",
                        self->plan.asked_hidden > 0 ? "No hidden units are needed"
                                                    : "The fit was given no hidden units",
                        fit.factors, text_plural(fit.factors));
    if (ard && *at_least(fit))
        bundle_add_line(out, FINDINGS,
                        "There may be more hidden units: they act only through the factors, so no "
                        "more than %zu can be told apart.",
                        fit.factors);
    if (ard && self->plan.asked_hidden > 0 && self->data.rows < (double)self->data.units)
        bundle_add_line(out, FINDINGS,
                        "With fewer rows than units, weak hidden input can pass for the effect of "
                        "the recorded inputs, so the count may be too low.");
    bundle_add_line(out, FINDINGS, "The recorded inputs explain %.1f%% of the outputs' variance.",
                    100 * fmax(fit.explained, 0));
    if (fit.hidden > 0)
        bundle_add_line(
            out, ADVICE,
            "Hidden units can also stand in for a baseline or for unequal noise. Before "
            "concluding that units are missing, test that with ardent sweep.");
}

static void warn_of_limits(const fitter *self, figures fit, bundle *out) {
    if (!self->plan.ard) {
        if (fit.factors < self->plan.asked_factors)
            bundle_add_line(out, WARNINGS,
                            "Only %zu factors were fitted: more than one for each recorded unit "
                            "cannot be told apart.",
                            fit.factors);
        if (fit.hidden < self->plan.asked_hidden)
            bundle_add_line(out, WARNINGS,
                            "Only %zu hidden unit%s could be fitted: more than one for each factor "
                            "cannot be told apart.",
                            fit.hidden, text_plural(fit.hidden));
        if (self->plan.few_rows)
            bundle_add_line(out, ADVICE,
                            "With so few rows, one factor too many can ruin predictions. Choose "
                            "--factors with ardent sweep, or leave ARD on.");
        return;
    }
    if (fit.factors == self->plan.most.factors && fit.factors < self->data.units)
        bundle_add_line(out, WARNINGS,
                        "The limit of %zu factor%s was reached, and there may be more: %s.",
                        fit.factors, text_plural(fit.factors),
                        fit.factors == self->plan.asked_factors
                            ? "raise --factors"
                            : "it is half the number of rows, so record more of them");
    if (fit.hidden > 0 && fit.hidden == self->plan.asked_hidden && fit.hidden < fit.factors)
        bundle_add_line(out, WARNINGS,
                        "The limit of %zu hidden unit%s was reached, and there may be more: raise "
                        "--hidden.",
                        fit.hidden, text_plural(fit.hidden));
}

/* Each residual variance is for its own degrees of freedom. The allowance for chance is four
 * standard deviations of their ratio when all the residual lies in one direction. */
static void warn_of_misfit(const fitter *self, figures fit, bundle *out) {
    const double n = self->data.rows, m = (double)self->data.units;
    if (!self->data.reduced || n * m <= fit.parameters)
        return;
    const double free_variance = self->data.regression_squares / (m * (n - m - 1));
    const double ratio = fit.squares / (n * m - fit.parameters) / (free_variance + VARIANCE_FLOOR);
    bundle_add_line(out, TABLE, "R^2 of free regression  %.4f",
                    1 - self->data.regression_squares / (n * m));
    if (ratio < TOLERATED_MISFIT + 4 * sqrt(2 * m / (n * (n - m - 1))))
        return;
    bundle_add_line(out, WARNINGS,
                    "The network form fits much worse than unconstrained regression: it leaves "
                    "%.3g times the residual variance, so the count of hidden units means little.",
                    ratio);
    bundle_add_line(out, ADVICE,
                    "Check that --data holds the outputs and --inputs the inputs, and try more "
                    "--factors. The model cannot express one-way connections, or a pattern that "
                    "is damped more than the rest.");
}

static void warn_of_constants(const fitter *self, const table *source, const double *squares,
                              bundle *out) {
    size_t count = 0, first = 0;
    for (size_t i = source->columns; i-- > 0;)
        if (squares[i] <= CONSTANT_SQUARES * self->data.rows) {
            count++;
            first = i;
        }
    if (count > 0)
        bundle_add_line(out, WARNINGS,
                        "%s has %zu constant column%s (%s%s). The model takes all units to vary "
                        "alike, so consider leaving such units out of both tables.",
                        source->source, count, text_plural(count), count > 1 ? "the first is " : "",
                        text_name_or_number(&source->column_names, first).text);
}

status summary_put(fitter *self, bundle *out, failure *error) {
    double *explained = pool_doubles(&out->memory, self->data.units, 1);
    const figures fit = measure(self, explained);
    bundle_put_vector(out, "explained", explained, self->data.units);
    bundle_put_number(out, "hidden_share", fit.hidden_share);
    put_table(self, fit, out);
    put_findings(self, fit, out);
    warn_of_limits(self, fit, out);
    warn_of_misfit(self, fit, out);
    warn_of_constants(self, self->job->data, self->data.y.squares, out);
    warn_of_constants(self, self->job->inputs, self->data.x.squares, out);
    if (fit.noise < 100 * VARIANCE_FLOOR)
        bundle_add_line(out, WARNINGS,
                        "The noise variance is at or near its floor: the data have no noise, "
                        "constant or equal columns, or too few rows for so many factors.");
    return comm_check_pool(self->data.ranks, &out->memory, error);
}
