/* With a noise of its own, a column could take a latent dimension to itself and its noise to 0. So
 * no column vouches for itself: its noise has a floor, from its error when rows are placed without
 * it. Twins would vouch for each other, so they are hidden together, and count as one
 * (docs/noise.md). */
#include <stdio.h>

#include "models/gp/revise/hiding.h"
#include "models/gp/revise/kinship.h"
#include "models/gp/robust/judge.h"

/* The floor's share of that error. Where the others predict a column closely, much of the error is
 * doubt about the row's place, which the column may honestly remove. Where they say nothing of it,
 * the error is its noise. */
#define LEAST_SHARE 0.3
#define MOST_SHARE 0.9

/* Partners are twins if their errors correlate this well when both are hidden. Less keeps them so,
 * or a pair near the line would change in every round. */
#define TWIN_CORRELATION 0.8
#define STILL_TWINS 0.5

#define AT_FLOOR 1.1       /* a noise below so many times its floor rests on it */
#define CHANGED_NOISE 1.15 /* a round matters if it would move a noise by this factor */

enum { LEAST_CELLS = 5 }; /* in the sample. With fewer, a column keeps about the noise it has. */

typedef struct {
    reviser base;
    const problem *job;
    view *table;
    double *twin; /* [D], a slice of the state: 1 + the column that it repeats, or else 0 */
} guard;

typedef struct {
    const guard *self;
    hiding trial;
    kinship kin;
    size_t *group;        /* [C] */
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

static bool vouches_for_itself(const inquiry *it, size_t d) {
    return it->trial.fit->noise_var[d] < AT_FLOOR * lone_floor(it, d);
}

static void hide_groups(inquiry *it) {
    for (size_t c = 0; c < it->trial.sample.columns; c++)
        it->group[c] = min_size(it->kin.original[c], it->kin.partner[it->kin.original[c]]);
    hiding_measure(&it->trial, it->group, it->kin.partner, it->found);
}

/* Columns that are alike do no harm until the fit leans on that. Once it has, they stay twins, or
 * the dimension would come back. The correlation is taken from signs, since one misplaced row gives
 * large errors in both. */
static bool are_twins(const inquiry *it, size_t first, size_t second) {
    const double correlation =
        sin(M_PI / 2 * fabs(it->found[first].signs) / it->found[first].paired);
    if (it->self->twin[second] > 0)
        return correlation > STILL_TWINS;
    return correlation > TWIN_CORRELATION &&
           (vouches_for_itself(it, first) || vouches_for_itself(it, second));
}

/* Parts the partners that are no twins. True if any would have a floor that matters. */
static bool part_false_twins(inquiry *it) {
    size_t *partner = it->kin.partner;
    bool matters = false;
    for (size_t c = 0; c < it->trial.sample.columns; c++) {
        const size_t other = partner[c], first = it->trial.witnesses[c],
                     second = it->trial.witnesses[other];
        if (other <= c || are_twins(it, first, second))
            continue;
        matters |= vouches_for_itself(it, first) || vouches_for_itself(it, second);
        partner[c] = c;
        partner[other] = other;
        it->group[other] = other;
    }
    return matters;
}

/* k columns with k times their error as noise say as much as one. That is also all the variance of
 * what they share, so no dimension gains by serving them. */
static void find_floors(inquiry *it) {
    const size_t C = it->trial.sample.columns, *witnesses = it->trial.witnesses;
    size_t members[MOST_WITNESSES] = {0};
    for (size_t d = 0; d < it->trial.fit->columns; d++) {
        it->floor[d] = lone_floor(it, d);
        it->self->twin[d] = 0;
    }
    for (size_t c = 0; c < C; c++)
        members[it->group[c]]++;
    for (size_t c = 0; c < C; c++) {
        const size_t d = witnesses[c], group = it->group[c];
        if (members[group] > 1 && it->found[d].cells >= LEAST_CELLS)
            it->floor[d] = (double)members[group] * mean_error(it, d);
        if (group != c)
            it->self->twin[d] = 1 + (double)witnesses[group];
    }
}

static bool floors_matter(const inquiry *it) {
    const noise *levels = it->self->table->noise;
    for (size_t d = 0; d < it->trial.fit->columns; d++) {
        const double noise_var = it->trial.fit->noise_var[d], before = levels->floor[d],
                     now = fmax(it->floor[d], levels->least_floor[d]);
        if (now > CHANGED_NOISE * noise_var ||
            (noise_var < AT_FLOOR * before && before > CHANGED_NOISE * now))
            return true;
    }
    return false;
}

static status revise(reviser *base, const snapshot *now, double *x, bool *matters, failure *error) {
    const guard *self = (const guard *)base;
    const size_t D = now->functions->columns;
    inquiry it = {.self = self,
                  .group = pool_take(now->memory, MOST_WITNESSES, sizeof(size_t)),
                  .found = pool_take(now->memory, D, sizeof(hidden_errors)),
                  .floor = pool_doubles(now->memory, D, 1)};
    TRY(hiding_open(self->job, &self->table->Y, now, &it.trial, error));
    kinship_find(it.trial.sample, now->memory, &it.kin);
    TRY(comm_check_pool(self->job->ranks, now->memory, error));
    hide_groups(&it);
    if (part_false_twins(&it))
        hide_groups(&it);
    find_floors(&it);
    *matters |= floors_matter(&it);
    self->table->noise->kind->set_floors(self->table->noise, it.floor, x);
    return STATUS_OK;
}

static void describe_floors(const guard *self, const posterior *fit, bundle *out) {
    size_t count = 0;
    for (size_t d = 0; d < fit->columns; d++)
        count += self->table->columns.spread[d] > 0 &&
                 fit->noise_var[d] < AT_FLOOR * self->table->noise->floor[d];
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
        if (self->twin[d] > 0 && count++ < MOST_NAMED)
            used += (size_t)snprintf(pairs + used, sizeof pairs - used, "%s%s repeats %s",
                                     used ? ", " : "", text_name_or_number(names, d).text,
                                     text_name_or_number(names, (size_t)self->twin[d] - 1).text);
    describe_floors(self, now->functions, out);
    if (count > 0)
        bundle_add_line(
            out, "summary/findings",
            "Column %s%s, noise and all. Such twins count as one column: their noise is "
            "raised, and what they alone share gets no dimension.",
            pairs, count > MOST_NAMED ? " and so on" : "");
    (void)error;
    return STATUS_OK;
}

static const reviser_kind GUARD = {NULL, revise, NULL, publish};

reviser *guard_reviser(const workshop *shop, view *table, const latents *space) {
    const size_t D = table->Y.data->columns;
    guard *self = space->kind->learnt && table->noise->kind->set_floors
                      ? pool_take(shop->memory, 1, sizeof *self)
                      : NULL;
    if (!self)
        return NULL;
    *self = (guard){.base = {&GUARD, .passing_bytes = hiding_bytes(D, shop->dims, shop->points)},
                    .job = shop->job,
                    .table = table};
    state_reserve(shop->state, D, &self->twin, shop->memory);
    return &self->base;
}
