/* How much the rows differ in noise. */
#pragma once

#include "comm/comm.h"
#include "models/gp/robust/law.h"

/* Of one row's right cells. */
typedef struct {
    double cells, squares;
} row_misfit;

/* Sets the law's freedom to that of the highest likelihood, together with a common factor on the
 * noise, and divides the squares by that. The noise itself then follows in a few steps. Collective.
 */
void weights_fit_law(const comm *ranks, row_misfit *rows, size_t count, noise_law *law);
