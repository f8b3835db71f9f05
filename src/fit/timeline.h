/* The rows' times and sequences, from what the user gave to what a model takes (docs/time.md).
 * Collective. The first table has the rows. */
#pragma once

#include "models/problem.h"

/* If the rows lie in time, adds whichever of the two tables has no source: times from the rows'
 * numbers, and one sequence, or one for each trial of an array with three axes. */
status timeline_complete(const problem *job, dataset *tables, failure *error);

/* Once all tables have the same rows: numbers the sequences. Refuses one in two pieces, and times
 * that are missing or do not rise. */
status timeline_settle(const problem *job, dataset *tables, failure *error);
