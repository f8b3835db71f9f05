/* What the parts of a GP model have in common (docs/architecture.md). A part with parameters has
 * blocks in the layout, and four methods:
 *
 *     load            from the vector x to the values that the evaluation uses
 *     write_gradient  from the summed gradients to its blocks of the gradient and preconditioner
 *     store           from x to its arrays under params/
 *     adopt           from then on, its blocks are the stored parameters, plainly transformed
 *
 * A fit moves in coordinates that suit the optimiser. After `adopt` the same evaluation serves
 * `eval`, and gives the objective at exactly what a file holds. */
#pragma once

#include "kernels/kernels.h"
#include "models/gp/data/guide.h"
#include "models/gp/parts/layout.h"
#include "models/gp/parts/state.h"
#include "models/model.h"

/* What a part is built from. It takes its memory from the pool, and the builder checks that. */
typedef struct {
    const problem *job;
    const bundle *stored; /* null for a fit */
    const kernel_set *simd;
    size_t dims, points; /* Q, M */
    layout *vector;
    exchange *buffer;
    pool *memory;
    kept_state *state;
    size_t covariates; /* J */
    const guide *guided;
    const struct latents *whole_space; /* of a draft: that of the whole fit, whose units it keeps */
} build_context;

/* Factors on the preconditioner of the shared coordinates. With 0, one does not move. */
typedef struct {
    double inv_lengthscale, signal, noise;
    double column_noise; /* each column's own; its signal always moves */
    double timescale;
} step_scales;
