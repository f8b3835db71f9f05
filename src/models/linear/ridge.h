/* Ridge regression of the outputs on the inputs, with one penalty, chosen by generalised
 * cross-validation (Golub, Heath and Wahba 1979). Local. */
#pragma once

#include "models/linear/recordings.h"

/* From recordings that lie whole on this rank: the centred outputs for the centred inputs `X`.
 * Forms no square larger than the smaller of n and m. False if memory or the decomposition fails.
 */
bool ridge_predict(const recordings *data, matrix X, pool *memory, matrix predicted);
