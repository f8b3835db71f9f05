/* How a result was made: the settings and the data, kept in every file and checked on resume. */
#pragma once

#include "io/store.h"
#include "models/model.h"

enum { PRINT_ROWS, PRINT_COLUMNS, PRINT_HASH, PRINT_FIGURES };

/* For each of the job's tables, in order; 0 beyond the last. */
typedef struct {
    int64_t of[MOST_TABLES][PRINT_FIGURES];
} fingerprint;

/* The same for any rank count, and for the same entries in any file format. A hash is of all
 * entries, or if it is negative of those that are not 0, which suits a sparse table. Each is of the
 * same kind as in `earlier`, where that has the table, so that the two can be compared. Collective.
 */
fingerprint fingerprint_of(const problem *job, const fingerprint *earlier);

/* Puts @model, settings/ and run/ for the options of `command`. Local. */
void record_put(const problem *job, command_id command, const fingerprint *print, bundle *out);

/* Reads the recorded settings into `values`, and the fingerprint. Local. */
status record_read(const store_file *file, settings *values, fingerprint *print, failure *error);

/* Refuses, naming the difference, to go on in the job's folder with other data or another model.
 * A sweep's sizes may differ. Local. */
status record_compare(const problem *job, const fingerprint *print, const settings *recorded,
                      const fingerprint *recorded_print, bool is_sweep, failure *error);
