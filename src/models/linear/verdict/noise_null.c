#include "models/linear/verdict/noise_null.h"

#include <string.h>

#include "base/numbers.h"
#include "models/linear/verdict/draws.h"

#define FURTHER_LEVEL 0.002 /* for each hidden input after the first, since a fit must keep it */
#define CLEAR_GAIN 1.0      /* of deviance: more than rounding, which differs between rank counts */
#define CHANCE_ERRORS 4.0
#define LEAST_PIVOT 1e-4 /* an input with less of its length left repeats those before it */
/* Refitting the noises adds about this much to the ratio under the null, by simulation. */
#define REFIT_GAIN 1.5
#define CROWDED_REFIT_GAIN 3.0 /* times the outputs for each free row */

/* The further fits, which count hidden inputs or hide a unit, cost m^3 each. So they number
 * BUDGET / m, within these limits. */
enum { BUDGET = 500, LEAST_FURTHER = 1, MOST_FURTHER = 10 };

noise_null noise_null_create(size_t units, pool *memory) {
    noise_null self = {.whole = frisch_create(2 * units, memory),
                       .kept = pool_doubles(memory, 2, units)};
    self.fewer = self.whole;
    self.fewer.products = pool_doubles(memory, 2 * units, 2 * units);
    self.fewer.unit = pool_take(memory, 2 * units, sizeof(size_t));
    self.fewer.noise = pool_doubles(memory, 2, units);
    return self;
}

/* The inputs that add to the regression and the outputs that have a residual, with no noise in the
 * inputs. */
static void take_columns(frisch *self, const residuals *left, const test_data *from) {
    const size_t m = from->units;
    size_t w = 0;
    for (size_t i = 0; i < m; i++)
        if (left->gram[i * 2 * m + i] > LEAST_PIVOT) {
            self->unit[w] = i;
            self->noise[w++] = 0;
        }
    self->inputs = w;
    for (size_t i = 0; i < m; i++)
        if (left->weight[i] > 0) {
            self->unit[w] = i;
            self->noise[w++] = 1 / square(left->weight[i]);
        }
    self->outputs = w - self->inputs;
    for (size_t i = 0; i < w; i++)
        for (size_t j = 0; j <= i; j++)
            self->products[i * w + j] =
                left->correlations[(self->unit[i] + (i < self->inputs ? 0 : m)) * 2 * m +
                                   self->unit[j] + (j < self->inputs ? 0 : m)];
    self->job = from->job;
    self->freedom = left->freedom;
    self->share_of_noise = (double)(from->rows - 1) / left->freedom;
    self->bounds = *from->repeated;
    self->bounds.is_bound = true;
}

/* What an output does alone for one stimulus comes again with each repeat, and so makes chance
 * correlations larger: by 1 + (repeats - 1) rho^2, where rho is its share of the residual. */
static double inflation_by_repeats(const frisch *fit, const repeat_noise *repeated) {
    if (repeated->freedom == 0)
        return 1;
    double rho = 0;
    for (size_t i = fit->inputs; i < fit->inputs + fit->outputs; i++)
        rho += fit->precision[i] / (double)fit->outputs *
               (fit->noise[i] - repeated->of_outputs[fit->unit[i]] / fit->share_of_noise);
    return 1 + (repeated->repeats - 1) * square(fmin(fmax(rho, 0), 1));
}

typedef struct {
    correlation_draws *chance;
    size_t rows;       /* independent ones, after the regression */
    size_t drawn_rows; /* the shape for which chance->tops holds ratios */
    size_t drawn_outputs;
} null_ratios;

/* The ratio's null is that for one spike in a covariance matrix, plus the gain from refitting. */
static void draw_ratios(null_ratios *null, size_t rows, size_t outputs) {
    if (rows == null->drawn_rows && outputs == null->drawn_outputs)
        return;
    null->drawn_rows = rows;
    null->drawn_outputs = outputs;
    correlation_draw_tops(null->chance, rows, outputs);
    const double nu = (double)rows, q = (double)outputs;
    for (double *top = null->chance->tops; top < null->chance->tops + NULL_DRAWS; top++)
        *top = REFIT_GAIN + CROWDED_REFIT_GAIN * q / nu -
               nu * (log(*top) + (q - 1) * log(fmax(q - *top, 0) / (q - 1)));
}

/* Fits one more hidden input than `hidden`, from a fit with that many and its deviance. */
static double test_one_more(frisch *fit, size_t hidden, double deviance, null_ratios *null) {
    if (fit->outputs < hidden + 2 || null->rows < hidden + 2 || !isfinite(deviance))
        return 1;
    draw_ratios(null, null->rows - hidden, fit->outputs - hidden);
    const double weight = (double)null->rows / fit->freedom;
    double largest = 0;
    for (size_t draw = 0; draw < NULL_DRAWS; draw++)
        largest = fmax(largest, null->chance->tops[draw]);
    const double lower = frisch_fit(fit, hidden + 1, deviance - largest / weight);
    return draws_p_value(null->chance->tops, weight * (deviance - lower));
}

static double mean_input_share(const frisch *fit) {
    double sum = 0;
    for (size_t i = 0; i < fit->inputs; i++)
        sum += fmin(fit->share_of_noise * fit->noise[i], 1);
    return sum / (double)max_size(fit->inputs, 1);
}

/* `to` is `from` without one unit's columns, at the noises given. */
static void hide_unit(const frisch *from, const double *noise, size_t unit, frisch *to) {
    const size_t before = from->inputs + from->outputs;
    to->inputs = to->outputs = 0;
    for (size_t i = 0, entry = 0; i < before; i++) {
        if (from->unit[i] == unit)
            continue;
        to->unit[to->inputs + to->outputs] = from->unit[i];
        to->noise[to->inputs + to->outputs] = noise[i];
        ++*(i < from->inputs ? &to->inputs : &to->outputs);
        for (size_t j = 0; j < before; j++)
            if (from->unit[j] != unit)
                to->products[entry++] = from->products[i * before + j];
    }
    to->freedom = from->freedom + 1;
    to->share_of_noise = from->share_of_noise * from->freedom / to->freedom;
    to->job = from->job;
    to->bounds = from->bounds;
}

/* The test's power on these very tables: whether it notices when a recorded unit is left out. */
static void try_hiding(noise_null *self, size_t trials, null_ratios *null, evidence *out) {
    const frisch *whole = &self->whole;
    out->hidden_in_turn = min_size(trials, whole->inputs);
    null->rows++;
    for (size_t trial = 0; trial < out->hidden_in_turn; trial++) {
        const size_t column = (2 * trial + 1) * whole->inputs / (2 * out->hidden_in_turn);
        hide_unit(whole, self->kept, whole->unit[column], &self->fewer);
        const double deviance =
            self->fewer.outputs < 2 ? INFINITY : frisch_fit(&self->fewer, 0, -INFINITY);
        out->noticed += test_one_more(&self->fewer, 0, deviance, null) <= VERDICT_LEVEL;
    }
}

static void count_hidden(frisch *fit, size_t most, null_ratios *null, evidence *out) {
    for (out->confirmed = 1; out->confirmed < most; out->confirmed++) {
        const double deviance = frisch_fit(fit, out->confirmed, -INFINITY);
        if (test_one_more(fit, out->confirmed, deviance, null) > FURTHER_LEVEL)
            return;
    }
    out->ran_out = true;
}

/* Between independent columns, the r^2 (n - 1) are about chi-square with one degree of freedom. */
static bool inputs_correlate(const frisch *fit, const test_data *from) {
    const size_t w = fit->inputs + fit->outputs;
    const double pairs = (double)fit->inputs * ((double)fit->inputs - 1) / 2;
    double squares = 0;
    for (size_t i = 0; i < fit->inputs; i++)
        squares += vector_dot(fit->products + i * w, fit->products + i * w, i);
    return squares * (double)(from->rows - 1) > pairs + CHANCE_ERRORS * sqrt(2 * pairs);
}

/* How much noise it would take, were it not for the repeats. */
static void try_unbounded(noise_null *self, null_ratios *null, evidence *out) {
    frisch *fit = &self->whole;
    fit->bounds.freedom = 0;
    memcpy(fit->noise, self->kept, (fit->inputs + fit->outputs) * sizeof *fit->noise);
    const double deviance = frisch_fit(fit, 0, -INFINITY);
    out->input_noise = mean_input_share(fit);
    out->noise_would_do = test_one_more(fit, 0, deviance, null) > VERDICT_LEVEL;
}

static void take_variance_ratios(const frisch *fit, double *variance_ratios) {
    for (size_t i = 0; i < fit->outputs; i++)
        variance_ratios[i] = fit->precision[fit->inputs + i] / fit->share_of_noise;
}

/* Where the activity is correlated, no noise at all in it can be a local optimum, which would pass
 * for a hidden unit. So there is a second start. Leaves the better noises in both indices. */
static double fit_null(frisch *fit, double *kept) {
    const size_t bytes = (fit->inputs + fit->outputs) * sizeof *kept;
    const double first = frisch_fit(fit, 0, -INFINITY);
    memcpy(kept, fit->noise, bytes);
    if (frisch_start(fit) && frisch_fit(fit, 0, -INFINITY) < first - CLEAR_GAIN)
        memcpy(kept, fit->noise, bytes);
    memcpy(fit->noise, kept, bytes);
    return frisch_fit(fit, 0, INFINITY);
}

void noise_null_test(noise_null *self, const residuals *left, const test_data *from,
                     correlation_draws *chance, double *variance_ratios, evidence *out) {
    frisch *fit = &self->whole;
    take_columns(fit, left, from);
    const double deviance = fit_null(fit, self->kept);
    out->inputs_correlate = inputs_correlate(fit, from);
    out->input_noise = mean_input_share(fit);
    take_variance_ratios(fit, variance_ratios);
    const double inflation =
        fmax(left->rest_kurtosis_ratio, 1) * inflation_by_repeats(fit, from->repeated);
    null_ratios null = {chance, .rows = residuals_effective_rows(left, from, inflation)};
    out->p_value = fmax(out->p_value, test_one_more(fit, 0, deviance, &null));
    const size_t further = min_size(max_size(BUDGET / from->units, LEAST_FURTHER), MOST_FURTHER);
    out->noise_would_do = out->p_value > VERDICT_LEVEL;
    if (out->p_value >= VERDICT_BORDERLINE)
        try_hiding(self, further, &null, out);
    if (out->p_value > VERDICT_LEVEL)
        return;
    take_variance_ratios(fit, variance_ratios);
    count_hidden(fit, further, &null, out);
    if (from->repeated->freedom > 0)
        try_unbounded(self, &null, out);
}
