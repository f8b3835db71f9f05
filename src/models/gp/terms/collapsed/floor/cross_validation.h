/* How well each column is predicted when a row is placed without it, on a sample of the rows. */
#pragma once

#include "models/gp/posterior/anchors.h"
#include "models/gp/posterior/tangent.h"
#include "models/gp/terms/reviser.h"

/* Rows are placed by the witnesses: the C columns with the most signal for their noise. No other
 * can have a dimension to itself, so the others stay hidden throughout. */
typedef struct {
    const problem *job;
    const targets *Y;
    posterior *fit;
    const snapshot *now;
    size_t *high_snr; /* [C], rising */
    matrix sample;    /* [rows, C], on every rank: their cells less the covariates' effect; NaN if
                         missing or wrong */
    matrix feature_weights; /* [C, M] */
    anchor_set anchors;     /* the same rows */
    tangent line;
    double *no_cap, *point, *trial, *mean, *effect; /* scratch */
} cross_validation;

/* Over the sample's cells, on all ranks. */
typedef struct {
    double entries, spread; /* their count, and the sum of their squares */
    double squares, roots;  /* of the errors' sizes */
} held_out_errors;

/* Both are collective. */
status cross_validation_open(const problem *job, const targets *Y, const snapshot *now,
                             cross_validation *out, failure *error);

/* Hides the witnesses a fold at a time. Each is hidden with its `group` [C], a witness that is its
 * own group. Sets found [D]. */
void cross_validation_measure(cross_validation *self, const size_t *group, held_out_errors *found);

/* What the two take on one rank. Local. */
double cross_validation_bytes(size_t columns, size_t dims, size_t points);

enum { MOST_HIGH_SNR = 256 };
