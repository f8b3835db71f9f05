/* New rows: their latents, and then every cell (docs/gplvm.md, eq. 11 and 12). */
#include <inttypes.h>

#include "models/gp/posterior/scaled_latents.h"
#include "models/gp/predict/cells.h"
#include "models/gp/predict/predict.h"
#include "models/gp/predict/refolding.h"
#include "models/shown.h"

/* An anchor is some way from the row's own place, so there the whole row may look noisy. */
#define FREEDOM_AT_ANCHOR 4.0
enum { MOST_REJUDGINGS = 2 };

/* In every view that is robust. True if that changes any cell. */
static bool judge_views(const joint *all, size_t row, const double *point, bool is_at_anchor) {
    bool changed = false;
    for (joint_view *one = all->views; one < all->views + all->view_count; one++) {
        noise_law law = one->fit->law;
        law.freedom = is_at_anchor ? FREEDOM_AT_ANCHOR : law.freedom;
        changed |= sifting_is_needed(&one->cells) && sifting_judge(&one->cells, &law, row, point);
    }
    return changed;
}

/* A wrong cell would drag its row far away, so the gross ones are found at the nearest anchor. Rows
 * are judged again where they land, and placed again if that changes anything. */
static bool place_sifted(placement *work, bool *changed, const problem *job) {
    const joint *all = work->all;
    const placement_lane *room = work->lanes;
    for (size_t n = 0; n < all->row_count; n++) {
        joint_load_row(all, n, room->y, room->noise_var);
        const size_t anchor = placement_nearest(work, n, room->y, room->noise_var, 1).index[0];
        judge_views(all, n, work->anchors.points.at + anchor * all->dims, true);
        changed[n] = true;
        if (problem_tick(job, 0))
            return false;
    }
    for (int round = 0; placement_run(work, changed, job); round++) {
        if (round == MOST_REJUDGINGS)
            return true;
        for (size_t n = 0; n < all->row_count; n++)
            changed[n] = changed[n] && judge_views(all, n, work->mean + n * all->dims, false);
    }
    return false;
}

static status refuse_far_rows(const problem *job, const double *value, failure *error) {
    const table *data = problem_data(job);
    for (size_t n = 0; n < data->rows.count; n++)
        if (!isfinite(value[n]))
            return REFUSE(error, "%s: row %" PRIu64 " is too far from the training data to place",
                          problem_view_count(job) > 1 ? "the views" : data->source,
                          data->rows.first + n + 1);
    return STATUS_OK;
}

static status put_views(const recipe *parts, const placement *work, const predicted_cells *cells,
                        bundle *out, failure *error) {
    const joint *all = work->all;
    for (size_t v = 0; v < all->view_count; v++) {
        const joint_view *one = &all->views[v];
        const shard rows = problem_data(one->job)->rows;
        bundle own = {0};
        if (cells->mean[v]) {
            bundle_put_rows(&own, "mean", cells->mean[v], rows, one->fit->columns);
            bundle_put_rows(&own, "var", cells->var[v], rows, one->fit->columns);
        }
        const status result = sifting_conclude(one->job, &one->cells, cells->mean[v], cells->var[v],
                                               work->value, &own, error);
        view_file(parts->about, &own, one->name, NULL, out);
        TRY(result);
    }
    return STATUS_OK;
}

status predict_by_placing(const problem *job, const recipe *parts, const bundle *stored,
                          bundle *out, failure *error) {
    const shard rows = problem_data(job)->rows;
    const size_t anchor_count = bundle_extent(stored, "posterior/anchors", 0);
    if (anchor_count == 0)
        return REFUSE(error, "/posterior/anchors is empty: new rows have nowhere to start from");
    joint all;
    TRY(joint_open(job, parts, stored, &out->memory, &all, error));
    matrix anchors = mat(bundle_doubles(stored, "posterior/anchors"), anchor_count, all.dims);
    if (problem_table(job, TABLE_TIME)) /* its neighbours may prefer any fold that a row has */
        anchors =
            anchors_by_region(anchors, embedding_weights(stored), ANCHOR_GROUPS, &out->memory);
    placement work = placement_create(&all, anchors, &out->memory);
    const predicted_cells cells =
        job->settings->cells ? cells_create(&all, &out->memory) : (predicted_cells){0};
    bool *changed = pool_take(&out->memory, rows.count, sizeof *changed);
    smoothing in_time, *path = problem_table(job, TABLE_TIME) ? &in_time : NULL;
    if (path)
        TRY(smoothing_open(job, stored, &work, &out->memory, path, error));
    const refolding folds = path ? refolding_create(path, &out->memory) : (refolding){0};
    TRY(comm_check_memory(job->ranks, out->memory.bytes + dataset_bytes(job->tables),
                          "this prediction", error));
    TRY(comm_check_pool(job->ranks, &out->memory, error));
    placement_prepare(&work);
    const bool is_placed = sifting_is_needed(&all.views->cells) ? place_sifted(&work, changed, job)
                                                                : placement_run(&work, NULL, job);
    if (!comm_least(job->ranks, is_placed))
        return FAIL(error, "the prediction was stopped");
    TRY(comm_agree(job->ranks, refuse_far_rows(job, work.value, error), error));
    if (path && !(refolding_run(&folds) && smoothing_finish(path)))
        return FAIL(error, "the prediction was stopped");
    if (job->settings->cells)
        TRY(comm_agree(job->ranks, cells_fill(&work, path, &cells, error), error));
    bundle_put_rows(out, "latent_mean", work.mean, rows, all.dims);
    bundle_put_rows(out, "latent_var", work.var, rows, all.dims);
    TRY(scaled_latents_put(job->ranks, stored, work.mean, rows, out, error));
    return put_views(parts, &work, &cells, out, error);
}
