#include "models/linear/verdict/words.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/numbers.h"

#define SENTENCES "summary/verdict"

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

/* Of a share of the variance: the noise's standard deviation over the activity's. */
static phrase noise_in_words(double share) {
    phrase words;
    snprintf(words.text, sizeof words.text, "%.*f%% of its spread", share < 1e-4,
             100 * sqrt(share));
    return words;
}

/* Why noise in the activity is not the explanation. */
static void describe_needed_noise(const verdict *self, char *text, size_t bytes) {
    const phrase needed = noise_in_words(self->found.input_noise);
    if (!self->found.noise_would_do)
        snprintf(text, bytes, "No amount of noise in the activity explains it (%s comes closest)",
                 needed.text);
    else if (self->measured_noise > 0)
        snprintf(text, bytes,
                 "It would take noise in the activity of %s, where the repeats show %s",
                 needed.text, noise_in_words(self->measured_noise).text);
    else
        snprintf(
            text, bytes,
            "It would take noise in the activity of %s, more than each unit's own drive allows",
            needed.text);
}

static void say_missing(const verdict *self, bundle *out) {
    char noise[3 * sizeof(phrase)];
    describe_needed_noise(self, noise, sizeof noise);
    bundle_add_line(
        out, SENTENCES,
        "Units appear to be missing: the drive has shared variation that the recorded activity "
        "does not explain (%s, in a test that can detect a hidden unit with %s of the drive's "
        "variance). %s, but noise shared between units, a nonlinearity or a changing gain would "
        "leave the same trace%s.",
        p_in_words(self->found.p_value).text, share_in_words(self->found.detectable).text, noise,
        self->test == TEST_SYMMETRY
            ? ", and with so few rows, so would one-way connections or rescaling each unit"
            : "");
}

static void say_none_found(const verdict *self, bundle *out) {
    const evidence *found = &self->found;
    if (found->hidden_in_turn > 0)
        bundle_add_line(out, SENTENCES,
                        "No missing units were found: noise in the activity, of %s, explains what "
                        "the units share (%s). When recorded units were hidden one at a time, the "
                        "test noticed %zu of %zu.",
                        noise_in_words(found->input_noise).text, p_in_words(found->p_value).text,
                        found->noticed, found->hidden_in_turn);
    else
        bundle_add_line(out, SENTENCES,
                        "No missing units were found: the recorded activity, baselines and each "
                        "unit's own noise can explain the drive (%s). A hidden unit with %s of the "
                        "drive's variance would have left a trace 4 times in 5, unless it only "
                        "follows the recorded ones or reaches very few.",
                        p_in_words(found->p_value).text, share_in_words(found->detectable).text);
}

static void describe_obstacle(const verdict *self, const problem *job, char *text, size_t bytes) {
    const phrase p = p_in_words(self->because == OBSTACLE_STANDARDIZED ? self->found.plain_p
                                                                       : self->found.p_value);
    const global_row rows = problem_data(job)->rows.total - self->extreme_rows;
    if (self->because == OBSTACLE_FEW_ROWS)
        snprintf(text, bytes, "%" PRIu64 " row%s too few to test %zu units", rows,
                 rows == 1 ? " is" : "s are", problem_data(job)->columns);
    else if (self->because == OBSTACLE_FEW_UNITS)
        snprintf(text, bytes, "the test needs two units or more whose drive has noise of its own");
    else if (self->because == OBSTACLE_STANDARDIZED)
        snprintf(text, bytes,
                 "there is a trace of them (%s), but each unit's drive has been scaled to the same "
                 "spread, which with so few rows leaves that trace too",
                 p.text);
    else if (self->because == OBSTACLE_DUPLICATE_ROWS)
        snprintf(text, bytes,
                 "there is a trace of them (%s), but %.2g%% of the rows repeat others exactly, "
                 "which leaves that trace too",
                 p.text, 100 * self->duplicated_share);
    else if (self->because == OBSTACLE_INFLUENTIAL_ROW)
        snprintf(text, bytes,
                 "the only sign of them rests on row %" PRIu64
                 ", which may be a faulty trial (%s without it)",
                 self->found.influential_row + 1, p.text);
    else if (self->because == OBSTACLE_BORDERLINE)
        snprintf(text, bytes, "there is a hint of them, but chance could have made it (%s)",
                 p.text);
    else if (self->because == OBSTACLE_INPUT_NOISE)
        snprintf(text, bytes,
                 "the units share some variation, but noise in the activity, of %s, would explain "
                 "it as well (%s)",
                 noise_in_words(self->found.input_noise).text, p.text);
    else
        snprintf(text, bytes, "none were seen (%s), but the test is too weak on these rows",
                 p.text);
}

static void say_cannot_tell(const verdict *self, const problem *job, bundle *out) {
    char reason[3 * sizeof(phrase)], limit[2 * sizeof(phrase)];
    describe_obstacle(self, job, reason, sizeof reason);
    if (self->because == OBSTACLE_INPUT_NOISE && self->found.hidden_in_turn > 0)
        snprintf(limit, sizeof limit,
                 "When recorded units were hidden one at a time, the test noticed %zu of %zu",
                 self->found.noticed, self->found.hidden_in_turn);
    else if (self->because == OBSTACLE_INPUT_NOISE)
        snprintf(limit, sizeof limit, "With so few rows for so many units, the two look alike");
    else if (self->found.detectable < 1)
        snprintf(limit, sizeof limit,
                 "A hidden unit would need %s of the drive's variance to be found 4 times in 5",
                 share_in_words(self->found.detectable).text);
    else
        snprintf(limit, sizeof limit, "No hidden unit, however strong, could have been detected");
    bundle_add_line(out, SENTENCES, "These data cannot tell whether units are missing: %s. %s.",
                    reason, limit);
}

void verdict_add_advice(const char *aim, const char *action, bundle *out) {
    bundle_add_line(out, "verdict/advice", "To %s, %s.", aim, action);
    bundle_add_line(out, "summary/advice", "To %s, %s.", aim, action);
}

void verdict_advise(const verdict *self, bundle *out) {
    if (self->says != ANSWER_CANNOT_TELL || self->because == OBSTACLE_FEW_UNITS)
        return;
    const char *action = "record more rows";
    if (self->because == OBSTACLE_STANDARDIZED)
        action = "give both tables in their own units";
    else if (self->because == OBSTACLE_DUPLICATE_ROWS)
        action = "give each row once";
    else if (self->because == OBSTACLE_INPUT_NOISE && self->measured_noise == 0)
        action = "measure the noise: repeat each stimulus, and name their column with --stimulus";
    verdict_add_advice("learn whether units are missing", action, out);
}

void verdict_put(const verdict *self, const problem *job, bundle *out) {
    static const char *const answers[] = {[ANSWER_MISSING] = "missing",
                                          [ANSWER_NONE_FOUND] = "none found",
                                          [ANSWER_CANNOT_TELL] = "cannot tell"};
    static const char *const tests[] = {
        [TEST_NONE] = "none", [TEST_REGRESSION] = "regression", [TEST_SYMMETRY] = "symmetry"};
    bundle_put_text(out, "verdict/answer", answers[self->says]);
    bundle_put_number(out, "verdict/p_value", self->found.p_value);
    bundle_put_number(out, "verdict/plain_p_value", self->found.plain_p);
    bundle_put_number(out, "verdict/detectable", self->found.detectable);
    bundle_put_number(out, "verdict/input_noise", sqrt(self->found.input_noise));
    bundle_put_text(out, "verdict/test", tests[self->test]);
    if (self->says == ANSWER_MISSING)
        say_missing(self, out);
    else if (self->says == ANSWER_NONE_FOUND)
        say_none_found(self, out);
    else
        say_cannot_tell(self, job, out);
    if (self->extreme_rows > 0)
        bundle_add_line(out, "summary/warnings",
                        "The verdict leaves out the %" PRIu64
                        " row%s with extreme values, but the fit "
                        "does not: remove those that are faulty.",
                        self->extreme_rows, text_plural(self->extreme_rows));
}
