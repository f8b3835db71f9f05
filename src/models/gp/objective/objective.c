#include "models/gp/objective/objective.h"

#include <math.h>

#include "base/numbers.h"

/* The views take their passes side by side, and all take their last in the last turn. */
typedef struct {
    size_t index, count;
    term_pass pass;
} turn;

static size_t passes_of(const view *one, const turn *now) {
    return one->term->kind->passes(one->term, now->pass.wants_posterior);
}

static turn first_turn(const assembly *gp, term_pass pass) {
    turn first = {0, 1, pass};
    for (size_t v = 0; v < gp->view_count; v++)
        first.count = max_size(first.count, passes_of(&gp->views[v], &first));
    return first;
}

/* The view's pass in this turn, or null. */
static const term_pass *pass_of(const view *one, turn *now) {
    const size_t left = now->count - now->index;
    now->pass.index = passes_of(one, now) - left;
    return left <= passes_of(one, now) ? &now->pass : NULL;
}

/* Local, but for the priors' trade and the algebra on a grid. */
static bool load(assembly *gp, const double *x) {
    bool factored = true;
    exchange_clear(&gp->buffer, ZONE_SUMS, ZONE_GRADIENTS);
    if (gp->space->kind->learnt)
        gp->space->kind->learnt->load(gp->space, x);
    for (view *one = gp->views; one < gp->views + gp->view_count; one++)
        factored &= one->term->kind->load(one->term, x);
    return factored;
}

/* False on all ranks if it failed on any, or if any was not `sound` before. The first turn sets the
 * KL term. */
static bool forward(assembly *gp, turn *now, bool sound, double *kl) {
    const latents_methods *learnt = gp->space->kind->learnt;
    if (now->index > 0)
        exchange_clear(&gp->buffer, ZONE_PATTERNS, ZONE_PATTERNS);
    for (view *one = gp->views; sound && one < gp->views + gp->view_count; one++)
        sound = !pass_of(one, now) || one->term->kind->forward(one->term, &now->pass);
    *gp->sum.failed = !sound;
    exchange_sum(gp->job->ranks, &gp->buffer, now->index == 0 ? ZONE_SUMS : ZONE_PATTERNS,
                 ZONE_PATTERNS);
    if (now->index == 0)
        *kl = learnt ? learnt->kl_divergence(gp->space) : 0;
    return *gp->sum.failed == 0;
}

/* A view that fails does not keep the next from its turn, which on a grid is collective. Where the
 * patterns are dealt out, every rank then gets what the others have solved. */
static bool solve(assembly *gp, turn *now) {
    for (view *one = gp->views; one < gp->views + gp->view_count; one++)
        *gp->sum.failed += pass_of(one, now) && !one->term->kind->solve(one->term, &now->pass);
    if (gp->is_dealt)
        exchange_sum(gp->job->ranks, &gp->buffer, ZONE_PATTERNS,
                     now->index + 1 < now->count ? ZONE_PATTERNS : ZONE_SOLVED);
    return *gp->sum.failed == 0;
}

static bool backward(assembly *gp, turn *now) {
    for (view *one = gp->views; one < gp->views + gp->view_count; one++)
        if (pass_of(one, now) && !one->term->kind->backward(one->term, &now->pass))
            return false;
    return true;
}

static double elbo(const assembly *gp, double kl) {
    double terms = 0;
    for (const view *one = gp->views; one < gp->views + gp->view_count; one++)
        terms += one->term->kind->value(one->term);
    return terms - kl;
}

/* Every row's gradient enters the shared ones, so if those are finite then so are the rows'. */
evaluation objective_evaluate(void *self, const double *x, double *gradient,
                              double *preconditioner) {
    static const evaluation no_value = {NAN, NAN};
    assembly *gp = self;
    const latents_methods *learnt = gp->space->kind->learnt;
    bool sound = load(gp, x);
    const term_pass pass = {.rows = gp->space->rows,
                            .grad_rows = learnt ? learnt->begin_gradient(gp->space, gradient)
                                                : (row_gradient){0}};
    double kl = 0;
    for (turn now = first_turn(gp, pass); now.index < now.count; now.index++) {
        if (!forward(gp, &now, sound, &kl))
            return no_value;
        sound = solve(gp, &now) && backward(gp, &now);
    }
    if (learnt && sound)
        learnt->write_gradient(gp->space, x, gradient, preconditioner);
    *gp->sum.failed_backward = !sound;
    if (comm_is_root(gp->job->ranks))
        *gp->sum.value = elbo(gp, kl);
    exchange_sum(gp->job->ranks, &gp->buffer, ZONE_GRADIENTS, ZONE_GRADIENTS);
    if (*gp->sum.failed_backward > 0 || !exchange_is_finite(&gp->buffer, ZONE_GRADIENTS))
        return no_value;
    const step_scales step_scale =
        *gp->unfolding != 0 ? gp->parts->unfolding_steps : gp->parts->usual_steps;
    if (learnt)
        learnt->write_shared_gradient(gp->space, step_scale, gradient, preconditioner);
    for (const view *one = gp->views; one < gp->views + gp->view_count; one++)
        one->term->kind->write_gradient(one->term, x, step_scale, gradient, preconditioner);
    return (evaluation){*gp->sum.value, *gp->sum.value * gp->rows_for_each};
}

double objective_with_posteriors(assembly *gp, const double *x) {
    const bool sound = load(gp, x);
    const term_pass pass = {.rows = gp->space->rows, .wants_posterior = true};
    double kl = 0;
    for (turn now = first_turn(gp, pass); now.index < now.count; now.index++) {
        if (!forward(gp, &now, sound, &kl) || !comm_least(gp->job->ranks, solve(gp, &now)))
            return NAN;
        for (const view *one = gp->views; one < gp->views + gp->view_count; one++)
            if (pass_of(one, &now) && one->term->kind->collect)
                one->term->kind->collect(one->term, &now.pass);
    }
    const double value = elbo(gp, kl);
    return comm_least(gp->job->ranks, isfinite(value) != 0) ? value : NAN;
}
