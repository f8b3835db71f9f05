/* Psi1 and the pair terms. */
#pragma once

#include "kernels/loops/delta.h"

/* prod_q (1 + t)^-1/2, or 0 in lanes past the last row. */
static tile psi_height(const workspace *work, size_t rows_left) {
    tile height;
    for (int r = 0; r < DEPTH; r++) {
        vector product = splat(1);
        for (size_t q = 0; q < work->dims; q++)
            product *= work->dim[q].a.part[r];
        for (int i = 0; i < WIDTH; i++)
            height.part[r][i] = (size_t)r * WIDTH + (size_t)i < rows_left ? sqrt(product[i]) : 0;
    }
    return height;
}

static void expect(const psi_block *block) {
    const workspace work = carve(block);
    const double smallest = exp(-CUTOFF);
    for (size_t first = 0; first < block->lanes; first += TILE) {
        prepare_dims(&work, block, first);
        const tile height = psi_height(&work, first < block->rows ? block->rows - first : 0);
        for (size_t m = 0; m < work.points; m++) {
            vector x[DEPTH] = {0}, power[DEPTH];
            for (size_t q = 0; q < work.dims; q++)
                UNROLLED for (int r = 0; r < DEPTH; r++) {
                    const vector d = work.dim[q].mean.part[r] - work.z[m * work.dims + q];
                    x[r] -= work.dim[q].a.part[r] * d * d;
                }
            UNROLLED for (int r = 0; r < DEPTH; r++) x[r] *= 0.5;
            split_exponential(x, power);
            UNROLLED for (int r = 0; r < DEPTH; r++) {
                const vector psi = height.part[r] * (power[r] * x[r] + power[r]);
                tile_at(block->psi, m, block->lanes, first)->part[r] =
                    choose(psi < smallest, splat(0), psi);
            }
        }
    }
}

/* `out` is at the pair (m, 0). With lanes = 0 the terms are summed over the rows. */
INLINE void forward_pairs(const workspace *work, size_t m, size_t other, const int count,
                          const int degree, size_t lanes, double *out) {
    vector delta[PAIRS_AT_ONCE][DEPTH];
    find_deltas(work, work->w, other, count, delta);
    UNROLLED for (int j = 0; j < count; j++) {
        const size_t pair = other + (size_t)j;
        vector sum = {0};
        expm1_tile(delta[j], degree);
        UNROLLED for (int r = 0; r < DEPTH; r++) {
            const vector both = work->psi[m].part[r] * work->psi[pair].part[r];
            if (lanes)
                tile_at(out, pair, lanes, 0)->part[r] = both * delta[j][r];
            else
                sum = r ? sum + both * delta[j][r] : both * delta[j][r];
        }
        if (!lanes)
            out[pair] += lane_sum(sum);
    }
}

INLINE void forward_point(const workspace *work, size_t m, const int degree, size_t lanes,
                          double *out) {
    size_t other = 0;
    for (; other + PAIRS_AT_ONCE <= m + 1; other += PAIRS_AT_ONCE)
        forward_pairs(work, m, other, PAIRS_AT_ONCE, degree, lanes, out);
    for (; other <= m; other++)
        forward_pairs(work, m, other, 1, degree, lanes, out);
}

INLINE void forward_tile(const workspace *work, size_t lanes, double *out) {
    for (size_t m = 0; m < work->points; m++) {
        double *row = out + pair_count(m) * (lanes ? lanes : 1);
        prepare_point(work, m, work->w);
        switch (degree_for(work->largest[m])) {
        case DEGREE_TINY:
            forward_point(work, m, DEGREE_TINY, lanes, row);
            break;
        case DEGREE_SMALL:
            forward_point(work, m, DEGREE_SMALL, lanes, row);
            break;
        case DEGREE_MEDIUM:
            forward_point(work, m, DEGREE_MEDIUM, lanes, row);
            break;
        case DEGREE_LARGE:
            forward_point(work, m, DEGREE_LARGE, lanes, row);
            break;
        default:
            forward_point(work, m, DEGREE_ANY, lanes, row);
        }
    }
}

static void add_pair_sums(const psi_block *block, double *sums) {
    const workspace work = carve(block);
    for (size_t first = 0; first < block->rows; first += TILE) {
        prepare_dims(&work, block, first);
        prepare_pairs(&work, block, first);
        forward_tile(&work, 0, sums);
    }
}

static void pair_terms(const psi_block *block, double *terms) {
    const workspace work = carve(block);
    const size_t lanes = block->lanes;
    for (size_t first = 0; first < lanes; first += TILE) {
        prepare_dims(&work, block, first);
        prepare_pairs(&work, block, first);
        forward_tile(&work, lanes, terms + first);
    }
}
