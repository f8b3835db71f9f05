/* The inputs and outputs as the likelihood needs them: their means, and rows with the same Gram
 * matrix as the centred data. With n > 2m + 1 those are the 2m rows of a QR factor. */
#pragma once

#include "linalg/matrix.h"
#include "models/model.h"

typedef struct {
    const comm *ranks;
    size_t units;                           /* m */
    double rows;                            /* n, as recorded */
    double input_unit, output_unit;         /* all below is in these units */
    double *input_mean, *output_mean;       /* [m] */
    double *input_squares, *output_squares; /* [m]: sums of squares about the means */
    matrix inputs, outputs;                 /* [this rank's share, m] */
    bool reduced;
    double regression_squares; /* if reduced: what least squares with an intercept leaves */
} recordings;

static inline bool recordings_reducible(const table *data) {
    return data->rows.total > 2 * data->columns + 1;
}

typedef enum {
    UNITS_AS_GIVEN,
    UNITS_OF_SPREAD /* each table has variance 1; one that does not vary is refused */
} recording_units;

/* Collective. */
status recordings_gather(const problem *job, recording_units units, pool *memory, recordings *out,
                         failure *error);
