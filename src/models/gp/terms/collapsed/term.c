#include "models/gp/terms/collapsed/term.h"

#include "base/numbers.h"
#include "io/sparse.h"
#include "models/gp/terms/collapsed/cost.h"
#include "models/gp/terms/collapsed/fills.h"
#include "models/gp/terms/collapsed/stored.h"
#include "models/gp/terms/gaussian/table.h"
#include "models/gp/terms/reviser.h"

/* With more gaps than this share of the entries, the fills would hold a relaxed draft back. */
#define MOST_FILLED 0.25

static void build(term *base, const build_context *build, const term_plan *plan) {
    collapsed *self = (collapsed *)base;
    view *table = base->view;
    const targets *Y = &table->Y;
    const size_t M = build->points + build->covariates, G = runs_most_patterns(Y, M);
    const bool uncertain = plan->space->kind->learnt;
    exchange *buffer = build->buffer;
    pool *memory = build->memory;
    build_context all_features = *build; /* the passes treat them alike */
    all_features.points = M;
    self->space = plan->space;
    self->dims = build->dims;
    self->passes = (self->is_relaxed && uncertain ? tied_statistics
                                                  : block_statistics)(&all_features, Y, uncertain);
    if (self->passes) {
        view_add_covariance(table, build, plan, self->passes->lanes);
        if (!Y->blocks && !table_is_sparse(Y->data))
            table->Y.blocks = pool_doubles(
                memory, round_up(max_size(1, Y->data->rows.count), self->passes->lanes),
                Y->data->columns);
    }
    table->noise = chosen_noise(build, Y, &table->columns, &table->usual);
    if (!table->noise || !table->features)
        return;
    base->levels = table->noise->levels;
    self->algebra = bound_create(build->job, Y, base->levels, M, build->covariates, plan->ranks,
                                 plan->deal, memory);
    if (uncertain)
        exchange_reserve(buffer, ZONE_PATTERNS, G * pair_count(M), &self->sums.pairs, memory);
    exchange_reserve(buffer, ZONE_PATTERNS, G * M * M, &self->sums.gram, memory);
    exchange_reserve(buffer, ZONE_PATTERNS, runs_most_columns(Y, M) * M, &self->sums.cross, memory);
    exchange_reserve(buffer, ZONE_SOLVED, M * M, &self->grad_K, memory);
    exchange_reserve(buffer, ZONE_SOLVED, totals_length(base->levels), &self->totals, memory);
    exchange_reserve(buffer, ZONE_GRADIENTS, totals_length(base->levels), &self->roots_totals,
                     memory);
    collapsed_estimate_bytes(self);
}

static void take_row_state(term *base, matrix row_state) {
    targets *Y = &base->view->Y;
    gaussian_take_row_state(base->view, row_state);
    Y->fills = ((collapsed *)base)->fills_gaps
                   ? row_state.at + gaussian_row_state_length(base->view)
                   : NULL;
}

static bool forward(term *base, const term_pass *pass) {
    collapsed *self = (collapsed *)base;
    return collapsed_add_sums(self, pass->rows, collapsed_run_of(self, pass));
}

static bool solve(term *base, const term_pass *pass) {
    return (pass->wants_posterior ? collapsed_find_posterior
                                  : collapsed_find_gradient)((collapsed *)base);
}

static size_t add_revisers(term *base, const build_context *build, reviser **out) {
    return gaussian_add_revisers(base->view, build, ((collapsed *)base)->space, out);
}

static term_cost cost(const term *base, bool is_relaxed) {
    const collapsed *self = (const collapsed *)base;
    const view *table = base->view;
    const targets *Y = &table->Y;
    const double N = (double)Y->data->rows.total, D = (double)Y->data->columns;
    const psi_kind *psi = table->features->psi_statistics;
    const bool lacks_excess = self->space->kind->learnt && !(psi && psi->find_excess);
    if (is_relaxed && (lacks_excess || (double)Y->data->missing > MOST_FILLED * N * D))
        return (term_cost){INFINITY, 0};
    return collapsed_cost_at((collapsed_sizes){
        (double)self->dims, (double)table->features->points, D,
        .entries = table_is_sparse(Y->data)
                       ? 3 * (double)sparse_all_entries(table->job->ranks, Y->data) / N
                       : D,
        .patterns = (double)Y->pattern_count, .missing = 1 - Y->entries / (N * D),
        .rows_are_uncertain = self->space->kind->learnt, .is_relaxed = is_relaxed});
}

static double determined_weights(const term *base) {
    const bound_totals *totals = collapsed_totals((const collapsed *)base);
    double sum = 0, squares = 0, varying = 0;
    for (size_t level = 0; level < base->levels; level++) {
        sum += totals->of[level].freedom;
        squares += square(totals->of[level].freedom);
    }
    for (size_t d = 0; d < base->view->Y.data->columns; d++)
        varying += base->view->columns.count[d] > 0;
    return base->levels > 1 ? squares / sum : sum / varying;
}

static const term_kind COLLAPSED = {.build = build,
                                    .take_row_state = take_row_state,
                                    .passes = collapsed_passes,
                                    .load = collapsed_load,
                                    .forward = forward,
                                    .solve = solve,
                                    .backward = collapsed_backward,
                                    .value = collapsed_value,
                                    .write_gradient = collapsed_write_gradient,
                                    .begin_posterior = collapsed_begin_posterior,
                                    .collect = collapsed_collect,
                                    .put_posterior = collapsed_put_posterior,
                                    .store = gaussian_store,
                                    .adopt = gaussian_adopt,
                                    .clear_rows = gaussian_clear_rows,
                                    .linearise = gaussian_linearise,
                                    .start_at = gaussian_start_at,
                                    .take_up = collapsed_take_up,
                                    .review = fills_review,
                                    .add_revisers = add_revisers,
                                    .cost = cost,
                                    .inherit = gaussian_inherit,
                                    .take_over = fills_take_over,
                                    .determined_weights = determined_weights,
                                    .has_residuals = true};

status collapsed_open(const build_context *build, view *table, const view *whole, bool is_relaxed,
                      failure *error) {
    collapsed *self = pool_take(build->memory, 1, sizeof *self);
    TRY(comm_check_pool(build->job->ranks, build->memory, error));
    TRY(gaussian_open_table(build, table, whole, error));
    if (whole && !is_relaxed &&
        table->Y.data->rows.total == whole->Y.data->rows.total) /* each fills it as it takes up */
        table->Y.blocks = whole->Y.blocks;
    self->is_relaxed = is_relaxed;
    self->fills_gaps = is_relaxed && targets_have_gaps(&table->Y);
    if (self->fills_gaps)
        targets_join_patterns(&table->Y);
    self->base = (term){&COLLAPSED, table, .problems = table->Y.pattern_count,
                        .row_state_length = gaussian_row_state_length(table) +
                                            (self->fills_gaps ? table->Y.data->columns : 0),
                        .ties_variances = is_relaxed};
    self->base.entries = gaussian_entries(table);
    table->term = &self->base;
    return STATUS_OK;
}
