#include "models/gp/objective/objective.h"

#include <math.h>

/* An evaluation is one turn or more. All views take their last run of patterns in the last turn. */
typedef struct {
    size_t index, count;
} turn;

static turn first_turn(const assembly *gp) {
    turn first = {0, 1};
    for (size_t v = 0; v < gp->view_count; v++)
        first.count = max_size(first.count, view_run_count(&gp->views[v]));
    return first;
}

static bool takes_part(const view *one, turn now) {
    return now.count - now.index <= view_run_count(one);
}

static pattern_run run_in(const view *one, turn now) {
    return runs_at(&one->Y, one->features->points, view_run_count(one) - (now.count - now.index));
}

/* Local, but for the priors' trade and the algebra on a grid. */
static bool load(assembly *gp, const double *x) {
    bool factored = true;
    exchange_clear(&gp->buffer, ZONE_SUMS, ZONE_SLOPES);
    if (gp->space->kind->learnt)
        gp->space->kind->learnt->load(gp->space, x);
    for (view *one = gp->views; one < gp->views + gp->view_count; one++)
        factored &= view_load(one, x);
    return factored;
}

/* False on all ranks if it failed on any, or if any was not `sound` before. The first turn sets the
 * KL term. */
static bool sum_rows(assembly *gp, turn now, bool sound, double *divergence) {
    const latents_duties *learnt = gp->space->kind->learnt;
    if (now.index > 0)
        exchange_clear(&gp->buffer, ZONE_PATTERNS, ZONE_PATTERNS);
    for (view *one = gp->views; one < gp->views + gp->view_count; one++)
        sound = sound && (!takes_part(one, now) || view_add_sums(one, gp->space, run_in(one, now)));
    *gp->sum.failed = !sound;
    exchange_sum(gp->job->ranks, &gp->buffer, now.index == 0 ? ZONE_SUMS : ZONE_PATTERNS,
                 ZONE_PATTERNS);
    if (now.index == 0)
        *divergence = learnt ? learnt->divergence(gp->space) : 0;
    return *gp->sum.failed == 0;
}

/* Where the patterns are dealt out, gives every rank what the others have solved. */
static bool share_solutions(assembly *gp, turn now) {
    if (gp->is_dealt)
        exchange_sum(gp->job->ranks, &gp->buffer, ZONE_PATTERNS,
                     now.index + 1 < now.count ? ZONE_PATTERNS : ZONE_SOLVED);
    return *gp->sum.failed == 0;
}

/* A view that fails does not keep the next from its turn, which on a grid is collective. */
static bool find_slopes(assembly *gp, turn now) {
    for (view *one = gp->views; one < gp->views + gp->view_count; one++)
        *gp->sum.failed += takes_part(one, now) && !view_find_slopes(one);
    return share_solutions(gp, now);
}

static double bound_of_views(const assembly *gp) {
    double sum = 0;
    for (const view *one = gp->views; one < gp->views + gp->view_count; one++)
        sum += view_totals(one)->value + one->Y.constant;
    return sum;
}

static bool carry_back(assembly *gp, turn now, row_slopes of_rows) {
    for (view *one = gp->views; one < gp->views + gp->view_count; one++)
        if (takes_part(one, now) &&
            !view_carry_back(one, gp->space, of_rows, comm_is_root(gp->job->ranks)))
            return false;
    return true;
}

/* Every row's slopes enter the shared ones, so those being finite vouches for the rows' too. */
evaluation objective_evaluate(void *self, const double *x, double *gradient, double *reach) {
    static const evaluation no_value = {NAN, NAN};
    assembly *gp = self;
    const latents_duties *learnt = gp->space->kind->learnt;
    bool sound = load(gp, x);
    const row_slopes of_rows = learnt ? learnt->begin_slopes(gp->space, gradient) : (row_slopes){0};
    double divergence = 0;
    for (turn now = first_turn(gp); now.index < now.count; now.index++) {
        if (!sum_rows(gp, now, sound, &divergence))
            return no_value;
        sound = find_slopes(gp, now) && carry_back(gp, now, of_rows);
    }
    if (learnt && sound)
        learnt->pull_back(gp->space, x, gradient, reach);
    *gp->sum.failed_backward = !sound;
    if (comm_is_root(gp->job->ranks))
        *gp->sum.value = bound_of_views(gp) - divergence;
    exchange_sum(gp->job->ranks, &gp->buffer, ZONE_SLOPES, ZONE_SLOPES);
    if (*gp->sum.failed_backward > 0 || !exchange_is_finite(&gp->buffer, ZONE_SLOPES))
        return no_value;
    const pace speed = *gp->unfolding != 0 ? gp->parts->unfolding_pace : gp->parts->usual_pace;
    if (learnt)
        learnt->pull_back_shared(gp->space, speed, gradient, reach);
    for (const view *one = gp->views; one < gp->views + gp->view_count; one++)
        view_pull_back(one, x, speed, gradient, reach);
    return (evaluation){*gp->sum.value, *gp->sum.value * gp->rows_for_each};
}

/* Gives Phi of all rows to the collections that pool. False on all ranks if it failed on any. */
static bool sum_all_rows(assembly *gp, bool sound, collection *found) {
    for (size_t v = 0; v < gp->view_count; v++) {
        view *one = &gp->views[v];
        if (!found[v].phi.at)
            continue;
        *gp->sum.failed = !(sound && view_add_sums(one, gp->space, ALL_ROWS));
        exchange_sum(gp->job->ranks, &gp->buffer, ZONE_PATTERNS, ZONE_PATTERNS);
        if (*gp->sum.failed > 0)
            return false;
        bound_find_phi(&one->algebra, &one->sums, found[v].phi);
        collection_begin(&found[v], rows_of_job(one->job, gp->space->rows));
        exchange_clear(&gp->buffer, ZONE_PATTERNS, ZONE_PATTERNS);
    }
    return sound;
}

double objective_with_posteriors(assembly *gp, const double *x, collection *found) {
    const bool sound = sum_all_rows(gp, load(gp, x), found);
    double divergence = 0;
    for (turn now = first_turn(gp); now.index < now.count; now.index++) {
        if (!sum_rows(gp, now, sound, &divergence))
            return NAN;
        for (size_t v = 0; v < gp->view_count; v++) {
            const view *one = &gp->views[v];
            *gp->sum.failed += takes_part(one, now) &&
                               !bound_find_posterior(&one->algebra, one->levels, &one->sums,
                                                     found[v].residual, view_totals(one));
        }
        if (!comm_least(gp->job->ranks, share_solutions(gp, now)))
            return NAN;
        for (size_t v = 0; v < gp->view_count; v++)
            if (takes_part(&gp->views[v], now))
                collection_add(&found[v]);
    }
    for (size_t v = 0; v < gp->view_count && gp->is_dealt; v++)
        comm_sum(gp->job->ranks, found[v].residual, gp->views[v].Y.data->columns);
    const double value = bound_of_views(gp) - divergence;
    return comm_least(gp->job->ranks, isfinite(value) != 0) ? value : NAN;
}
