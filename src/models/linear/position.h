/* A network as the optimiser sees it: a vector x, and a parametrisation that gives x its meaning.
 * Checkpoints hold both by position, so the order of their numbers is part of the file format. All
 * is local. */
#pragma once

#include "models/linear/network.h"
#include "models/linear/relevance.h"

/* The sizes that a fit has room for. */
typedef struct {
    size_t units, factors, hidden, noises, input_noises;
} capacity;

/* The blocks of x, or of its gradient or preconditioner:    U = W V    M = T T'
 * Moving the factors' span is far stiffer than moving within it, and only these coordinates keep
 * the two apart. Each block has room for the capacity. Its entries in use come first, and the
 * others stay 0. */
typedef struct {
    matrix span;          /* V [K, m] */
    matrix gain_cholesky; /* T [K, K], lower triangular */
    matrix coupling;      /* B [K, H] */
    double *log_diagonal; /* of sigma^2 less its floor */
    double *log_noise;    /* likewise */
    double *noise_odds;   /* the logit of each input's share of noise */
} coordinates;

/* A parametrisation holds still during an L-BFGS run. This is a view of its numbers. */
typedef struct {
    double *factors, *hidden; /* K and H, as they are in use */
    double *with_prior;       /* 1 if ARD's prior is part of the objective, else 0 */
    double *rotation;         /* W [K, K], orthogonal */
    relevance prior;
} parametrisation;

typedef struct {
    capacity most;
    double *x;                       /* [position_x_length] */
    double *parametrisation_numbers; /* [position_parametrisation_length] */
} position;

size_t position_x_length(capacity most);
size_t position_parametrisation_length(capacity most);

parametrisation position_parametrisation(position at);

/* The blocks of `vector`, which is at.x or is laid out like it. */
coordinates position_blocks(position at, const double *vector);

void position_copy(position from, position to);

/* Sets all of the network but its means. */
void position_to_network(position at, network *net);

/* The coordinate of sigma^2 or sy. */
double position_log_variance(double variance);

/* The coordinate of an input's share of noise. */
double position_log_odds(double share);
