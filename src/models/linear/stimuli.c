#include "models/linear/stimuli.h"

#include "base/numbers.h"
#include "models/linear/sample.h"

enum { LEAST_FREEDOM = 4 };
#define LEAST_SHARE 1e-12 /* less is rounding */
#define CHANCE_ERRORS 2.0 /* of the mean correlation between a unit's input and output */

/* Each row less the mean of its stimulus; 0 for a row that has none. `means` [stimuli, m]. */
static void centre_by_stimulus(const paired_sample *rows, const double *counts, matrix means,
                               matrix table) {
    const size_t m = table.columns;
    matrix_zero(means);
    for (size_t row = 0; row < table.rows; row++)
        if (rows->stimulus[row] != NO_STIMULUS)
            vector_add(1 / counts[rows->stimulus[row]], table.at + row * m, m,
                       means.at + rows->stimulus[row] * m);
    for (size_t row = 0; row < table.rows; row++)
        if (rows->stimulus[row] == NO_STIMULUS)
            matrix_zero(matrix_rows(table, row, 1));
        else
            vector_add(-1, means.at + rows->stimulus[row] * m, m, table.at + row * m);
}

static double share_of(double within, double freedom, const recordings *data, double squares) {
    const double share = squares > 0 ? within / freedom * data->rows / squares : 0;
    return share > LEAST_SHARE ? share : 0;
}

/* Noise in one table is independent of the other. So what the two share within a stimulus, unit by
 * unit, is no noise, and is taken out where there is more of it than chance would give. */
static void measure_units(const paired_sample *rows, const recordings *data, double *correlations,
                          repeat_noise *out) {
    const size_t m = data->units;
    for (size_t entry = 0; entry < rows->X.rows * m; entry++) {
        out->of_inputs[entry % m] += square(rows->X.at[entry]);
        out->of_outputs[entry % m] += square(rows->Y.at[entry]);
        correlations[entry % m] += rows->X.at[entry] * rows->Y.at[entry];
    }
    for (size_t i = 0; i < m; i++) {
        const double lengths = sqrt(out->of_inputs[i] * out->of_outputs[i]);
        correlations[i] = lengths > 0 ? correlations[i] / lengths : 0;
    }
    out->is_bound =
        fabs(vector_sum(correlations, m)) > CHANCE_ERRORS * sqrt((double)m / out->freedom);
    const double freedom = out->freedom - out->is_bound;
    for (size_t i = 0; i < m; i++) {
        const double left = out->is_bound ? 1 - square(correlations[i]) : 1;
        out->of_inputs[i] = share_of(left * out->of_inputs[i], freedom, data, data->x.squares[i]);
        out->of_outputs[i] = share_of(left * out->of_outputs[i], freedom, data, data->y.squares[i]);
    }
}

static status measure_with(const problem *job, const recordings *data, pool *passing,
                           repeat_noise *out, failure *error) {
    paired_sample rows;
    TRY(sample_gather(job, data, passing, &rows, error));
    const size_t m = data->units;
    double *counts = pool_doubles(passing, rows.stimuli, 1);
    double *correlations = pool_doubles(passing, m, 1);
    const matrix means = mat(pool_doubles(passing, rows.stimuli, m), rows.stimuli, m);
    TRY(comm_check_pool(job->ranks, passing, error));
    for (size_t row = 0; row < rows.X.rows; row++)
        if (rows.stimulus[row] != NO_STIMULUS)
            counts[rows.stimulus[row]]++;
    const double labelled = vector_sum(counts, rows.stimuli);
    out->stimuli = rows.stimuli;
    if (labelled < (double)(rows.stimuli + LEAST_FREEDOM))
        return STATUS_OK;
    out->freedom = labelled - (double)rows.stimuli;
    out->repeats = vector_dot(counts, counts, rows.stimuli) / labelled;
    centre_by_stimulus(&rows, counts, means, rows.X);
    centre_by_stimulus(&rows, counts, means, rows.Y);
    measure_units(&rows, data, correlations, out);
    return STATUS_OK;
}

status stimuli_measure(const problem *job, const recordings *data, pool *memory, repeat_noise *out,
                       failure *error) {
    *out = (repeat_noise){0};
    if (job->is_only_scored) /* a fold has no labels */
        return STATUS_OK;
    if (!sample_stimulus_column(job).texts)
        return *job->settings->stimulus
                   ? REFUSE(error, "--stimulus: neither %s nor %s has a column of labels named %s",
                            problem_data(job)->source, problem_inputs(job)->source,
                            job->settings->stimulus)
                   : STATUS_OK;
    out->of_inputs = pool_doubles(memory, data->units, 1);
    out->of_outputs = pool_doubles(memory, data->units, 1);
    TRY(comm_check_pool(job->ranks, memory, error));
    pool passing = {0};
    const status result = measure_with(job, data, &passing, out, error);
    pool_free(&passing);
    return result;
}

/* The measured share is the true one times a chi-square variable over its degrees of freedom. */
repeat_term stimuli_likelihood(const repeat_noise *self, size_t unit, double share) {
    const double measured = self->freedom > 0 ? self->of_inputs[unit] : 0, half = self->freedom / 2;
    if (measured == 0 || (self->is_bound && share <= measured))
        return (repeat_term){0};
    const double ratio = measured / share;
    return (repeat_term){.value = half * (log(ratio) + 1 - ratio),
                         .gradient = half * (ratio - 1) / share,
                         .information = half / square(share)};
}

double stimuli_input_share(const repeat_noise *self, size_t units) {
    return self->freedom > 0 ? vector_sum(self->of_inputs, units) / (double)units : 0;
}
