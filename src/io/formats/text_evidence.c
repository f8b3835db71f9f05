#include "io/formats/text_evidence.h"

#include <math.h>
#include <string.h>

enum {
    TOO_MANY_TO_RISE_BY_CHANCE = 8,
    ENOUGH_TO_COMPARE = 16 /* numbers of data, before one can be said to lie far from them */
};

/* Numbers are taken for names if a line of data would be as whole as they are less often than this.
 */
static const double RARELY = 0.005;

static const evidence NO_EVIDENCE = {.quoted = true,
                                     .whole = true,
                                     .rising = true,
                                     .from_zero = true,
                                     .in_runs = true,
                                     .last = -INFINITY,
                                     .chance_of_whole = 1};

/* `beside` counts the numbers that `value` would name, and `fractions` those that are not whole. */
static void add_number(evidence *seen, double value, uint64_t beside, uint64_t fractions) {
    seen->rising &= value > seen->last;
    seen->from_zero &= seen->whole && value == (double)seen->numbers;
    seen->in_runs &= seen->whole && (value == 0 || value == seen->last + 1);
    seen->repeats += value == seen->last;
    seen->repeated_zeros += value == seen->last && value == 0;
    seen->chance_of_whole *= (double)(beside - fractions + 1) / (double)(beside + 2);
    seen->last = value;
    seen->numbers++;
}

/* With the rest of a row or column of the survey's corner. Far is more than their range away. */
static void compare(evidence *seen, double value, const double *line, size_t step) {
    double least = INFINITY, most = -INFINITY;
    size_t count = 0;
    for (size_t i = 1; i < CORNER_SIZE; i++) {
        least = fmin(least, line[i * step]);
        most = fmax(most, line[i * step]);
        count += isfinite(line[i * step]) != 0;
    }
    if (count < 2)
        return;
    seen->compared++;
    seen->neighbours += count;
    seen->far += value > 2 * most - least || value < 2 * least - most;
}

bool evidence_lies_far_off(evidence seen) {
    return seen.neighbours >= ENOUGH_TO_COMPARE && 3 * seen.far >= 2 * seen.compared;
}

bool evidence_differs_in_kind(evidence seen, bool led_by_word) {
    const bool varied = led_by_word ? seen.repeated_zeros == 0 && seen.repeats + 1 < seen.numbers
                                    : seen.repeats == 0 && seen.numbers > 2;
    return seen.whole && varied && seen.chance_of_whole < RARELY;
}

evidence evidence_of_first_record(const text_survey *survey, size_t start, size_t shift) {
    evidence seen = NO_EVIDENCE;
    uint64_t numbers_below = 0, fractions_below = 0;
    for (size_t i = start; i < survey->dialect.tokens; i++) {
        const token *item = record_token(&survey->first, i - shift);
        const column_tally *column = &survey->columns[i];
        if (column_is_text(column))
            continue;
        seen.words += item->kind == TOKEN_WORD;
        if (item->kind != TOKEN_NUMBER)
            continue;
        const double value = token_likely_value(item);
        seen.quoted &= item->quoted && column->quoted_numbers == 0 && !strchr(item->text, ',');
        seen.whole &= item->digits_only;
        add_number(&seen, value, column->numbers, column->fractions);
        if (i < CORNER_SIZE)
            compare(&seen, value, survey->corner + i, CORNER_SIZE);
        numbers_below += column->numbers;
        fractions_below += column->fractions;
    }
    seen.quoted &= numbers_below > 0;
    seen.from_zero &= seen.numbers > 0;
    seen.stands_out = seen.whole && 2 * fractions_below > numbers_below;
    return seen;
}

evidence evidence_of_first_column(const text_survey *survey) {
    const column_tally *leading = &survey->columns[0], *second = &survey->columns[1];
    evidence seen = NO_EVIDENCE;
    seen.whole = leading->fractions == 0;
    seen.quoted = leading->quoted_numbers == leading->numbers && second->numbers > 0 &&
                  second->quoted_numbers == 0;
    uint64_t numbers_beside = 0, fractions_beside = 0;
    for (size_t i = 0; i < CORNER_SIZE; i++) {
        const double *row = survey->corner + i * CORNER_SIZE;
        if (isnan(row[0]))
            continue;
        uint64_t numbers = 0, fractions = 0;
        for (size_t j = 1; j < CORNER_SIZE; j++) {
            numbers += isfinite(row[j]) != 0;
            fractions += row[j] > floor(row[j]);
        }
        add_number(&seen, row[0], numbers, fractions);
        compare(&seen, row[0], row, 1);
        numbers_beside += numbers;
        fractions_beside += fractions;
    }
    seen.stands_out = seen.whole && 2 * fractions_beside > numbers_beside;
    return seen;
}

bool evidence_leaves_doubt(evidence seen) {
    const bool pandas_like =
        seen.from_zero || (seen.in_runs && seen.repeats == 0 && seen.numbers > 2);
    return seen.numbers > 0 &&
           (pandas_like || seen.stands_out || (seen.whole && seen.chance_of_whole < RARELY) ||
            evidence_lies_far_off(seen) ||
            (seen.rising && seen.numbers >= TOO_MANY_TO_RISE_BY_CHANCE));
}

bool evidence_is_plain(evidence seen) {
    return seen.words > seen.numbers || (seen.numbers > 0 && seen.quoted);
}
