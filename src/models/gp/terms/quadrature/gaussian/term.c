#include "models/gp/terms/quadrature/gaussian/term.h"

#include "base/numbers.h"
#include "models/gp/terms/gaussian/table.h"
#include "models/gp/terms/quadrature/gaussian/covariance.h"
#include "models/gp/terms/quadrature/gaussian/entries.h"
#include "models/gp/terms/quadrature/stored.h"
#include "models/gp/terms/quadrature/term.h"

/* Up to this ratio of a column's variance or signal to its noise, single precision rounds eta by
 * 1e-5 of the noise's standard deviation. */
#define MOST_RATIO_IN_SINGLE 1e4

/* On the tolerance. Half of all steps would else go to the last few nats, which change neither the
 * size, the outliers nor the noises. */
#define TOLERANCE_FACTOR 10.0

#define MOST_FIRST_LOG_TAU 20.0 /* well within what departures_load takes */

typedef struct {
    quadrature base;
    term_kind kind; /* QUADRATURE, but for the methods here */
    table entries;
    bool may_round;
} gaussian_quadrature;

static void build(term *base, const build_context *build, const term_plan *plan) {
    gaussian_quadrature *self = (gaussian_quadrature *)base;
    view *table = base->view;
    table->noise = chosen_noise(build, &table->Y, &table->columns, &table->usual);
    if (!table->noise)
        return;
    base->levels = table->noise->levels;
    self->base.margins = entries_create(build, table, &self->entries);
    if (build->memory->failed)
        return;
    QUADRATURE.build(base, build, plan);
    const size_t F = build->points + build->covariates, G = covariance_most_patterns(&table->Y);
    base->posterior_bytes += 8 * (double)(G * F * F);
    base->predict_bytes += 16 * (double)((G - 1) * F * F);
}

static void take_row_state(term *base, matrix row_state) {
    const size_t own = gaussian_row_state_length(base->view);
    gaussian_take_row_state(base->view, row_state);
    QUADRATURE.take_row_state(base, mat_strided(row_state.at + own, row_state.rows,
                                                row_state.columns - own, row_state.stride));
}

static bool load(term *base, const double *x) {
    gaussian_quadrature *self = (gaussian_quadrature *)base;
    const column_parameters *columns = &self->base.columns;
    const bool sound = QUADRATURE.load(base, x);
    const double with_offsets =
        1 + self->base.departures.var * square(self->base.departures.constant);
    bool is_single = self->may_round;
    for (size_t d = 0; d < columns->count; d++)
        is_single &= columns->parameter[d] *
                         fmax(with_offsets * columns->signal[d], square(columns->unit[d])) <
                     MOST_RATIO_IN_SINGLE;
    self->base.loops = self->base.simd->glm->loops[is_single ? GLM_SINGLE : GLM_DOUBLE];
    return sound;
}

static double value(const term *base) {
    return QUADRATURE.value(base) + base->view->Y.constant;
}

static void put_posterior(term *base, bundle *out) {
    quadrature_put_weights((const quadrature *)base, out);
    covariance_put_by_share((const quadrature *)base, out);
}

static void adopt(term *base) {
    ((gaussian_quadrature *)base)->may_round = false;
    QUADRATURE.adopt(base);
    gaussian_adopt(base);
}

/* Each batch's offset begins at its centre, and tau at their variance if that is more than usual.
 */
static void start_offsets(quadrature *self, double *x) {
    const targets *Y = &self->base.view->Y;
    departures *own = &self->departures;
    const size_t D = self->columns.count, G = quadrature_features(self) + 1, count = own->count * D;
    if (!Y->batch_offsets || !columns_load(&self->columns, x))
        return;
    double *offsets = x + own->coordinates.offset + G - 1, squares = 0;
    for (size_t i = 0; i < count; i++) {
        offsets[i * G] = (Y->batch_offsets[i] - Y->offset[i % D]) / Y->scale[i % D];
        squares += square(offsets[i * G]) / self->columns.signal[i % D];
    }
    x[own->log_offset_var.offset] =
        fmax(x[own->log_offset_var.offset], fmin(MOST_FIRST_LOG_TAU, log(squares / (double)count)));
    (void)departures_load(own, x);
    matrix_scale(1 / own->constant, mat_strided(offsets, count, 1, G));
}

static void start_at(term *base, double signal_var, double noise_var, double *x) {
    quadrature *self = (quadrature *)base;
    gaussian_start_at(base, signal_var, noise_var, x);
    for (size_t d = 0; d < self->columns.count; d++)
        x[self->columns.intercept.offset + d] = self->margins.mean[d] / self->columns.unit[d];
    departures_start(&self->departures, x);
    start_offsets(self, x);
}

static void take_up(term *base) {
    entries_take_up(base->view, &((quadrature *)base)->margins);
}

static size_t add_revisers(term *base, const build_context *build, reviser **out) {
    return gaussian_add_revisers(base->view, build, ((const quadrature *)base)->space, out);
}

/* Without gaps the relaxed form is exact, and is always used. */
static term_cost cost(const term *base, bool is_relaxed) {
    return QUADRATURE.cost(base, is_relaxed || !targets_have_gaps(&base->view->Y));
}

/* The new rows have their outliers by now, and the weights are about to be settled on them. */
static status take_over(term *base, const struct snapshot *earlier, double *x, failure *error) {
    take_up(base);
    return QUADRATURE.take_over(base, earlier, x, error);
}

static term_kind gaussian_kind(void) {
    term_kind kind = QUADRATURE;
    kind.build = build;
    kind.take_row_state = take_row_state;
    kind.load = load;
    kind.value = value;
    kind.put_posterior = put_posterior;
    kind.adopt = adopt;
    kind.clear_rows = gaussian_clear_rows;
    kind.linearise = gaussian_linearise;
    kind.start_at = start_at;
    kind.take_up = take_up;
    kind.add_revisers = add_revisers;
    kind.cost = cost;
    kind.inherit = gaussian_inherit;
    kind.take_over = take_over;
    kind.has_residuals = true;
    return kind;
}

status gaussian_quadrature_open(const build_context *build, view *table, const view *whole,
                                bool is_relaxed, failure *error) {
    gaussian_quadrature *self = pool_take(build->memory, 1, sizeof *self);
    TRY(comm_check_pool(build->job->ranks, build->memory, error));
    if (build->stored)
        TRY(quadrature_check_stored(build->job, build->stored, &GAUSSIAN, error));
    TRY(gaussian_open_table(build, table, whole, error));
    self->kind = gaussian_kind();
    self->may_round = build->job->settings->shortcuts;
    self->base =
        quadrature_create(build, &GAUSSIAN, table, is_relaxed || !targets_have_gaps(&table->Y));
    table->term = &self->base.base;
    table->term->kind = &self->kind;
    table->term->row_state_length += gaussian_row_state_length(table);
    table->term->entries = TOLERANCE_FACTOR * gaussian_entries(table);
    return STATUS_OK;
}
