/* The whitened features w = L^-1 k(Z, x) at the quadrature nodes of a block of rows, and the way
 * back from gradients in them. Row n has x = mean + sd z_p, for a rule z of degree 2 with equal
 * weights. Its number among all rows chooses that rule and its signs.
 *
 * If some function of z were constant over every row's nodes, a fit could pass a row's place
 * through its sd, free of the KL term: a dimension that no summary shows. So the rules are turned
 * at random, and have Q + 2 nodes, since Q + 1 would lie on a sphere. Local. */
#pragma once

#include "models/gp/covariance/covariance.h"

typedef struct {
    const kernel_set *simd;
    covariance *features;
    matrix whitener; /* L^-1 [F, F] */
    shard rows;
    size_t dims, per_row; /* Q; P, which is 1 where the rows are known */
    size_t block_rows, lanes;
    double *rules;
    double *axes; /* [Q]: the rules' axis for each dimension */
    /* Of the block in hand. */
    size_t count;
    const size_t *local_rows;          /* [count] */
    double *at, *from_mean, *gradient; /* [count P, Q] each */
    double *covariates;                /* [count P, J] */
} quadrature_nodes;

/* Sets all but `features`, which must take `lanes` nodes at once. The caller checks the pool. */
quadrature_nodes nodes_create(const build_context *build, bool rows_are_uncertain);

/* Sets the whitener at x. False if K will not factor. */
bool nodes_load(quadrature_nodes *self, const double *x, double jitter);

/* k [F, count P] for the block of those local rows. Node p of its row n is at n P + p. */
matrix nodes_expect(quadrature_nodes *self, row_moments rows, const size_t *local_rows,
                    size_t count);

/* After that. `grad_w` has the shape and the stride of k, and is used up. */
void nodes_backward(quadrature_nodes *self, row_moments rows, matrix grad_w,
                    row_gradient grad_rows);

/* The part that goes through L, from the sum over all nodes of (gradient in w) w', which is used
 * up (Murray 2016). */
void nodes_backward_whitener(const quadrature_nodes *self, matrix outer, matrix scratch);

/* means [F, count]: over each row's nodes. */
void nodes_average(const quadrature_nodes *self, matrix w, matrix means);

/* w += each row's column of `per_row` [F, count], over P. */
void nodes_spread(const quadrature_nodes *self, matrix per_row, matrix w);
