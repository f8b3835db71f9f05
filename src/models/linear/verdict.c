/* A sweep's answer to "are units missing?". */
#include <stdio.h>

#include "base/numbers.h"
#include "models/linear/linear.h"

#define CLEAR_ERRORS 2  /* "two standard errors" in the sentences below */
#define NEGLIGIBLE 1e-3 /* nats a row: two fits of one model differ by where they stopped */

static double freedom(double factors, double rows) {
    return fmax(rows - factors - 1, 1);
}

double linear_optimism(double factors, double rows) {
    return (rows + factors + 1) / freedom(factors, rows);
}

/* One hidden unit can mimic a baseline, or one noisy unit, with fewer numbers than the rival's 2m,
 * and would win by that economy alone (docs/linear.md, eq. 9). */
double linear_offset_handicap(size_t factors, double rows, double columns) {
    const double K = fmin(fmin((double)factors, columns), rows / 2);
    return columns * (2 * linear_optimism(K, rows) - 1) / freedom(K, rows);
}

static bool is_beyond_chance(rival_margin margin) {
    return margin.gain > CLEAR_ERRORS * margin.standard_error;
}

static bool is_clear(rival_margin margin) {
    return margin.gain > margin.handicap + CLEAR_ERRORS * margin.standard_error + NEGLIGIBLE;
}

static phrase in_words(rival_margin margin) {
    phrase words;
    snprintf(words.text, sizeof words.text, "%.3g nats a row (standard error %.2g)", margin.gain,
             margin.standard_error);
    return words;
}

void linear_verdict(size_t chosen, const rival_margin *margins, char *sentence, size_t bytes) {
    const phrase plain = in_words(margins[RIVAL_PLAIN]), offset = in_words(margins[RIVAL_OFFSET]);
    if (chosen == 0)
        snprintf(sentence, bytes,
                 "No evidence of missing units: no size with hidden units that was tried predicts "
                 "held-out rows clearly better than the chosen one without them.");
    else if (!is_clear(margins[RIVAL_PLAIN]))
        snprintf(sentence, bytes,
                 "No evidence of missing units: %zu hidden unit%s held-out prediction by %s, which "
                 "is %s.",
                 chosen, chosen == 1 ? " changes" : "s change", plain.text,
                 is_beyond_chance(margins[RIVAL_PLAIN])
                     ? "too little to matter"
                     : "not a gain of more than two standard errors");
    else if (!is_clear(margins[RIVAL_OFFSET]))
        snprintf(sentence, bytes,
                 "No evidence of missing units: %zu hidden unit%s held-out prediction by %s, but "
                 "an offset and a noise level for each unit can account for that, since the gain "
                 "over such a model is %s, and fitting those alone can cost it %.2g.",
                 chosen, chosen == 1 ? " improves" : "s improve", plain.text, offset.text,
                 margins[RIVAL_OFFSET].handicap);
    else
        snprintf(sentence, bytes,
                 "Units appear to be missing: %zu hidden unit%s held-out prediction by %s over "
                 "none, and by %s over none with an offset and a noise level for each unit.",
                 chosen, chosen == 1 ? " improves" : "s improve", plain.text, offset.text);
}
