#include "models/gp/objective.h"

#include <math.h>

/* False on all ranks if it failed on any. A view that fails does not keep the next from its turn,
 * which on a grid is collective. */
static bool sum_rows(assembly *gp, const double *x, double *divergence) {
    latents *space = gp->space;
    const latents_duties *learnt = space->kind->learnt;
    exchange_clear(&gp->buffer);
    if (learnt)
        learnt->load(space, x);
    for (view *one = gp->views; one < gp->views + gp->view_count; one++)
        *gp->sum.failed_forward += !(view_load(one, x) && view_add_sums(one, space));
    exchange_sum(gp->job->ranks, &gp->buffer, ZONE_SUMS, ZONE_PATTERNS);
    *divergence = learnt ? learnt->divergence(space) : 0;
    return *gp->sum.failed_forward == 0;
}

static bool find_slopes(assembly *gp) {
    for (view *one = gp->views; one < gp->views + gp->view_count; one++)
        *gp->sum.failed_solving += !view_find_slopes(one);
    if (gp->is_dealt)
        exchange_sum(gp->job->ranks, &gp->buffer, ZONE_PATTERNS, ZONE_SOLVED);
    return *gp->sum.failed_solving == 0;
}

static double bound_of_views(const assembly *gp) {
    double sum = 0;
    for (const view *one = gp->views; one < gp->views + gp->view_count; one++)
        sum += view_totals(one)->value + one->Y.constant;
    return sum;
}

static bool carry_back(assembly *gp, const double *x, double *gradient, double *reach) {
    latents *space = gp->space;
    const latents_duties *learnt = space->kind->learnt;
    const row_slopes of_rows = learnt ? learnt->begin_slopes(space, gradient) : (row_slopes){0};
    for (view *one = gp->views; one < gp->views + gp->view_count; one++)
        if (!view_carry_back(one, space, of_rows, comm_is_root(gp->job->ranks)))
            return false;
    if (learnt)
        learnt->pull_back(space, x, gradient, reach);
    return true;
}

/* Every row's slopes enter the shared ones, so those being finite vouches for the rows' too. */
evaluation objective_evaluate(void *self, const double *x, double *gradient, double *reach) {
    static const evaluation no_value = {NAN, NAN};
    assembly *gp = self;
    double divergence;
    if (!sum_rows(gp, x, &divergence))
        return no_value;
    *gp->sum.failed_backward = !(find_slopes(gp) && carry_back(gp, x, gradient, reach));
    if (comm_is_root(gp->job->ranks))
        *gp->sum.value = bound_of_views(gp) - divergence;
    exchange_sum(gp->job->ranks, &gp->buffer, ZONE_SLOPES, ZONE_SLOPES);
    if (*gp->sum.failed_backward > 0 || !exchange_is_finite(&gp->buffer, ZONE_SLOPES))
        return no_value;
    const pace speed = *gp->unfolding != 0 ? gp->parts->unfolding_pace : gp->parts->usual_pace;
    for (const view *one = gp->views; one < gp->views + gp->view_count; one++)
        view_pull_back(one, x, speed, gradient, reach);
    if (gp->space->kind->learnt)
        gp->space->kind->learnt->pull_back_shared(gp->space, speed, gradient, reach);
    return (evaluation){*gp->sum.value, *gp->sum.value};
}

static void gather_posterior(const assembly *gp, const view *one, const bound_posterior *found) {
    const size_t M = one->features->points, D = one->Y.data->columns;
    comm_sum(gp->job->ranks, found->inverse, one->Y.pattern_count * M * M);
    comm_sum(gp->job->ranks, found->weights, D * M);
    comm_sum(gp->job->ranks, found->residual, D);
    comm_sum(gp->job->ranks, one->totals, totals_length(one->noise->levels));
}

double objective_with_posteriors(assembly *gp, const double *x, const bound_posterior *posteriors) {
    double divergence;
    if (!sum_rows(gp, x, &divergence))
        return NAN;
    bool solved = true;
    for (size_t v = 0; v < gp->view_count; v++) {
        const view *one = &gp->views[v];
        solved &= bound_find_posterior(&one->algebra, one->levels, &one->sums, &posteriors[v],
                                       view_totals(one));
    }
    if (!comm_least(gp->job->ranks, solved && isfinite(bound_of_views(gp) - divergence)))
        return NAN;
    for (size_t v = 0; v < gp->view_count && gp->is_dealt; v++)
        gather_posterior(gp, &gp->views[v], &posteriors[v]);
    return bound_of_views(gp) - divergence;
}
