/* A view's part of the objective. The ELBO is the sum of the views' terms, less the KL term of the
 * latents. A term takes one pass over the rows or more, and the objective sums over the ranks
 * between their steps:
 *
 *     load;  for each pass: forward, (sum), solve, backward;  (sum);  write_gradient
 *
 * Those steps are local, but on a process grid `load` and `solve` may be collective. They are false
 * if a matrix will not factor, or if the job's tick made them give up. */
#pragma once

#include "models/gp/covariance/covariance.h"
#include "models/gp/data/targets.h"

typedef struct term term;
struct view;
struct reviser;
struct snapshot;

typedef struct {
    size_t index;
    row_moments rows;       /* q(x) of this rank's rows */
    row_gradient grad_rows; /* where the gradient in those is added */
    bool wants_posterior;   /* in place of the gradient: `collect` then stands for `backward` */
} term_pass;

/* Its M x M problem g is this rank's to solve if g % hands == hand. */
typedef struct {
    size_t hand, hands;
} dealing;

/* What the assembly has chosen for all views. */
typedef struct {
    const latents *space;
    const grid *ranks; /* or null */
    dealing deal;
} term_plan;

/* Multiply-adds of an evaluation. */
typedef struct {
    double per_row, of_algebra;
} term_cost;

static inline double cost_with(term_cost cost, double rows) {
    return rows * cost.per_row + cost.of_algebra;
}

enum { MOST_REVISERS = 2 };

typedef struct {
    /* Makes the view's covariance, and reserves blocks and slices. The caller checks the pool, and
     * then gives it `row_state_length` numbers for each row. Both are local. */
    void (*build)(term *self, const build_context *build, const term_plan *plan);
    void (*take_row_state)(term *self, matrix row_state);

    /* An evaluation. `forward` adds to its slices of ZONE_PATTERNS. Either it or `backward` adds
     * to those of ZONE_GRADIENTS, and to the rows' gradient. */
    size_t (*passes)(const term *self, bool wants_posterior);
    bool (*load)(term *self, const double *x);
    bool (*forward)(term *self, const term_pass *pass);
    bool (*solve)(term *self, const term_pass *pass);
    bool (*backward)(term *self, const term_pass *pass);
    double (*value)(const term *self); /* on the root, after the last `solve` */
    void (*write_gradient)(const term *self, const double *x, step_scales step_scale,
                           double *gradient, double *preconditioner);

    /* q(u), for a file. The first takes room for it, and the caller checks the pool. */
    void (*begin_posterior)(term *self, pool *memory);
    void (*collect)(term *self, const term_pass *pass); /* collective; may be null */
    void (*put_posterior)(term *self, bundle *out);

    /* As in part.h. `store` is collective, and follows that of the latents. */
    status (*store)(term *self, const double *x, bundle *out, failure *error);
    void (*adopt)(term *self);

    /* The rest serves a fit, and is collective. */

    /* Before a start, when its row state is all 0. Local; may be null. */
    void (*clear_rows)(term *self);

    /* The table as a start should see it: roughly linear in the latents, with a like noise in all
     * columns. It lies in `memory`. */
    status (*linearise)(const term *self, pool *memory, targets *out, failure *error);

    /* Sets its blocks of x from the signal and the noise of a column of that table. */
    void (*start_at)(term *self, double signal_var, double noise_var, double *x);

    /* At the end of a start or a hand-over, when the latents have loaded x. Null for a term with no
     * weights of its own to fit. */
    status (*settle)(term *self, double *x, failure *error);

    /* After its state has changed, and before its first evaluation. May be null. */
    void (*take_up)(term *self);

    /* After every step: REVIEW_CONTINUE, unless it has changed its state or x. */
    review (*review)(term *self, double *x, const lbfgs_progress *so_far);

    /* Lists those that the settings call for, and gives their number. Local; may be null. */
    size_t (*add_revisers)(term *self, const build_context *build, struct reviser **out);

    /* Of the term, or of its relaxed form in a draft. Infinite if it has no such form. */
    term_cost (*cost)(const term *self, bool is_relaxed);

    /* At a hand-over, from the `earlier` draft's term: before the rows' latents are inferred under
     * its functions, and when x holds them. */
    void (*inherit)(term *self, const term *earlier, bool has_same_rows);
    status (*take_over)(term *self, const struct snapshot *earlier, double *x, failure *error);

    /* After an evaluation: the mean number of weights that a column's data determine, among the
     * columns with signal. Local. */
    double (*determined_weights)(const term *self);

    /* Whether its noise is additive and Gaussian, so that residuals, linear baselines and the
     * diagnostics on those mean something. */
    bool has_residuals;
} term_kind;

struct term {
    const term_kind *kind;
    struct view *view;
    size_t problems; /* M x M ones, which can be dealt out to the ranks */
    size_t levels;   /* of signal variance: 1, or one for each column */
    double entries;  /* that the tolerance is for: zeros that say little must not loosen it */
    size_t row_state_length;
    bool ties_variances;                   /* it needs all rows to share their latent variances */
    double posterior_bytes, predict_bytes; /* of its arrays in a file, and of working with them */
};

/* Describes the view's table, and sets its term. In a draft, `whole` is the whole fit's view, whose
 * units it keeps; else it is null. Collective. */
typedef status term_opener(const build_context *build, struct view *table, const struct view *whole,
                           bool is_relaxed, failure *error);
