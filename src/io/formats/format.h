/* What the readers of all formats share. Private to io/. */
#pragma once

#include "io/formats/entries.h"

/* Why a column may not do as numbers. */
typedef enum {
    FLAW_NONE,
    FLAW_MIXED, /* it has both words and numbers, and would otherwise be refused */
    FLAW_LONG   /* its whole numbers have more digits than a double holds */
} column_flaw;

typedef struct {
    const comm *ranks;
    const char *source; /* FILE or FILE:NAME */
    const char *path;
    const char *name; /* null when none was given */
    bool transpose;
    const char *axes;    /* as --axes; null where an array with three is refused */
    bool is_sheet;       /* a few columns about the rows: text may then have no numbers at all */
    bool may_fit_labels; /* so they are not said to be left out */
    bool is_matched_by_name; /* to a fitted model's columns, so further ones do no harm */
    bool wants_low_bits;     /* of 64-bit integers, in their place: see io/choose/ids.h */
    /* May be null. Whether the text table's column of that name is read as text, numbers and all.
     */
    bool (*keeps_text)(const void *context, const char *name, column_flaw flaw);
    const void *context;
    const logger *log;
    entry_store *entries; /* where a sparse matrix waits until its reader is done */
} table_request;

/* A reader fills in `out`, less `source` and `missing`. Collective; all ranks return the same
 * status. */
typedef status table_reader(const table_request *request, table *out, failure *error);

table_reader read_text, read_npy, read_mat5, read_mat73, read_hdf5, read_matrix_market,
    read_tenx_folder;

/* The reader for a file, told by the first bytes that the root sees. Collective. */
status format_choose(const table_request *request, table_reader **reader, failure *error);

/* A table as its own program shows it, before any transposing. Widths are those of text_list. */
typedef struct {
    uint64_t rows, columns;
    size_t row_name_width, column_name_width;
    size_t labels, label_name_width, label_width; /* of the observations, whichever way they lie */
    double scratch_bytes;                         /* what the reader needs besides, on this rank */
    bool may_lack_numbers;                        /* and hold only text */
    bool is_sparse;                               /* it comes through window_add_entry */
    double entries;                               /* of a sparse one, as the file claims */
} stored_shape;

#define NOT_KEPT UINT64_MAX

/* Some of a sparse matrix's stored columns, under the names that the table gives them. */
typedef struct {
    const uint64_t *places; /* [stored columns]: among those kept, or NOT_KEPT; null for all */
    text_list names;
} column_subset;

/* The part of a stored matrix that this rank keeps. Axis 0 is the stored rows. */
typedef struct {
    uint64_t first[2];
    size_t count[2], step[2];
    text_list names[2];        /* [count[axis]], where the axis has names */
    double *values;            /* null if the table is kept sparse */
    entry_store *entries;      /* else null */
    bool is_flipped;           /* axis 0 is the table's columns */
    const uint64_t *places[2]; /* of a column_subset, on its axis; else null */
} window;

/* Refuses a shape that is empty, past the limits or too large for the memory. Collective. */
status table_check_room(const table_request *request, stored_shape shape, failure *error);

/* table_check_room; then gives `out` zeroed arrays for its shard. Collective. */
status table_allocate(const table_request *request, stored_shape shape, table *out, window *mine,
                      failure *error);

static inline bool window_holds(const window *mine, int axis, uint64_t index) {
    return index >= mine->first[axis] && index - mine->first[axis] < mine->count[axis];
}

/* From an index in a sparse file to one in the window's terms. */
static inline uint64_t window_place(const window *mine, int axis, uint64_t stored) {
    return mine->places[axis] ? mine->places[axis][stored] : stored;
}

static inline double *window_entry(const window *mine, uint64_t row, uint64_t column) {
    return mine->values + (row - mine->first[0]) * mine->step[0] +
           (column - mine->first[1]) * mine->step[1];
}

/* Every sparse format delivers its entries here, in any order. Absent entries are 0, and repeated
 * ones add up, as in SciPy. An entry outside the window is another rank's. */
static inline void window_add_entry(const window *mine, uint64_t row, uint64_t column,
                                    double value) {
    row = window_place(mine, 0, row);
    column = window_place(mine, 1, column);
    if (!window_holds(mine, 0, row) || !window_holds(mine, 1, column))
        return;
    if (!mine->entries)
        *window_entry(mine, row, column) += value;
    else if (mine->is_flipped)
        entries_add(mine->entries, column - mine->first[1], row, value);
    else
        entries_add(mine->entries, row - mine->first[0], column, value);
}

/* Keeps those of the first `count` names, which start at stored index `first`, that are in the
 * window. */
void window_keep_names(const window *mine, int axis, const text_list *names, uint64_t first,
                       size_t count);

/* Makes the window's columns those of the subset, which it was allocated for. */
static inline void window_take_subset(window *mine, const column_subset *kept) {
    mine->places[1] = kept->places;
    window_keep_names(mine, 1, &kept->names, 0, kept->names.count);
}

/* The same entries, for a file that lays them out column by column. */
static inline window window_flipped(window mine) {
    return (window){.first = {mine.first[1], mine.first[0]},
                    .count = {mine.count[1], mine.count[0]},
                    .step = {mine.step[1], mine.step[0]},
                    .names = {mine.names[1], mine.names[0]},
                    .values = mine.values,
                    .entries = mine.entries,
                    .is_flipped = !mine.is_flipped,
                    .places = {mine.places[1], mine.places[0]}};
}

static inline status refuse_name_of_only_table(const table_request *request, failure *error) {
    return REFUSE(error, "%s holds one table: leave out ':%s'", request->path, request->name);
}

/* For a format that is shown a cell a row though it stores a cell a column, so that users may well
 * add --transpose. */
static inline void log_cells_as_rows(const table_request *request, const char *format) {
    if (request->transpose)
        log_warning(request->log,
                    "%s: --transpose makes each gene a row; leave it out for a cell a row",
                    request->path);
    else
        log_note(request->log, "%s is %s, and is read a cell a row", request->path, format);
}

/* Users' text for a message: in quotes, and shortened if long. */
static inline phrase quote_text(const char *text) {
    return text_name_or_number(&(text_list){.entries = (char *)text, .count = 1, .width = 1}, 0);
}
