/* Lining up a table's columns with those that a model was fitted to. */
#pragma once

#include "io/table.h"

#define NO_COLUMN SIZE_MAX

/* origin[j]: the column of a table with names that has name j, or NO_COLUMN. A repeated name is
 * found only if the table repeats it as often, and then in order. Local. */
status columns_locate(const table *rows, text_list names, size_t *origin, failure *error);

/* By name where both sides have names (repeated names in their order), else by position. Refuses
 * another number of columns, and names the ones that are missing. Local. */
status columns_match(table *rows, size_t count, text_list names, const logger *log, failure *error);
