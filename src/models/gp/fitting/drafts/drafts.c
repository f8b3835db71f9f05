#include "models/gp/fitting/drafts/drafts.h"

#include "base/numbers.h"
#include "models/gp/data/subset.h"
#include "models/gp/fitting/drafts/resize.h"
#include "models/gp/fitting/drafts/revival.h"

/* Multiply-adds of an evaluation, about 30 ms. Below this a whole fit takes seconds, and only
 * one that can begin on FEW_ROWS gains much. */
#define LEAST_COST 5e8
#define LEAST_COST_FROM_FEW 2e8

/* A draft must be so many times cheaper than the whole fit, and one that only follows another more
 * so. */
#define LEAST_SAVING 2.0
#define LAST_SAVING 4.0

/* The latents of rows in time cannot be inferred one by one, so a draft leaves them further from
 * the exact fit. On real recordings, a saving of 4 may do no more than pay for the exact steps
 * after it. */
#define LEAST_SAVING_IN_TIME 8.0

/* The first sample has at least so many rows: in all, for each inducing point, and for each column.
 */
enum { LEAST_ROWS = 4000, ROWS_A_POINT = 12, ROWS_A_COLUMN = 5 };

/* In place of LEAST_ROWS, where the table is too short for that many or there is no relaxed form.
 * A larger draft follows, and makes up for what so few have missed. With many gaps there are more,
 * so that a column keeps FEW_ENTRIES. */
enum { FEW_ROWS = 1000, FEW_ENTRIES = 750 };

/* From a sample to the next: at least, and usually. From an exact one to all rows: at least. */
enum { LEAST_GROWTH = 2, GROWTH = 5, LAST_GROWTH = 6 };

/* The second draft takes some forty steps, and the whole fit five. So a larger share of the rows
 * than this would not pay. */
enum { ROWS_FOR_ONE_SAMPLED = 25 };

static term_cost cost_of(const assembly *gp, bool is_relaxed) {
    term_cost sum = {0};
    for (const view *one = gp->views; one < gp->views + gp->view_count; one++) {
        const term_cost own = one->term->kind->cost(one->term, is_relaxed);
        sum.per_row += own.per_row;
        sum.of_algebra += own.of_algebra;
    }
    return sum;
}

static size_t first_rows(const assembly *gp, size_t least) {
    size_t rows = max_size(least, ROWS_A_POINT * (gp->points + gp->covariates));
    for (size_t v = 0; v < gp->view_count; v++)
        rows = max_size(rows, ROWS_A_COLUMN * gp->views[v].Y.data->columns);
    return rows;
}

static size_t few_rows(const assembly *gp) {
    double rows = FEW_ROWS;
    for (const view *one = gp->views; one < gp->views + gp->view_count; one++) {
        const double all = (double)one->Y.data->rows.total * (double)one->Y.data->columns;
        rows = fmax(rows, FEW_ENTRIES * all / one->Y.entries);
    }
    return first_rows(gp, (size_t)rows);
}

/* Only residuals show what a sample has missed. */
static bool begins_on_few(const assembly *gp, bool has_relaxed_form) {
    const size_t N = gp->vector.rows.total, usual = first_rows(gp, LEAST_ROWS),
                 next = usual * LEAST_GROWTH > N ? N : usual;
    bool can = gp->space->kind->learnt && !problem_table(gp->job, TABLE_TIME) &&
               few_rows(gp) * LEAST_GROWTH <= next && (next == N || !has_relaxed_form);
    for (size_t v = 0; v < gp->view_count; v++)
        can &= gp->views[v].term->kind->has_residuals;
    return can;
}

static void add(model *out, size_t rows, bool is_relaxed) {
    out->drafts[out->draft_count++] = (draft){(int64_t)rows, is_relaxed};
}

/* The first draft is as cheap as can be. The last is as like the whole fit as its cost allows:
 * exact on a sample, or else on all rows. On few rows a relaxed form need not save anything, since
 * the sample does. */
static void list_drafts(const assembly *whole, double relaxed_saving, model *out) {
    const size_t N = whole->vector.rows.total, first = first_rows(whole, LEAST_ROWS);
    const bool has_relaxed_form = relaxed_saving >= 1,
               on_few = begins_on_few(whole, has_relaxed_form),
               is_relaxed = on_few ? has_relaxed_form : relaxed_saving > LEAST_SAVING;
    if (on_few)
        add(out, few_rows(whole), is_relaxed);
    if (first * LEAST_GROWTH > N) {
        if (on_few || is_relaxed)
            add(out, N, is_relaxed);
        return;
    }
    add(out, first, is_relaxed);
    const size_t worthwhile = max_size(first * LEAST_GROWTH, N / ROWS_FOR_ONE_SAMPLED),
                 second = min_size(min_size(first * GROWTH, worthwhile), N / LAST_GROWTH);
    if (second >= (is_relaxed ? first : LEAST_GROWTH * first))
        add(out, second, false);
    else if (relaxed_saving > LAST_SAVING)
        add(out, N, true);
    for (size_t rows = second * GROWTH;
         rows * GROWTH * LAST_GROWTH <= N && out->draft_count < MOST_DRAFTS; rows *= GROWTH)
        add(out, rows, false);
}

/* A hand-over comes before the optimiser's history has any pages, so it may take their memory. */
void drafts_plan(assembly *whole, model *out) {
    const double N = (double)whole->vector.rows.total,
                 in_full = cost_with(cost_of(whole, false), N),
                 relaxed_saving = in_full / cost_with(cost_of(whole, true), N);
    if (!whole->job->settings->shortcuts ||
        in_full < (begins_on_few(whole, relaxed_saving >= 1) ? LEAST_COST_FROM_FEW : LEAST_COST))
        return;
    whole->takes_shortcuts = true;
    if (!problem_table(whole->job, TABLE_TIME))
        list_drafts(whole, relaxed_saving, out);
    else if (relaxed_saving > LEAST_SAVING_IN_TIME) /* a sample would lose the rows' neighbours */
        add(out, whole->vector.rows.total, true);
    const double history =
        8 * (double)whole->job->settings->history * (double)layout_length(&whole->vector);
    if (out->draft_count > 0)
        out->passing_bytes = fmax(out->passing_bytes, revival_bytes(whole) - history);
}

status drafts_open(const void *whole, const draft *wanted, size_t size, pool *memory, model *out,
                   failure *error) {
    const assembly *gp = whole;
    const size_t N = gp->vector.rows.total, rows = wanted ? (size_t)wanted->rows : N;
    const problem *job = gp->job;
    *out = (model){0};
    if (rows < gp->points || rows > N || (rows < N && problem_table(job, TABLE_TIME)))
        return REFUSE(error, "this fit can have no draft on %zu of its %zu rows", rows, N);
    if (rows < N)
        TRY(sample_job(gp->job, rows, memory, &job, error));
    const bool is_relaxed = wanted && wanted->is_relaxed != 0;
    const size_t dims = gp->space->kind->learnt ? size : gp->dims;
    if (gp->space->kind->learnt && (dims < resize_least_dims(gp) || dims > gp->dims))
        return REFUSE(error, "this fit can have no draft in %zu of its %zu dimensions", dims,
                      gp->dims);
    TRY(assembly_open_draft(gp, job, wanted, dims, memory, out, error));
    out->sizes[0] = size;
    out->saving = cost_with(cost_of(gp, false), (double)N) /
                  fmin(cost_with(cost_of(gp, is_relaxed), (double)rows),
                       cost_with(cost_of(out->self, is_relaxed), (double)rows));
    return STATUS_OK;
}
