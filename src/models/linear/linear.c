/* The two kinds of linear model, and the memory of a fit. */
#include "models/linear/linear.h"

#include "base/numbers.h"
#include "models/linear/fitter.h"

enum { FEW_ROWS_A_FACTOR = 8 };

static bool has_few_rows(const problem *job) {
    const size_t units = job->data->columns;
    return !recordings_reducible(job->data) ||
           job->data->rows.total <
               FEW_ROWS_A_FACTOR * min_size(job->settings->factors.value, units);
}

/* More factors than units add nothing, and hidden units act only through the factors. With nearly
 * as many factors as rows any data fit exactly, so ARD starts well short of that. */
static network largest_network(const problem *job, bool ard, bool per_unit) {
    const size_t units = job->data->columns;
    size_t factors = min_size(job->settings->factors.value, units);
    if (ard)
        factors = min_size(factors, max_size(1, job->data->rows.total / 2));
    return (network){.units = units,
                     .factors = factors,
                     .hidden = per_unit ? 0 : min_size(job->settings->hidden.value, factors),
                     .per_unit = per_unit,
                     .input_var = 1};
}

static double cost(const settings *values, double rows, double columns) {
    const double evaluations = values->ard ? 300 : 60;
    const double factors = fmin((double)values->factors.value, columns);
    const double reduction = rows > 2 * columns + 1 ? 8 * rows * square(columns) : 0;
    return reduction + evaluations * 12 * fmin(rows, 2 * columns) * columns * factors;
}

chart chart_at(double *numbers, size_t factors) {
    double *turn = numbers + sizeof(chart_sizes) / sizeof(double);
    return (chart){.numbers = numbers,
                   .sizes = (chart_sizes *)numbers,
                   .turn = turn,
                   .prior = {.column_root = turn + factors * factors,
                             .row_precision = turn + 2 * factors * factors}};
}

static status open_fitter(const problem *job, bool per_unit, pool *memory, model *out,
                          failure *error) {
    /* With few rows, a spare factor would ruin the rival's predictions, and so the verdict. */
    const bool few_rows = has_few_rows(job), ard = job->settings->ard || (per_unit && few_rows);
    const network largest = largest_network(job, ard, per_unit);
    const size_t m = largest.units, K = largest.factors, H = largest.hidden;
    fitter *self = pool_take(memory, 1, sizeof *self);
    TRY(comm_check_pool(job->ranks, memory, error));
    *self = (fitter){.job = job,
                     .ard = ard,
                     .few_rows = few_rows,
                     .asked_factors = job->settings->factors.value,
                     .asked_hidden = per_unit ? 0 : job->settings->hidden.value,
                     .most_factors = K,
                     .most_hidden = H,
                     .length = K * (m + K + H) + 1 + network_noises(&largest),
                     .chart_length = sizeof(chart_sizes) / sizeof(double) + 2 * K * K + m + H,
                     .net = network_create(largest, memory),
                     .likely = likelihood_create(&self->data, &largest, memory),
                     .spare = relevance_scratch_create(&largest, memory),
                     .wide = pool_doubles(memory, K, m),
                     .values = pool_doubles(memory, m + K, 1)};
    for (size_t i = 0; i < COUNT_OF(self->squares); i++)
        self->squares[i] = pool_doubles(memory, K + 1, K);
    const size_t head = sizeof(progress) / sizeof(double);
    const size_t state_length = head + 2 * self->chart_length + self->length;
    double *state = pool_doubles(memory, state_length, 1);
    TRY(recordings_gather(job, UNITS_OF_SPREAD, memory, &self->data, error)); /* checks the pool */

    self->search = (progress *)state;
    self->frame = chart_at(state + head, K);
    self->kept = (position){.frame = chart_at(state + head + self->chart_length, K),
                            .x = state + head + 2 * self->chart_length};
    /* The data have rank min(n, 2m + 1), and rows or units beyond it do not loosen the tolerance.
     */
    const double rank = fmin(self->data.rows, 2 * (double)m + 1);
    *out = (model){.self = self,
                   .shared = self->length,
                   .calibrated = self->length, /* `reach` misses how the blocks overlap */
                   .state = state,
                   .state_length = state_length,
                   .cells = rank * fmin((double)m, 2 * rank),
                   .engine = self->data.reduced ? "rows reduced by QR" : "rows as recorded"};
    return STATUS_OK;
}

static status open_linear(const problem *job, pool *memory, model *out, failure *error) {
    return open_fitter(job, false, memory, out, error);
}

static status open_offset(const problem *job, pool *memory, model *out, failure *error) {
    return open_fitter(job, true, memory, out, error);
}

/* R = m + H, which stored.c checks. */
static const model_block BLOCKS[] = {{"params/A", "RK", 0},
                                     {"params/hidden_mean", "H", 0},
                                     {"params/observed_mean", "D", 0},
                                     {"params/diagonal", "", BLOCK_NOT_NEGATIVE},
                                     {"params/input_var", "", BLOCK_POSITIVE},
                                     {"params/noise_var", "", BLOCK_POSITIVE},
                                     {NULL, NULL, 0}};

static const model_block OFFSET_BLOCKS[] = {{"params/A", "DK", 0},
                                            {"params/offset", "D", 0},
                                            {"params/observed_mean", "D", 0},
                                            {"params/diagonal", "", BLOCK_NOT_NEGATIVE},
                                            {"params/input_var", "", BLOCK_POSITIVE},
                                            {"params/noise_var", "D", BLOCK_POSITIVE},
                                            {NULL, NULL, 0}};

#define SHARED_BY_BOTH_KINDS                                                                       \
    .takes_inputs = true, .inputs_match_data = true, .sizes = {"hidden", "factors"}, .cost = cost, \
    .start = linear_start, .evaluate = coordinates_evaluate, .review = linear_review,              \
    .publish = linear_publish, .differentiate = linear_differentiate, .predict = linear_predict,   \
    .simulate = linear_simulate

const model_kind LINEAR_OFFSET = {.name = "linear-offset",
                                  .title =
                                      "linear network with an offset and a noise for each unit",
                                  .blocks = OFFSET_BLOCKS,
                                  .open = open_offset,
                                  SHARED_BY_BOTH_KINDS};

const model_kind LINEAR = {
    .name = "linear",
    .title = "linear network with hidden units",
    .blocks = BLOCKS,
    .open = open_linear,
    .rivals = {[RIVAL_PLAIN] = {.kind = &LINEAR, .description = "no hidden units"},
               [RIVAL_OFFSET] = {.kind = &LINEAR_OFFSET,
                                 .description =
                                     "no hidden units, but an offset and a noise for each unit",
                                 .handicap = linear_offset_handicap}},
    .verdict = linear_verdict,
    SHARED_BY_BOTH_KINDS};
