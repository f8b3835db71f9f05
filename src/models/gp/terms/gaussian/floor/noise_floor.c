/* With a noise of its own, a column could take a latent dimension to itself and its noise to 0: a
 * Heywood case (Heywood 1931). So its noise has a cross-validated floor, from its error when the
 * latents are inferred without it. Duplicate columns are held out together, and count as one
 * (docs/methods/noise.md). */
#include <stdio.h>
#include <string.h>

#include "models/gp/posterior/classifier.h"
#include "models/gp/terms/gaussian/floor/cross_validation.h"
#include "models/gp/terms/gaussian/floor/duplicates.h"
#include "models/gp/terms/gaussian/noise/noise.h"

/* The floor's share of that error. Where the others predict a column closely, much of the error is
 * the variance of the row's latent, which the column may honestly remove. Where they say nothing of
 * it, the error is its noise. */
#define LEAST_SHARE 0.3
#define MOST_SHARE 0.9

enum { LEAST_ENTRIES = 5 }; /* in the sample. With fewer, a column keeps about the noise it has. */

typedef struct {
    reviser base;
    const problem *job;
    view *table;
    /* [D], a slice of the state: 1 + the column that it repeats, else -1; 0 before any round */
    double *copy_of;
} noise_floor;

typedef struct {
    const noise_floor *self;
    cross_validation trial;
    size_t *original;       /* [C]: the first of a column's copies */
    held_out_errors *found; /* [D] */
    double *floor, *error;  /* [D] each; the standard error of its logarithm */
} inquiry;

/* If the sample has under half of a column's variance, it has missed rare entries, and nothing
 * shows that those can be predicted. */
static double mean_error(const inquiry *it, size_t d) {
    const centring *columns = &it->self->table->columns;
    const held_out_errors *found = &it->found[d];
    const double variance = square(columns->spread[d] / columns->scale[d]);
    return found->squares / found->entries + fmax(0, variance - 2 * found->spread / found->entries);
}

/* In a column that is well predicted, the large errors are rows that it alone saves from a wrong
 * branch of the embedding. So there the floor goes by the usual error, and not by the mean. */
static double own_floor(const inquiry *it, size_t d) {
    const centring *columns = &it->self->table->columns;
    if (it->found[d].entries < LEAST_ENTRIES)
        return it->trial.fit->noise_var[d] / AT_FLOOR;
    const double unknown =
        fmin(1, sqrt(mean_error(it, d)) * columns->scale[d] / columns->spread[d]);
    const double usual =
        fmin(mean_error(it, d), variance_by_roots(it->found[d].roots / it->found[d].entries));
    const double error =
        mean_error(it, d) * pow(usual / mean_error(it, d), fmax(0, 1 - 2 * unknown));
    return fmax(0, error * (LEAST_SHARE + (MOST_SHARE - LEAST_SHARE) * unknown)); /* 0 for 0 / 0 */
}

/* k copies with k times their error as noise say as much as one. That is also all the variance of
 * what they share, so no dimension gains by serving them. */
static void find_floors(inquiry *it) {
    const size_t C = it->trial.sample.columns, *high_snr = it->trial.high_snr;
    size_t members[MOST_HIGH_SNR] = {0};
    for (size_t d = 0; d < it->trial.fit->columns; d++) {
        it->floor[d] = own_floor(it, d);
        it->error[d] = sqrt(2 / fmax(LEAST_ENTRIES, it->found[d].entries));
        it->self->copy_of[d] = -1;
    }
    for (size_t c = 0; c < C; c++)
        members[it->original[c]]++;
    for (size_t c = 0; c < C; c++) {
        const size_t d = high_snr[c], first = it->original[c];
        if (members[first] > 1 && it->found[d].entries >= LEAST_ENTRIES)
            it->floor[d] = (double)members[first] * mean_error(it, d);
        if (first != c)
            it->self->copy_of[d] = 1 + (double)high_snr[first];
    }
}

static status start(reviser *base, const reviser *earlier, failure *error) {
    const noise_floor *self = (const noise_floor *)base;
    (void)earlier;
    (void)error;
    matrix_zero(mat(self->copy_of, 1, self->table->Y.data->columns));
    return STATUS_OK;
}

static bool rests_on(const noise_floor *self, const posterior *fit, const double *floor, size_t d) {
    return self->table->columns.spread[d] > 0 && fit->noise_var[d] < AT_FLOOR * floor[d];
}

static size_t count_at_floor(const noise_floor *self, const posterior *fit) {
    size_t count = 0;
    for (size_t d = 0; d < fit->columns; d++)
        count += rests_on(self, fit, self->table->noise->floor, d);
    return count;
}

/* A floor on which no noise rests may stay rough. */
static void refine_floors(inquiry *it, bool *binds) {
    const size_t D = it->trial.fit->columns;
    for (size_t d = 0; d < D; d++)
        binds[d] = rests_on(it->self, it->trial.fit, it->floor, d);
    comm_broadcast(it->self->job->ranks, binds, D * sizeof *binds);
    if (!memchr(binds, true, D * sizeof *binds))
        return;
    cross_validation_measure(&it->trial, it->original, binds, it->found);
    find_floors(it);
}

static status revise(reviser *base, const snapshot *now, double *x, bool *matters, failure *error) {
    const noise_floor *self = (const noise_floor *)base;
    const size_t D = now->functions->columns;
    inquiry it = {.self = self,
                  .original = pool_take(now->memory, MOST_HIGH_SNR, sizeof(size_t)),
                  .found = pool_take(now->memory, D, sizeof(held_out_errors)),
                  .floor = pool_doubles(now->memory, D, 1),
                  .error = pool_doubles(now->memory, D, 1)};
    bool *binds = pool_take(now->memory, D, sizeof *binds);
    TRY(cross_validation_open(self->job, &self->table->Y, now, &it.trial, error));
    duplicates_find(it.trial.sample, now->memory, it.original);
    TRY(comm_check_pool(self->job->ranks, now->memory, error));
    cross_validation_measure(&it.trial, it.original, NULL, it.found);
    find_floors(&it);
    refine_floors(&it, binds);
    *matters |= self->table->noise->kind->set_floors(self->table->noise, it.floor, it.error, x);
    return STATUS_OK;
}

static bool is_slack(const reviser *base, const snapshot *now) {
    const noise_floor *self = (const noise_floor *)base;
    return self->copy_of[0] != 0 && count_at_floor(self, now->functions) == 0;
}

static void describe_floors(const noise_floor *self, const posterior *fit, bundle *out) {
    const size_t count = count_at_floor(self, fit);
    if (count > 0)
        bundle_add_line(out, "summary/findings",
                        "The noise of %zu column%s rests on its cross-validated floor, and "
                        "may be too high.",
                        count, text_plural(count));
}

static status publish(reviser *base, const snapshot *now, bundle *out, failure *error) {
    enum { MOST_NAMED = 4 };
    const noise_floor *self = (const noise_floor *)base;
    const text_list *names = &self->table->Y.data->column_names;
    char pairs[MOST_NAMED * (2 * sizeof(phrase) + sizeof ",  repeats ")] = "";
    size_t count = 0;
    for (size_t d = 0, used = 0; d < now->functions->columns; d++)
        if (self->copy_of[d] > 0 && count++ < MOST_NAMED)
            used += (size_t)snprintf(pairs + used, sizeof pairs - used, "%s%s repeats %s",
                                     used ? ", " : "", text_name_or_number(names, d).text,
                                     text_name_or_number(names, (size_t)self->copy_of[d] - 1).text);
    describe_floors(self, now->functions, out);
    if (count > 0)
        bundle_add_line(out, "summary/findings",
                        "Column %s%s, noise and all. Such copies count as one column.", pairs,
                        count > MOST_NAMED ? " and so on" : "");
    (void)error;
    return STATUS_OK;
}

static const reviser_kind NOISE_FLOOR_KIND = {start, revise, .publish = publish,
                                              .is_slack = is_slack};

reviser *noise_floor_reviser(const build_context *build, view *table, const latents *space) {
    const size_t D = table->Y.data->columns;
    noise_floor *self = space->kind->learnt && table->noise->kind->set_floors
                            ? pool_take(build->memory, 1, sizeof *self)
                            : NULL;
    if (!self)
        return NULL;
    *self = (noise_floor){.base = {&NOISE_FLOOR_KIND, .passing_bytes = cross_validation_bytes(
                                                          D, build->dims, build->points)},
                          .job = build->job,
                          .table = table};
    state_reserve(build->state, D, &self->copy_of, build->memory);
    return &self->base;
}
