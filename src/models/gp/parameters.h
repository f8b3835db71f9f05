/* The ordinary parameters, as files hold them, for both GP models. */
#pragma once

#include "models/gp/family.h"

/* With params/inducing and params/ard already in `out`, and any per-row ones: puts the other
 * parameters, evaluates at exactly these for `rows` [n, Q], and puts explained and posterior/.
 * Gives the bound without its KL term. Collective. */
status parameters_publish(gp_family *gp, const double *x, const double *rows, bundle *out,
                          double *value, failure *error);

/* eval: puts objective (without KL), the attributes and the shared gradients. With `of_rows`, as in
 * bound_backward, the rows are uncertain. Collective. */
status parameters_differentiate(const problem *job, const bundle *stored, const double *rows,
                                double *of_rows, bundle *out, failure *error);

/* The stored parameters as a point for `rows`. Local; the caller checks the pool. */
gp_point parameters_point(const bundle *stored, const double *rows, pool *memory);

/* Refuses a file with no dimensions or no inducing points, or too many. Local. */
status parameters_check_sizes(const bundle *stored, failure *error);

/* The rows of model_kind.blocks; Q is the axis letter of the kernel's dimensions. */
/* clang-format off */
#define PARAMETER_BLOCKS(Q)                                               \
    {"params/inducing", "M" Q, 0},                                        \
    {"params/ard", Q, BLOCK_POSITIVE},                                    \
    {"params/signal_var", "", BLOCK_POSITIVE},                            \
    {"params/noise_var", "", BLOCK_POSITIVE},                             \
    {"params/jitter", "", BLOCK_NOT_NEGATIVE},                            \
    {"params/offset", "D", 0},                                            \
    {"params/scale", "D", BLOCK_POSITIVE},                                \
    {"posterior/whitener", "MM", BLOCK_FOR_PREDICT},                      \
    {"posterior/weights", "DM", BLOCK_FOR_PREDICT},                       \
    {"posterior/covariance", "GMM", BLOCK_FOR_PREDICT},                   \
    {"posterior/observed", "D", BLOCK_FOR_PREDICT},                       \
    {"posterior/pattern", "D", BLOCK_FOR_PREDICT | BLOCK_NOT_NEGATIVE}
/* clang-format on */
