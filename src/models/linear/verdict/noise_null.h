/* The regression's second step. Once the residuals are found to be correlated: can noise in the
 * inputs explain that? A likelihood-ratio test of Frisch's scheme against one more factor. */
#pragma once

#include "models/linear/verdict/correlation.h"
#include "models/linear/verdict/frisch.h"
#include "models/linear/verdict/residuals.h"

typedef struct {
    frisch whole, fewer; /* of all units, and with one hidden. They share their work space */
    double *kept;        /* [2m]: the noises under the null */
} noise_null;

/* The caller checks the pool. Local. */
noise_null noise_null_create(size_t units, pool *memory);

/* Raises out->p_value, and sets what `evidence` holds of the noise. Sets `variance_ratios`
 * [left->units], as correlation_detectable takes it. Local. */
void noise_null_test(noise_null *self, const residuals *left, const test_data *from,
                     correlation_draws *chance, double *variance_ratios, evidence *out);
