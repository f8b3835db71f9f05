/* What an evaluation of the likelihood (likelihood.h) sums over the rows, and leaves behind. */
#pragma once

#include "models/linear/inference.h"
#include "models/linear/recordings.h"

/* Sums of squares over all rows, in the symbols of inference.h. */
typedef struct {
    double *residual;  /* sum_n e^2 [m] */
    double *activity;  /* sum_n t t' [K, K] */
    double *projected; /* sum_n p^2, about the mean [K] */
    double *deviation; /* sum_n z^2 [H] */
} row_squares;

/* What the derivatives need of each row in a block, with w = Sigma^-1 r. */
typedef struct {
    double *grad_activity;  /* v = U w [block, K] */
    double *grad_projected; /* M v [block, K] */
    double *hidden_inputs;  /* mu0 + z [block, H] */
} block_terms;

/* With input noise. The first four are sums over all rows, with a = F1 Sigma^-1 r. */
typedef struct {
    double *squares, *with_inputs, *totals; /* of a^2, a u and a [m] */
    double *distance;                       /* of r' Sigma^-1 r [1] */
    double *precision, *input_precision;    /* the diagonals of Sigma^-1 and F1 Sigma^-1 F1 [m] */
    double *wide;                           /* work space [K, m] */
} noisy_terms;

typedef struct {
    const recordings *data;
    inference inferred;
    block_terms terms;
    double *buffer; /* holds all that is summed over ranks, end to end */

    /* The results of the last evaluation. */
    double of_outputs; /* sum_n log p(y_n | x_n), of the scaled tables: the root's, on all ranks */
    double whole;      /* sum_n log p(y_n, x_n), of the tables as they were given */
    network grad;      /* the derivative in each entry of the network; M's is not symmetrised */
    row_squares squares;
    noisy_terms noisy;
    double
        *absorbed; /* [m]: the share h of each unit's residual that goes to the inferred inputs */
    double noise_freedom; /* the entries of all units, less those that the hidden inputs absorb */
} likelihood;
