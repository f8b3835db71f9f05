/* The three matrix products of a tile. Each sums a few hundred terms at most in the working
 * precision; the gradients are then added up in double. */
#pragma once

#include "kernels/loops/glm/tile.h"

/* sum[i, r] = sum_k a[i line_step + k step] b[k b_step + r], for k < terms. */
INLINE void multiply(const real *a, size_t line_step, size_t step, const vector *b, size_t b_step,
                     size_t terms, vector sum[LINES][DEPTH]) {
    EACH(i, LINES) EACH(r, DEPTH) sum[i][r] = splat(0);
    do {
        EACH(i, LINES) EACH(r, DEPTH) sum[i][r] += a[i * line_step] * b[r];
        a += step;
        b += b_step;
    } while (--terms);
}

/* Each product is a function of its own, so that its sums have all the registers. */
#define PRODUCT static __attribute__((noinline)) void

/* eta = weights features */
PRODUCT find_eta(const glm_pass *pass, const packed *model, const tile *at) {
    const size_t stride = at->stride, terms = pass->features + 1;
    for (size_t panel = 0; panel < at->length; panel += DEPTH)
        for (size_t d = 0; d < at->columns; d += LINES) {
            vector sum[LINES][DEPTH], *eta = at->eta + d * stride + panel;
            multiply(model->weights + (at->first_column + d) * model->stride, model->stride, 1,
                     at->features + panel, stride, terms, sum);
            EACH(i, LINES) EACH(r, DEPTH) eta[i * stride + r] = bounded(sum[i][r]);
        }
}

/* grad_features += weights' grad_eta */
PRODUCT add_grad_features(const packed *model, const tile *at) {
    const size_t stride = at->stride;
    for (size_t panel = 0; panel < at->length; panel += DEPTH)
        for (size_t f = 0; f < model->stride; f += LINES) {
            vector sum[LINES][DEPTH];
            double *to = at->grad_features + (f * stride + panel) * WIDTH;
            multiply(model->weights + at->first_column * model->stride + f, 1, model->stride,
                     at->eta + panel, stride, at->columns, sum);
            EACH(i, LINES) EACH(r, DEPTH) accumulate(to + (i * stride + r) * WIDTH, sum[i][r]);
        }
}

/* to[r, i] += a's line r . b's line i */
INLINE void add_dot_products(const vector *a, const vector *b, size_t stride, size_t length,
                             double *to) {
    vector sum[DEPTH][LINES] = {0};
    do {
        EACH(i, LINES) EACH(r, DEPTH) sum[r][i] += a[r * stride] * b[i * stride];
        a++;
        b++;
    } while (--length);
    EACH(r, DEPTH)
    EACH(i, LINES / PART) accumulate_totals(to + r * LINES + i * PART, sum[r] + i * PART);
}

/* grad_weights += grad_eta features', for a few columns at a time, whose lines stay in L1. */
PRODUCT add_grad_weights(const packed *model, const tile *at) {
    enum { FEW = 4 * LINES };
    const size_t stride = at->stride, lines = model->grad_lines;
    for (size_t first = 0; first < at->columns; first += FEW)
        for (size_t f = 0; f < lines; f += DEPTH)
            for (size_t d = first; d < min_size(first + FEW, at->columns); d += LINES)
                add_dot_products(at->features + f * stride, at->eta + d * stride, stride,
                                 at->length,
                                 model->grad_weights + (at->first_column + d) * lines + f * LINES);
}
