/* A model may be passed on, so what a report needs of the training rows lies beside it in
 * ROWS_FILE. Until then those arrays are in the model's bundle, under shown/. */
#pragma once

#include "fit/file_names.h"
#include "io/files.h"
#include "io/store.h"
#include "models/problem.h"

/* Puts the data's labels. Those that are columns of a fitted table go under shown/. Local. */
void training_rows_put_labels(const problem *job, bundle *out);

/* Writes ROWS_FILE, if there is anything for it, and then MODEL_FILE, in the job's folder.
 * Collective. */
status training_rows_write_apart(const problem *job, store_watch watch, const bundle *model,
                                 failure *error);

/* Leaves what MODEL_FILE holds. Local. */
void training_rows_drop(bundle *model);

/* Opens the ROWS_FILE beside an open model, if it is that very fit's. `path` must outlive `rows`,
 * which needs store_close after true. Local. */
bool training_rows_open(const store_file *model, file_path *path, store_file *rows);
