#include "models/gp/fitting/search/search.h"

#include "models/gp/data/sampling.h"
#include "models/gp/fitting/search/extremes.h"
#include "models/gp/fitting/search/shrink.h"
#include "models/gp/objective/sizes.h"
#include "models/gp/objective/stored_fit.h"
#include "models/gp/summary/diagnostics/points.h"
#include "models/gp/summary/in_use.h"
#include "models/gp/summary/time_words.h"

/* The notes: how many free dimensions were in use when the weakest was last tried without, and
 * among how many rows extremes were last found. */
enum { SHRUNK_FROM, READMITTED };

typedef struct {
    assembly *gp;
    bundle fitted;
    const double *x;
    snapshot *now;       /* null until it is wanted, as it takes a pass over the rows */
    double *information; /* [Q]; null where the rows are known */
    size_t in_use;       /* of the free dimensions */
} standing;

static status find_functions(standing *it, failure *error) {
    if (it->now)
        return STATUS_OK;
    TRY(snapshot_put_posterior(it->gp, it->x, &it->fitted, error));
    return snapshot_open(it->gp, &it->fitted, &it->fitted.memory, &it->now, error);
}

static status take_stock(standing *it, failure *error) {
    const assembly *gp = it->gp;
    TRY(snapshot_put_fit(it->gp, it->x, &it->fitted, error));
    if (!gp->space->kind->learnt)
        return find_functions(it, error);
    it->information = bundle_find(&it->fitted, "information")->data;
    time_discount(gp, &it->fitted, it->information);
    for (size_t q = guide_first_free(&gp->guided); q < gp->dims; q++)
        it->in_use += it->information[q] > LEAST_INFORMATION;
    return STATUS_OK;
}

static size_t more_dims(const standing *it) {
    const assembly *gp = it->gp;
    const settings *values = gp->job->settings;
    const size_t most =
        values->inducing.is_auto ? MOST_DIMS : min_size(MOST_DIMS, gp->points / POINTS_A_DIMENSION);
    if (!values->latent_dims.is_auto ||
        guide_first_free(&gp->guided) + it->in_use < gp->offered_dims)
        return gp->offered_dims;
    return max_size(gp->offered_dims, sizes_dims(gp->job, min_size(2 * it->in_use, most)));
}

static double mean_nystrom_var(const snapshot *now) {
    enum { MOST_ROWS = 1000 };
    const problem *job = now->table->job;
    const shard rows = problem_data(job)->rows;
    const size_t count = min_size(MOST_ROWS, rows.total);
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        const global_row row = sampling_row(job, i, count);
        if (shard_holds(rows, row))
            sum += posterior_nystrom_var(now->functions,
                                         row_moments_from(now->rows, row - rows.first).mean);
    }
    comm_sum(job->ranks, &sum, 1);
    return sum / (double)count;
}

static status more_points(standing *it, size_t *points, failure *error) {
    const assembly *gp = it->gp;
    const size_t most = min_size(MOST_POINTS, gp->vector.rows.total);
    bool are_too_few = false;
    for (size_t v = 0; gp->job->settings->inducing.is_auto && gp->points < most && !are_too_few &&
                       v < gp->view_count;
         v++) {
        residual_survey seen;
        if (!points_are_saturated(gp, &gp->views[v]))
            continue;
        TRY(find_functions(it, error));
        if (gp->views[v].term->kind->has_residuals)
            TRY(survey_take(gp->views[v].job, &gp->views[v].Y, &it->now[v], &seen, error));
        else
            seen = (residual_survey){.nystrom_var = mean_nystrom_var(&it->now[v])};
        are_too_few = points_leave_structure(gp, &seen, it->information);
    }
    *points = are_too_few ? min_size(2 * gp->points, most) : gp->points;
    return STATUS_OK;
}

/* Once, and once more in a draft on all rows, where it costs little. */
static void propose_extremes(assembly *gp, int64_t *tried, alternative *out) {
    const int64_t rows = (int64_t)gp->vector.rows.total;
    const bool is_due = tried[READMITTED] == 0 ||
                        (gp->is_draft && gp->rows_for_each == 1 && tried[READMITTED] < rows);
    const extremes_found found = is_due ? extremes_left_out(gp) : EXTREMES_NONE;
    if (found != EXTREMES_NONE)
        tried[READMITTED] = rows;
    if (found == EXTREMES_MAY_BE_TRUE)
        out->kind = PROPOSE_NEARBY;
}

/* Larger sizes come first: a spare dimension may only stand in for what they would fit. */
static status propose_for_gplvm(standing *it, int64_t *tried, alternative *out, failure *error) {
    assembly *gp = it->gp;
    const size_t dims = more_dims(it);
    size_t points = max_size(gp->points, sizes_first_points(dims));
    if (dims == gp->offered_dims)
        TRY(more_points(it, &points, error));
    if (dims > gp->offered_dims || points > gp->points) {
        *out = (alternative){PROPOSE_SIZES, {dims, points}};
    } else if (it->in_use > 0 && (int64_t)it->in_use != tried[SHRUNK_FROM]) {
        tried[SHRUNK_FROM] = (int64_t)it->in_use;
        out->kind = PROPOSE_POINT;
    } else {
        propose_extremes(gp, tried, out);
    }
    return STATUS_OK;
}

/* A function that turns faster than the first points can follow passes for noise. With few inputs,
 * more points start at a shorter lengthscale. */
static bool may_hide_fine_structure(const standing *it) {
    enum { FEW_INPUTS = 2 };
    const double least_explained = 0.1, *explained = bundle_doubles(&it->fitted, "explained");
    bool hides = it->gp->job->settings->inducing.is_auto && it->gp->dims <= FEW_INPUTS;
    for (size_t d = 0; d < it->now->functions->columns; d++)
        hides &= explained[d] < least_explained;
    return comm_least(it->gp->job->ranks, hides);
}

static status propose_for_sparse_gp(standing *it, int64_t *tried, alternative *out,
                                    failure *error) {
    TRY(more_points(it, &out->sizes[0], error));
    if (it->gp->views->term->kind->has_residuals && may_hide_fine_structure(it))
        out->sizes[0] = min_size(MOST_POINTS, it->gp->vector.rows.total);
    if (out->sizes[0] > it->gp->points)
        out->kind = PROPOSE_SIZES;
    else
        propose_extremes(it->gp, tried, out);
    return STATUS_OK;
}

status search_propose(void *self, const double *x, int64_t tried[SEARCH_NOTES], alternative *out,
                      failure *error) {
    standing it = {.gp = self, .x = x};
    status result = take_stock(&it, error);
    if (result == STATUS_OK)
        result = it.information ? propose_for_gplvm(&it, tried, out, error)
                                : propose_for_sparse_gp(&it, tried, out, error);
    bundle_free(&it.fitted);
    return result;
}

static status drop_weakest(standing *it, double *x, failure *error) {
    TRY(take_stock(it, error));
    TRY(find_functions(it, error));
    return shrink_by_one(it->gp, it->now, it->information, it->in_use, x, error);
}

/* The revisers begin their rounds anew. */
status search_move_to(void *self, double *x, const alternative *proposed, failure *error) {
    standing it = {.gp = self, .x = x};
    if (it.gp->rounds)
        *(revision_rounds *)it.gp->rounds = (revision_rounds){0};
    if (proposed->kind == PROPOSE_NEARBY) {
        extremes_readmit(it.gp);
        return STATUS_OK;
    }
    const status result = drop_weakest(&it, x, error);
    bundle_free(&it.fitted);
    return result;
}
