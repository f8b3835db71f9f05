/* A signal and a noise variance for each column:
 *
 *     signal_d = unit_d (exp(s + s_d) + least)        noise_d = unit_d exp(n + n_d) + floor_d
 *
 * In a fit the unit is the column's own variance, so that the path does not depend on the columns'
 * units. s and n add nothing to the model, but move all columns at once. */
#include <stdlib.h>

#include "base/numbers.h"
#include "models/gp/noise/noise.h"

#define LEAST_SIGNAL 1e-12 /* of the unit: a column of pure noise heads for 0 */
#define ABOVE_FLOOR 0.05   /* a noise that a new floor lifts goes on from this far above it */

/* Of the median column's variance. A column that is constant, or nearly, would take its noise to
 * nothing, and then one cell there would rule a row's place and density. */
#define TIED_FLOOR 0.01

typedef struct {
    noise base;
    const targets *Y;
    const centring *columns;
    block signal, noise, column_signal, column_noise;
    double *unit;                   /* [D] by column */
    double *signal_var, *noise_var; /* [D] by place, at the x last loaded */
    double least_signal;
    bool has_floors;
} by_column;

static size_t columns_of(const by_column *self) {
    return self->Y->data->columns;
}

static double noise_above_floor(const by_column *self, const double *x, size_t d) {
    return self->unit[d] * exp(x[self->noise.offset] + x[self->column_noise.offset + d]);
}

static void start_at(noise *base, double signal_var, double noise_var, double *x) {
    const by_column *self = (const by_column *)base;
    x[self->signal.offset] = log(signal_var);
    x[self->noise.offset] = log(noise_var);
    for (size_t d = 0; d < columns_of(self); d++) {
        x[self->column_signal.offset + d] = x[self->column_noise.offset + d] = 0;
        base->floor[d] = self->base.least_floor[d];
    }
}

static void set_floors(noise *base, const double *floor, double *x) {
    const by_column *self = (const by_column *)base;
    for (size_t d = 0; d < columns_of(self); d++) {
        const double above = noise_above_floor(self, x, d), before = above + base->floor[d];
        base->floor[d] = fmax(floor[d], self->base.least_floor[d]);
        x[self->column_noise.offset + d] =
            log(fmax(before - base->floor[d], ABOVE_FLOOR * base->floor[d]) / self->unit[d]) -
            x[self->noise.offset];
    }
}

static variances load(noise *base, const double *x) {
    const by_column *self = (const by_column *)base;
    for (size_t place = 0; place < columns_of(self); place++) {
        const size_t d = self->Y->order[place];
        self->signal_var[place] =
            self->unit[d] *
            (exp(x[self->signal.offset] + x[self->column_signal.offset + d]) + self->least_signal);
        self->noise_var[place] =
            noise_above_floor(self, x, d) + (self->has_floors ? base->floor[d] : 0);
    }
    return (variances){self->signal_var, self->noise_var, columns_of(self)};
}

/* The slope in one logarithm, and the curvature there. */
typedef struct {
    double slope, curvature;
} logarithm;

/* The slope's own size keeps the first steps short. */
static void put(logarithm found, double speed, size_t at, double *gradient, double *reach) {
    gradient[at] = speed > 0 ? found.slope : 0;
    reach[at] = speed / (1 + found.curvature + fabs(found.slope));
}

static void pull_back(const noise *base, const double *x, const bound_totals *totals, pace speed,
                      double *gradient, double *reach) {
    const by_column *self = (const by_column *)base;
    logarithm all_signals = {0}, all_noises = {0};
    for (size_t place = 0; place < columns_of(self); place++) {
        const size_t d = self->Y->order[place];
        const level_slopes of = totals->of[place];
        const double free_signal = 1 - self->unit[d] * self->least_signal / self->signal_var[place],
                     free_noise = noise_above_floor(self, x, d) / self->noise_var[place];
        const logarithm signal = {of.of_log_gamma * free_signal, fmax(0, of.freedom) / 2},
                        noise = {-(of.of_log_gamma + of.of_log_beta) * free_noise,
                                 self->Y->trusted[place] * square(free_noise) / 2};
        put(signal, speed.columns, self->column_signal.offset + d, gradient, reach);
        put(noise, speed.columns, self->column_noise.offset + d, gradient, reach);
        all_signals.slope += signal.slope;
        all_signals.curvature += signal.curvature;
        all_noises.slope += noise.slope;
        all_noises.curvature += noise.curvature;
    }
    put(all_signals, speed.signal, self->signal.offset, gradient, reach);
    put(all_noises, speed.noise, self->noise.offset, gradient, reach);
}

/* The mean over the observed cells, and each column's factor on it. */
static void store_levels(const by_column *self, const double *by_place, const char *mean_name,
                         const char *factors_name, bundle *out) {
    const size_t D = columns_of(self);
    const double *count = self->columns->count;
    double *factors = pool_doubles(&out->memory, D, 1), mean = 0;
    for (size_t place = 0; place < D; place++)
        mean += count[self->Y->order[place]] * by_place[place];
    mean /= vector_sum(count, D);
    for (size_t place = 0; factors && place < D; place++)
        factors[self->Y->order[place]] = by_place[place] / mean;
    bundle_put_number(out, mean_name, mean);
    bundle_put_vector(out, factors_name, factors, D);
}

static void store(noise *base, const double *x, bundle *out) {
    const by_column *self = (const by_column *)base;
    const variances levels = load(base, x);
    store_levels(self, levels.signal_var, "params/signal_var", "params/column_signal", out);
    store_levels(self, levels.noise_var, "params/noise_var", "params/column_noise", out);
}

static void adopt(noise *base) {
    by_column *self = (by_column *)base;
    self->least_signal = 0;
    self->has_floors = false;
    for (size_t d = 0; d < columns_of(self); d++)
        self->unit[d] = 1;
}

static const noise_kind COLUMN = {start_at, load, pull_back, store, adopt, set_floors};

static double variance_of(const by_column *self, size_t d) {
    return square(self->columns->spread[d] / self->columns->scale[d]);
}

static void choose_units(const by_column *self, const bool *is_tied, double *start_scale) {
    size_t varying = 0;
    for (size_t d = 0; d < columns_of(self); d++)
        if (variance_of(self, d) > 0)
            self->unit[varying++] = variance_of(self, d);
    qsort(self->unit, varying, sizeof *self->unit, compare_doubles);
    const double median = self->unit[varying / 2];
    for (size_t d = 0; d < columns_of(self); d++) {
        const bool is_floored = is_tied[d] || variance_of(self, d) == 0;
        self->unit[d] = fmax(variance_of(self, d), is_floored ? median : 0);
        self->base.least_floor[d] = is_floored ? TIED_FLOOR * median : NOISE_FLOOR * self->unit[d];
        start_scale[d] = self->columns->scale[d] * sqrt(self->unit[d]);
    }
}

noise *column_noise(const workshop *shop, const targets *Y, const centring *columns,
                    const usual_ranges *usual) {
    const size_t D = Y->data->columns;
    pool *memory = shop->memory;
    by_column *self = pool_take(memory, 1, sizeof *self);
    double *unit = pool_doubles(memory, D, 1), *start_scale = pool_doubles(memory, D, 1),
           *least_floor = pool_doubles(memory, D, 1);
    if (!self || !unit || !start_scale || !least_floor)
        return NULL;
    *self = (by_column){
        .base = {&COLUMN, .levels = D, .start_scale = start_scale, .least_floor = least_floor},
        .Y = Y,
        .columns = columns,
        .signal = {"signal_var", SECTION_SHARED, LOGARITHM, .axes = 0},
        .noise = {"noise_var", SECTION_SHARED, LOGARITHM, .axes = 0},
        .column_signal = {"column_signal", SECTION_SHARED, LOGARITHM, .axes = 1, .shape = {D}},
        .column_noise = {"column_noise", SECTION_SHARED, LOGARITHM, .axes = 1, .shape = {D}},
        .unit = unit,
        .signal_var = pool_doubles(memory, D, 1),
        .noise_var = pool_doubles(memory, D, 1),
        .least_signal = LEAST_SIGNAL,
        .has_floors = true};
    if (!shop->stored)
        choose_units(self, usual->is_tied, start_scale);
    block *const blocks[] = {&self->signal, &self->noise, &self->column_signal,
                             &self->column_noise};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        layout_add(shop->vector, blocks[i]);
    state_reserve(shop->state, D, &self->base.floor, memory);
    return &self->base;
}
