#include "models/gp/posterior/anchors.h"

#include <stdlib.h>

/* A missing entry's square is NaN, so it takes the cap, and its precision makes that 0. */
nearest anchors_nearest(const anchor_set *anchors, size_t wanted, const double *y,
                        const double *precision, const double *cap, const guide *guidance,
                        const double *given) {
    enum { RUN = 8 }; /* entries between two looks at the bar */
    const size_t D = anchors->decoded.columns;
    nearest found = {.wanted = wanted};
    for (size_t anchor = 0; anchor < anchors->decoded.rows; anchor++) {
        const double *mean = anchors->decoded.at + anchor * anchors->decoded.stride,
                     furthest = nearest_bar(&found);
        double distance = 0;
        for (size_t q = 0; given && q < guidance->count; q++) {
            const row_prior own = guide_prior(guidance, given, q);
            distance += square(
                (anchors->points.at[anchor * anchors->points.stride + q] - own.centre) / own.sd);
        }
        for (size_t first = 0; first < D && distance < furthest; first += RUN)
            for (size_t d = first, end = min_size(first + RUN, D); d < end; d++) {
                const double squared = square(y[d] - mean[d]);
                distance += precision[d] * (squared < cap[d] ? squared : cap[d]);
            }
        nearest_offer(&found, anchor, distance);
    }
    return found;
}

static size_t widest_dimension(matrix points, const double *weights) {
    size_t widest = 0;
    double most = 0;
    for (size_t q = 0; q < points.columns; q++) {
        double sum = 0, squares = 0;
        for (size_t a = 0; a < points.rows; a++) {
            sum += points.at[a * points.stride + q];
            squares += square(points.at[a * points.stride + q]);
        }
        const double spread = weights[q] * (squares - square(sum) / (double)points.rows);
        widest = spread > most ? q : widest;
        most = fmax(most, spread);
    }
    return widest;
}

static int by_coordinate(const void *left, const void *right, void *dimension) {
    const size_t q = *(const size_t *)dimension;
    const double a = ((const double *)left)[q], b = ((const double *)right)[q];
    return (a > b) - (a < b);
}

/* The anchors that go to the groups before this one. */
static size_t anchors_before(size_t group, size_t groups, size_t anchors) {
    return group * (anchors / groups) + min_size(group, anchors % groups);
}

matrix anchors_by_region(matrix points, const double *weights, size_t groups, pool *memory) {
    const size_t A = points.rows, Q = points.columns;
    const matrix sorted = mat(pool_doubles(memory, A, Q), A, Q),
                 dealt = mat(pool_doubles(memory, A, Q), A, Q);
    if (memory->failed)
        return points;
    matrix_copy(points, sorted);
    for (size_t span = groups; span > 1; span /= 2)
        for (size_t group = 0; group < groups; group += span) {
            const size_t first = anchors_before(group, groups, A);
            const matrix part =
                matrix_rows(sorted, first, anchors_before(group + span, groups, A) - first);
            size_t q = widest_dimension(part, weights);
            qsort_r(part.at, part.rows, Q * sizeof(double), by_coordinate, &q);
        }
    for (size_t a = 0; a < A; a++)
        matrix_copy(matrix_rows(sorted, anchors_before(a % groups, groups, A) + a / groups, 1),
                    matrix_rows(dealt, a, 1));
    return dealt;
}
