/* A signal and a noise variance for each column:
 *
 *     signal_d = unit_d (exp(s + s_d) + least)        noise_d = unit_d exp(n + n_d) + floor_d
 *
 * In a fit the unit is the column's own variance, so that the path does not depend on the columns'
 * units. s and n add nothing to the model, but move all columns at once. */
#include <stdlib.h>

#include "base/numbers.h"
#include "models/gp/terms/gaussian/noise/noise.h"

#define LEAST_SIGNAL 1e-12 /* of the unit: a column of pure noise heads for 0 */
#define ABOVE_FLOOR 0.05   /* a noise that a new floor lifts goes on from this far above it */

/* A column whose entries are mostly equal would take its noise to nothing, and then its few other
 * entries would rule their rows' latents and densities. So its noise is measured against the median
 * column's variance, or against its own squared range if that is less. It is at least this share,
 * and once the floors are set, the share that is usual in the other columns. */
#define NEAR_CONSTANT_FLOOR 0.01

/* New floors matter if they would move a noise by this factor, and by so many of their own standard
 * errors. */
#define CHANGED_NOISE 1.15
#define CHANGED_ERRORS 3.0

typedef struct {
    noise base;
    const targets *Y;
    const centring *columns;
    block signal, noise, column_signal, column_noise;
    double *unit, *least_floor;          /* [D] by column */
    double *near_constant_unit, *shares; /* [D]: as above, or 0 for other columns; of scratch */
    double *signal_var, *noise_var;      /* [D] by position, at the x last loaded */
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
        base->floor[d] = self->least_floor[d];
    }
}

/* The median share of noise in the columns that are not nearly constant, or 0 if all are. */
static double usual_share(const by_column *self, const double *x) {
    size_t count = 0;
    for (size_t d = 0; d < columns_of(self); d++)
        if (self->near_constant_unit[d] == 0)
            self->shares[count++] =
                (noise_above_floor(self, x, d) + self->base.floor[d]) / self->unit[d];
    qsort(self->shares, count, sizeof *self->shares, compare_doubles);
    return count > 0 ? fmin(1, self->shares[count / 2]) : 0;
}

static bool set_floors(noise *base, const double *floor, const double *error, double *x) {
    const by_column *self = (const by_column *)base;
    const double share = usual_share(self, x);
    bool matters = false;
    for (size_t d = 0; d < columns_of(self); d++) {
        const double before = base->floor[d], noise_var = noise_above_floor(self, x, d) + before,
                     now = fmax(floor[d],
                                fmax(self->least_floor[d], share * self->near_constant_unit[d]));
        const double changed = fmax(CHANGED_NOISE, exp(CHANGED_ERRORS * error[d]));
        matters |=
            now > changed * noise_var || (noise_var < AT_FLOOR * before && before > changed * now);
        base->floor[d] = now;
        x[self->column_noise.offset + d] =
            log(fmax(noise_var - now, ABOVE_FLOOR * now) / self->unit[d]) - x[self->noise.offset];
    }
    return matters;
}

static variances load(noise *base, const double *x) {
    const by_column *self = (const by_column *)base;
    for (size_t position = 0; position < columns_of(self); position++) {
        const size_t d = self->Y->order[position];
        self->signal_var[position] =
            self->unit[d] *
            (exp(x[self->signal.offset] + x[self->column_signal.offset + d]) + self->least_signal);
        self->noise_var[position] =
            noise_above_floor(self, x, d) + (self->has_floors ? base->floor[d] : 0);
    }
    return (variances){self->signal_var, self->noise_var, columns_of(self)};
}

/* The gradient in one logarithm, and the curvature there. */
typedef struct {
    double grad, curvature;
} logarithm;

/* The gradient's own size keeps the first steps short. */
static void put(logarithm found, double step_scale, size_t at, double *gradient,
                double *preconditioner) {
    gradient[at] = step_scale > 0 ? found.grad : 0;
    preconditioner[at] = step_scale / (1 + found.curvature + fabs(found.grad));
}

static void write_gradient(const noise *base, const double *x, const bound_totals *totals,
                           step_scales step_scale, double *gradient, double *preconditioner) {
    const by_column *self = (const by_column *)base;
    logarithm all_signals = {0}, all_noises = {0};
    for (size_t position = 0; position < columns_of(self); position++) {
        const size_t d = self->Y->order[position];
        const level_gradient of = totals->of[position];
        const double free_signal =
                         1 - self->unit[d] * self->least_signal / self->signal_var[position],
                     free_noise = noise_above_floor(self, x, d) / self->noise_var[position];
        const logarithm signal = {of.grad_log_gamma * free_signal, fmax(0, of.freedom) / 2},
                        noise = {-(of.grad_log_gamma + of.grad_log_beta) * free_noise,
                                 self->Y->inliers[position] * square(free_noise) / 2};
        put(signal, 1, self->column_signal.offset + d, gradient, preconditioner);
        put(noise, step_scale.column_noise, self->column_noise.offset + d, gradient,
            preconditioner);
        all_signals.grad += signal.grad;
        all_signals.curvature += signal.curvature;
        all_noises.grad += noise.grad;
        all_noises.curvature += noise.curvature;
    }
    put(all_signals, step_scale.signal, self->signal.offset, gradient, preconditioner);
    put(all_noises, step_scale.noise, self->noise.offset, gradient, preconditioner);
}

/* The mean over the observed entries, and each column's factor on it. */
static void store_levels(const by_column *self, const double *by_position, const char *mean_name,
                         const char *factors_name, bundle *out) {
    const size_t D = columns_of(self);
    const double *count = self->columns->count;
    double *factors = pool_doubles(&out->memory, D, 1), mean = 0;
    for (size_t position = 0; position < D; position++)
        mean += count[self->Y->order[position]] * by_position[position];
    mean /= vector_sum(count, D);
    for (size_t position = 0; factors && position < D; position++)
        factors[self->Y->order[position]] = by_position[position] / mean;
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

static const noise_kind COLUMN = {start_at, load, write_gradient, store, adopt, set_floors};

static double variance_of(const by_column *self, size_t d) {
    return square(self->columns->spread[d] / self->columns->scale[d]);
}

static void choose_units(const by_column *self, const usual_ranges *usual, double *start_scale) {
    size_t varying = 0;
    for (size_t d = 0; d < columns_of(self); d++)
        if (variance_of(self, d) > 0)
            self->unit[varying++] = variance_of(self, d);
    qsort(self->unit, varying, sizeof *self->unit, compare_doubles);
    const double median = self->unit[varying / 2];
    for (size_t d = 0; d < columns_of(self); d++) {
        const bool is_floored = usual->is_near_constant[d] || variance_of(self, d) == 0;
        const double range =
            (usual->limits[columns_of(self) + d] - usual->limits[d]) / self->columns->scale[d];
        self->near_constant_unit[d] = !is_floored ? 0
                                      : range > 0 ? fmin(median, square(range))
                                                  : median;
        self->unit[d] = fmax(variance_of(self, d), is_floored ? median : 0);
        self->least_floor[d] = is_floored ? NEAR_CONSTANT_FLOOR * self->near_constant_unit[d]
                                          : NOISE_FLOOR * self->unit[d];
        start_scale[d] = self->columns->scale[d] * sqrt(self->unit[d]);
    }
}

noise *column_noise(const build_context *build, const targets *Y, const centring *columns,
                    const usual_ranges *usual) {
    const size_t D = Y->data->columns;
    pool *memory = build->memory;
    by_column *self = pool_take(memory, 1, sizeof *self);
    double *unit = pool_doubles(memory, D, 1), *start_scale = pool_doubles(memory, D, 1),
           *least_floor = pool_doubles(memory, D, 1),
           *near_constant_unit = pool_doubles(memory, D, 1);
    if (!self || !unit || !start_scale || !least_floor || !near_constant_unit)
        return NULL;
    *self = (by_column){
        .base = {&COLUMN, .levels = D, .start_scale = start_scale},
        .Y = Y,
        .columns = columns,
        .signal = {"signal_var", SECTION_SHARED, LOGARITHM, .axes = 0},
        .noise = {"noise_var", SECTION_SHARED, LOGARITHM, .axes = 0},
        .column_signal = {"column_signal", SECTION_SHARED, LOGARITHM, .axes = 1, .shape = {D}},
        .column_noise = {"column_noise", SECTION_SHARED, LOGARITHM, .axes = 1, .shape = {D}},
        .unit = unit,
        .least_floor = least_floor,
        .near_constant_unit = near_constant_unit,
        .shares = pool_doubles(memory, D, 1),
        .signal_var = pool_doubles(memory, D, 1),
        .noise_var = pool_doubles(memory, D, 1),
        .least_signal = LEAST_SIGNAL,
        .has_floors = true};
    if (!build->stored)
        choose_units(self, usual, start_scale);
    block *const blocks[] = {&self->signal, &self->noise, &self->column_signal,
                             &self->column_noise};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        layout_add(build->vector, blocks[i]);
    state_reserve(build->state, D, &self->base.floor, memory);
    return &self->base;
}
