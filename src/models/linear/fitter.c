#include "models/linear/fitter.h"

#include <string.h>

#include "base/numbers.h"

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
                   .noises = has.unit_noises ? m : 1};
    return plan;
}

enum { PROGRESS_LENGTH = sizeof(progress) / sizeof(double) };

static size_t state_length(capacity most) {
    return PROGRESS_LENGTH + 2 * position_chart_length(most) + position_x_length(most);
}

static fit_state state_at(double *numbers, capacity most) {
    double *chart_numbers = numbers + PROGRESS_LENGTH;
    double *kept = chart_numbers + position_chart_length(most);
    return (fit_state){
        .search = (progress *)numbers,
        .chart_numbers = chart_numbers,
        .kept = {.most = most, .chart_numbers = kept, .x = kept + position_chart_length(most)}};
}

/* The data have rank min(n, 2m + 1). Rows or units beyond that must not loosen the tolerance. */
static double cells_for_tolerance(const recordings *data) {
    const double m = (double)data->units, rank = fmin(data->rows, 2 * m + 1);
    return rank * fmin(m, 2 * rank);
}

status fitter_open(const problem *job, bool is_rival, pool *memory, model *out, failure *error) {
    const network_parts has = {.offsets = is_rival || job->settings->offsets,
                               .unit_noises =
                                   is_rival || job->settings->noise_model.value == NOISE_COLUMN};
    const size_plan plan = plan_sizes(job, has, is_rival);
    const capacity most = plan.most;
    const network largest = {.units = most.units,
                             .factors = most.factors,
                             .hidden = most.hidden,
                             .has = has,
                             .input_var = 1};
    fitter *self = pool_take(memory, 1, sizeof *self);
    TRY(comm_check_pool(job->ranks, memory, error));
    *self = (fitter){.job = job,
                     .plan = plan,
                     .net = network_create(largest, memory),
                     .likely = likelihood_create(&self->data, &largest, memory),
                     .room = scratch_create(most.units, most.factors, most.hidden, memory)};
    double *state = pool_doubles(memory, state_length(most), 1);
    TRY(recordings_gather(job, SCALE_BY_SPREAD, memory, &self->data, error)); /* checks the pool */

    self->state = state_at(state, most);
    memcpy(self->net.observed_mean, self->data.x.mean, most.units * sizeof(double));
    *out =
        (model){.self = self,
                .shared = position_x_length(most),
                .calibrated = position_x_length(most), /* reach ignores how the blocks interact */
                .state = state,
                .state_length = state_length(most),
                .cells = cells_for_tolerance(&self->data),
                .engine = self->data.reduced ? "rows reduced by QR" : "rows as recorded"};
    return STATUS_OK;
}

bool fitter_evaluate(fitter *self, position at) {
    position_to_network(at, &self->net);
    return likelihood_evaluate_at_best_means(&self->likely, &self->net, self->room);
}
