/* Lining up a table's columns with those that a model was fitted to. */
#pragma once

#include "io/table.h"

#define NO_COLUMN SIZE_MAX

/* origin[j]: the column of a table with names that has name j, or NO_COLUMN. The exact name comes
 * first, and then another spelling of it (base/label.h). A repeated name is found only if the table
 * has it as often, be it as scanpy's A, A-1, A-2. Local. */
status columns_locate(const table *rows, text_list names, size_t *origin, failure *error);

/* Column j becomes what column origin[j] was, or all missing for NO_COLUMN. Collective. */
status columns_take(const comm *ranks, table *rows, const size_t *origin, size_t count,
                    failure *error);

/* Warns of the `names` whose origin is NO_COLUMN, or refuses if all are, or if none `may_lack`.
 * Local. */
status columns_tell_absent(const table *rows, text_list names, const size_t *origin, bool may_lack,
                           const logger *log, failure *error);

/* By name where both sides have names, leaving out further columns; else by position, which needs
 * the same number. Collective. */
status columns_match(const comm *ranks, table *rows, size_t count, text_list names, bool may_lack,
                     const logger *log, failure *error);
