/* Changing a table's columns and labels, in either form and with no more room than the result. */
#pragma once

#include "io/choose/fields.h"

/* Column j becomes what column origin[j] was; no column is taken twice. In place, and local:
 * `missing` is out of date until table_inspect. */
status table_keep_columns(table *rows, const size_t *origin, size_t count, failure *error);

/* Gives `out` its own copy of those columns and of the row names. Local. */
status table_copy_columns(const table *rows, const size_t *origin, size_t count, table *out,
                          failure *error);

/* The same for fields of which some are labels, such as booleans: they give their numbers. Local.
 */
status table_copy_fields(const table *rows, const size_t *fields, size_t count, table *out,
                         failure *error);

/* Makes these fields, of tables with the same shards, the labels of `out`. One with no name is
 * called by its source and number. Collective. */
status table_set_labels(const comm *ranks, const field *fields, size_t count, table *out,
                        failure *error);
