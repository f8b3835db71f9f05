/* Which test suits the tables, and what its figures come to. */
#include "models/linear/verdict/verdict.h"

#include "base/numbers.h"
#include "models/linear/verdict/duplicate_rows.h"
#include "models/linear/verdict/panel.h"
#include "models/linear/verdict/regression.h"
#include "models/linear/verdict/symmetry.h"

enum {
    ENOUGH_FREEDOM = 12, /* rows beyond m + 1: with fewer, the regression has too little power */
    LEAST_SYMMETRY_ROWS = 12,   /* with fewer, the units' noises cannot be measured */
    MOST_REGRESSED_UNITS = 1000 /* unless the fit itself holds an m x m matrix */
};
#define EQUAL_VARIANCES 1.02 /* the largest over the least, allowing for rounded entries */
#define MANY_DUPLICATES 0.02 /* of the rows */

/* A test that could miss a stronger input cannot say "none found". */
#define LARGEST_DETECTABLE 0.2

/* The regression assumes less, and so is used wherever it can be. */
static test_kind choose_test(global_row rows, size_t units, size_t lacking) {
    const bool has_freedom = rows >= units + 1 + min_size(units, ENOUGH_FREEDOM);
    const bool affordable =
        units <= MOST_REGRESSED_UNITS || recordings_reducible((double)rows, (double)units);
    if (has_freedom && affordable)
        return TEST_REGRESSION;
    const global_row taken = rows < PANEL_ROWS ? rows : PANEL_ROWS;
    return taken >= LEAST_SYMMETRY_ROWS + lacking ? TEST_SYMMETRY : TEST_NONE;
}

static obstacle find_obstacle(const verdict *self) {
    const evidence *found = &self->found;
    if (found->units < 2)
        return OBSTACLE_FEW_UNITS;
    if (self->test == TEST_NONE)
        return OBSTACLE_FEW_ROWS;
    if (found->p_value < VERDICT_BORDERLINE && self->duplicated_share >= MANY_DUPLICATES)
        return OBSTACLE_DUPLICATE_ROWS;
    if (found->plain_p <= VERDICT_LEVEL && self->test == TEST_SYMMETRY && self->is_standardized)
        return OBSTACLE_STANDARDIZED;
    if (found->p_value <= VERDICT_LEVEL)
        return OBSTACLE_NONE;
    if (found->influential_row != NO_ROW)
        return OBSTACLE_INFLUENTIAL_ROW;
    if (found->p_value < VERDICT_BORDERLINE)
        return OBSTACLE_BORDERLINE;
    if (found->plain_p < VERDICT_BORDERLINE &&
        (double)found->noticed < VERDICT_POWER * (double)max_size(found->hidden_in_turn, 1))
        return OBSTACLE_INPUT_NOISE;
    return found->detectable > LARGEST_DETECTABLE ? OBSTACLE_LOW_POWER : OBSTACLE_NONE;
}

/* A extreme input would spoil its column as a regressor, and so make a recorded unit a hidden one.
 */
static void leave_out_extreme_rows(test_data *from) {
    const problem *job = from->job;
    for (size_t row = 0; row < problem_data(job)->rows.count; row++) {
        from->uses_row[row] =
            !extremes_in_row(problem_extremes(job, TABLE_DATA), problem_data(job), row) &&
            !extremes_in_row(problem_extremes(job, TABLE_INPUTS), problem_inputs(job), row);
        from->rows += from->uses_row[row];
    }
    comm_sum_integers(job->ranks, &from->rows, 1);
}

/* Dividing each output by its own spread makes symmetric connections asymmetric. */
static bool is_standardized(const recordings *data) {
    double least = INFINITY, most = 0;
    for (size_t i = 0; i < data->units; i++)
        if (!data->y.constant[i]) {
            least = fmin(least, data->y.squares[i]);
            most = fmax(most, data->y.squares[i]);
        }
    return most < EQUAL_VARIANCES * least;
}

static status test_and_answer(test_data *from, const recordings *data, const duplicates *repeated,
                              pool *passing, verdict *out, failure *error) {
    const comm *ranks = from->job->ranks;
    const shard rows = problem_data(from->job)->rows;
    from->uses_row = pool_take(passing, rows.count, sizeof(bool));
    from->lacks_output = pool_take(passing, from->units, sizeof(bool));
    TRY(comm_check_pool(ranks, passing, error));
    for (size_t i = 0; i < from->units; i++) {
        from->lacks_output[i] =
            !data->x.constant[i] && (data->y.constant[i] || repeated->is_suspect[i]);
        from->lacking += from->lacks_output[i];
    }
    leave_out_extreme_rows(from);
    *out = (verdict){.test = choose_test(from->rows, from->units, from->lacking),
                     .is_standardized = is_standardized(data),
                     .found = evidence_of_nothing(from->units),
                     .measured_noise = stimuli_input_share(from->repeated, from->units),
                     .extreme_rows = rows.total - from->rows};
    if (out->test == TEST_REGRESSION)
        TRY(regression_test(from, &out->found, error));
    if (out->test == TEST_SYMMETRY)
        TRY(symmetry_test(from, &out->found, error));
    comm_broadcast(ranks, out, sizeof *out);
    if (out->found.p_value < VERDICT_BORDERLINE)
        TRY(duplicate_rows_measure(from->job, passing, &out->duplicated_share, error));
    out->because = find_obstacle(out);
    out->says = out->because != OBSTACLE_NONE         ? ANSWER_CANNOT_TELL
                : out->found.p_value <= VERDICT_LEVEL ? ANSWER_MISSING
                                                      : ANSWER_NONE_FOUND;
    return STATUS_OK;
}

status verdict_make(const problem *job, const recordings *data, const duplicates *repeated,
                    const repeat_noise *measured, verdict *out, failure *error) {
    test_data from = {.job = job,
                      .units = data->units,
                      .is_constant = data->y.constant,
                      .repeats = repeated->of_output,
                      .is_duplicate = repeated->of_both,
                      .repeated = measured};
    pool passing = {0};
    const status result = test_and_answer(&from, data, repeated, &passing, out, error);
    pool_free(&passing);
    return result;
}

/* Without its extreme rows, a table may fall to the symmetry test. */
double verdict_bytes(const problem *job) {
    const table *data = problem_data(job);
    const test_kind test = choose_test(data->rows.total, data->columns, 0);
    return (double)(9 * data->rows.count + data->columns) +
           fmax(test == TEST_REGRESSION ? regression_bytes(job) : 0, symmetry_bytes(job));
}
