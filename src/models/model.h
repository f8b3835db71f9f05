/* What a model is to the rest of the program: a table of functions and of named arrays.
 * All the functions are collective, and every rank returns the same status. */
#pragma once

#include "io/bundle.h"
#include "models/description.h"
#include "optim/lbfgs.h"

/* A cheaper fit that comes before the whole one, and hands over to the next
 * (docs/methods/shortcuts.md). Checkpoints hold these. */
typedef struct {
    int64_t rows;       /* of all, or of a sample */
    int64_t is_relaxed; /* 1 if it maximises a cheaper lower bound on the objective */
} draft;

enum { MOST_DRAFTS = 8, MOST_JITTER_RAISES = 8 };

/* A model bound to its data. The optimiser's vector is [shared | rows.count x per_row]. */
typedef struct {
    void *self;
    shard rows;                /* those that have coordinates or a state */
    size_t shared, calibrated; /* as in lbfgs_shape */
    size_t per_row;
    /* All else that changes during a fit: the same on every rank, and checkpointed. */
    double *state;
    size_t state_length;
    double *row_state; /* or null: [rows.count, row_state_length], checkpointed too */
    size_t row_state_length;
    double entries;            /* a step that gains under tolerance * entries is no progress */
    double passing_bytes;      /* the most that it ever takes beyond the pool, on this rank */
    double predict_bytes;      /* predict's work space on one rank, less its arrays for each row */
    double result_bytes;       /* about what model.h5 will hold, where that is large */
    const char *engine;        /* for the user: "avx2 kernel, lapack" */
    size_t sizes[2];           /* in the order of the kind's `sizes`, where it can propose others */
    draft drafts[MOST_DRAFTS]; /* those that it asks for, in order */
    size_t draft_count;
    double saving; /* of a draft: how many of its evaluations cost as much as one of the whole */
} model;

static inline lbfgs_shape model_shape(const model *opened) {
    return (lbfgs_shape){opened->shared, opened->per_row * opened->rows.count, opened->calibrated};
}

/* How the present L-BFGS run has gone: the steps since the optimiser's history was last dropped. */
typedef struct {
    int64_t steps;
    evaluation at_x;
    double gain;       /* the mean of the last steps; infinite until there are enough of them */
    double least_gain; /* by the user's tolerance */
    bool settled;      /* by that */
    bool stalled;      /* no step helps: REVIEW_CONTINUE then ends the fit */
    /* A review that fails, on all ranks, says so here. */
    status *outcome;
    failure *error;
} lbfgs_progress;

typedef enum {
    REVIEW_CONTINUE, /* x and the objective are as they were */
    REVIEW_RESTART,  /* either has changed: evaluate again and drop the history */
    REVIEW_ADJUSTED, /* either has changed a little: evaluate again and keep the history */
    REVIEW_DONE      /* with this stage; after the last, x is unchanged and is the answer */
} review;

/* A run goes through its model's stages in order, each one L-BFGS run or more. Where it stands is
 * in the model's state, so a checkpoint may fall anywhere. */
typedef struct {
    const char *name;
    /* On coming from the stage before. It may change x and the state, and `stage_of` then names
     * this stage. Null for the first, which `start` enters. */
    void (*enter)(void *self, double *x);
    /* After every step: the place for ARD updates. Null: done when settled. */
    review (*review)(void *self, double *x, const lbfgs_progress *so_far);
} model_stage;

/* What a model at rest would try before it ends (docs/methods/size.md). */
typedef struct {
    enum {
        PROPOSE_NOTHING,
        PROPOSE_SIZES, /* a new start at `sizes` */
        PROPOSE_POINT, /* another x and state: keep whichever ends higher */
        PROPOSE_NEARBY /* the same, but so little that what the drafts have shown still holds */
    } kind;
    size_t sizes[2];
} alternative;

enum { SEARCH_NOTES = 2 };

typedef struct model_kind model_kind;

/* Over this rank's held-out entries. */
typedef struct {
    double *of_row; /* their log density */
    /* Or null. Each column's mean count, the views side by side; NaN where a view has no rates. */
    const double *mean_counts;
    /* In those columns: the Poisson log likelihood at the predicted means, less that at the mean
     * counts, and the counts themselves. Their ratio is the co-smoothing of Pei et al. (2021). */
    double nats_gained, spikes;
} heldout_sums;

typedef status heldout_score(const model_kind *kind, const problem *held, size_t fold,
                             const bundle *fitted, heldout_sums *sums, failure *error);

/* A simpler explanation that a sweep scores beside the sizes: `kind`, with the first size at 0. */
typedef struct {
    const model_kind *kind;
    const char *description;
} model_rival;

enum { MOST_RIVALS = 2 };

struct model_kind {
    const char *name, *title;
    const model_description *about;

    /* For a sweep. */
    const char *sizes[2];       /* the options that it varies; the second may be null */
    const char *usual_sizes[2]; /* where the user lists none; null for the option's default */
    bool objective_ranks_sizes;
    /* Or null: the published 0s and 1s of the first size, if a fit that uses k of it is the same
     * model as a fit of size k. */
    const char *in_use;
    heldout_score *score;

    /* Relative work of one fit, for scheduling. Local. */
    double (*cost)(const settings *values, double rows, double columns);

    /* Takes all its memory from the pool and checks it (comm_check_memory). `job` outlives the
     * model. `close` may be null; it is also called after a failed `open` that set `self`. */
    status (*open)(const problem *job, pool *memory, model *out, failure *error);
    void (*close)(void *self);

    /* Sets x and the state from the data and the seed, whatever the rank count. */
    status (*start)(void *self, double *x, failure *error);

    /* After the state has come from a checkpoint or a draft. May be null. */
    void (*take_up)(void *self);

    /* Null without drafts. The first is as `open`, at a first size no larger than the whole fit's,
     * of the whole fit itself if `wanted` is null. The other functions serve what it opens too, but
     * for `publish`. The second is as `start`, from
     * where an earlier draft stands, which it leaves as it is. Without `will_optimise`, x is the
     * answer. */
    status (*open_draft)(const void *whole, const draft *wanted, size_t size, pool *memory,
                         model *out, failure *error);
    status (*take_over)(void *self, double *x, void *earlier, const double *earlier_x,
                        bool will_optimise, failure *error);

    /* Or null, if a fit needs all of its first size. The first says how much of it is not switched
     * off. The second moves to a model that differs in that size alone, and leaves out or adds only
     * what is off. Neither changes the model that it reads. */
    size_t (*size_needed)(void *self, const double *x);
    void (*resize)(void *self, double *x, void *other, const double *other_x);

    /* A pure function of x and the state. */
    objective evaluate;

    /* Or null. Changes the state so that rounding matters less, where it has left x no value.
     * Local.
     */
    void (*raise_jitter)(void *self);

    const model_stage *stages;            /* ended by a null name */
    size_t (*stage_of)(const void *self); /* from the state. Local; null if there is one stage */

    /* Or null. Asked whenever the last stage has ended, in a draft too. `tried` starts as 0s, and
     * is the model's own record of what it has proposed at these sizes. The second then changes x
     * and the state, if a point was proposed. */
    status (*propose)(void *self, const double *x, int64_t tried[SEARCH_NOTES], alternative *out,
                      failure *error);
    status (*move_to)(void *self, double *x, const alternative *proposed, failure *error);

    /* Puts what model.h5 holds of the model: objective, params/, active, what predict needs, and
     * lines under summary/ (table, findings, warnings, advice). Nothing may point into the model.
     * It uses up x and the model, which is only closed afterwards. */
    status (*publish)(void *self, double *x, bundle *out, failure *error);

    /* eval: objective and grad/ at the stored parameters. */
    status (*differentiate)(const problem *job, const bundle *stored, bundle *out, failure *error);

    /* Sharded results for the job's rows. Tables already have the stored columns, in order. */
    status (*predict)(const problem *job, const bundle *stored, bundle *out, failure *error);

    /* As predict, for the job's TABLE_LATENTS. Null for a model without them. */
    status (*decode)(const problem *job, const bundle *stored, bundle *out, failure *error);

    /* Or null. On one rank, with no tables: puts the results that older files lack. `stored` has
     * what predict reads, and all of params/latent_mean. */
    status (*derive)(const problem *job, const bundle *stored, bundle *out, failure *error);

    /* Y, X if the model takes inputs, and truth/. The job has no tables. */
    status (*simulate)(const problem *job, bundle *out, failure *error);

    model_rival rivals[MOST_RIVALS]; /* optional */

    /* Whether `publish` puts verdict/ and summary/verdict, which depend on the tables alone. It
     * says whether anything that the first size counts is missing. */
    bool gives_verdict;
};

/* Those that users can name, ended by null. */
extern const model_kind *const MODELS[];

/* An unknown name is refused with the known ones. Local. */
status model_find(const char *name, const model_kind **kind, failure *error);

/* Refuses tables that do not suit the model or each other. Any may be absent. */
status model_check_tables(const model_kind *kind, const problem *job, failure *error);
