/* The verdict in two sentences: the answer, then its limits. */
#include <inttypes.h>
#include <stdio.h>

#include "models/linear/verdict/verdict.h"

#define SENTENCES "summary/verdict"

void verdict_advise(bundle *out, const char *line) {
    bundle_add_line(out, "verdict/advice", "%s", line);
    bundle_add_line(out, "summary/advice", "%s", line);
}

/* Rounded up to two digits, so that it promises no more than is true. */
static phrase share_in_words(double share) {
    const double percent = fmax(100 * share, 0.001);
    const double step = pow(10, floor(log10(percent)) - 1);
    phrase words;
    snprintf(words.text, sizeof words.text, "%g%%", step * ceil(percent / step - 1e-9));
    return words;
}

static phrase p_in_words(double p_value) {
    phrase words;
    if (p_value <= 1.0 / (NULL_DRAWS + 1))
        snprintf(words.text, sizeof words.text, "p = %.1g or less", p_value);
    else
        snprintf(words.text, sizeof words.text, "p = %.2g", p_value);
    return words;
}

static void say_missing(const verdict *self, bundle *out) {
    const bool assumes_symmetry = self->test == TEST_SYMMETRY;
    bundle_add_line(
        out, SENTENCES,
        "Units appear to be missing: the outputs share variation that the recorded inputs, "
        "baselines and unequal noise do not explain (%s, in a test that can detect a hidden input "
        "with %s of the outputs' variance). Noise in the recorded inputs, noise shared between "
        "units, a nonlinearity or a changing gain would leave the same trace%s.",
        p_in_words(self->found.p_value).text, share_in_words(self->found.detectable).text,
        assumes_symmetry
            ? ", and with so few rows, so would one-way connections or rescaling each unit"
            : "");
}

static void say_none_found(const verdict *self, bundle *out) {
    bundle_add_line(
        out, SENTENCES,
        "No missing units were found: the recorded inputs, baselines and each unit's "
        "own noise can explain the outputs (%s). A hidden input with %s of the outputs' "
        "variance would have been found 4 times in 5, unless it only follows the "
        "recorded inputs or reaches very few units.",
        p_in_words(self->found.p_value).text, share_in_words(self->found.detectable).text);
}

static void describe_obstacle(const verdict *self, const problem *job, char *text, size_t bytes) {
    const phrase p = p_in_words(self->found.p_value);
    const global_row rows = problem_data(job)->rows.total - self->wild_rows;
    if (self->because == OBSTACLE_FEW_ROWS)
        snprintf(text, bytes, "%" PRIu64 " row%s too few to test %zu units", rows,
                 rows == 1 ? " is" : "s are", problem_data(job)->columns);
    else if (self->because == OBSTACLE_FEW_UNITS)
        snprintf(text, bytes, "the test needs two outputs or more with noise of their own");
    else if (self->because == OBSTACLE_STANDARDIZED)
        snprintf(
            text, bytes,
            "there is a trace of them (%s), but each output has been scaled to the same spread, "
            "which with so few rows leaves that trace too",
            p.text);
    else if (self->because == OBSTACLE_REPEATED_ROWS)
        snprintf(text, bytes,
                 "there is a trace of them (%s), but %.2g%% of the rows repeat others exactly, "
                 "which leaves that trace too",
                 p.text, 100 * self->repeated_share);
    else if (self->because == OBSTACLE_LONE_ROW)
        snprintf(text, bytes,
                 "the only sign of them rests on row %" PRIu64
                 ", which may be a faulty trial (%s without it)",
                 self->found.lone_row + 1, p.text);
    else if (self->because == OBSTACLE_BORDERLINE)
        snprintf(text, bytes, "there is a hint of them, but chance could have made it (%s)",
                 p.text);
    else
        snprintf(text, bytes, "none were seen (%s), but the test is too weak on these rows",
                 p.text);
}

static void say_cannot_tell(const verdict *self, const problem *job, bundle *out) {
    char reason[3 * sizeof(phrase)], limit[2 * sizeof(phrase)];
    describe_obstacle(self, job, reason, sizeof reason);
    if (self->found.detectable < 1)
        snprintf(limit, sizeof limit,
                 "A hidden input would need %s of the outputs' variance to be found 4 times in 5",
                 share_in_words(self->found.detectable).text);
    else
        snprintf(limit, sizeof limit, "No hidden input, however strong, could have been detected");
    bundle_add_line(out, SENTENCES, "These data cannot tell whether units are missing: %s. %s.",
                    reason, limit);
    if (self->because == OBSTACLE_STANDARDIZED)
        verdict_advise(out,
                       "To learn whether units are missing, give both tables in their own units.");
    else if (self->because == OBSTACLE_REPEATED_ROWS)
        verdict_advise(out, "To learn whether units are missing, give each row once.");
    else if (self->because != OBSTACLE_FEW_UNITS)
        verdict_advise(out, "To learn whether units are missing, record more rows.");
}

void verdict_put(const verdict *self, const problem *job, bundle *out) {
    static const char *const answers[] = {[ANSWER_MISSING] = "missing",
                                          [ANSWER_NONE_FOUND] = "none found",
                                          [ANSWER_CANNOT_TELL] = "cannot tell"};
    static const char *const tests[] = {
        [TEST_NONE] = "none", [TEST_REGRESSION] = "regression", [TEST_SYMMETRY] = "symmetry"};
    bundle_put_text(out, "verdict/answer", answers[self->says]);
    bundle_put_number(out, "verdict/p_value", self->found.p_value);
    bundle_put_number(out, "verdict/detectable", self->found.detectable);
    bundle_put_text(out, "verdict/test", tests[self->test]);
    if (self->says == ANSWER_MISSING)
        say_missing(self, out);
    else if (self->says == ANSWER_NONE_FOUND)
        say_none_found(self, out);
    else
        say_cannot_tell(self, job, out);
    if (self->wild_rows > 0)
        bundle_add_line(out, "summary/warnings",
                        "The verdict leaves out the %" PRIu64 " row%s with wild cells, but the fit "
                        "does not.",
                        self->wild_rows, text_plural(self->wild_rows));
}
