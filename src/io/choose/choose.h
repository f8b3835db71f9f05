/* From the sources of a job to its tables: named columns, one file in several roles, --drop and
 * --where (docs/preparing.md). */
#pragma once

#include "io/table.h"

enum { MOST_CHOICES = 24 };

/* What one option takes. */
typedef struct {
    const char *option, *source;
    bool describes_rows; /* a few columns about them, as in a sample sheet; it may lie either way */
    bool takes_text;     /* as its labels, where a missing one is "" */
    bool has_own_rows;   /* a further view: it is matched to the first choice later, by name */
    bool is_key; /* a time or a trial: no whole table takes a column of its name, in any file */
    bool takes_trials;   /* as an array with three axes */
    bool gathers_labels; /* its file's, and then the columns that no other table would show */
    /* For a model that is already fitted: the columns that its fit left out of this role, and those
     * that it took, which a condition therefore does not remove. */
    text_list left_out_by_fit, taken_by_fit;
    /* Where text is taken, the columns that stand for groups whatever they hold: those that `codes`
     * lists, and those that a fitted model has as NAME=LEVEL. */
    const char *codes;
    text_list levels_of_fit;
    table *rows; /* the result, which starts as {0} */
    /* Results too: the names of what was left out of a whole file, and of what a choice that takes
     * text took. */
    text_list left_out, taken;
} table_choice;

typedef struct {
    const comm *ranks;
    const logger *log;
    bool transpose;
    const char *drop, *where; /* empty for none */
    const char *axes;
} choosing;

/* Fills each choice's table with its columns, and all the rows. `*wanted` is for table_keep_rows,
 * or null without conditions; it and the names lie in `memory`. Collective. Free the tables
 * whatever the status. */
status tables_choose(const choosing *how, table_choice *choices, size_t count, pool *memory,
                     const bool **wanted, failure *error);
