/* Finding names that lie on other ranks, and moving rows to where their names are. Collective. The
 * ranks take turns to show what they hold, so none holds more than two shares. */
#pragma once

#include "io/table.h"

#define NO_ROW UINT64_MAX

/* Both lists lie over the ranks, in order. found[i]: the first place in all of `known` that has
 * this rank's `sought` name i, or NO_ROW. */
status names_locate(const comm *ranks, text_list known, text_list sought, global_row *found,
                    failure *error);

/* Gives the table `total` rows in even shards, and makes it dense. Local row n becomes row
 * target[n], with its name and labels, or is dropped for NO_ROW. The other rows are missing. A
 * null `target` leaves each row its number. `missing` is out of date until table_inspect. */
status table_move_rows(const comm *ranks, table *rows, const global_row *target, global_row total,
                       failure *error);

/* Likewise, each row becomes so many in a run. */
status table_repeat_rows(const comm *ranks, table *rows, size_t copies, failure *error);

/* Each of this rank's `count` places is one of the `rows`, or NaN. It becomes that row's number
 * among those that are `wanted`, or NaN if it is not one of them. */
status rows_renumber(const comm *ranks, shard rows, const bool *wanted, double *places,
                     size_t count, failure *error);
