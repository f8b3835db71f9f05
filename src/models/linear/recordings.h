/* The inputs and outputs as the likelihood needs them: their means, and rows with the same Gram
 * matrix as the centred data. With n > 2m + 1 those are the 2m rows of a QR factor. */
#pragma once

#include "linalg/matrix.h"
#include "models/model.h"

/* Of one table, divided by `scale`. */
typedef struct {
    double scale;
    double *mean;    /* [m] */
    double *squares; /* [m]: sums of squares about the means */
    bool *constant;  /* [m]: it varies by no more than rounding; set with SCALE_BY_SPREAD */
} scaled_columns;

typedef struct {
    const comm *ranks;
    size_t units;           /* m */
    double rows;            /* n, as recorded */
    scaled_columns x, y;    /* of the inputs and the outputs */
    shard share;            /* this rank's part of the centred, or reduced, rows */
    matrix inputs, outputs; /* those rows, scaled [share.count, m] */
    bool reduced;
    double regression_squares; /* if reduced: what least squares with an intercept leaves */
    double passing_bytes;      /* what the reduction took beyond the pool */
} recordings;

static inline bool recordings_reducible(double rows, double units) {
    return rows > 2 * units + 1;
}

static inline double recordings_entries(const recordings *data) {
    return data->rows * (double)data->units;
}

/* |mean x|^2 */
static inline double recordings_squared_input_mean(const recordings *data) {
    return vector_dot(data->x.mean, data->x.mean, data->units);
}

typedef enum {
    SCALE_AS_GIVEN,
    SCALE_BY_SPREAD /* each table gets variance 1; one that does not vary is refused */
} scaling;

/* Checks the pool. Collective. */
status recordings_gather(const problem *job, scaling wanted, pool *memory, recordings *out,
                         failure *error);
