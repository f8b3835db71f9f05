/* The memory of a pass, and the copies between it and a block. */
#pragma once

#include <string.h>

#include "kernels/loops/glm/strip.h"

/* Columns are padded to a multiple of LINES. */
typedef struct {
    size_t stride, grad_stride;
    real *weights;               /* [D, stride]: F weights, the offset's 1, zeros */
    real *parameters;            /* [D] */
    double *grad_weights;        /* [D, grad_stride], times P */
    double *grad_log_parameters; /* [D], times P */
} packed;

static packed carve_packed(const glm_pass *pass) {
    const size_t D = round_up(pass->columns, LINES), room = D * padded_features(pass->features);
    return (packed){.stride = round_up(pass->features + 1, LINES),
                    .grad_stride = round_up(pass->features, WIDTH),
                    .grad_weights = pass->packed,
                    .weights = (real *)(pass->packed + room),
                    .grad_log_parameters = pass->packed + 2 * room,
                    .parameters = (real *)(pass->packed + 2 * room + D)};
}

/* Panel p groups + g is group g at point p. Rows past the last have zero features and no y. */
typedef struct {
    size_t first_row, rows, groups, panels;
    size_t first_column, columns;
    size_t lines;          /* of a panel: the features, the offset, zeros */
    size_t eta_stride;     /* an odd number of panels, to spread a panel over the cache's sets */
    vector *features;      /* [panels, lines, DEPTH] */
    vector *transposed;    /* [panels GROUP, width] for each band of features: see band_width() */
    double *grad_features; /* [panels, lines, GROUP], times P */
    vector *eta;           /* [TILE_COLUMNS, eta_stride]; becomes its gradient */
    vector *y;             /* [TILE_COLUMNS, groups DEPTH] */
    double values[TILE_PANELS * GROUP];  /* times P */
    size_t cursors[TILE_PANELS * GROUP]; /* each sparse row's next entry */
} tile;

INLINE size_t tile_rows(const glm_pass *pass) {
    return max_size(1, TILE_PANELS / pass->points) * GROUP;
}

static void carve_tile(const glm_pass *pass, const glm_block *block, size_t first_row, tile *out) {
    out->first_row = first_row;
    out->rows = min_size(tile_rows(pass), block->rows - first_row);
    out->groups = (out->rows + GROUP - 1) / GROUP;
    out->panels = out->groups * pass->points;
    out->lines = round_up(pass->features + 1, max_size(WIDTH, LINES));
    out->eta_stride = (out->panels | 1) * DEPTH;
    const size_t vectors = out->panels * out->lines * DEPTH;
    out->grad_features = pass->scratch;
    out->features = (vector *)(pass->scratch + vectors * WIDTH);
    out->transposed = out->features + vectors;
    out->eta = out->transposed + vectors;
    out->y = out->eta + TILE_COLUMNS * out->eta_stride;
    memset(out->grad_features, 0, vectors * WIDTH * sizeof(double));
    memset(out->values, 0, out->groups * GROUP * sizeof(double));
    if (block->starts)
        memcpy(out->cursors, block->starts + first_row, out->rows * sizeof(size_t));
}

/* Where the tile's row n, at point p, has its first feature; the next is GROUP further on. */
INLINE size_t lane_of(const tile *at, size_t n, size_t p) {
    return (p * at->groups + n / GROUP) * at->lines * GROUP + n % GROUP;
}

static void load_features(const glm_pass *pass, const glm_block *block, const tile *at) {
    const size_t F = pass->features, P = pass->points, stride = block->stride;
    for (size_t n = 0; n < at->groups * GROUP; n += WIDTH)
        for (size_t p = 0; p < P; p++) {
            vector *to = at->features + lane_of(at, n, p) / WIDTH;
            size_t f = 0;
            if (n < at->rows) {
                const size_t row = at->first_row + n, left = at->rows - n;
                const double *from = block->features + row * P + p;
                for (; f < F; f++)
                    to[f * DEPTH] = bounded(gather(from + f * stride, P, left, 0));
                if (block->offsets)
                    to[f++ * DEPTH] = bounded(gather(block->offsets + row, 1, left, 0));
            }
            for (; f < at->lines; f++)
                to[f * DEPTH] = splat(0);
        }
}

/* The vectors of features that are multiplied at once, of `left`. One alone would be slow. */
INLINE size_t band_width(size_t left) {
    return left == DEPTH + 1 ? 2 : min_size(left, DEPTH);
}

static void transpose_features(const glm_pass *pass, const tile *at) {
    const size_t vectors = (pass->features + WIDTH - 1) / WIDTH;
    vector *to = at->transposed;
    for (size_t first = 0, width; first < vectors; first += width) {
        width = band_width(vectors - first);
        for (size_t panel = 0; panel < at->panels; panel++) {
            const real *from = (real *)at->features + (panel * at->lines + first * WIDTH) * GROUP;
            for (size_t n = 0; n < GROUP; n++)
                for (size_t v = 0; v < width; v++) {
                    vector line;
                    UNROLLED for (size_t i = 0; i < WIDTH; i++) line[i] =
                        from[(v * WIDTH + i) * GROUP + n];
                    *to++ = line;
                }
        }
    }
}

static void load_dense(const glm_block *block, const tile *at) {
    const size_t count = at->groups * DEPTH, stride = block->y_stride, columns = at->columns;
    for (size_t j = 0; j < count; j++) {
        const size_t n = min_size(j * WIDTH, at->rows), left = at->rows - n;
        const double *from =
            block->y + (at->first_row + (left ? n : 0)) * stride + at->first_column;
        vector *to = at->y + j;
        for (size_t d = 0; d < columns; d++)
            to[d * count] = bounded(gather(from + d, stride, left, NAN));
    }
}

static void load_sparse(const glm_block *block, tile *at) {
    const size_t lanes = at->groups * GROUP, first = at->first_column, columns = at->columns;
    real *y = memset(at->y, 0, columns * lanes * sizeof(real));
    for (size_t n = 0; n < at->rows; n++) {
        const size_t end = block->starts[at->first_row + n + 1];
        size_t i = at->cursors[n];
        for (; i < end && block->columns[i] - first < columns; i++)
            y[(block->columns[i] - first) * lanes + n] = bounded(splat((real)block->y[i]))[0];
        at->cursors[n] = i;
    }
    for (size_t n = at->rows; n < lanes; n++)
        for (size_t d = 0; d < columns; d++)
            y[d * lanes + n] = NAN;
}

static void store_rows(const glm_pass *pass, const glm_block *block, const tile *at) {
    const size_t F = pass->features, P = pass->points;
    const double weight = 1 / (double)P;
    for (size_t first = 0; first < at->rows; first += GROUP) {
        const size_t count = min_size(GROUP, at->rows - first);
        for (size_t f = 0; f < F; f++)
            for (size_t p = 0; p < P; p++) {
                const double *from = at->grad_features + lane_of(at, first, p) + f * GROUP;
                double *to =
                    block->grad_features + f * block->stride + (at->first_row + first) * P + p;
                _Pragma("GCC unroll 4") for (size_t n = 0; n < count; n++) to[n * P] =
                    weight * from[n];
            }
    }
    for (size_t n = 0; n < at->rows; n++) {
        double sum = 0;
        for (size_t p = 0; p < P; p++)
            sum += at->grad_features[lane_of(at, n, p) + F * GROUP];
        if (block->grad_offsets)
            block->grad_offsets[at->first_row + n] = weight * sum;
        block->values[at->first_row + n] = weight * at->values[n];
    }
}
