#include "models/linear/fitter.h"

#include <string.h>

#include "base/numbers.h"
#include "models/linear/correlated_inputs.h"

enum { FEW_ROWS_A_FACTOR = 8 };

static size_plan plan_sizes(const problem *job, network_parts has, bool is_rival) {
    const size_t m = problem_data(job)->columns, n = problem_data(job)->rows.total;
    size_plan plan = {.is_rival = is_rival,
                      .asked_factors = job->settings->factors.value,
                      .asked_hidden = is_rival ? 0 : job->settings->hidden.value};
    size_t factors = min_size(plan.asked_factors, m); /* more than one a unit add nothing */
    plan.few_rows = !recordings_reducible((double)n, (double)m) || n < FEW_ROWS_A_FACTOR * factors;
    /* With few rows, a spare factor would ruin the rival's predictions. */
    plan.ard = job->settings->ard || (is_rival && plan.few_rows);
    /* With nearly as many factors as rows any data fit exactly, so ARD starts at half. */
    if (plan.ard)
        factors = min_size(factors, max_size(1, n / 2));
    plan.most =
        (capacity){.units = m,
                   .factors = factors,
                   .hidden = min_size(plan.asked_hidden, factors), /* they act through those */
                   .noises = has.unit_noises ? m : 1,
                   .input_noises = has.input_noise ? m : 0};
    return plan;
}

enum {
    PROGRESS_LENGTH = sizeof(progress) / sizeof(double),
    LIMITS_LENGTH = sizeof(hidden_limits) / sizeof(double)
};

/* Up to the limits. */
static size_t state_length(capacity most) {
    return PROGRESS_LENGTH + 2 * position_parametrisation_length(most) + position_x_length(most);
}

static fit_state state_at(double *numbers, capacity most) {
    double *parametrisation_numbers = numbers + PROGRESS_LENGTH;
    double *kept = parametrisation_numbers + position_parametrisation_length(most);
    return (fit_state){.search = (progress *)numbers,
                       .parametrisation_numbers = parametrisation_numbers,
                       .hidden = (hidden_limits *)(numbers + state_length(most)),
                       .kept = {.most = most,
                                .parametrisation_numbers = kept,
                                .x = kept + position_parametrisation_length(most)}};
}

/* The data have rank min(n, 2m + 1). Rows or units beyond that must not loosen the tolerance. */
double fitter_entries(const fitter *self) {
    const recordings *data = &self->data;
    const double m = (double)data->units, rank = fmin(data->rows, 2 * m + 1);
    return rank * fmin(m, 2 * rank);
}

static status prepare_input_noise(fitter *self, pool *memory, failure *error) {
    const recordings *data = &self->data;
    self->measured = self->repeated;
    self->measured.of_inputs = pool_doubles(memory, data->units, 1);
    TRY(correlated_inputs_fit(self->job, data, &self->net, error));
    TRY(comm_check_pool(data->ranks, memory, error));
    for (size_t i = 0; i < data->units && self->repeated.freedom > 0; i++)
        self->measured.of_inputs[i] = self->repeated.of_inputs[i] * data->x.squares[i] /
                                      data->rows / self->net.observed_var[i];
    return STATUS_OK;
}

status fitter_create(fitter *self, const problem *job, size_plan plan, network_parts has,
                     scaling wanted, pool *memory, failure *error) {
    const capacity most = plan.most;
    const network largest = {.units = most.units,
                             .factors = most.factors,
                             .hidden = most.hidden,
                             .has = has,
                             .input_var = 1,
                             .components =
                                 has.input_noise ? correlated_most_components(most.units) : 0};
    const double bytes_before = memory->bytes;
    *self = (fitter){.job = job,
                     .plan = plan,
                     .net = network_create(largest, memory),
                     .likely = likelihood_create(&self->data, &largest, memory),
                     .room = scratch_create(most.units, most.factors, most.hidden, memory)};
    double *state = pool_doubles(memory, state_length(most) + LIMITS_LENGTH, 1);
    self->work_bytes = memory->bytes - bytes_before;
    TRY(recordings_gather(job, wanted, memory, &self->data, error)); /* checks the pool */

    self->state = state_at(state, most);
    *self->state.hidden = (hidden_limits){0, (double)most.hidden};
    memcpy(self->net.observed_mean, self->data.x.mean, most.units * sizeof(double));
    TRY(stimuli_measure(job, &self->data, memory, &self->repeated, error));
    return has.input_noise ? prepare_input_noise(self, memory, error) : STATUS_OK;
}

status fitter_open(const problem *job, bool is_rival, pool *memory, model *out, failure *error) {
    const bool by_column = job->settings->noise_model.value == NOISE_COLUMN;
    const network_parts has = {.offsets = is_rival || job->settings->offsets,
                               .unit_noises = is_rival || by_column,
                               .input_noise =
                                   !is_rival && settings_have_input_noise(job->settings)};
    const size_plan plan = plan_sizes(job, has, is_rival);
    const capacity most = plan.most;
    fitter *self = pool_take(memory, 1, sizeof *self);
    TRY(comm_check_pool(job->ranks, memory, error));
    TRY(fitter_create(self, job, plan, has, SCALE_BY_SPREAD, memory, error));
    *out = (model){.self = self,
                   .shared = position_x_length(most),
                   .calibrated = position_x_length(
                       most), /* the preconditioner ignores how the blocks interact */
                   .state = (double *)self->state.search,
                   .state_length = state_length(most) + (has.input_noise ? LIMITS_LENGTH : 0),
                   .entries = fitter_entries(self),
                   .engine = self->data.reduced ? "rows reduced by QR" : "rows as recorded"};
    return STATUS_OK;
}

status fitter_find_verdict(fitter *self, failure *error) {
    if (self->has_verdict)
        return STATUS_OK;
    pool passing = {0};
    duplicates repeated;
    status result = copies_find_duplicates(&self->data, &passing, &repeated, error);
    if (result == STATUS_OK)
        result =
            verdict_make(self->job, &self->data, &repeated, &self->repeated, &self->verdict, error);
    pool_free(&passing);
    self->has_verdict = result == STATUS_OK;
    return result;
}

bool fitter_evaluate(fitter *self, position at) {
    position_to_network(at, &self->net);
    return likelihood_evaluate_at_best_means(&self->likely, &self->net, self->room);
}

/* sums += count (y - the network's mean)^2, for rows with that weight on the means. */
static void add_errors(fitter *self, matrix X, matrix Y, double weight, double count,
                       double *sums) {
    const size_t m = X.columns;
    const matrix mean = mat(self->likely.inferred.residual, X.rows, m);
    inference_predict(&self->likely.inferred, &self->net, X, weight, mean);
    for (size_t row = 0; row < X.rows; row++)
        for (size_t i = 0; i < m; i++)
            sums[i] += count * square(Y.at[row * Y.stride + i] - mean.at[row * m + i]);
}

double fitter_explain(fitter *self, double *of_units) {
    const recordings *data = &self->data;
    const size_t m = data->units, block = self->likely.inferred.block;
    scratch room = self->room;
    double *left = memset(scratch_list(&room), 0, m * sizeof *left);
    for (size_t first = 0; first < data->inputs.rows; first += block) {
        const size_t rows = min_size(block, data->inputs.rows - first);
        add_errors(self, matrix_rows(data->inputs, first, rows),
                   matrix_rows(data->outputs, first, rows), 0, 1, left);
    }
    comm_sum(data->ranks, left, m);
    add_errors(self, mat(data->x.mean, 1, m), mat(data->y.mean, 1, m), 1, data->rows, left);
    for (size_t i = 0; of_units && i < m; i++)
        of_units[i] = data->y.constant[i] ? 0 : 1 - left[i] / data->y.squares[i];
    return 1 - vector_sum(left, m) / fmax(vector_sum(data->y.squares, m), VARIANCE_FLOOR);
}
