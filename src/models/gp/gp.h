/* The two models that stand on the collapsed bound (docs/gplvm.md). */
#pragma once

#include "models/model.h"

extern const model_kind GPLVM, SPARSE_GP;
/* clang-format off */
#define PARAMETER_BLOCKS(Q) \
    {"params/inducing", "M" Q, 0}, {"params/ard", Q, BLOCK_POSITIVE}, {"params/signal_var", "", BLOCK_POSITIVE}, \
    {"params/noise_var", "", BLOCK_POSITIVE}, {"params/jitter", "", BLOCK_NOT_NEGATIVE}, {"params/offset", "D", 0}, \
    {"params/scale", "D", BLOCK_POSITIVE}, {"posterior/whitener", "MM", BLOCK_FOR_PREDICT}, {"posterior/weights", "DM", BLOCK_FOR_PREDICT}, \
    {"posterior/covariance", "GMM", BLOCK_FOR_PREDICT}, {"posterior/observed", "D", BLOCK_FOR_PREDICT}, \
    {"posterior/pattern", "D", BLOCK_FOR_PREDICT | BLOCK_NOT_NEGATIVE}
/* clang-format on */
