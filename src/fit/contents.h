/* All that a model.h5 holds, for a caller who wants more than predictions. */
#pragma once

#include "models/model.h"

/* Every dataset and root attribute. Those with a row for each of the data's are sharded evenly.
 * What `stored` has, from stored_read_for_predict, is borrowed and not read again. Collective. */
status contents_read(const comm *ranks, const char *path, const model_kind *kind,
                     const bundle *stored, bundle *arrays, failure *error);
