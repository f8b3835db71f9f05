#include "models/linear/warnings.h"

#include <stdio.h>

#define WARNINGS "summary/warnings"
#define ADVICE "summary/advice"

/* A few copies need not spoil a fit: in sparse counts, two columns can be alike by chance. */
static bool mostly_copies(const fitter *fit, const diagnosis *found) {
    return 2 * found->copied.count >= fit->data.units;
}

const char *warnings_doubt(const fitter *fit, const diagnosis *found) {
    if (mostly_copies(fit, found))
        return "outputs are copies of inputs";
    if (!found->settled)
        return "the search for them has not ended";
    if (found->regression.misfit)
        return "a free regression fits much better than the network";
    if (found->noise_at_floor && found->varying > 0)
        return "the noise variance is at or near its floor";
    if (found->repeated.count > 0 && found->varying > 0)
        return "some outputs repeat each other";
    return NULL;
}

const char *warnings_mimicked(const fitter *fit) {
    const network_parts has = fit->net.has;
    if (has.offsets)
        return has.unit_noises ? NULL : "unequal noise";
    return has.unit_noises ? "baselines" : "baselines or unequal noise";
}

static void advise_on_hidden_units(const fitter *fit, const diagnosis *found, bundle *out) {
    const network_parts has = fit->net.has;
    const char *mimicked = warnings_mimicked(fit);
    const bool may_mimic = found->varying > 0 || (found->hidden > 0 && !has.offsets);
    if (mimicked && (may_mimic || found->regression.misfit)) {
        char line[2 * sizeof(phrase)];
        snprintf(line, sizeof line, "So that no hidden unit stands in for %s, run again with%s%s.",
                 mimicked, has.offsets ? "" : " --offsets",
                 has.unit_noises ? "" : " --noise-model column");
        verdict_advise(out, line);
    }
    if (found->judged.says == ANSWER_MISSING && fit->plan.asked_hidden == 0 && !fit->plan.is_rival)
        bundle_add_line(out, ADVICE, "To count the missing units, raise --hidden.");
}

/* Without ARD. */
static void warn_of_lowered_sizes(const size_plan *plan, const diagnosis *found, bundle *out) {
    if (found->factors < plan->asked_factors)
        bundle_add_line(out, WARNINGS,
                        "Only %zu factor%s fitted: more than one for each recorded unit cannot be "
                        "told apart.",
                        found->factors, found->factors == 1 ? " was" : "s were");
    if (found->hidden < plan->asked_hidden)
        bundle_add_line(out, WARNINGS,
                        "Only %zu hidden unit%s could be fitted: more than one for each factor "
                        "cannot be told apart.",
                        found->hidden, text_plural(found->hidden));
    if (plan->few_rows)
        bundle_add_line(out, ADVICE,
                        "With so few rows, one factor too many can ruin predictions. Choose "
                        "--factors with ardent sweep, or leave ARD on.");
}

/* With ARD. */
static void warn_of_limits(const size_plan *plan, const diagnosis *found, bundle *out) {
    const size_t K = found->factors, H = found->hidden;
    if (K == plan->most.factors && K < plan->most.units)
        bundle_add_line(
            out, WARNINGS, "The limit of %zu factor%s was reached, and there may be more: %s.", K,
            text_plural(K),
            K == plan->asked_factors ? "raise --factors"
                                     : "it is half the number of rows, so record more of them");
    if (found->judged.says == ANSWER_MISSING && found->varying > 0 && H == plan->asked_hidden &&
        H < K)
        bundle_add_line(out, WARNINGS,
                        "The limit of %zu hidden unit%s was reached, and there may be more: raise "
                        "--hidden.",
                        H, text_plural(H));
}

static void warn_of_copies(const problem *job, copies copied, bundle *out) {
    bundle_add_line(out, WARNINGS,
                    "%s has %zu column%s of %zu that only repeat%s a column of %s, perhaps shifted "
                    "or scaled (%soutput %s repeats input %s). Check that --data holds the outputs "
                    "and --inputs the inputs.",
                    problem_data(job)->source, copied.count, text_plural(copied.count),
                    problem_data(job)->columns, copied.count == 1 ? "s" : "",
                    problem_inputs(job)->source, copied.count > 1 ? "for one, " : "",
                    text_name_or_number(&problem_data(job)->column_names, copied.output).text,
                    text_name_or_number(&problem_inputs(job)->column_names, copied.input).text);
}

static void warn_of_twins(const table *data, twins repeated, bundle *out) {
    bundle_add_line(
        out, WARNINGS,
        "%s has %zu column%s that only repeat%s another (%s%s repeats %s). The verdict "
        "counts such an output once, but the fit takes its noise for hidden input: keep "
        "one of each in both tables.",
        data->source, repeated.count, text_plural(repeated.count), repeated.count == 1 ? "s" : "",
        repeated.count > 1 ? "for one, " : "",
        text_name_or_number(&data->column_names, repeated.unit).text,
        text_name_or_number(&data->column_names, repeated.original).text);
}

static void warn_of_misfit(comparison regression, bundle *out) {
    bundle_add_line(out, WARNINGS,
                    "The network form fits much worse than unconstrained regression: it leaves "
                    "%.3g times the residual variance, so the count of hidden units means little.",
                    regression.ratio);
    bundle_add_line(out, ADVICE,
                    "Check that --data holds the outputs and --inputs the inputs, and try more "
                    "--factors. The model cannot express one-way connections, or a pattern that "
                    "is damped more than the rest.");
}

static void warn_of_constants(const table *source, scaled_columns of, bundle *out) {
    size_t count = 0, first = 0;
    for (size_t i = source->columns; i-- > 0;)
        if (of.constant[i]) {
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

void warnings_put(const fitter *fit, const diagnosis *found, bundle *out) {
    const problem *job = fit->job;
    advise_on_hidden_units(fit, found, out);
    if (!fit->plan.ard)
        warn_of_lowered_sizes(&fit->plan, found, out);
    else if (found->settled)
        warn_of_limits(&fit->plan, found, out);
    if (found->copied.count > 0)
        warn_of_copies(job, found->copied, out);
    if (found->repeated.count > 0)
        warn_of_twins(problem_data(job), found->repeated, out);
    if (found->regression.exact && found->copied.count < fit->data.units)
        bundle_add_line(out, WARNINGS,
                        "%s is an exact linear function of %s, which leaves nothing for noise or "
                        "hidden input. Check that it was not computed from them.",
                        problem_data(job)->source, problem_inputs(job)->source);
    if (found->regression.misfit)
        warn_of_misfit(found->regression, out);
    warn_of_constants(problem_data(job), fit->data.y, out);
    warn_of_constants(problem_inputs(job), fit->data.x, out);
    if (found->noise_at_floor)
        bundle_add_line(out, WARNINGS,
                        "The noise variance is at or near its floor: the data have no noise, "
                        "constant or equal columns, or too few rows for so many factors.");
}
