/* Keeping some of a table's rows. */
#pragma once

#include "io/table.h"

/* Keeps, in their order, the local rows that are `wanted`, and deals them into even shards, as if
 * the source had held no others. Collective. */
status table_keep_rows(const comm *ranks, table *rows, const bool *wanted, failure *error);

/* Names each row by its number, from 1. Collective. */
status table_number_rows(const comm *ranks, table *rows, failure *error);
