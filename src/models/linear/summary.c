#include "models/linear/summary.h"

#include <stdio.h>

#include "base/numbers.h"
#include "models/linear/warnings.h"

#define TABLE "summary/table"
#define FINDINGS "summary/findings"

#define LEAST_PLAIN_SHARE 1e-3 /* 0.1% */

/* With one decimal, or with two digits where that would show a share that is not 0 as 0.0%. */
static phrase in_percent(double share) {
    phrase words;
    snprintf(words.text, sizeof words.text, share < LEAST_PLAIN_SHARE ? "%.2g%%" : "%.1f%%",
             100 * share);
    return words;
}

static phrase sizes_in_words(size_t hidden, size_t factors) {
    phrase words;
    snprintf(words.text, sizeof words.text, "%zu hidden unit%s and %zu factor%s", hidden,
             text_plural(hidden), factors, text_plural(factors));
    return words;
}

static bool are_missing(const diagnosis *found) {
    return found->judged.says == ANSWER_MISSING;
}

/* Whether the hidden units in use may be read as a count of missing ones. */
static bool is_count(const fitter *self, const diagnosis *found) {
    return self->plan.ard && are_missing(found) && !warnings_doubt(self, found) &&
           !found->noise_is_uneven;
}

/* Hidden units act through the factors, so no more than that many can be told apart. A baseline
 * counts here, since it may have taken a factor of its own. */
static bool is_lower_bound(const fitter *self, const diagnosis *found) {
    return is_count(self, found) && found->varying > 0 && found->hidden == found->factors;
}

static void put_table(const fitter *self, const diagnosis *found, bundle *out) {
    const size_plan *plan = &self->plan;
    const char *asked = plan->ard ? "allowed" : "asked for";
    const double input = self->data.x.scale, output = self->data.y.scale;
    phrase constant = {""};
    if (plan->ard && found->varying < found->hidden)
        snprintf(constant.text, sizeof constant.text, "; %zu %s", found->hidden - found->varying,
                 self->net.has.offsets ? "idle" : "only as a baseline");
    bundle_add_line(out, TABLE, "hidden units in use     %s%zu (%zu %s%s)",
                    is_lower_bound(self, found) ? "at least " : "", found->hidden,
                    plan->asked_hidden, asked, constant.text);
    bundle_add_line(out, TABLE, "factors in use          %zu (%zu %s)", found->factors,
                    plan->asked_factors, asked);
    bundle_add_line(out, TABLE, "own gain (sigma^2)      %.4g",
                    self->net.diagonal * output / input);
    bundle_add_line(out, TABLE, "input variance          %.4g", square(input));
    bundle_add_line(out, TABLE, "noise variance          %.4g%s", found->noise * square(output),
                    self->net.has.unit_noises ? " (mean over units)" : "");
    bundle_add_line(out, TABLE, "R^2                     %.4f", found->explained);
    if (found->regression.made)
        bundle_add_line(out, TABLE, "R^2 of free regression  %.4f", found->regression.explained);
}

/* The verdict is that units are missing. */
static void state_hidden_units(const fitter *self, const diagnosis *found, bundle *out) {
    const bool ard = self->plan.ard, lower_bound = is_lower_bound(self, found);
    const size_t counted = ard ? found->varying : found->hidden, more = found->hidden - counted;
    if (ard && found->noise_is_uneven) {
        bundle_add_line(out, FINDINGS,
                        "The fit uses %s, but the units seem to differ in noise, so that count may "
                        "be too high.",
                        sizes_in_words(found->hidden, found->factors).text);
        return;
    }
    bundle_add_line(out, FINDINGS,
                    "%s %s%s. Hidden input explains %s of the variance that the recorded inputs "
                    "leave.",
                    ard ? "The data call for" : "The fit was given", lower_bound ? "at least " : "",
                    sizes_in_words(counted, found->factors).text,
                    in_percent(found->hidden_share).text);
    if (more > 0 && !self->net.has.offsets)
        bundle_add_line(out, FINDINGS,
                        "The fit uses %zu more hidden unit%s, and perhaps a factor, only to give "
                        "the outputs a constant baseline.",
                        more, text_plural(more));
    if (lower_bound)
        bundle_add_line(out, FINDINGS,
                        "There may be more hidden units: they act only through the factors, so no "
                        "more than %zu can be told apart.",
                        found->varying);
    if (is_count(self, found) && self->data.rows < (double)self->data.units)
        bundle_add_line(out, FINDINGS,
                        "With fewer rows than units, weak hidden input can pass for the effect of "
                        "the recorded inputs, so the count may be too low.");
}

/* The verdict is that units are missing, but the fit has no hidden input that varies. */
static void state_unmodelled(const fitter *self, const diagnosis *found, bundle *out) {
    bundle_add_line(out, FINDINGS,
                    "The fit has %s, and leaves that shared variation unexplained: %s.",
                    sizes_in_words(found->hidden, found->factors).text,
                    self->plan.asked_hidden == 0
                        ? "it was given no hidden units"
                        : "it is too weak to be fitted, or does not act through the factors");
}

/* The verdict does not say that units are missing, but the fit has hidden input that varies. */
static void state_unconfirmed(const fitter *self, const diagnosis *found, bundle *out) {
    const char *mimicked = warnings_mimicked(self);
    bundle_add_line(
        out, FINDINGS,
        "The fit %s %s, but that does not show that units are missing: hidden units %s %s.",
        self->plan.ard ? "uses" : "was given", sizes_in_words(found->hidden, found->factors).text,
        found->noise_is_uneven ? "probably stand in here for" : "can also fit",
        mimicked ? mimicked : "a few noisy rows, or chance");
}

/* Neither the verdict nor the fit has found hidden input that varies. */
static void state_no_hidden_input(const fitter *self, const diagnosis *found, bundle *out) {
    const bool is_sure = found->judged.says == ANSWER_NONE_FOUND;
    if (found->factors == 0)
        bundle_add_line(
            out, FINDINGS, "No %s found: the fit keeps no factor by which units affect each other.",
            found->explained < LEAST_PLAIN_SHARE ? "structure was" : "interactions were");
    else if (found->hidden > 0)
        bundle_add_line(out, FINDINGS, "The fit has %s, but its hidden input is no more than %s.",
                        sizes_in_words(found->hidden, found->factors).text,
                        self->net.has.offsets ? "noise" : "a constant baseline");
    else
        bundle_add_line(out, FINDINGS, "%s: the recorded units interact through %zu factor%s.",
                        self->plan.asked_hidden == 0 ? "The fit was given no hidden units"
                        : is_sure                    ? "No hidden units are needed"
                                                     : "The fit keeps no hidden units",
                        found->factors, text_plural(found->factors));
}

static void state_sizes(const fitter *self, const diagnosis *found, bundle *out) {
    const char *doubt = warnings_doubt(self, found);
    if (doubt)
        bundle_add_line(out, FINDINGS, "The fit has %s, but these sizes may mean little: %s.",
                        sizes_in_words(found->hidden, found->factors).text, doubt);
    else if (found->varying > 0)
        (are_missing(found) ? state_hidden_units : state_unconfirmed)(self, found, out);
    else
        (are_missing(found) ? state_unmodelled : state_no_hidden_input)(self, found, out);
}

/* Where the network does not suit the data, its R^2 is not what the inputs can explain. */
static void state_explained(const diagnosis *found, bundle *out) {
    if (found->explained <= 0)
        bundle_add_line(out, FINDINGS,
                        "The fit predicts the outputs no better than their means do.");
    else
        bundle_add_line(out, FINDINGS, "%s recorded inputs explain %s of the outputs' variance.",
                        found->regression.misfit ? "Through this network, the" : "The",
                        in_percent(found->explained).text);
}

status summary_put(fitter *self, bundle *out, failure *error) {
    double *explained = pool_doubles(&out->memory, self->data.units, 1);
    TRY(comm_check_pool(self->data.ranks, &out->memory, error));
    diagnosis found;
    TRY(diagnosis_make(self, &out->memory, &found, explained, error));
    bundle_put_vector(out, "explained", explained, self->data.units);
    bundle_put_number(out, "hidden_share", found.hidden_share);
    verdict_put(&found.judged, self->job, out);
    put_table(self, &found, out);
    state_sizes(self, &found, out);
    state_explained(&found, out);
    warnings_put(self, &found, out);
    return STATUS_OK;
}
