/* Cross-validation over columns: how well each is predicted when a row's latent is inferred without
 * it, on a sample of the rows. */
#pragma once

#include "models/gp/posterior/tangent.h"
#include "models/gp/terms/reviser.h"

/* Latents are inferred from the C columns with the highest signal-to-noise ratio. No other can have
 * a dimension to itself, so the others are held out throughout. */
typedef struct {
    const problem *job;
    const targets *Y;
    posterior *fit;
    const snapshot *now;
    size_t *high_snr; /* [C], rising */
    matrix sample;    /* [rows, C], on every rank: their entries less the covariates' effect; NaN if
                         missing or an outlier */
    matrix by_feature; /* the fit's, for those columns */
    matrix anchors;    /* [rows, Q]: the same rows' latents */
    /* In single precision, as they only choose a start. [C, rows]: the means there, in standard
     * deviations of the noise. [FOLDS + 2, rows] of scratch. */
    float *decoded, *distances;
    tangent line;
    double *point, *trial, *mean, *effect; /* scratch */
} cross_validation;

/* Over the sample's entries, on all ranks. */
typedef struct {
    double entries, spread; /* their count, and the sum of their squares */
    double squares, roots;  /* of the errors' sizes */
} held_out_errors;

/* Both are collective. */
status cross_validation_open(const problem *job, const targets *Y, const snapshot *now,
                             cross_validation *out, failure *error);

/* Holds out the high-SNR columns a fold at a time. Each goes with its `group` [C], a column that is
 * its own group. With a null `wanted` it sets found [D] from some hundreds of the rows. With
 * `wanted` [D] it then adds the other rows, for at least those columns. */
void cross_validation_measure(cross_validation *self, const size_t *group, const bool *wanted,
                              held_out_errors *found);

/* What the two take on one rank. Local. */
double cross_validation_bytes(size_t columns, size_t dims, size_t points);

enum { MOST_HIGH_SNR = 256 };
