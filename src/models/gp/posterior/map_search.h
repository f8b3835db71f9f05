/* Bringing rows near their places, a block at a time, by Gauss-Newton on the functions' means alone
 * (docs/shortcuts.md, eq. 2). It needs no pair terms. Points are in a file's coordinates. Local. */
#pragma once

#include "models/gp/posterior/anchors.h"
#include "models/gp/posterior/posterior.h"

enum { MAP_SEARCH_LANES = POSTERIOR_LANES, ANCHOR_GROUPS = MOST_NEAREST };

/* Some of a row's C numbers, whose means are `weights` times the features that are not known. */
typedef struct {
    covariance *features;
    matrix weights;
} map_search_view;

typedef struct {
    const kernel_set *simd;
    map_search_view views[MOST_VIEWS];
    size_t view_count, dims, guided; /* Q; G */
    matrix anchors;                  /* [A, Q], borrowed */
    bool rows_are_alike;             /* a promise that all have the `usual` precisions */
} map_search_plan;

typedef struct {
    map_search_plan plan;
    size_t columns; /* C */
    double *usual;  /* [C]: the precisions, set by the caller before map_search_prepare */
    /* Set by the caller for each row of a block. */
    double *y, *precision; /* [lanes, C]: less the covariates' effect; both 0 where it is missing */
    row_prior *prior;      /* [lanes, Q] */
    /* By map_search_find_anchors, [ANCHOR_GROUPS, lanes]: each group's nearest, and its chi-square.
     */
    double *nearest, *distance;
    /* A row's search, in units of its prior. */
    double *latent; /* [lanes, Q]: where it starts, and then where it ends */
    double *factor; /* [lanes, Q, Q]: L, for the precision I + J' diag(precision) J = L L' */
    double *misfit; /* [lanes]: the chi-square of its cells and its prior */
    bool *is_settled;
    /* Scratch. */
    matrix terms;          /* of the anchors, see map_search.c */
    double *step, *points; /* [lanes, Q] each */
    double *weights;       /* [terms' width, lanes] */
    double *whitened;      /* [Q, C] */
    double *tangents, *plane,
        *grams; /* [M, 1 + Q, lanes], [C, 1 + Q, lanes], [pairs of 1 + Q, lanes] */
} map_search;

/* The caller checks the pool. */
map_search map_search_create(const map_search_plan *plan, pool *memory);
double map_search_bytes(size_t anchors, size_t dims, size_t points, size_t columns,
                        bool rows_are_alike);
void map_search_prepare(map_search *self);

/* The anchors with the functions' means there, after map_search_prepare. */
anchor_set map_search_anchors(const map_search *self);

/* For the block's first `count` rows. Each is then set to start from its nearest. */
void map_search_find_anchors(map_search *self, size_t count);

/* Where a row starts for a point: in one dimension, and in all. */
double map_search_first_latent(const map_search *self, row_prior prior, size_t q, double point);
void map_search_start_at(map_search *self, size_t lane, const double *point);

/* Takes the `count` rows that `lanes` lists, and uses that list up. With 0 steps they stay, and are
 * only measured. */
void map_search_descend(map_search *self, size_t *lanes, size_t count, int most_steps);

/* After that: those of a row's nearest anchors that its tangent does not account for. They lie on
 * another fold of the embedding. */
nearest map_search_other_folds(const map_search *self, size_t lane, size_t wanted);

/* After all the block's `count` rows were only measured, in order: var [columns] += diag(J P^-1 J')
 * of a row, for its numbers from `first` on. */
void map_search_add_variance(const map_search *self, size_t count, size_t lane, size_t first,
                             size_t columns, double *var);

/* After map_search_descend: the log of a row's best variance in dimension q, in units of its
 * prior's.
 */
double map_search_log_var(const map_search *self, size_t lane, size_t q);
