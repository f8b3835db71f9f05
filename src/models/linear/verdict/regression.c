#include "models/linear/verdict/regression.h"

#include "base/numbers.h"
#include "models/linear/verdict/noise_null.h"

enum { MOST_ROWS_LEFT_OUT = 3, LEAST_FREEDOM_TO_SPARE = 5 };
#define INFLUENTIAL_BY_CHANCE \
    0.05                     /* about how often Gaussian rows have one that counts as influential */
#define LEAST_INFLUENCE 0.02 /* of the top eigenvalue: a lighter row cannot decide the test */

typedef struct {
    residuals left;
    correlation_draws chance;
    noise_null noisy;
    double *variance_ratios; /* [m] */
} tester;

static tester tester_create(const problem *job, pool *memory) {
    const size_t m = problem_data(job)->columns;
    return (tester){.left = residuals_create(job, memory),
                    .chance = correlation_create(m, memory),
                    .noisy = noise_null_create(m, memory),
                    .variance_ratios = pool_doubles(memory, m, 1)};
}

static size_t effective_rows(const residuals *left, const test_data *from) {
    return residuals_effective_rows(left, from, fmax(left->kurtosis_ratio, 1));
}

/* A Gaussian row's share is a Beta(1/2, (nu - 1)/2) variable. */
static bool has_influential_row(const residuals *left, const test_data *from) {
    if (left->freedom < LEAST_FREEDOM_TO_SPARE)
        return false;
    const double limit =
        1 - pow(INFLUENTIAL_BY_CHANCE / (double)from->rows, 2 / (left->freedom - 1));
    return left->influence > fmax(limit, LEAST_INFLUENCE);
}

static void leave_out(test_data *from, global_row row) {
    const shard mine = problem_data(from->job)->rows;
    if (shard_holds(mine, row))
        from->uses_row[row - mine.first] = false;
    from->rows--;
}

/* Each output's variance over that of its residual. */
static void find_variance_ratios(tester *self, const test_data *from) {
    const residuals *left = &self->left;
    const double fitted_away = left->freedom / (double)(from->rows - 1);
    for (size_t i = 0, count = 0; i < from->units; i++)
        if (left->weight[i] > 0)
            self->variance_ratios[count++] = square(left->weight[i]) * fitted_away;
}

/* One row that is noisy in many units is a hidden input too, but no sign of a missing unit. */
static status test_with(test_data *from, pool *passing, evidence *out, failure *error) {
    const comm *ranks = from->job->ranks;
    tester self = tester_create(from->job, passing);
    const residuals *left = &self.left;
    TRY(comm_check_pool(ranks, passing, error));
    global_row influential_row = NO_ROW;
    for (int left_out = 0;; left_out++) {
        TRY(residuals_regress(&self.left, from, error));
        *out = evidence_of_nothing(left->units);
        if (left->units < 2)
            return STATUS_OK;
        TRY(residuals_survey(&self.left, from, error));
        out->p_value =
            correlation_p_value(&self.chance, effective_rows(left, from), left->units, left->top);
        if (comm_least(ranks, left_out < MOST_ROWS_LEFT_OUT && has_influential_row(left, from)) ==
            0)
            break;
        influential_row = out->p_value <= VERDICT_LEVEL ? left->most_influential : influential_row;
        leave_out(from, left->most_influential);
    }
    out->plain_p = out->p_value;
    out->influential_row = out->plain_p <= VERDICT_LEVEL ? NO_ROW : influential_row;
    find_variance_ratios(&self, from);
    if (out->plain_p < VERDICT_BORDERLINE && comm_is_root(ranks))
        noise_null_test(&self.noisy, left, from, &self.chance, self.variance_ratios, out);
    TRY(verdict_check_stop(from->job, error));
    out->detectable = correlation_detectable(&self.chance, effective_rows(left, from), left->units,
                                             self.variance_ratios);
    return STATUS_OK;
}

status regression_test(test_data *from, evidence *out, failure *error) {
    pool passing = {0};
    const status result = test_with(from, &passing, out, error);
    pool_free(&passing);
    return result;
}

double regression_bytes(const problem *job) {
    pool untouched = {0};
    tester_create(job, &untouched);
    const double of_lapack = 2 * sizeof(double) * square(2 * (double)problem_data(job)->columns);
    const double bytes = untouched.bytes + of_lapack;
    pool_free(&untouched);
    return bytes;
}
