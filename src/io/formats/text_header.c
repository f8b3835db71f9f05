#include "io/formats/text_header.h"

#include <inttypes.h>
#include <string.h>

#include "io/formats/text_evidence.h"

static header_kind warn_of_header(const text_survey *survey, const logger *log, header_kind kind) {
    log_warning(log,
                "%s, line %" PRIu64
                " was read as a header, though it holds numbers; if it is data, "
                "put a header above it",
                survey->path, survey->first.line);
    return kind;
}

static status judge_short(const text_survey *survey, const logger *log, header_kind *kind,
                          failure *error) {
    const record *first = &survey->first;
    const column_tally *leading = &survey->columns[0];
    const evidence seen = evidence_of_first_record(survey, 1, 1);
    const bool quoted = leading->quoted_numbers > 0 && survey->columns[1].quoted_numbers == 0;
    const bool has_row_names = column_is_text(leading) || quoted || survey->counts_up;
    *kind = HEADER_SHORT;
    if (has_row_names && !evidence_is_plain(seen) && !seen.from_zero &&
        evidence_differs_in_kind(seen, false)) {
        warn_of_header(survey, log, HEADER_SHORT);
        return STATUS_OK;
    }
    if (!evidence_is_plain(seen) && !(has_row_names && seen.from_zero && seen.words == 0))
        return survey_refuse_ragged(survey, first->line, first->count, survey->width, error);
    if (has_row_names || (leading->fractions == 0 && survey->width > 2))
        return STATUS_OK;
    if (survey->width == 2 && (leading->fractions > 0 || survey->columns[1].fractions > 0)) {
        *kind = HEADER_TITLE;
        return STATUS_OK;
    }
    failure_describe(error,
                     "%s, line %" PRIu64 ": the header is one name short of the %zu entries "
                     "on line %" PRIu64 ", and the first column does not look like row names",
                     survey->path, first->line, survey->width, survey->second_line);
    failure_hint(error, "name every column, leaving the first name empty above row names; "
                        "a single column with decimal commas needs decimal points");
    return STATUS_BAD_INPUT;
}

/* An empty first token: the corner above row names, or a missing token of the first row. */
static header_kind judge_cornered(const text_survey *survey, const logger *log) {
    const evidence seen = evidence_of_first_record(survey, 1, 0);
    const column_tally *leading = &survey->columns[0];
    if (evidence_is_plain(seen) || column_is_text(leading) ||
        (seen.from_zero && leading->longest > 0) || (survey->counts_up && survey->rows > 2))
        return HEADER_CORNERED;
    if (leading->numbers == survey->rows && leading->fractions == 0 &&
        evidence_differs_in_kind(seen, false))
        return warn_of_header(survey, log, HEADER_CORNERED);
    if (seen.words == 0 &&
        ((leading->numbers == survey->rows && seen.numbers > 0) || evidence_leaves_doubt(seen)))
        log_warning(log,
                    "%s, line %" PRIu64 " was read as data with a missing first entry; if it "
                    "is a header, put its names in quotes",
                    survey->path, survey->first.line);
    return HEADER_NONE;
}

static header_kind judge_full(const text_survey *survey, const logger *log) {
    const record *first = &survey->first;
    const evidence seen = evidence_of_first_record(survey, 0, 0);
    if (first->commented || (evidence_is_plain(seen) && (seen.numbers == 0 || seen.quoted)))
        return HEADER_PLAIN;
    const bool led_by_word = first->tokens[0].kind == TOKEN_WORD;
    const bool led_by_heading = token_heads_names(&first->tokens[0]);
    const bool a_series = seen.rising && seen.numbers >= 2;
    const bool half_words = seen.words > 0 && seen.words == seen.numbers;
    const bool named_series = a_series && (led_by_word || (seen.from_zero && seen.numbers > 2));
    if (evidence_is_plain(seen) || (seen.stands_out && (half_words || named_series)) ||
        (led_by_heading && seen.words <= 1 && evidence_lies_far_off(seen)) ||
        (seen.words <= led_by_word && evidence_differs_in_kind(seen, led_by_word)))
        return warn_of_header(survey, log, HEADER_PLAIN);
    if (seen.words == 0 && (evidence_leaves_doubt(seen) ||
                            (led_by_word && (seen.whole || led_by_heading) && seen.numbers > 0)))
        log_warning(log,
                    "%s, line %" PRIu64 " was read as data; if it is a header, put its "
                    "names in quotes",
                    survey->path, first->line);
    return HEADER_NONE;
}

/* With no numbers to stand above, the first line is a header unless its words come again. */
static bool judge_all_text(const text_survey *survey, header_kind *kind) {
    const record *first = &survey->first;
    bool repeats = false;
    for (size_t i = 0; i < survey->width; i++) {
        if (!column_is_text(&survey->columns[i]))
            return false;
        repeats |= survey->columns[i].repeats_first;
    }
    *kind = first->count + 1 == survey->width      ? HEADER_SHORT
            : first->tokens[0].kind == TOKEN_EMPTY ? HEADER_CORNERED
            : repeats                              ? HEADER_NONE
                                                   : HEADER_PLAIN;
    return first->count + 1 >= survey->width;
}

status header_judge(const text_survey *survey, const logger *log, header_kind *kind,
                    failure *error) {
    const record *first = &survey->first;
    if (first->used > survey->dialect.tokens)
        return survey_refuse_ragged(survey, first->line, first->count, survey->dialect.tokens,
                                    error);
    if (survey->dialect.format) {
        *kind = HEADER_CORNERED;
        return STATUS_OK;
    }
    if (survey->rows == 0) { /* a file of one line */
        *kind = evidence_is_plain(evidence_of_first_record(survey, 0, 0)) &&
                        !evidence_of_first_record(survey, 1, 0).numbers
                    ? HEADER_PLAIN
                    : HEADER_NONE;
        return STATUS_OK;
    }
    if (survey->may_lack_numbers && judge_all_text(survey, kind))
        return STATUS_OK;
    if (first->used + 1 == survey->width && first->count < survey->dialect.tokens)
        return judge_short(survey, log, kind, error);
    if (first->count < survey->width)
        return survey_refuse_ragged(survey, first->line, first->count, survey->width, error);
    /* pandas calls its own empty corner "Unnamed: 0" when it reads a file and saves it again. */
    if (first->used > 1 && strcmp(first->tokens[0].text, "Unnamed: 0") == 0)
        *kind = HEADER_CORNERED;
    else if (first->used > 1 && first->tokens[0].kind == TOKEN_EMPTY)
        *kind = judge_cornered(survey, log);
    else
        *kind = judge_full(survey, log);
    return STATUS_OK;
}

/* Where rows are observations, a column of whole numbers is an ordinary variable. Where columns
 * are, it would be one observation unlike the rest. */
bool header_judge_first_column(const text_survey *survey, const token *name, const logger *log) {
    if (survey->width < 2 || survey->columns[0].numbers == 0)
        return false;
    const evidence seen = evidence_of_first_column(survey);
    const bool headed_as_names = seen.whole && token_heads_names(name);
    if (survey->transposed && (headed_as_names || (seen.whole && seen.quoted)))
        return true;
    if (survey->transposed && evidence_differs_in_kind(seen, false)) {
        log_warning(log,
                    "%s: column 1 was read as names, though it holds numbers; if it is data, "
                    "put a column of names before it",
                    survey->path);
        return true;
    }
    if (survey->transposed ? evidence_leaves_doubt(seen) : headed_as_names && !survey->counts_up)
        log_warning(log,
                    "%s: column 1 was read as data; if it holds names, leave the header entry "
                    "above it empty",
                    survey->path);
    return false;
}
