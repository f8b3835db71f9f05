/* The network as the recorded units see it, and what it infers from a row (docs/linear.md).
 *
 *     F1 = sigma^2 I + U' M U        F0 = U' B
 *
 * U is any basis of the factors. A itself is the case U = A1', M = I, B = A0'. All is local. */
#pragma once

#include "base/pool.h"
#include "linalg/matrix.h"

typedef struct {
    size_t units, factors, hidden; /* m, K, H; the last two may shrink after creation */
    bool per_unit;                 /* an offset and a noise variance for each unit; H is then 0 */
    double *basis;                 /* U [K, m] */
    double *gain;                  /* M [K, K], symmetric */
    double *coupling;              /* B [K, H] */
    double *hidden_mean;           /* mu0 [H] */
    double *offset;                /* [m]; 0 unless per_unit */
    double *noise;                 /* sy [network_noises] */
    double diagonal, input_var;    /* sigma^2, sl */
} network;

/* Memory for a network of the sizes in `shape`. The caller checks the pool. */
network network_create(network shape, pool *memory);

static inline size_t network_noises(const network *net) {
    return net->per_unit ? net->units : 1;
}

static inline double network_noise(const network *net, size_t unit) {
    return net->noise[net->per_unit ? unit : 0];
}

static inline matrix network_basis(const network *net) {
    return mat(net->basis, net->factors, net->units);
}

static inline matrix network_gain(const network *net) {
    return mat(net->gain, net->factors, net->factors);
}

static inline matrix network_coupling(const network *net) {
    return mat(net->coupling, net->factors, net->hidden);
}

/* Sets U, M and B from A [m + H, K], and the leading part of A from U and B. */
void network_from_loadings(network *net, const double *A);
void network_to_loadings(const network *net, matrix A);

/* The diagonal of sl F0 F0' [m]. `scratch` is [H]. */
void network_hidden_variance(const network *net, double *scratch, double *variance);

/* The posterior of the hidden inputs, for up to `block` rows at a time. */
typedef struct {
    size_t block;
    double *overlap;   /* N = U U' [K, K] */
    double *pull;      /* N B [K, H] */
    double *precision; /* the Cholesky factor of P = F0'F0 + (sy / sl) I [H, H] */
    double log_det;    /* of Sigma */
    double *projected; /* p = U x [block, K] */
    double *surprise;  /* z = E[hidden inputs] - mu0 [block, H] */
    double *scores;    /* t = M p + B (mu0 + z) [block, K] */
    double *residual;  /* e = y - sigma^2 x - offset - U't = sy Sigma^-1 r [block, m] */
    double *spare;     /* [block, K] */
} inference;

inference inference_create(const network *largest, pool *memory);

/* Factors P, which Woodbury's identity puts in the place of Sigma. False if it cannot. */
bool inference_prepare(inference *work, const network *net);

/* The means enter each row `weight` times: 1 for recorded rows, 0 for centred ones. */
void inference_explain(inference *work, const network *net, matrix inputs, matrix outputs,
                       double weight);

/* r' Sigma^-1 r = |e|^2 / sy + |z|^2 / sl for a row just explained: a sum with no cancellation. */
double inference_distance(const inference *work, const network *net, size_t row);
