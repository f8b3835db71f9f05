#include "models/gp/objective/assembly.h"

#include <stdio.h>
#include <string.h>

#include "base/limits.h"
#include "base/numbers.h"
#include "linalg/grid.h"
#include "models/gp/posterior/opening.h"
#include "models/gp/terms/choose.h"

/* From here ScaLAPACK beats repeating the algebra on every rank (make bench BENCH=algebra). */
enum { SCALAPACK_FROM_POINTS = 500 };

static size_t pattern_count(const assembly *gp) {
    size_t count = 0;
    for (size_t v = 0; v < gp->view_count; v++)
        count += gp->views[v].term->problems;
    return count;
}

/* As if it were one view. Dealing patterns out takes one more collective, which views alone do not.
 */
static size_t patterns_to_deal(const assembly *gp) {
    return pattern_count(gp) - (gp->view_count - 1);
}

static bool wants_grid(const assembly *gp) {
    const char *choice = gp->job->settings->linalg;
    if (strcmp(choice, "auto") != 0)
        return strcmp(choice, "scalapack") == 0;
    return gp->points >= SCALAPACK_FROM_POINTS &&
           patterns_to_deal(gp) < (size_t)gp->job->ranks->size;
}

static status check_memory(const assembly *gp, const pool *memory, failure *error) {
    char purpose[128];
    const int used = snprintf(purpose, sizeof purpose, "the bound with --inducing %zu", gp->points);
    if (pattern_count(gp) > gp->view_count)
        snprintf(purpose + used, sizeof purpose - (size_t)used,
                 " and %zu patterns of missing entries", pattern_count(gp));
    TRY(comm_check_memory(gp->job->ranks, memory->bytes + dataset_bytes(gp->job->tables), purpose,
                          error));
    return comm_check_pool(gp->job->ranks, memory, error);
}

/* The build context as one view sees it. */
static status build_context_of_view(const assembly *gp, const build_context *build, view *one,
                                    build_context *own, failure *error) {
    *own = *build;
    own->job = one->job;
    if (!build->stored)
        return STATUS_OK;
    TRY(view_lend(gp->job, gp->parts->about, build->stored, one->name, build->memory, &own->stored,
                  error));
    TRY(posterior_stored_sizes(own->stored, &own->dims, &own->points, error));
    if (bundle_extent(own->stored, "params/covariate_var", 0) != build->covariates)
        return REFUSE(error, "/%s is missing: every view has the covariates",
                      view_path(one->name, "params/covariate_var").text);
    return STATUS_OK;
}

static void give_row_state(assembly *gp, pool *memory) {
    const size_t rows = gp->vector.rows.count;
    size_t length = 0;
    for (size_t v = 0; v < gp->view_count; v++)
        length += gp->views[v].term->row_state_length;
    double *next = gp->row_state.at ? gp->row_state.at
                   : length > 0     ? pool_doubles(memory, max_size(1, rows), length)
                                    : NULL;
    gp->row_state = mat(next, rows, length);
    for (size_t v = 0; next && v < gp->view_count; v++) {
        term *own = gp->views[v].term;
        own->kind->take_row_state(own, mat_strided(next, rows, own->row_state_length, length));
        next += own->row_state_length;
    }
}

/* `builds` has one for each view. */
static void build_revisers(assembly *gp, const build_context *builds) {
    size_t count = 0;
    give_row_state(gp, builds->memory);
    for (size_t v = 0; v < gp->view_count; v++) {
        term *own = gp->views[v].term;
        for (size_t added = own->kind->add_revisers
                                ? own->kind->add_revisers(own, &builds[v], gp->revisers + count)
                                : 0;
             added > 0; added--)
            gp->revisers[count++]->view = v;
    }
    if (count > 0)
        state_reserve(&gp->state, sizeof(revision_rounds) / sizeof(double), &gp->rounds,
                      builds->memory);
}

static void build_views(assembly *gp, const build_context *builds) {
    const comm *ranks = gp->job->ranks;
    const build_context *build = builds;
    if (wants_grid(gp))
        gp->ranks = grid_open(ranks, build->memory);
    gp->is_dealt = !gp->ranks && patterns_to_deal(gp) > 1;
    for (size_t v = 0; v < gp->view_count; v++)
        state_reserve(&gp->state, 1, &gp->views[v].jitter, build->memory);
    state_reserve(&gp->state, 1, &gp->unfolding, build->memory);
    const size_t hands = gp->is_dealt ? (size_t)ranks->size : 1;
    for (size_t v = 0, hand = (size_t)ranks->rank % hands; v < gp->view_count; v++) {
        gp->vector.view = gp->views[v].name;
        term *own = gp->views[v].term;
        own->kind->build(own, &builds[v], &(term_plan){gp->space, gp->ranks, {hand, hands}});
        hand = (hand + hands - own->problems % hands) % hands;
    }
    if (!build->stored)
        build_revisers(gp, builds);
    state_settle(&gp->state, build->memory);
    exchange_reserve(&gp->buffer, ZONE_PATTERNS, 1, &gp->sum.failed, build->memory);
    exchange_reserve(&gp->buffer, ZONE_GRADIENTS, 1, &gp->sum.failed_backward, build->memory);
    exchange_reserve(&gp->buffer, ZONE_GRADIENTS, 1, &gp->sum.value, build->memory);
    exchange_settle(&gp->buffer, build->memory);
    layout_settle(&gp->vector);
}

static status open_view(const build_context *build, view *one, const view *whole, bool is_relaxed,
                        failure *error) {
    TRY(covariance_choose(build, &one->covariance, error));
    TRY(term_open(build, one, whole, is_relaxed, error));
    if (whole)
        one->covariates = whole->covariates;
    else if (!build->stored)
        TRY(covariates_measure(build->job, build->memory, &one->covariates, error));
    return STATUS_OK;
}

/* `whole` and `wanted` are null but as in assembly_open_draft. */
static status assemble(build_context build, const recipe *parts, const assembly *whole,
                       const draft *wanted, assembly **built, failure *error) {
    const problem *job = build.job;
    const bool is_relaxed = wanted && wanted->is_relaxed != 0;
    assembly *gp = pool_take(build.memory, 1, sizeof *gp);
    const size_t view_count = problem_view_count(job);
    view *views = pool_take(build.memory, view_count, sizeof *views);
    TRY(comm_check_pool(job->ranks, build.memory, error));
    *gp = (assembly){.job = job,
                     .parts = parts,
                     .dims = build.dims,
                     .points = build.points,
                     .offered_dims = whole ? whole->dims : build.dims,
                     .views = views,
                     .view_count = view_count,
                     .rows_for_each = whole ? (double)whole->vector.rows.total /
                                                  (double)problem_data(job)->rows.total
                                            : 1,
                     .is_draft = wanted != NULL,
                     .takes_shortcuts = whole != NULL,
                     .vector = {.rows = problem_data(job)->rows}};
    if (whole && !gp->is_draft) /* it differs in Q alone */
        gp->row_state = whole->row_state;
    *built = gp;
    const table *covariates = problem_table(job, TABLE_COVARIATES);
    gp->covariates = build.covariates = covariates ? covariates->columns : 0;
    build.guided = &gp->guided;
    if (whole)
        gp->guided = whole->guided;
    else
        TRY(guide_measure(job, build.stored, build.dims, build.memory, &gp->guided, error));
    TRY(comm_agree(job->ranks, kernels_choose(job->settings->simd, &gp->simd, error), error));
    build.simd = gp->simd;
    build.vector = &gp->vector;
    build.buffer = &gp->buffer;
    build.state = &gp->state;
    build_context builds[MOST_VIEWS] = {build};
    bool is_near_constant = false;
    for (size_t v = 0; v < view_count; v++) {
        views[v].name = problem_view(job, v)->view;
        views[v].job = view_job_open(job, problem_view(job, v), &views[v].room);
        TRY(build_context_of_view(gp, &build, &views[v], &builds[v], error));
        TRY(open_view(&builds[v], &views[v], whole ? &whole->views[v] : NULL, is_relaxed, error));
        is_near_constant |= views[v].term->ties_variances;
    }
    TRY((is_near_constant ? parts->tied_latents : parts->latents)(&build, &gp->space, error));
    build_views(gp, builds);
    TRY(check_memory(gp, build.memory, error));

    snprintf(gp->engine, sizeof gp->engine, "%s kernel, %s", gp->simd->name,
             gp->ranks ? "scalapack" : "lapack");
    return STATUS_OK;
}

static void take_up_terms(const assembly *gp) {
    for (view *one = gp->views; one < gp->views + gp->view_count; one++)
        if (one->term->kind->take_up)
            one->term->kind->take_up(one->term);
}

void assembly_clear_rows(assembly *gp) {
    if (gp->row_state.at)
        matrix_zero(gp->row_state);
    for (view *one = gp->views; one < gp->views + gp->view_count; one++)
        if (one->term->kind->clear_rows)
            one->term->kind->clear_rows(one->term);
}

void assembly_take_up(void *self) {
    assembly *gp = self;
    for (reviser **one = gp->revisers; *one; one++)
        if ((*one)->kind->take_up)
            (*one)->kind->take_up(*one);
    take_up_terms(gp);
}

void assembly_raise_jitter(void *self) {
    enum { FACTOR = 4 };
    const assembly *gp = self;
    for (size_t v = 0; v < gp->view_count; v++)
        *gp->views[v].jitter *= FACTOR;
}

static void describe(assembly *gp, model *out) {
    *out = (model){.self = gp,
                   .rows = gp->vector.rows,
                   .shared = gp->vector.shared,
                   .calibrated = gp->vector.calibrated,
                   .per_row = gp->vector.per_row,
                   .state = state_array(&gp->state),
                   .state_length = state_length(&gp->state),
                   .row_state = gp->row_state.at,
                   .row_state_length = gp->row_state.columns,
                   .passing_bytes = gp->space->stored_bytes,
                   .result_bytes = gp->space->stored_bytes_in_all,
                   .engine = gp->engine};
    for (const view *one = gp->views; one < gp->views + gp->view_count; one++) {
        out->entries += one->term->entries;
        out->predict_bytes += one->term->predict_bytes;
        out->passing_bytes += one->term->posterior_bytes + one->term->predict_bytes;
        out->result_bytes += one->term->posterior_bytes;
    }
    for (reviser **one = gp->revisers; *one; one++) {
        out->passing_bytes += (*one)->passing_bytes;
        out->result_bytes += (*one)->result_bytes;
    }
}

status assembly_open_fit(const problem *job, const recipe *parts, size_t dims, size_t first_points,
                         pool *memory, model *out, failure *error) {
    const size_t asked =
                     job->settings->inducing.value ? job->settings->inducing.value : first_points,
                 points = min_size(asked, problem_data(job)->rows.total);
    assembly *gp = NULL;
    const status result =
        assemble((build_context){.job = job, .dims = dims, .points = points, .memory = memory},
                 parts, NULL, NULL, &gp, error);
    *out = (model){.self = gp};
    TRY(result);
    if (points < asked && !job->settings->inducing.is_auto)
        log_warning(job->log, "--inducing is lowered from %zu to %zu, the number of rows", asked,
                    points);
    describe(gp, out);
    return STATUS_OK;
}

status assembly_open_draft(const assembly *whole, const problem *job, const draft *wanted,
                           size_t dims, pool *memory, model *out, failure *error) {
    const build_context build = {.job = job,
                                 .dims = dims,
                                 .points = whole->points,
                                 .memory = memory,
                                 .whole_space = whole->space};
    assembly *gp = NULL;
    const status result = assemble(build, whole->parts, whole, wanted, &gp, error);
    *out = (model){.self = gp};
    TRY(result);
    describe(gp, out);
    return STATUS_OK;
}

status assembly_open_stored(const problem *job, const recipe *parts, const bundle *stored,
                            pool *memory, assembly **built, failure *error) {
    build_context build = {.job = job, .stored = stored, .memory = memory};
    *built = NULL;
    TRY(posterior_stored_sizes(stored, &build.dims, &build.points, error));
    TRY(assemble(build, parts, NULL, NULL, built, error));
    take_up_terms(*built);
    return STATUS_OK;
}

void assembly_close(void *self) {
    assembly *gp = self;
    grid_close(gp->ranks);
    gp->ranks = NULL;
}

void assembly_adopt(assembly *gp, const bundle *stored, double *x) {
    if (gp->space->kind->learnt)
        gp->space->kind->learnt->adopt(gp->space);
    for (const view *one = gp->views; one < gp->views + gp->view_count; one++) {
        one->features->kind->adopt(one->features, stored);
        one->term->kind->adopt(one->term);
        *one->jitter = bundle_number(stored, view_path(one->name, "params/jitter").text);
    }

    *gp->unfolding = 0;
    layout_read(&gp->vector, stored, x);
}

bool assembly_lacks_row(const assembly *gp, size_t row) {
    for (size_t v = 0; v < gp->view_count; v++)
        if (!targets_lack_row(&gp->views[v].Y, row))
            return false;
    return true;
}
