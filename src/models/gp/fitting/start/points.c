/* Making the first inducing points fit to use. */
#include "base/random.h"
#include "models/gp/fitting/start/start.h"

#define NUDGE 1e-3
#define FIRST_JITTER 1e-8

void start_part_points(const assembly *gp, size_t q, double spread, double *points) {
    for (size_t m = 0; m < gp->points; m++)
        points[m * gp->dims + q] +=
            NUDGE * spread * random_normal(gp->job->settings->seed, STREAM_INDUCING, m, 1 + q);
}

static bool factors(assembly *gp, const double *x) {
    bool all = true;
    for (size_t v = 0; v < gp->view_count; v++)
        all &= gp->views[v].term->kind->load(gp->views[v].term, x);
    return comm_least(gp->job->ranks, all);
}

status start_settle_jitter(assembly *gp, const double *x, failure *error) {
    enum { MOST_TENFOLD_RAISES = 6 };
    for (int raises = 0; raises <= MOST_TENFOLD_RAISES; raises++) {
        const double jitter = FIRST_JITTER * pow(10, raises);
        for (size_t v = 0; v < gp->view_count; v++)
            *gp->views[v].jitter = jitter;
        if (!factors(gp, x))
            continue;
        if (raises > 0)
            log_warning(gp->job->log, "the jitter is raised to %g, so that K factors", jitter);
        return STATUS_OK;
    }
    return BREAK_DOWN(error, "the covariance matrix will not factor, even with a jitter of %g",
                      *gp->views[0].jitter);
}
