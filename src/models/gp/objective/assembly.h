/* A GP model put together from a recipe: latents, and a view for each table that they explain. */
#pragma once

#include "models/gp/objective/recipe.h"
#include "models/gp/terms/reviser.h"

typedef struct {
    double done, steps; /* rounds, and steps since the last */
    double is_steady;   /* 1 if the last was made at rest, and changed nothing that matters */
} revision_rounds;

typedef struct {
    const problem *job;
    const recipe *parts;
    const kernel_set *simd;
    size_t dims, points, covariates; /* Q, M, J */
    size_t offered_dims;             /* the whole fit's Q; those past `dims` are switched off */
    guide guided;
    latents *space;
    view *views;
    size_t view_count;
    grid *ranks;   /* null: the M x M algebra is local */
    bool is_dealt; /* each rank solves only some of the patterns */
    layout vector;
    exchange buffer;
    struct {                              /* slices of the buffer, one number each */
        double *failed, *failed_backward; /* counts of ranks */
        double *value;
    } sum;
    reviser *revisers[MOST_VIEWS * MOST_REVISERS + 1]; /* of a fit; ended by null */
    matrix row_state;     /* [rows, the imputations and fills of each view side by side] */
    double rows_for_each; /* of the whole fit, for each of its own: 1 but in a draft */
    bool is_draft;
    bool takes_shortcuts; /* they are on, and an evaluation is dear enough to call for them */
    kept_state state;
    /* Slices of the state. */
    double *unfolding; /* 1 while the recipe's unfolding_steps holds, else 0 */
    double *rounds;    /* a revision_rounds; null without revisers */
    char engine[64];
} assembly;

/* For a fit, as model_kind.open: `out->self` is the assembly. `first_points` holds until --inducing
 * has a value. Collective. */
status assembly_open_fit(const problem *job, const recipe *parts, size_t dims, size_t first_points,
                         pool *memory, model *out, failure *error);

/* A draft of `whole`, for a job that has its rows and outlives it. With a null `wanted` it is the
 * whole fit in other dimensions, and shares the rows' state with it. Collective. */
status assembly_open_draft(const assembly *whole, const problem *job, const draft *wanted,
                           size_t dims, pool *memory, model *out, failure *error);

/* Before a start: no entry is an outlier, and every fill is 0. Local. */
void assembly_clear_rows(assembly *gp);

/* As in model_kind. */
void assembly_take_up(void *self);
void assembly_raise_jitter(void *self);

/* For the parameters in `stored`. `*built` needs assembly_close unless it is null. Collective. */
status assembly_open_stored(const problem *job, const recipe *parts, const bundle *stored,
                            pool *memory, assembly **built, failure *error);
void assembly_close(void *self);

/* Sets x to the stored parameters, which the parts then take as they are. Local. */
void assembly_adopt(assembly *gp, const bundle *stored, double *x);

/* Whether no view has an entry of that local row. */
bool assembly_lacks_row(const assembly *gp, size_t row);
