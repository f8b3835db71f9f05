#include "io/formats/text_dialect.h"

#include "base/numbers.h"

enum { SAMPLE_RECORDS = 500, SAMPLE_BYTES = 1 << 20, FEWEST_RECORDS = 6 };

typedef struct {
    uint64_t line;
    size_t tokens, used, numbers, words;
    bool commented, starts_empty, heads_names;
} outline;

/* The first records as one separator splits them. Lines of only separators are left out. */
typedef struct {
    char separator;
    outline records[SAMPLE_RECORDS];
    size_t count;
    bool has_bad_quotes;
    /* Of the records with the likeliest number of tokens: */
    size_t tokens, used, rows, numbers;
    size_t words; /* row names and labels: the most in a row of their later half, past any title */
} sample;

static outline outline_of(const record *row) {
    outline shape = {.line = row->line,
                     .tokens = row->count,
                     .used = row->used,
                     .commented = row->commented,
                     .starts_empty = row->tokens[0].kind == TOKEN_EMPTY,
                     .heads_names = token_heads_names(&row->tokens[0])};
    for (size_t i = 0; i < row->used; i++) {
        shape.numbers +=
            row->tokens[i].kind == TOKEN_NUMBER || row->tokens[i].kind == TOKEN_INFINITE;
        shape.words += row->tokens[i].kind == TOKEN_WORD;
    }
    return shape;
}

/* The likeliest number of tokens is that of the records which hold most numbers. */
static void summarise(sample *seen) {
    for (size_t i = 0; i < seen->count; i++) {
        const size_t tokens = seen->records[i].tokens;
        size_t rows = 0, numbers = 0, used = 0;
        for (size_t k = i; k < seen->count; k++) {
            const outline *other = &seen->records[k];
            if (other->tokens != tokens || other->commented)
                continue;
            used = max_size(used, other->used);
            rows += other->numbers > 0;
            numbers += other->numbers;
        }
        if (numbers > seen->numbers || (seen->numbers == 0 && used > seen->used)) {
            seen->tokens = tokens;
            seen->used = used;
            seen->rows = rows;
            seen->numbers = numbers;
        }
    }
    for (size_t i = seen->count, rows = 0; i-- > 0 && 2 * rows < seen->rows;) {
        const outline *row = &seen->records[i];
        if (row->tokens == seen->tokens && row->numbers > 0 && !row->commented) {
            seen->words = max_size(seen->words, row->words);
            rows++;
        }
    }
}

static status take_sample(record_reader *reader, char separator, sample *seen, failure *error) {
    *seen = (sample){.separator = separator};
    TRY(records_rewind(reader, separator, 1, error));
    uint64_t bytes = 0;
    while (seen->count < SAMPLE_RECORDS && (bytes < SAMPLE_BYTES || seen->count < FEWEST_RECORDS)) {
        record row;
        TRY(records_next(reader, &row, error));
        if (row.count == 0)
            break;
        bytes += row.bytes;
        seen->has_bad_quotes |= row.bad_quotes;
        if (row.used > 0)
            seen->records[seen->count++] = outline_of(&row);
    }
    summarise(seen);
    return STATUS_OK;
}

/* Spaces also occur inside names ("cell 1"), so they must do more than find further numbers. */
static bool splits_better(const sample *next, const sample *best) {
    if (next->numbers == 0)
        return best->numbers == 0 && next->separator != ' ' && next->used > best->used;
    if (next->separator == ' ')
        return next->rows > 2 * best->rows ||
               (next->numbers >= best->numbers && next->words == 0 && best->words > 0);
    return next->numbers > best->numbers ||
           (next->numbers == best->numbers && best->tokens == 1 && next->tokens > 1);
}

static bool looks_like_data(const sample *seen, const outline *row) {
    return !row->commented && row->numbers > 0 && row->words <= seen->words &&
           (row->words == 0 || row->tokens >= seen->used);
}

static bool looks_like_header(const sample *seen, const outline *row) {
    const size_t names = row->words + row->starts_empty;
    const bool wide_enough = row->commented ? row->used == seen->used : row->used + 1 >= seen->used;
    return wide_enough && row->used <= seen->tokens && names > seen->words &&
           2 * names > row->used && row->words > 0 && row->numbers == 0;
}

static bool looks_like_title(const sample *seen, size_t index) {
    const outline *row = &seen->records[index];
    if (row->commented)
        return true;
    if (row->words == 0 || index + 1 == seen->count)
        return false;
    const bool stands_apart = row[1].line > row->line + 1;
    if (row->tokens + 1 < seen->used)
        return row->numbers == 0 || row->words > seen->words || stands_apart;
    if (row->used == 1 && seen->used > 2) /* padded by a spreadsheet */
        return seen->words == 0 || row[1].starts_empty || row[1].heads_names;
    return row->used > seen->tokens && stands_apart;
}

static size_t find_start(const sample *seen) {
    const outline *rows = seen->records;
    size_t header = seen->count;
    for (size_t i = 0; seen->numbers && i < seen->count && !looks_like_data(seen, &rows[i]); i++) {
        /* Of two like lines in a row the second is no header, and the first no title. */
        const bool repeats = header < i && !rows[header].commented && seen->used > 1 &&
                             rows[header].used == rows[i].used &&
                             rows[i].line - rows[header].line == i - header;
        if (looks_like_header(seen, &rows[i]) && !repeats)
            header = i;
    }
    if (header < seen->count)
        return header;
    size_t start = 0;
    while (start + 1 < seen->count && looks_like_title(seen, start))
        start++;
    return start;
}

/* Whether the line right above the header could be one as well, as when units stand below names. */
static bool has_rival(const sample *seen, size_t start) {
    const outline *header = &seen->records[start];
    return start > 0 && seen->used > 2 && !header[-1].commented &&
           header[-1].line + 1 == header->line && header[-1].tokens == header->tokens &&
           header[-1].used >= header->used && looks_like_header(seen, &header[-1]);
}

/* Where a table may be all text, "batch 1" is a label, and no name with a number. */
static bool splits_labels(const sample *next, const sample *best) {
    return next->separator == ' ' && best->numbers == 0 && best->count > 0 &&
           !best->has_bad_quotes && (best->tokens > 1 || next->records[0].tokens == 1);
}

status dialect_find(record_reader *reader, bool may_lack_numbers, text_dialect *dialect,
                    failure *error) {
    sample best, next;
    TRY(take_sample(reader, '\t', &best, error));
    for (const char *separator = ";,| "; *separator; separator++) {
        TRY(take_sample(reader, *separator, &next, error));
        if (splits_better(&next, &best) && !(may_lack_numbers && splits_labels(&next, &best)))
            best = next;
    }
    const size_t start = find_start(&best);
    *dialect = (text_dialect){.separator = best.separator,
                              .tokens = best.tokens,
                              .first_line = best.records[start].line,
                              .title_line = start > 0 ? best.records[0].line : 0,
                              .title_may_be_header = has_rival(&best, start)};
    return STATUS_OK;
}
