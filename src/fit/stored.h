/* Using a model.h5: checked against the model's description, then evaluated or asked to predict.
 * Everything here is collective. */
#pragma once

#include "fit/dataset.h"
#include "io/files.h"
#include "io/store.h"

/* A run folder's model.h5, a sweep's best one, or the file itself. Local. */
status stored_locate(const char *source, file_path *path, failure *error);

/* The model that a file names. The first is local. */
status stored_read_kind(const store_file *file, const model_kind **kind, failure *error);
status stored_kind(const comm *ranks, const char *path, const model_kind **kind, failure *error);

/* What dataset_read_for_model needs. */
status stored_read_preparation(const comm *ranks, const char *path, bundle *arrays, failure *error);

/* What `differentiate` needs, with the per-row arrays sharded as the job's data are. */
status stored_read_for_eval(const problem *job, const char *path, const model_kind *kind,
                            bundle *arrays, failure *error);

/* What `predict` needs, and the column names. Nothing that grows with the training rows. */
status stored_read_for_predict(const comm *ranks, const char *path, const model_kind *kind,
                               bundle *arrays, failure *error);

/* Puts VIEW_NAMES, if the file has further views, and checks them. Local. */
status stored_read_views(const store_file *file, bundle *arrays, failure *error);

/* Of what stored_read_for_eval gave: whether the fit had --robust. Local. */
static inline bool stored_is_robust(const bundle *arrays) {
    return bundle_find(arrays, "robust/freedom") != NULL;
}
