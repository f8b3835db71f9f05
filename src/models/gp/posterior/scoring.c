#include "models/gp/posterior/scoring.h"

#include <string.h>

#include "base/numbers.h"

void scoring_add_information(matrix J, const double *curvature, double *scratch, matrix P) {
    const matrix weighted = mat(scratch, J.rows, J.columns);
    matrix_copy_scaled_rows(curvature, J, weighted);
    matrix_multiply(1, transposed(weighted), J, 1, P);
}

/* Written out, because at these sizes a call of LAPACK costs several times as much. */
double scoring_solve(matrix P, double least_pivot, double *step) {
    const size_t Q = P.rows;
    double gain = 0;
    for (size_t q = 0; q < Q; q++) {
        double *row = P.at + q * P.stride;
        for (size_t r = 0; r <= q; r++) {
            const double *earlier = P.at + r * P.stride;
            double rest = row[r];
            for (size_t k = 0; k < r; k++)
                rest -= row[k] * earlier[k];
            row[r] = r < q ? rest / earlier[r] : sqrt(rest > least_pivot ? rest : least_pivot);
            step[q] -= r < q ? row[r] * step[r] : 0;
        }
        for (size_t r = q + 1; r < Q; r++)
            row[r] = 0;
        step[q] /= row[q];
        gain += square(step[q]);
    }
    for (size_t q = Q; q-- > 0;) {
        for (size_t r = q + 1; r < Q; r++)
            step[q] -= P.at[r * P.stride + q] * step[r];
        step[q] /= P.at[q * P.stride + q];
    }
    return gain;
}

scoring scoring_begin(const scoring_rule *rule, size_t dims, double *point, double *step) {
    memset(step, 0, dims * sizeof *step);
    return (scoring){rule, dims, point, step, .misfit = INFINITY};
}

scoring_state scoring_take(scoring *self, double misfit) {
    if (!(misfit < self->misfit)) {
        matrix_scale(self->rule->shortening, mat(self->step, 1, self->dims));
        return isfinite(self->misfit) && self->misses++ < self->rule->most_misses ? SCORING_RETRY
                                                                                  : SCORING_DONE;
    }
    for (size_t q = 0; q < self->dims; q++)
        self->point[q] += self->step[q];
    self->misfit = misfit;
    self->misses = 0;
    return self->is_last || self->steps++ == self->rule->most_steps ? SCORING_DONE : SCORING_SOLVE;
}

void scoring_propose(scoring *self, double gain) {
    double longest = 0;
    for (size_t q = 0; q < self->dims; q++)
        longest = fabs(self->step[q]) > longest ? fabs(self->step[q]) : longest;
    if (longest > self->rule->longest_step)
        matrix_scale(self->rule->longest_step / longest, mat(self->step, 1, self->dims));
    self->is_last = gain < self->rule->least_gain;
}
