/* A banner, comments that start with "%", a line of sizes, and then an entry a line. */
#include "io/formats/matrix_market.h"

#include <inttypes.h>

#include "base/limits.h"
#include "base/numbers.h"

enum { PIECE_ENTRIES = 1 << 15 };

typedef struct {
    uint64_t row, column;
    double value;
} market_entry;

static status read_banner(market_file *file, failure *error) {
    record row;
    TRY(records_rewind(file->reader, ' ', 1, error));
    TRY(records_next(file->reader, &row, error));
    const token *layout = record_token(&row, 2), *field = record_token(&row, 3),
                *symmetry = record_token(&row, 4);
    market_header *header = &file->header;
    header->coordinates = token_spells(layout, "coordinate");
    header->pattern = header->coordinates && token_spells(field, "pattern");
    header->mirror = token_spells(symmetry, "symmetric") - token_spells(symmetry, "skew-symmetric");
    if (token_spells(field, "complex"))
        return REFUSE(error, "%s holds a complex matrix, not one of real numbers", file->path);
    const bool real = token_spells(field, "real") || token_spells(field, "double") ||
                      token_spells(field, "integer") || token_spells(field, "unsigned-integer");
    if (!token_spells(record_token(&row, 0), "%%matrixmarket") ||
        !token_spells(record_token(&row, 1), "matrix") ||
        !(header->coordinates || token_spells(layout, "array")) || !(real || header->pattern) ||
        !(header->mirror || token_spells(symmetry, "general")))
        return REFUSE(error,
                      "%s, line 1: expected a Matrix Market banner, such as "
                      "'%%%%MatrixMarket matrix coordinate real general'",
                      file->path);
    return STATUS_OK;
}

static status read_header(market_file *file, failure *error) {
    market_header *header = &file->header;
    TRY(records_open(file->path, &file->reader, error));
    TRY(read_banner(file, error));
    records_set_rules(file->reader, (record_rules){.ignored = '%'});
    record row;
    TRY(records_next(file->reader, &row, error));
    if (row.used != (header->coordinates ? 3U : 2U) ||
        !token_is_count(&row.tokens[0], LIMIT_ROWS, &header->rows) ||
        !token_is_count(&row.tokens[1], LIMIT_ROWS, &header->columns) ||
        (header->coordinates && !token_is_count(&row.tokens[2], INT64_MAX, &header->entries)))
        return REFUSE(
            error, "%s, line %" PRIu64 ": expected the numbers of rows%s, with at most %llu rows",
            file->path, row.line, header->coordinates ? ", columns and entries" : " and columns",
            LIMIT_ROWS);
    if (header->mirror && header->rows != header->columns)
        return REFUSE(error, "%s is called symmetric, but is not square", file->path);
    /* These wrap around only for a shape that table_allocate refuses. */
    const uint64_t triangle = header->rows * (header->rows + (uint64_t)header->mirror) / 2;
    if (!header->coordinates)
        header->entries = header->mirror ? triangle : header->rows * header->columns;
    return STATUS_OK;
}

status market_open(const comm *ranks, const char *path, market_file *file, failure *error) {
    *file = (market_file){.ranks = ranks, .path = path};
    TRY(comm_agree(ranks, comm_is_root(ranks) ? read_header(file, error) : STATUS_OK, error));
    comm_broadcast(ranks, &file->header, sizeof file->header);
    return STATUS_OK;
}

void market_close(market_file *file) {
    records_close(file->reader);
    file->reader = NULL;
}

static status parse_place(const market_file *file, const record *row, market_entry *next,
                          failure *error) {
    const market_header *header = &file->header;
    if (!token_is_count(&row->tokens[0], header->rows, &next->row) || next->row-- == 0 ||
        !token_is_count(&row->tokens[1], header->columns, &next->column) || next->column-- == 0)
        return REFUSE(error,
                      "%s, line %" PRIu64 ": row %s, column %s is not within 1 to %" PRIu64
                      " and 1 to %" PRIu64,
                      file->path, row->line, quote_text(row->tokens[0].text).text,
                      quote_text(row->tokens[1].text).text, header->rows, header->columns);
    return STATUS_OK;
}

static status parse_value(const market_file *file, const record *row, double *value,
                          failure *error) {
    const token *item = &row->tokens[row->used - 1];
    *value = token_is_plain_number(item) ? token_value(item, MARK_POINT) : NAN;
    if (item->kind == TOKEN_MISSING || fabs(*value) <= LIMIT_MAGNITUDE)
        return STATUS_OK;
    return REFUSE(error, "%s, line %" PRIu64 ": %s is not a number within +-%g", file->path,
                  row->line, quote_text(item->text).text, LIMIT_MAGNITUDE);
}

/* Where the root is in the file. */
typedef struct {
    uint64_t done;
    market_entry next; /* its place, where the file gives none */
    bool sides[2];     /* whether entries were met below the diagonal, and above it */
} progress;

/* Of a symmetric array, only the lower triangle is listed; of a skew one, without the diagonal. */
static uint64_t top_of_column(const market_header *header, uint64_t column) {
    return header->mirror ? column + (header->mirror < 0) : 0;
}

static status read_entry(const market_file *file, progress *at, market_entry *out, failure *error) {
    const market_header *header = &file->header;
    const size_t tokens = (header->coordinates ? 2U : 0U) + !header->pattern;
    record row;
    TRY(records_next(file->reader, &row, error));
    if (row.count == 0)
        return REFUSE(error, "%s is truncated: it has %" PRIu64 " of its %" PRIu64 " entries",
                      file->path, at->done, header->entries);
    if (row.used != tokens || row.commented)
        return REFUSE(error, "%s, line %" PRIu64 ": expected an entry of %zu number%s", file->path,
                      row.line, tokens, text_plural(tokens));
    *out = at->next;
    if (header->coordinates)
        TRY(parse_place(file, &row, out, error));
    else if (++at->next.row == header->rows)
        at->next.row = top_of_column(header, ++at->next.column);
    at->done++;
    at->sides[out->row < out->column] |= out->row != out->column;
    if (header->mirror && at->sides[0] && at->sides[1]) /* they would be counted twice */
        return REFUSE(error,
                      "%s, line %" PRIu64
                      ": a symmetric matrix has entries on both sides of its diagonal",
                      file->path, row.line);
    return header->pattern ? STATUS_OK : parse_value(file, &row, &out->value, error);
}

static status read_piece(const market_file *file, progress *at, market_entry *piece, size_t count,
                         failure *error) {
    for (size_t i = 0; i < count; i++)
        TRY(read_entry(file, at, &piece[i], error));
    record row = {0};
    if (at->done == file->header.entries)
        TRY(records_next(file->reader, &row, error));
    if (row.count > 0)
        return REFUSE(error,
                      "%s, line %" PRIu64 ": more entries than the %" PRIu64 " that it declares",
                      file->path, row.line, file->header.entries);
    return STATUS_OK;
}

static status share_entries(const market_file *file, const window *mine, pool *scratch,
                            failure *error) {
    const comm *ranks = file->ranks;
    const market_header *header = &file->header;
    market_entry *piece = pool_take(scratch, PIECE_ENTRIES, sizeof *piece);
    TRY(comm_check_pool(ranks, scratch, error));
    progress at = {.next = {.row = top_of_column(header, 0), .value = 1}};
    uint64_t left = header->entries;
    do {
        const size_t count = min_size(left, PIECE_ENTRIES);
        TRY(comm_agree(ranks,
                       comm_is_root(ranks) ? read_piece(file, &at, piece, count, error) : STATUS_OK,
                       error));
        comm_broadcast(ranks, piece, count * sizeof *piece);
        for (const market_entry *item = piece; item < piece + count; item++) {
            window_add_entry(mine, item->row, item->column, item->value);
            if (header->mirror && item->row != item->column)
                window_add_entry(mine, item->column, item->row, header->mirror * item->value);
        }
        left -= count;
    } while (left > 0);
    return STATUS_OK;
}

status market_read(const market_file *file, const window *mine, failure *error) {
    pool scratch = {0};
    const status result = share_entries(file, mine, &scratch, error);
    pool_free(&scratch);
    return result;
}

static status read_whole(const table_request *request, market_file *file, table *out,
                         failure *error) {
    if (request->name)
        return refuse_name_of_only_table(request, error);
    TRY(market_open(request->ranks, request->path, file, error));
    window mine;
    const stored_shape shape = {.rows = file->header.rows,
                                .columns = file->header.columns,
                                .is_sparse = true,
                                .entries = market_entries(&file->header)};
    TRY(table_allocate(request, shape, out, &mine, error));
    log_note(request->log,
             "%s has no 10x barcodes and features beside it, so nothing tells which way it lies: "
             "check the shape",
             request->path);
    return market_read(file, &mine, error);
}

status read_matrix_market(const table_request *request, table *out, failure *error) {
    market_file file = {0};
    const status result = read_whole(request, &file, out, error);
    market_close(&file);
    return result;
}
