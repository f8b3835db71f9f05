/* A row's bound may have a mode on each of several folds of the embedding. This finds where to look
 * for those that the row is not on, by Fisher scoring from the anchors that its quadratic
 * approximation does not account for. Local. */
#pragma once

#include "models/gp/latents/time/viterbi.h"
#include "models/gp/predict/smoothing.h"

/* For each row that is `wanted` [rows], under the context that `path` has for it. Its first mode in
 * `found` becomes where it lies, and the others follow with the same variances. Other rows get no
 * mode. It ends early if the job's tick says stop. */
void other_folds_find(smoothing *path, const bool *wanted, const viterbi *found);
