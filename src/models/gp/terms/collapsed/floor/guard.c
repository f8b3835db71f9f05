/* With a noise of its own, a column could take a latent dimension to itself and its noise to 0. So
 * no column vouches for itself: its noise has a floor, from its error when rows are placed without
 * it. Copies of a column are hidden together, and count as one (docs/noise.md). */
#include <stdio.h>

#include "models/gp/posterior/judge.h"
#include "models/gp/terms/collapsed/collapsed.h"
#include "models/gp/terms/collapsed/floor/duplicates.h"
#include "models/gp/terms/collapsed/floor/hiding.h"

/* The floor's share of that error. Where the others predict a column closely, much of the error is
 * doubt about the row's place, which the column may honestly remove. Where they say nothing of it,
 * the error is its noise. */
#define LEAST_SHARE 0.3
#define MOST_SHARE 0.9

enum { LEAST_CELLS = 5 }; /* in the sample. With fewer, a column keeps about the noise it has. */

typedef struct {
    reviser base;
    const problem *job;
    view *table;
    double *copy_of; /* [D], a slice of the state: 1 + the column that it repeats, or else 0 */
} guard;

typedef struct {
    const guard *self;
    hiding trial;
    size_t *original;     /* [C]: the first of a column's copies */
    hidden_errors *found; /* [D] */
    double *floor;        /* [D] */
} inquiry;

/* If the sample has under half of a column's variance, it has missed rare cells, and nothing shows
 * that those can be predicted. */
static double mean_error(const inquiry *it, size_t d) {
    const centring *columns = &it->self->table->columns;
    const hidden_errors *found = &it->found[d];
    const double variance = square(columns->spread[d] / columns->scale[d]);
    return found->squares / found->cells + fmax(0, variance - 2 * found->spread / found->cells);
}

/* In a column that is well predicted, the large errors are rows that it alone saves from a wrong
 * branch of the embedding. So there the floor goes by the usual error, and not by the mean. */
static double lone_floor(const inquiry *it, size_t d) {
    const centring *columns = &it->self->table->columns;
    if (it->found[d].cells < LEAST_CELLS)
        return it->trial.fit->noise_var[d] / AT_FLOOR;
    const double unknown =
        fmin(1, sqrt(mean_error(it, d)) * columns->scale[d] / columns->spread[d]);
    const double usual =
        fmin(mean_error(it, d), variance_by_roots(it->found[d].roots / it->found[d].cells));
    const double error =
        mean_error(it, d) * pow(usual / mean_error(it, d), fmax(0, 1 - 2 * unknown));
    return fmax(0, error * (LEAST_SHARE + (MOST_SHARE - LEAST_SHARE) * unknown)); /* 0 for 0 / 0 */
}

/* k copies with k times their error as noise say as much as one. That is also all the variance of
 * what they share, so no dimension gains by serving them. */
static void find_floors(inquiry *it) {
    const size_t C = it->trial.sample.columns, *witnesses = it->trial.witnesses;
    size_t members[MOST_WITNESSES] = {0};
    for (size_t d = 0; d < it->trial.fit->columns; d++) {
        it->floor[d] = lone_floor(it, d);
        it->self->copy_of[d] = 0;
    }
    for (size_t c = 0; c < C; c++)
        members[it->original[c]]++;
    for (size_t c = 0; c < C; c++) {
        const size_t d = witnesses[c], first = it->original[c];
        if (members[first] > 1 && it->found[d].cells >= LEAST_CELLS)
            it->floor[d] = (double)members[first] * mean_error(it, d);
        if (first != c)
            it->self->copy_of[d] = 1 + (double)witnesses[first];
    }
}

static status revise(reviser *base, const snapshot *now, double *x, bool *matters, failure *error) {
    const guard *self = (const guard *)base;
    const size_t D = now->functions->columns;
    inquiry it = {.self = self,
                  .original = pool_take(now->memory, MOST_WITNESSES, sizeof(size_t)),
                  .found = pool_take(now->memory, D, sizeof(hidden_errors)),
                  .floor = pool_doubles(now->memory, D, 1)};
    TRY(hiding_open(self->job, &self->table->Y, now, &it.trial, error));
    duplicates_find(it.trial.sample, now->memory, it.original);
    TRY(comm_check_pool(self->job->ranks, now->memory, error));
    hiding_measure(&it.trial, it.original, it.found);
    find_floors(&it);
    *matters |= collapsed_of(self->table)
                    ->noise->kind->set_floors(collapsed_of(self->table)->noise, it.floor, x);
    return STATUS_OK;
}

static void describe_floors(const guard *self, const posterior *fit, bundle *out) {
    size_t count = 0;
    for (size_t d = 0; d < fit->columns; d++)
        count += self->table->columns.spread[d] > 0 &&
                 fit->noise_var[d] < AT_FLOOR * collapsed_of(self->table)->noise->floor[d];
    if (count > 0)
        bundle_add_line(out, "summary/findings",
                        "The noise of %zu column%s is held up by the guard against copying, and "
                        "may be too high.",
                        count, text_plural(count));
}

static status publish(reviser *base, const snapshot *now, bundle *out, failure *error) {
    enum { MOST_NAMED = 4 };
    const guard *self = (const guard *)base;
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

static const reviser_kind GUARD = {NULL, revise, NULL, publish};

reviser *guard_reviser(const workshop *shop, view *table, const latents *space) {
    const size_t D = table->Y.data->columns;
    guard *self = space->kind->learnt && collapsed_of(table)->noise->kind->set_floors
                      ? pool_take(shop->memory, 1, sizeof *self)
                      : NULL;
    if (!self)
        return NULL;
    *self = (guard){.base = {&GUARD, .passing_bytes = hiding_bytes(D, shop->dims, shop->points)},
                    .job = shop->job,
                    .table = table};
    state_reserve(shop->state, D, &self->copy_of, shop->memory);
    return &self->base;
}
