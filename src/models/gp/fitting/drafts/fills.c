#include "models/gp/fitting/drafts/fills.h"

/* Renewing costs an evaluation. The first fills are far off, so those are renewed at every step. */
enum { STEPS_BETWEEN = 5, FIRST_STEPS = 2 };

void fills_renew(const targets *Y, covariance *features, row_moments rows, matrix weights) {
    for (size_t first = 0; first < Y->data->rows.count; first += features->lanes) {
        const size_t count = min_size(features->lanes, Y->data->rows.count - first);
        const matrix psi = features->kind->expect(features, row_moments_from(rows, first), count);
        matrix_multiply(
            1, transposed(psi), transposed(weights), 0,
            mat_strided(Y->fills + first * Y->mend_stride, count, weights.rows, Y->mend_stride));
    }
}

/* The evaluation has left beta a' L^-1 where the sums were. A draft that may end here keeps its
 * fills, since no evaluation would follow. */
review fills_review(assembly *gp, const climb *so_far) {
    review verdict = REVIEW_CONTINUE;
    if (so_far->settled || so_far->stalled ||
        (so_far->steps > FIRST_STEPS && so_far->steps % STEPS_BETWEEN != 0))
        return verdict;
    for (view *one = gp->views; one < gp->views + gp->view_count; one++) {
        if (!one->fills_gaps)
            continue;
        const matrix weights = mat(one->sums.cross, one->Y.data->columns, one->features->points);
        for (size_t d = 0; d < weights.rows; d++)
            matrix_scale(one->levels.noise_var[one->levels.count > 1 ? d : 0],
                         matrix_rows(weights, d, 1));
        fills_renew(&one->Y, one->features, rows_of_job(one->job, gp->space->rows), weights);
        view_take_up(one);
        verdict = REVIEW_ADJUSTED;
    }
    return verdict;
}
