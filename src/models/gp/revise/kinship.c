/* The distance between two columns is 1 - |correlation|. Three or more that are merely alike are
 * what a latent dimension is for, so only pairs can be partners. */
#include "models/gp/revise/kinship.h"

#include "base/nearest.h"

#define COPY_DISTANCE 1e-4
#define PARTNER_DISTANCE 0.3
#define PARTNER_GAP 2.0 /* every other column is so many times further from both */

enum { LEAST_ROWS = 10 }; /* that two columns have in common */

/* With fewer cells in a row, two columns may well be all that shows a true dimension. */
#define LEAST_CELLS_A_ROW 9.5

/* Sums over the rows that have both columns. Each is [C, C]. */
typedef struct {
    matrix count, sum, squares, products;
} pair_sums;

static double distance_between(const pair_sums *of, size_t a, size_t b) {
    const size_t ab = a * of->count.columns + b, ba = b * of->count.columns + a;
    const double n = of->count.at[ab], *sum = of->sum.at;
    const double spreads =
        (n * of->squares.at[ab] - square(sum[ab])) * (n * of->squares.at[ba] - square(sum[ba]));
    return n >= LEAST_ROWS && spreads > 0
               ? 1 - fabs(n * of->products.at[ab] - sum[ab] * sum[ba]) / sqrt(spreads)
               : 1;
}

static bool sum_pairs(matrix sample, pool *memory, pair_sums *of) {
    const size_t n = sample.rows, C = sample.columns;
    matrix *const sums[] = {&of->count, &of->sum, &of->squares, &of->products};
    for (size_t i = 0; i < COUNT_OF(sums); i++)
        *sums[i] = mat(pool_doubles(memory, C, C), C, C);
    const matrix seen = mat(pool_doubles(memory, n, C), n, C),
                 cells = mat(pool_doubles(memory, n, C), n, C);
    if (memory->failed)
        return false;
    for (size_t i = 0; i < n * C; i++) {
        seen.at[i] = !isnan(sample.at[i]);
        cells.at[i] = isnan(sample.at[i]) ? 0 : sample.at[i];
    }
    matrix_multiply(1, transposed(seen), seen, 0, of->count);
    matrix_multiply(1, transposed(cells), seen, 0, of->sum);
    matrix_multiply(1, transposed(cells), cells, 0, of->products);
    for (size_t i = 0; i < n * C; i++)
        cells.at[i] = square(cells.at[i]);
    matrix_multiply(1, transposed(cells), seen, 0, of->squares);
    return true;
}

/* Itself if there is none. */
static size_t favourite_of(const pair_sums *of, const kinship *kin, size_t c) {
    nearest found = {.wanted = 2};
    for (size_t other = 0; other < of->count.rows; other++)
        if (other != c && kin->original[other] == other)
            nearest_offer(&found, other, distance_between(of, c, other));
    return found.count == found.wanted && found.distance[0] < PARTNER_DISTANCE &&
                   found.distance[1] > PARTNER_GAP * found.distance[0]
               ? found.index[0]
               : c;
}

bool kinship_find(matrix sample, pool *memory, kinship *out) {
    const size_t C = sample.columns;
    *out = (kinship){pool_take(memory, C, sizeof(size_t)), pool_take(memory, C, sizeof(size_t))};
    size_t *favourite = pool_take(memory, C, sizeof *favourite), originals = 0;
    pair_sums of;
    if (!sum_pairs(sample, memory, &of))
        return false;
    for (size_t c = 0; c < C; c++) {
        size_t first = 0;
        while (first < c &&
               (out->original[first] != first || distance_between(&of, first, c) > COPY_DISTANCE))
            first++;
        out->original[c] = first;
        originals += first == c;
    }
    for (size_t c = 0; c < C && originals == 1;
         c++) /* then the copies are all that there is to fit */
        out->original[c] = c;
    const bool has_witnesses = matrix_trace(of.count) >= LEAST_CELLS_A_ROW * (double)sample.rows;
    for (size_t c = 0; c < C; c++)
        favourite[c] = has_witnesses && out->original[c] == c ? favourite_of(&of, out, c) : c;
    for (size_t c = 0; c < C; c++)
        out->partner[c] = favourite[favourite[c]] == c ? favourite[c] : c;
    return true;
}
