/* The three matrix products of a tile. Each sums a few hundred terms at most in the working
 * precision; the gradients are then added up in double. */
#pragma once

#include "kernels/loops/glm/tile.h"

/* sum[i, r] = sum_k a[i line_step + k step] b[k b_step + r], for k < terms and r < width. */
INLINE void multiply(const real *a, size_t line_step, size_t step, const vector *b, size_t b_step,
                     size_t terms, const size_t width, vector sum[LINES][DEPTH]) {
    UNROLLED for (size_t i = 0; i < LINES; i++) UNROLLED for (size_t r = 0; r < width; r++)
        sum[i][r] = splat(0);
    do {
        UNROLLED for (size_t i = 0; i < LINES; i++) UNROLLED for (size_t r = 0; r < width; r++)
            sum[i][r] += a[i * line_step] * b[r];
        a += step;
        b += b_step;
    } while (--terms);
}

/* Each product is a function of its own, so that its sums have all the registers. */
#define PRODUCT static __attribute__((noinline)) void

/* eta = weights features */
PRODUCT find_eta(const glm_pass *pass, const packed *model, const tile *at) {
    const size_t stride = model->stride, eta_stride = at->eta_stride, terms = pass->features + 1;
    for (size_t panel = 0; panel < at->panels; panel++)
        for (size_t d = 0; d < at->columns; d += LINES) {
            vector sum[LINES][DEPTH], *eta = at->eta + d * eta_stride + panel * DEPTH;
            multiply(model->weights + (at->first_column + d) * stride, stride, 1,
                     at->features + panel * at->lines * DEPTH, DEPTH, terms, DEPTH, sum);
            UNROLLED for (size_t i = 0; i < LINES; i++) UNROLLED for (size_t r = 0; r < DEPTH; r++)
                eta[i * eta_stride + r] = bounded(sum[i][r]);
        }
}

/* grad_features += weights' grad_eta */
PRODUCT add_grad_features(const packed *model, const tile *at) {
    for (size_t panel = 0; panel < at->panels; panel++)
        for (size_t f = 0; f < model->stride; f += LINES) {
            vector sum[LINES][DEPTH];
            double *to = at->grad_features + (panel * at->lines + f) * GROUP;
            multiply(model->weights + at->first_column * model->stride + f, 1, model->stride,
                     at->eta + panel * DEPTH, at->eta_stride, at->columns, DEPTH, sum);
            UNROLLED for (size_t i = 0; i < LINES; i++) UNROLLED for (size_t r = 0; r < DEPTH; r++)
                accumulate(to + i * GROUP + r * WIDTH, sum[i][r]);
        }
}

INLINE void add_band(const packed *model, const tile *at, size_t first, const size_t width) {
    const size_t terms = at->panels * GROUP, stride = model->grad_stride;
    for (size_t d = 0; d < at->columns; d += LINES) {
        vector sum[LINES][DEPTH];
        double *to = model->grad_weights + (at->first_column + d) * stride + first * WIDTH;
        multiply((real *)(at->eta + d * at->eta_stride), at->eta_stride * WIDTH, 1,
                 at->transposed + first * terms, width, terms, width, sum);
        UNROLLED for (size_t i = 0; i < LINES; i++) UNROLLED for (size_t r = 0; r < width; r++)
            accumulate(to + i * stride + r * WIDTH, sum[i][r]);
    }
}

/* grad_weights += grad_eta features' */
PRODUCT add_grad_weights(const packed *model, const tile *at) {
    const size_t vectors = model->grad_stride / WIDTH;
    for (size_t first = 0, width; first < vectors; first += width) {
        width = band_width(vectors - first);
        if (width == DEPTH)
            add_band(model, at, first, DEPTH);
        else if (width == 2)
            add_band(model, at, first, 2);
        else
            add_band(model, at, first, 1);
    }
}
