/* The two passes over this rank's rows, a block at a time. W = L^-1 Psi1' is formed before anything
 * is squared, which is what keeps the bound exact where K is nearly singular. */
#include <string.h>

#include "base/numbers.h"
#include "models/gp/stages.h"

void rows_take_memory(bound *F, pool *memory) {
    enum { MOST_LANES = 192, MOST_LANES_WITH_GAPS = 512, TERM_DOUBLES = 1 << 18 };
    const size_t M = F->points, Q = F->dims, rows = max_size(1, F->Y.data->rows.count);
    const size_t most = !F->gaps ? MOST_LANES
                        : !F->uncertain
                            ? MOST_LANES_WITH_GAPS
                            : min_size(MOST_LANES_WITH_GAPS, 1 + TERM_DOUBLES / pair_count(M));
    const size_t blocks = (rows + most - 1) / most;
    const size_t lanes = round_up((rows + blocks - 1) / blocks, F->kernels->tile);
    const size_t gap_lanes = F->gaps ? lanes : 0;
    F->block =
        (bound_block){.lanes = lanes,
                      .mean = pool_doubles(memory, Q, lanes),
                      .t = pool_doubles(memory, Q, lanes),
                      .of_mean = pool_doubles(memory, Q, lanes),
                      .of_t = pool_doubles(memory, Q, lanes),
                      .psi = pool_doubles(memory, M, lanes),
                      .W = pool_doubles(memory, M, lanes),
                      .of_psi = pool_doubles(memory, M, lanes),
                      .Y = pool_doubles(memory, round_up(rows, lanes), F->Y.data->columns),
                      .scratch = pool_doubles(memory, psi_scratch_length(Q, M), 1),
                      .mask = pool_doubles(memory, F->Y.pattern_count, gap_lanes),
                      .terms = pool_doubles(memory, F->uncertain ? pair_count(M) : 0, gap_lanes),
                      .by_row = pool_doubles(memory, gap_lanes, M),
                      .of_by_row = pool_doubles(memory, gap_lanes, M),
                      .picked = pool_doubles(memory, gap_lanes, M),
                      .of_picked = pool_doubles(memory, gap_lanes, M),
                      .list = pool_take(memory, gap_lanes, sizeof(size_t))};
}

/* The targets of the block that begins at row `first`. */
static matrix targets_of(const bound *F, size_t first, size_t rows) {
    const size_t D = F->Y.data->columns;
    return mat_strided(F->block.Y + first * D, D, rows, F->block.lanes);
}

void rows_load_targets(bound *F) {
    const size_t D = F->Y.data->columns;
    for (size_t n = 0; n < F->Y.data->rows.count; n++) {
        const size_t lane = n % F->block.lanes;
        const matrix block = targets_of(F, n - lane, 1);
        targets_load(&F->Y, n, 1, F->projected);
        matrix_transpose(mat(F->projected, 1, D), mat_strided(block.at + lane, D, 1, block.stride));
    }
}

/* Loads the rows from `first`, and finds their psi and W. */
static psi_block begin_block(bound *F, const gp_point *at, size_t first) {
    const bound_block *block = &F->block;
    const size_t M = F->points, Q = F->dims, stride = block->lanes;
    const size_t rows = min_size(stride, F->Y.data->rows.count - first);
    const psi_block view = {.lanes = round_up(rows, F->kernels->tile),
                            .rows = rows,
                            .dims = Q,
                            .points = M,
                            .inducing = at->inducing,
                            .mean = block->mean,
                            .t = block->t,
                            .psi = block->psi,
                            .scratch = block->scratch};
    for (size_t q = 0; q < Q; q++) {
        const double centre = at->centre ? at->centre[q] : 0,
                     stretch = at->stretch ? at->stretch[q] : 1;
        for (size_t n = 0; n < view.lanes; n++) {
            const size_t row = first + min_size(n, rows - 1);
            block->mean[q * view.lanes + n] =
                (at->mean[row * at->mean_stride + q] - centre) * stretch;
            block->t[q * view.lanes + n] = at->var ? at->var[row * Q + q] * stretch * stretch : 0;
        }
    }
    F->kernels->expect(&view);
    memcpy(block->W, block->psi, M * view.lanes * sizeof(double));
    matrix_triangular_multiply(FROM_LEFT, mat(F->whitener, M, M), mat(block->W, M, view.lanes));
    if (!F->gaps)
        return view;
    for (size_t n = 0; n < view.lanes; n++) {
        for (size_t g = 0; g < F->Y.pattern_count; g++)
            block->mask[g * view.lanes + n] =
                n < rows && targets_observed(&F->Y, first + n, F->Y.patterns[g].first);
        for (size_t m = 0; m < M; m++)
            block->by_row[n * M + m] = block->W[m * view.lanes + n];
    }
    return view;
}

/* Lists the block's rows that set a pattern apart (its missing rows if it is mostly observed, else
 * its observed ones), and gives their W. */
static matrix pick_rows(const bound *F, const psi_block *view, size_t g) {
    const bound_block *block = &F->block;
    const size_t M = F->points;
    size_t count = 0;
    for (size_t n = 0; n < view->rows; n++) {
        block->list[count] = n;
        count += (block->mask[g * view->lanes + n] == 0) == F->Y.patterns[g].mostly_observed;
    }
    for (size_t i = 0; i < count; i++)
        memcpy(block->picked + i * M, block->by_row + block->list[i] * M, M * sizeof(double));
    return mat(block->picked, count, M);
}

static double sign_of(const pattern *group) {
    return group->mostly_observed ? -1 : 1;
}

static matrix gram_of(const bound *F, size_t g) {
    return mat(F->sums.gram + g * F->points * F->points, F->points, F->points);
}

static void forward_with_gaps(bound *F, const psi_block *view) {
    const size_t G = F->Y.pattern_count, pairs = pair_count(F->points);
    for (size_t g = 0; g < G; g++)
        matrix_gram(sign_of(&F->Y.patterns[g]), transposed(pick_rows(F, view, g)), 1,
                    gram_of(F, g));
    if (!F->uncertain)
        return;
    F->kernels->pair_terms(view, F->block.terms);
    matrix_multiply(1, mat(F->block.mask, G, view->lanes),
                    transposed(mat(F->block.terms, pairs, view->lanes)), 1,
                    mat(F->sums.pairs, G, pairs));
}

bool rows_forward(bound *F, const gp_point *at) {
    const size_t M = F->points, D = F->Y.data->columns;
    const matrix all_rows = mat(F->square, M, M);
    memset(all_rows.at, 0, M * M * sizeof(double));
    for (size_t first = 0; first < F->Y.data->rows.count; first += F->block.lanes) {
        if (problem_tick(F->job, 0))
            return false;
        const psi_block view = begin_block(F, at, first);
        const matrix W = mat_strided(F->block.W, M, view.rows, view.lanes);
        matrix_gram(1, W, 1, all_rows);
        matrix_multiply(1, targets_of(F, first, view.rows), transposed(W), 1,
                        mat(F->sums.cross, D, M));
        if (F->gaps)
            forward_with_gaps(F, &view);
        else if (F->uncertain)
            F->kernels->add_pair_sums(&view, F->sums.pairs);
    }
    for (size_t g = 0; g < F->Y.pattern_count; g++)
        if (F->Y.patterns[g].mostly_observed)
            matrix_add(1, all_rows, gram_of(F, g));
    return true;
}

static void backward_with_gaps(bound *F, const psi_block *view, psi_slopes *slopes) {
    const bound_block *block = &F->block;
    const size_t M = F->points, G = F->Y.pattern_count, pairs = pair_count(M);
    memset(block->of_by_row, 0, view->rows * M * sizeof(double));
    for (size_t g = 0; g < G; g++) {
        const matrix picked = pick_rows(F, view, g);
        matrix_multiply(2 * sign_of(&F->Y.patterns[g]), picked, gram_of(F, g), 0,
                        mat(block->of_picked, picked.rows, M));
        for (size_t i = 0; i < picked.rows; i++)
            vector_add(1, block->of_picked + i * M, M, block->of_by_row + block->list[i] * M);
    }
    for (size_t m = 0; m < M; m++)
        for (size_t n = 0; n < view->rows; n++)
            block->of_psi[m * view->lanes + n] += block->of_by_row[n * M + m];
    if (!F->uncertain)
        return;
    matrix_multiply(1, transposed(mat(F->sums.pairs, G, pairs)), mat(block->mask, G, view->lanes),
                    0, mat(block->terms, pairs, view->lanes));
    slopes->of_pairs = block->terms;
    slopes->per_row = true;
}

static void end_block(bound *F, const psi_block *view, double *of_rows) {
    const size_t Q = F->dims;
    for (size_t q = 0; q < Q; q++) {
        double of_log_stretch = 0;
        for (size_t n = 0, i = q * view->lanes; n < view->rows; n++, i++) {
            of_log_stretch +=
                F->block.of_mean[i] * view->mean[i] + 2 * F->block.of_t[i] * view->t[i];
            if (of_rows) {
                of_rows[n * 2 * Q + q] = F->block.of_mean[i];
                of_rows[n * 2 * Q + Q + q] = F->block.of_t[i];
            }
        }
        F->of_log_stretch[q] += of_log_stretch;
    }
}

/* dF/dPsi1 = 2 W' (H L^-1) + Y (beta a' L^-1) */
bool rows_backward(bound *F, const gp_point *at, double *of_rows) {
    const bound_block *block = &F->block;
    const size_t M = F->points, D = F->Y.data->columns;
    const matrix all_rows = mat(F->square, M, M), projected = mat(F->projected, D, M);
    memset(all_rows.at, 0, M * M * sizeof(double));
    for (size_t g = 0; g < F->Y.pattern_count; g++)
        if (F->Y.patterns[g].mostly_observed)
            matrix_add(1, gram_of(F, g), all_rows);
    matrix_copy_scaled(1 / at->noise, mat(F->sums.cross, D, M), projected);
    matrix_triangular_multiply(FROM_RIGHT, mat(F->whitener, M, M), projected);
    for (size_t first = 0; first < F->Y.data->rows.count; first += block->lanes) {
        if (problem_tick(F->job, 0))
            return false;
        const psi_block view = begin_block(F, at, first);
        psi_slopes slopes = {.of_psi = block->of_psi,
                             .of_pairs = F->uncertain ? F->sums.pairs : NULL,
                             .mean = block->of_mean,
                             .t = block->of_t,
                             .inducing = F->slopes->of_inducing};
        matrix_multiply(2, transposed(all_rows), mat(block->W, M, view.lanes), 0,
                        mat(block->of_psi, M, view.lanes));
        matrix_multiply(1, transposed(projected), targets_of(F, first, view.rows), 1,
                        mat_strided(block->of_psi, M, view.rows, view.lanes));
        if (F->gaps)
            backward_with_gaps(F, &view, &slopes);
        F->kernels->carry_back(&view, &slopes);
        end_block(F, &view, of_rows ? of_rows + first * 2 * F->dims : NULL);
    }
    return true;
}
