/* The marginal likelihood and its derivatives (docs/linear.md, eq. 3 and 4), for fits and for eval
 * alike. */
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
    double *activity_slope;  /* v = U w [block, K] */
    double *projected_slope; /* M v [block, K] */
    double *hidden_inputs;   /* mu0 + z [block, H] */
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
    network slope;     /* the derivative in each entry of the network; M's is not symmetrised */
    row_squares squares;
    noisy_terms noisy;
    double
        *absorbed; /* [m]: the share h of each unit's residual that goes to the inferred inputs */
    double noise_cells; /* the cells of all units, less those that the hidden inputs absorb */
} likelihood;

/* Local. The caller checks the pool. */
likelihood likelihood_create(const recordings *data, const network *largest, pool *memory);

/* Sets the results. Collective. False, on all ranks, where the likelihood is not finite. */
bool likelihood_evaluate(likelihood *self, const network *net, scratch room);

/* The same, after setting the network's offsets or mu0 to their best values (means.h). */
bool likelihood_evaluate_at_best_means(likelihood *self, network *net, scratch room);

/* The variance of what the inputs and the other units' outputs cannot predict of one unit, in the
 * last evaluation. Local. */
double likelihood_unpredicted(const likelihood *self, size_t unit);

/* The noise of one unit that would be likeliest if all else stayed. It may be negative. Local. */
double likelihood_best_noise(const likelihood *self, const network *net, size_t unit);

/* For likelihood.c, from input_noise_gradient.c. The first adds the rows just explained to the
 * sums. The second completes the derivatives, and returns the sum of the distances. Local. */
void likelihood_add_noisy_rows(likelihood *self, const network *net, size_t rows, double weight);
double likelihood_finish_noisy(likelihood *self, const network *net, scratch room);
