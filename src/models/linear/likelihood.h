/* The marginal likelihood and its derivatives (docs/linear.md, eq. 3 and 4). */
#pragma once

#include "models/linear/network.h"
#include "models/linear/recordings.h"

typedef struct {
    const recordings *data;
    inference work;
    network slope;        /* the derivative in each entry of the network; M's is not symmetrised */
    double *unit_squares; /* sum_n e^2 [m] */
    double *score_power;  /* sum_n t t' [K, K] */
    double *input_power;  /* sum_n p^2, about the mean [K] */
    double *hidden_power; /* sum_n z^2 [H] */
    double noise_cells;   /* the cells behind each noise, less those that hidden inputs absorb */
    double *sums;         /* holds all that is summed over ranks, end to end */
    double *mean_row;     /* [2, m] */
    double *small[2];     /* [K, H] and [H, H] */
} likelihood;

/* Local. The caller checks the pool. */
likelihood likelihood_create(const recordings *data, const network *largest, pool *memory);

/* sum_n log p(y_n | x_n), or NaN. Collective: all ranks get the root's value, and all the sums. */
double likelihood_of_outputs(likelihood *self, const network *net);

/* sum_n log p(x_n). Sets the derivative in `mean` [m] and adds to that in `var`, if given. Local.
 */
double likelihood_of_inputs(const recordings *data, const double *mean, double var,
                            double *mean_slope, double *var_slope);

/* Sets the offsets, or mu0, to their best values given the rest. A very weak prior keeps mu0 finite
 * where a hidden unit has no other effect; its log density is returned. Local. */
double likelihood_fit_means(likelihood *self, network *net);
