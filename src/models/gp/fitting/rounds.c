#include "models/gp/fitting/rounds.h"

#include "models/gp/objective/stored_fit.h"

enum { LEAST_STEPS = 3, MOST_ROUNDS = 20 };
#define LENGTHENING 1.5 /* of the L-BFGS run between two rounds, over the one before */

status rounds_start(assembly *gp, const assembly *earlier, failure *error) {
    assembly_clear_rows(gp);
    for (size_t i = 0; gp->revisers[i]; i++) {
        reviser *one = gp->revisers[i];
        TRY(one->kind->start(one, earlier ? earlier->revisers[i] : NULL, error));
    }
    return STATUS_OK;
}

static void take_up(const assembly *gp, reviser *one) {
    term *revised = gp->views[one->view].term;
    if (!one->kind->take_up)
        return;
    one->kind->take_up(one);
    revised->kind->take_up(revised);
}

static status revise_all(assembly *gp, double *x, bool may_wait, bundle *fitted, bool *matters,
                         failure *error) {
    snapshot *now;
    TRY(snapshot_put_fit(gp, x, fitted, error));
    TRY(snapshot_put_posterior(gp, x, fitted, error));
    TRY(snapshot_open(gp, fitted, &fitted->memory, &now, error));
    for (reviser **one = gp->revisers; *one; one++) {
        const reviser_kind *kind = (*one)->kind;
        const snapshot *own = &now[(*one)->view];
        if (may_wait && kind->is_slack && comm_least(gp->job->ranks, kind->is_slack(*one, own)))
            continue;
        TRY(kind->revise(*one, own, x, matters, error));
        take_up(gp, *one);
    }
    return STATUS_OK;
}

static review revise_if_due(assembly *gp, double *x, const lbfgs_progress *so_far) {
    revision_rounds *rounds = (revision_rounds *)gp->rounds;
    const bool is_at_rest = so_far->settled || so_far->stalled;
    if (!rounds || rounds->done == MOST_ROUNDS || (is_at_rest && rounds->is_steady != 0))
        return so_far->settled ? REVIEW_DONE : REVIEW_CONTINUE;
    const double due = so_far->stalled ? 0
                       : so_far->settled
                           ? LEAST_STEPS
                           : gp->parts->steps_before_revising * pow(LENGTHENING, rounds->done);
    if (++rounds->steps < due)
        return REVIEW_CONTINUE;
    bundle fitted = {0};
    bool matters = false;
    *so_far->outcome = revise_all(gp, x, !is_at_rest, &fitted, &matters, so_far->error);
    bundle_free(&fitted);
    *rounds = (revision_rounds){.done = rounds->done + 1, .is_steady = is_at_rest && !matters};
    return so_far->stalled ? REVIEW_RESTART : REVIEW_ADJUSTED;
}

review rounds_review_terms(assembly *gp, double *x, const lbfgs_progress *so_far) {
    review verdict = REVIEW_CONTINUE;
    for (size_t v = 0; v < gp->view_count && *so_far->outcome == STATUS_OK; v++) {
        const view *one = &gp->views[v];
        const review own = one->term->kind->review(one->term, x, so_far);
        verdict = verdict == REVIEW_RESTART || own == REVIEW_CONTINUE ? verdict : own;
    }
    return verdict;
}

review rounds_review(void *self, double *x, const lbfgs_progress *so_far) {
    const review of_terms = rounds_review_terms(self, x, so_far),
                 revised =
                     *so_far->outcome == STATUS_OK ? revise_if_due(self, x, so_far) : of_terms;
    return revised == REVIEW_CONTINUE || of_terms == REVIEW_RESTART ? of_terms : revised;
}
