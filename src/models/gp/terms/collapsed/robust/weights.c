#include "models/gp/terms/collapsed/robust/weights.h"

#include "base/numbers.h"

/* Freedoms rise in equal ratios from the least, below which the noise has hardly a variance, to
 * about 10,000, which is as good as Gaussian. */
#define LEAST_FREEDOM 4.0
#define FREEDOM_RATIO 1.3
#define MOST_USUAL_DOUBT 4.0 /* a cell: so that a few rows do not set the mean */

/* Times the squares. With more, a noisy row could escape to where the functions know nothing. */
#define MOST_FORGIVEN 2.0

enum { FREEDOMS = 31, ROUNDS = 3, RESCALINGS = 3 };

void weights_forgive_edges(const comm *ranks, row_misfit *rows, size_t count) {
    enum { DOUBT, CELLS, SUMS };
    double sums[SUMS] = {0};
    for (size_t n = 0; n < count; n++) {
        sums[DOUBT] += rows[n].cells * fmin(MOST_USUAL_DOUBT, rows[n].doubt / rows[n].cells);
        sums[CELLS] += rows[n].cells;
    }
    comm_sum(ranks, sums, SUMS);
    for (row_misfit *row = rows; row < rows + count; row++) {
        const double unusual = fmax(0, row->doubt / row->cells - 2 * sums[DOUBT] / sums[CELLS]);
        row->squares =
            fmin(row->squares, fmax(row->cells, row->squares / fmin(MOST_FORGIVEN, 1 + unusual)));
    }
}

/* The factor's own EM step is slow when rows have many cells. This one has the same fixed point,
 * where the weights' mean is 1. */
static void rescale(const comm *ranks, row_misfit *rows, size_t count, const noise_law *law) {
    enum { SQUARES, CELLS, SUMS };
    double sums[SUMS] = {0};
    for (const row_misfit *row = rows; row < rows + count; row++) {
        const double weight = law_weight(law, row->cells, row->squares);
        sums[SQUARES] += weight * row->squares;
        sums[CELLS] += weight * row->cells;
    }
    comm_sum(ranks, sums, SUMS);
    for (size_t n = 0; n < count && sums[SQUARES] > 0; n++)
        rows[n].squares *= sums[CELLS] / sums[SQUARES];
}

static double freedom_at(size_t index) {
    return LEAST_FREEDOM * pow(FREEDOM_RATIO, (double)index);
}

static double best_freedom(const comm *ranks, const row_misfit *rows, size_t count) {
    double likelihood[FREEDOMS] = {0};
    for (size_t i = 0; i < FREEDOMS; i++) {
        const noise_law law = {.freedom = freedom_at(i)};
        double height = 0;
        for (size_t n = 0; n < count; n++) {
            if (n == 0 || rows[n].cells != rows[n - 1].cells)
                height = law_height(&law, rows[n].cells);
            likelihood[i] += height - law_fall(&law, rows[n].cells, rows[n].squares);
        }
    }
    comm_sum(ranks, likelihood, FREEDOMS);
    size_t best = 0;
    for (size_t i = 1; i < FREEDOMS; i++)
        best = likelihood[i] >= likelihood[best] ? i : best;
    return freedom_at(best);
}

void weights_fit_law(const comm *ranks, row_misfit *rows, size_t count, noise_law *law) {
    for (int round = 0; round < ROUNDS; round++) {
        if (round > 0)
            law->freedom = best_freedom(ranks, rows, count);
        for (int i = 0; i < RESCALINGS; i++)
            rescale(ranks, rows, count, law);
    }
}
