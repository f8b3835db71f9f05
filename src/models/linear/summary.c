#include "models/linear/summary.h"

#include <stdio.h>

#include "base/numbers.h"
#include "models/linear/verdict/words.h"
#include "models/linear/warnings.h"

#define TABLE "summary/table"
#define FINDINGS "summary/findings"

#define LEAST_PLAIN_SHARE 1e-3 /* 0.1% */
#define LEAST_STRUCTURE 0.01   /* R^2 */
#define MASKING_SHARE 0.01     /* of noise in the activity: a tenth of its spread */
#define OVERFITTED_SHARE \
    0.2 /* of the held-out error: if fitted rows have so much less, rows lack */

static const char *const PREDICTOR_NAMES[PREDICTORS] = {[BY_NETWORK] = "the network",
                                                        [BY_RIDGE] = "ridge regression",
                                                        [BY_DIAGONAL] = "one gain a unit"};

/* With one decimal, or with two digits where that would show a share that is not 0 as 0.0%. */
static phrase in_percent(double share) {
    phrase words;
    if (!(share > 0))
        return (phrase){"none"};
    snprintf(words.text, sizeof words.text, share < LEAST_PLAIN_SHARE ? "%.2g%%" : "%.1f%%",
             100 * share);
    return words;
}

/* Of each input's whole variance. */
static double mean_input_share(const fitter *self) {
    const network *net = &self->net;
    double sum = 0;
    for (size_t i = 0; i < net->units; i++)
        sum += net->noise_share[i] * net->observed_var[i] /
               fmax(self->data.x.squares[i] / self->data.rows, VARIANCE_FLOOR);
    return sum / (double)net->units;
}

static bool are_missing(const diagnosis *found) {
    return found->verdict.says == ANSWER_MISSING;
}

/* Hidden units act through the factors, so no more than that many can be told apart. Where
 * the verdict caps them, weaker ones may have escaped it. */
static const char *bound_on_hidden(const fitter *self, const diagnosis *found) {
    const bool is_full = found->hidden == found->factors || warnings_lacks_hidden(self, found) ||
                         (self->net.has.input_noise && verdict_caps_hidden(&found->verdict));
    const bool counts = self->plan.ard && are_missing(found) && !warnings_caveat(self, found);
    return counts && is_full && found->hidden > 0 ? "at least " : "";
}

static const char *bound_on_factors(const fitter *self, const diagnosis *found) {
    return warnings_lacks_factors(self, found) ? "at least " : "";
}

static phrase sizes_in_words(const fitter *self, const diagnosis *found) {
    phrase words;
    snprintf(words.text, sizeof words.text, "%s%zu hidden unit%s and %s%zu factor%s",
             bound_on_hidden(self, found), found->hidden, text_plural(found->hidden),
             bound_on_factors(self, found), found->factors, text_plural(found->factors));
    return words;
}

static void put_table(const fitter *self, const diagnosis *found, bundle *out) {
    const size_plan *plan = &self->plan;
    const network *net = &self->net;
    const char *asked = plan->ard ? "allowed" : "asked for";
    const double input = self->data.x.scale, output = self->data.y.scale;
    bundle_add_line(out, TABLE, "hidden units in use     %s%zu (%zu %s)",
                    bound_on_hidden(self, found), found->hidden, plan->asked_hidden, asked);
    bundle_add_line(out, TABLE, "factors in use          %s%zu (%zu %s)",
                    bound_on_factors(self, found), found->factors, plan->asked_factors, asked);
    bundle_add_line(out, TABLE, "own gain (sigma^2)      %.4g",
                    found->has_own_gain ? net->diagonal * output / input : 0);
    if (net->has.input_noise && diagnosis_suits(found))
        bundle_add_line(out, TABLE, "noise in the activity   %.1f%% of its spread",
                        100 * sqrt(mean_input_share(self)));
    if (diagnosis_suits(found))
        bundle_add_line(out, TABLE, "noise in the drive      %.1f%% of its spread",
                        100 * sqrt(network_mean_noise(net)));
    bundle_add_line(out, TABLE, "R^2 on fitted rows      %.4f", found->explained);
    for (size_t k = 0; k < PREDICTORS && found->heldout.rows > 0; k++)
        bundle_add_line(out, TABLE, "%-24s%.4f for %s", k == 0 ? "R^2 on held-out rows" : "",
                        found->heldout.explained[k], PREDICTOR_NAMES[k]);
}

static void state_explained(const fitter *self, const diagnosis *found, bundle *out) {
    const bool is_held_out = found->heldout.rows > 0;
    const double explained = is_held_out ? found->heldout.explained[BY_NETWORK] : found->explained;
    bundle_add_line(out, FINDINGS,
                    "Through this network, the activity (--inputs %s) explains %s of the drive "
                    "(--data %s) %s.",
                    problem_inputs(self->job)->source, in_percent(explained).text,
                    problem_data(self->job)->source,
                    !is_held_out                 ? "in the rows that it was fitted to"
                    : found->heldout.by_stimulus ? "for held-out stimuli"
                                                 : "in held-out rows");
    if (is_held_out && found->heldout.sampled < (size_t)self->data.rows)
        bundle_add_line(out, FINDINGS, "The held-out figures come from a sample of %zu rows.",
                        found->heldout.sampled);
}

static void state_form(const fitter *self, const diagnosis *found, bundle *out) {
    const validation *held = &found->heldout;
    const char *reason =
        !found->has_own_gain ? "No unit's drive follows its own activity, so check that each "
                               "column is the same unit in both tables"
        : warnings_lacks_factors(self, found) || !self->plan.ard ? "It may only lack factors"
        : held->best_rival == BY_DIAGONAL
            ? "The units differ in their own gain, or are on scales of their own"
            : "It cannot express one-way connections, units on scales of their own, or a pattern "
              "that is damped more than the rest";
    bundle_add_line(out, FINDINGS,
                    "The network's form is at fault: %s explains %s of the same rows, and missing "
                    "units cannot account for that gap. %s.",
                    PREDICTOR_NAMES[held->best_rival],
                    in_percent(held->explained[held->best_rival]).text, reason);
}

/* The network has held its own against the rivals. */
static void state_sound_form(const diagnosis *found, bundle *out) {
    const validation *held = &found->heldout;
    const double rival = held->explained[held->best_rival], left = 1 - held->explained[BY_NETWORK];
    const bool lacks_rows = left - (1 - held->fitted) > OVERFITTED_SHARE * left ||
                            found->verdict.test != TEST_REGRESSION;
    const char *rest = are_missing(found) ? "Beyond noise, what it leaves points to missing units"
                       : found->verdict.says == ANSWER_NONE_FOUND
                           ? (lacks_rows ? "It leaves the rest because the data are few and noisy"
                                         : "It leaves the rest because the data are noisy")
                       : lacks_rows ? "The data are too few to say more"
                                    : "The data are too noisy to say more";
    bundle_add_line(
        out, FINDINGS,
        "No clear fault was found in the network's form: %s explains %s, which is %s. %s.",
        PREDICTOR_NAMES[held->best_rival], in_percent(rival).text,
        rival > held->explained[BY_NETWORK] ? "little more" : "no more", rest);
}

static void state_cause(const fitter *self, const diagnosis *found, bundle *out) {
    if (!found->settled)
        return;
    if (found->cause == CAUSE_SWAPPED)
        bundle_add_line(out, FINDINGS,
                        "The tables seem to be swapped: the other way round, a network of %zu "
                        "factor%s explains %s, where regression explains %s.",
                        found->heldout.swapped_factors, text_plural(found->heldout.swapped_factors),
                        in_percent(found->heldout.swapped_explained).text,
                        in_percent(found->heldout.swapped_rival).text);
    else if (found->cause == CAUSE_FORM)
        state_form(self, found, out);
    else if (found->heldout.rows > 0)
        state_sound_form(found, out);
    else
        bundle_add_line(out, FINDINGS,
                        "The data are too few to test the network on held-out rows.");
}

/* What hidden units can stand in for, since the fit was told to leave out its part; or null. */
static const char *find_mimicked(network_parts has) {
    return !has.offsets       ? "baselines"
           : !has.unit_noises ? "unequal noise"
           : !has.input_noise ? "noise in the activity"
                              : NULL;
}

/* The verdict is that units are missing, and the fit has some. */
static void state_count(const fitter *self, const diagnosis *found, bundle *out) {
    const char *mimicked = find_mimicked(self->net.has);
    const size_t confirmed = verdict_least_hidden(&found->verdict);
    const phrase sizes = sizes_in_words(self, found);
    if (!self->plan.ard)
        bundle_add_line(out, FINDINGS, "The fit was given %s.", sizes.text);
    else if (mimicked)
        bundle_add_line(out, FINDINGS,
                        "The fit uses %s. That may be too many, as it has no term for %s.",
                        sizes.text, mimicked);
    else if (confirmed < found->hidden)
        bundle_add_line(out, FINDINGS,
                        "The fit uses %s. The verdict's test confirms only %zu, so the others are "
                        "less certain.",
                        sizes.text, confirmed);
    else
        bundle_add_line(out, FINDINGS, "The data call for %s.", sizes.text);
    bundle_add_line(out, FINDINGS,
                    "Hidden units explain %s of the variance that the recorded activity leaves.",
                    in_percent(found->hidden_share).text);
    if (*bound_on_hidden(self, found) && found->hidden == found->factors)
        bundle_add_line(out, FINDINGS,
                        "There may be more of them: they act only through the factors, so no more "
                        "than %zu can be told apart.",
                        found->hidden);
    else if (self->plan.ard && self->net.has.input_noise && mean_input_share(self) > MASKING_SHARE)
        bundle_add_line(out, FINDINGS, "Weaker ones could pass for the noise in the activity.");
}

static void state_sizes(const fitter *self, const diagnosis *found, bundle *out) {
    const char *caveat = warnings_caveat(self, found), *mimicked = find_mimicked(self->net.has);
    const phrase sizes = sizes_in_words(self, found);
    if (caveat)
        bundle_add_line(out, FINDINGS, "The fit has %s, but that is no count of missing units: %s.",
                        sizes.text, caveat);
    else if (are_missing(found) && found->hidden > 0)
        state_count(self, found, out);
    else if (are_missing(found))
        bundle_add_line(out, FINDINGS,
                        "The fit has %s, and so leaves that shared variation unexplained.",
                        sizes.text);
    else if (found->hidden > 0)
        bundle_add_line(out, FINDINGS,
                        "The fit has %s, but that is no count of missing units: hidden units can "
                        "also stand in for %s.",
                        sizes.text, mimicked ? mimicked : "noise in the activity, or chance");
    else if (found->factors == 0)
        bundle_add_line(out, FINDINGS,
                        "No %s found: the fit keeps no factor by which units affect each other.",
                        found->explained < LEAST_STRUCTURE ? "structure was" : "interactions were");
    else
        bundle_add_line(out, FINDINGS, "%s: the recorded units interact through %s%zu factor%s.",
                        self->plan.asked_hidden == 0 && !self->job->is_swept[0]
                            ? "The fit was given no hidden units"
                        : found->verdict.says == ANSWER_NONE_FOUND
                            ? "No hidden units are needed"
                            : "The fit keeps no hidden units",
                        bound_on_factors(self, found), found->factors, text_plural(found->factors));
}

static void put_heldout(const fitter *self, const diagnosis *found, bundle *out) {
    static const char *const names[PREDICTORS] = {[BY_NETWORK] = "heldout/network",
                                                  [BY_RIDGE] = "heldout/ridge",
                                                  [BY_DIAGONAL] = "heldout/diagonal"};
    static const char *const causes[] = {[CAUSE_SWAPPED] = "swapped",
                                         [CAUSE_FORM] = "form",
                                         [CAUSE_MISSING] = "missing",
                                         [CAUSE_DATA] = "data"};
    if (found->settled)
        bundle_put_text(out, "cause", causes[found->cause]);
    if (self->net.has.input_noise)
        bundle_put_number(out, "params/excess_var", found->heldout.excess_var);
    for (size_t k = 0; k < PREDICTORS && found->heldout.rows > 0; k++)
        bundle_put_number(out, names[k], found->heldout.explained[k]);
}

/* From shares to variances in the table's own units. */
static void put_measured(bundle *out, const char *name, const double *shares, scaled_columns of,
                         const recordings *data) {
    double *variances = pool_doubles(&out->memory, data->units, 1);
    for (size_t i = 0; variances && i < data->units; i++)
        variances[i] = shares[i] * of.squares[i] / data->rows * square(of.scale);
    bundle_put_vector(out, name, variances, data->units);
}

static void put_repeats(const fitter *self, bundle *out) {
    const repeat_noise *repeated = &self->repeated;
    const recordings *data = &self->data;
    if (repeated->freedom == 0)
        return;
    put_measured(out, "repeats/input_noise", repeated->of_inputs, data->x, data);
    put_measured(out, "repeats/output_noise", repeated->of_outputs, data->y, data);
    bundle_add_line(
        out, FINDINGS,
        "Repeats of %zu stimul%s put the noise at %s%.0f%% of the activity's spread and "
        "%.0f%% of the drive's.",
        repeated->stimuli, repeated->stimuli == 1 ? "us" : "i",
        repeated->is_bound ? "no more than " : "",
        100 * sqrt(stimuli_input_share(repeated, data->units)),
        100 * sqrt(vector_dot(repeated->of_outputs, data->y.squares, data->units) /
                   recordings_entries(data)));
}

/* For a sweep (model_kind). Without input noise, hidden units may stand in for it. */
static void put_supported(const fitter *self, const diagnosis *found, bundle *out) {
    if (!self->net.has.input_noise)
        return;
    const size_t least = verdict_least_hidden(&found->verdict);
    const size_t most = verdict_caps_hidden(&found->verdict) ? least
                        : self->plan.ard && found->settled   ? found->hidden
                                                             : self->plan.asked_hidden;
    bundle_put_integer(out, "supported/least", (int64_t)least);
    bundle_put_integer(out, "supported/most", (int64_t)max_size(least, most));
}

status summary_put(fitter *self, position best, bundle *out, failure *error) {
    double *explained = pool_doubles(&out->memory, self->data.units, 1);
    TRY(comm_check_pool(self->data.ranks, &out->memory, error));
    diagnosis found;
    TRY(diagnosis_make(self, best, &out->memory, &found, explained, error));
    bundle_put_vector(out, "explained", explained, self->data.units);
    bundle_put_number(out, "hidden_share", found.hidden_share);
    verdict_put(&found.verdict, self->job, out);
    put_heldout(self, &found, out);
    put_supported(self, &found, out);
    put_table(self, &found, out);
    state_explained(self, &found, out);
    state_cause(self, &found, out);
    state_sizes(self, &found, out);
    put_repeats(self, out);
    warnings_put(self, &found, out);
    return STATUS_OK;
}
