/* What a container holds, for choosing a table and for saying what was chosen. Local. */
#pragma once

#include "base/limits.h"
#include "io/formats/format.h"

typedef struct {
    size_t count, listed;
    char text[2048]; /* "Y (30 x 4), X (30 x 2)" */
    double most_entries;
} listing;

typedef struct {
    listing tables;
    listing trials; /* arrays with three axes, which are chosen only where there is no table */
    listing others; /* what else holds numbers, or may */
    char largest[LIMIT_NAME_BYTES + 1]; /* of those that may be chosen */
} catalogue;                            /* starts as {0} */

void catalogue_add(catalogue *found, const char *name, uint64_t rows, uint64_t columns);

/* As in trial_array. */
void catalogue_add_trials(catalogue *found, const char *name, const uint64_t extents[3],
                          bool is_reversed);

/* `why` goes on from the name: "is a cell array". `entries` is INFINITY where it is not known. */
void catalogue_pass_over(catalogue *found, const char *name, const char *why, double entries);

/* Refuses, with the lists, unless there is exactly one to choose. That one is `largest`; it is
 * logged with what was passed over, as a warning if any of that is as large. */
status catalogue_choose_only(const catalogue *found, const table_request *request, failure *error);

/* The refusal of a name that is not in the file, or, given `why`, that is not a table. */
status catalogue_refuse_name(const catalogue *found, const char *path, const char *name,
                             const char *why, failure *error);
