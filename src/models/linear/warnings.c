#include "models/linear/warnings.h"

#include "models/linear/verdict/words.h"

#define WARNINGS "summary/warnings"
#define ADVICE "summary/advice"

/* A few copies need not spoil a fit: in sparse counts, two columns can be alike by chance. */
static bool mostly_copies(const fitter *fit, const diagnosis *found) {
    return 2 * found->copied.count >= fit->data.units;
}

const char *warnings_caveat(const fitter *fit, const diagnosis *found) {
    if (mostly_copies(fit, found))
        return "the drive is a copy of the activity";
    if (!found->settled)
        return "the search for the sizes has not ended";
    if (!diagnosis_suits(found))
        return "the network does not suit these tables";
    if (found->noise_at_floor && found->hidden > 0)
        return "the noise variance is at or near its floor";
    if (found->repeated.count > 0 && found->hidden > 0)
        return "some units' drives repeat each other";
    return NULL;
}

bool warnings_lacks_factors(const fitter *fit, const diagnosis *found) {
    const capacity most = fit->plan.most;
    return fit->plan.ard && found->settled && found->cause != CAUSE_SWAPPED &&
           !fit->job->is_swept[1] && found->factors == most.factors && most.factors < most.units;
}

bool warnings_lacks_hidden(const fitter *fit, const diagnosis *found) {
    return found->hidden == fit->plan.asked_hidden &&
           (!fit->job->is_swept[0] || found->hidden < verdict_least_hidden(&found->verdict));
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

/* With ARD. Hidden units act through the factors, so their limit comes second. */
static void warn_of_limits(const fitter *fit, const diagnosis *found, bundle *out) {
    const size_t K = found->factors, H = found->hidden;
    if (warnings_lacks_factors(fit, found))
        bundle_add_line(
            out, WARNINGS, "The limit of %zu factor%s was reached, and there may be more: %s.", K,
            text_plural(K),
            K == fit->plan.asked_factors ? "raise --factors"
                                         : "it is half the number of rows, so record more of them");
    else if (found->cause == CAUSE_MISSING && found->settled && H > 0 &&
             warnings_lacks_hidden(fit, found) && !fit->job->is_swept[0] && H < K)
        bundle_add_line(out, WARNINGS,
                        "The limit of %zu hidden unit%s was reached, and there may be more: raise "
                        "--hidden.",
                        H, text_plural(H));
}

static void warn_of_copies(const problem *job, copies copied, bundle *out) {
    bundle_add_line(out, WARNINGS,
                    "%s has %zu column%s of %zu that only repeat%s a column of %s, perhaps shifted "
                    "or scaled (%s%s repeats %s). Check that --data holds the drive "
                    "and --inputs the activity.",
                    problem_data(job)->source, copied.count, text_plural(copied.count),
                    problem_data(job)->columns, copied.count == 1 ? "s" : "",
                    problem_inputs(job)->source, copied.count > 1 ? "for one, " : "",
                    text_name_or_number(&problem_data(job)->column_names, copied.output).text,
                    text_name_or_number(&problem_inputs(job)->column_names, copied.input).text);
}

static void warn_of_duplicates(const table *data, duplicates repeated, bundle *out) {
    bundle_add_line(out, WARNINGS,
                    "%s has %zu column%s that only repeat%s another (%s%s repeats %s). The verdict "
                    "counts such a drive once, but the fit takes its noise for a hidden unit: keep "
                    "one of each in both tables.",
                    data->source, repeated.count, text_plural(repeated.count),
                    repeated.count == 1 ? "s" : "", repeated.count > 1 ? "for one, " : "",
                    text_name_or_number(&data->column_names, repeated.unit).text,
                    text_name_or_number(&data->column_names, repeated.original).text);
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
                        "%s has %zu constant column%s (%s%s). The fit can learn nothing from one: "
                        "leave such units out of both tables.",
                        source->source, count, text_plural(count), count > 1 ? "the first is " : "",
                        text_name_or_number(&source->column_names, first).text);
}

void warnings_put(const fitter *fit, const diagnosis *found, bundle *out) {
    const problem *job = fit->job;
    if (found->cause == CAUSE_SWAPPED)
        bundle_add_line(out, WARNINGS,
                        "The tables fit better swapped. The activity explains the drive, so run "
                        "again with %s as --inputs and %s as --data.",
                        problem_data(job)->source, problem_inputs(job)->source);
    if (found->cause == CAUSE_DATA)
        verdict_advise(&found->verdict, out);
    if (found->hidden > 0 && diagnosis_suits(found) &&
        !(fit->net.has.offsets && fit->net.has.input_noise))
        verdict_add_advice("keep hidden units from standing in for baselines or noise",
                           "leave --offsets, --noise-model and --noisy-inputs at their defaults",
                           out);
    if (found->cause == CAUSE_MISSING && fit->plan.asked_hidden == 0 && !fit->plan.is_rival)
        bundle_add_line(out, ADVICE, "To count the missing units, raise --hidden.");
    if (fit->plan.ard)
        warn_of_limits(fit, found, out);
    else
        warn_of_lowered_sizes(&fit->plan, found, out);
    if (*job->settings->stimulus && fit->repeated.freedom == 0)
        bundle_add_line(out, WARNINGS,
                        "Too few stimuli repeat to measure the noise: check that --stimulus names "
                        "the right column.");
    if (found->copied.count > 0)
        warn_of_copies(job, found->copied, out);
    if (found->repeated.count > 0)
        warn_of_duplicates(problem_data(job), found->repeated, out);
    if (found->is_exact && found->copied.count < fit->data.units)
        bundle_add_line(out, WARNINGS,
                        "%s is an exact linear function of %s, which leaves nothing for noise or "
                        "hidden units. Check that it was not computed from them.",
                        problem_data(job)->source, problem_inputs(job)->source);
    warn_of_constants(problem_data(job), fit->data.y, out);
    warn_of_constants(problem_inputs(job), fit->data.x, out);
    if (found->noise_at_floor && !found->is_exact && found->copied.count == 0)
        bundle_add_line(out, WARNINGS,
                        "The fit leaves no noise at all, so it only repeats the data: lower "
                        "--factors, unless the data are exact.");
}
