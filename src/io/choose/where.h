/* --where: conditions such as "part=train", "day=1,2" or "type!=doublet", between commas. */
#pragma once

#include "io/choose/fields.h"

enum { MOST_CONDITIONS = 32 };

typedef struct {
    bool *wanted; /* of each local row: it meets every condition */
    const char *names[MOST_CONDITIONS];
    size_t count;
} row_choice;

/* A name is looked for in the tables in turn. They have the same rows. Refuses a value that no row
 * has, and conditions that leave no row. Collective. */
status where_choose(const comm *ranks, const table *const *tables, size_t count,
                    const char *conditions, const logger *log, pool *memory, row_choice *out,
                    failure *error);
