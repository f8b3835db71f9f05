/* Which row of a further view is which of the first table (docs/views.md). They are paired by name
 * where both have names that differ, and else by position. Collective. */
#pragma once

#include "models/problem.h"

/* For --where. Keeps the `wanted` rows of every table, and of a view with its own order those whose
 * names are then left in the first. */
status pairing_keep_rows(const problem *job, const bool *wanted, dataset *tables, failure *error);

/* Gives all views the same rows: those of the first table, and then those that it lacks. Says what
 * each view lacks, in the tables' preparation too, and refuses views that cannot be paired. */
status pairing_match_views(const problem *job, dataset *tables, failure *error);
