#include "fit/view_rows.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "fit/summary_log.h"
#include "io/choose/matching.h"
#include "io/choose/rows.h"
#include "models/views.h"

static bool goes_by_name(const job_table *one) {
    return one->places.columns > 0;
}

static status keep_by_name(const problem *job, const bool *wanted, shard first, job_table *one,
                           failure *error) {
    table *view = &one->rows, *places = &one->places;
    bool *is_kept = pool_take(&places->memory, view->rows.count, sizeof *is_kept);
    TRY(comm_check_pool(job->ranks, &places->memory, error));
    TRY(rows_renumber(job->ranks, first, wanted, places->values, view->rows.count, error));
    for (size_t n = 0; n < view->rows.count; n++)
        is_kept[n] = !isnan(places->values[n]);
    const global_row before = view->rows.total;
    TRY(table_keep_rows(job->ranks, view, is_kept, error));
    log_note(job->log,
             "%s: %" PRIu64 " of %" PRIu64 " rows have the name of one that --where keeps",
             view->source, view->rows.total, before);
    if (view->rows.total == 0)
        return REFUSE(error, "view %s has none of the rows that --where keeps", one->view);
    return table_keep_rows(job->ranks, places, is_kept, error);
}

status view_rows_keep(const problem *job, const bool *wanted, dataset *tables, failure *error) {
    const shard first = tables->of[0].rows.rows;
    for (job_table *one = tables->of; one < tables->of + tables->count; one++)
        TRY(goes_by_name(one) ? keep_by_name(job, wanted, first, one, error)
                              : table_keep_rows(job->ranks, &one->rows, wanted, error));
    return STATUS_OK;
}

typedef struct {
    const comm *ranks;
    const logger *log;
    dataset *tables;
    table *first;
    global_row own_total; /* the first table's, before any row is added */
    bool may_grow;        /* a row that it lacks has no covariates, time or prior mean either */
    table added;          /* the names of the rows so far, which are empty for its own */
    global_row *targets[MOST_TABLES];
    pool scratch;
} joining;

static void tell(const joining *it, log_level level, const char *line) {
    summary_keep(&(summary_keeper){it->log, &it->tables->preparation, true}, level, line);
}

/* The table takes those of the names that it lacks from `more`, which has the same rows. */
static status fill_names(const comm *ranks, table *rows, const table *more, failure *error) {
    const text_list own = rows->row_names;
    const size_t count = rows->rows.count, width = max_size(own.width, more->row_names.width);
    rows->row_names = (text_list){pool_take(&rows->memory, count, width), count, width};
    TRY(comm_check_pool(ranks, &rows->memory, error));
    for (size_t n = 0; n < count; n++)
        snprintf(text_at(&rows->row_names, n), width, "%s",
                 text_at(own.width && *text_at(&own, n) ? &own : &more->row_names, n));
    return STATUS_OK;
}

static status note_added(joining *it, const job_table *one, const global_row *target,
                         global_row total, failure *error) {
    table names = {.rows = one->places.rows, .row_names = one->places.row_names};
    global_row *further = pool_take(&it->scratch, names.rows.count, sizeof *further);
    TRY(comm_check_pool(it->ranks, &it->scratch, error));
    for (size_t n = 0; n < names.rows.count; n++)
        further[n] = target[n] < it->own_total ? NO_ROW : target[n];
    status result = table_move_rows(it->ranks, &names, further, total, error);
    if (result == STATUS_OK)
        result = table_move_rows(it->ranks, &it->added, NULL, total, error);
    if (result == STATUS_OK)
        result = fill_names(it->ranks, &it->added, &names, error);
    table_free(&names);
    return result;
}

/* A row that the first table lacks may be one that an earlier view has added. */
static status find_targets(joining *it, const job_table *one, global_row **found, failure *error) {
    const table *places = &one->places;
    global_row *target = *found = pool_take(&it->scratch, places->rows.count, sizeof *target);
    TRY(comm_check_pool(it->ranks, &it->scratch, error));
    if (it->added.row_names.width)
        TRY(names_locate(it->ranks, it->added.row_names, places->row_names, target, error));
    size_t count = 0;
    for (size_t n = 0; n < places->rows.count; n++) {
        if (!isnan(places->values[n]))
            target[n] = (global_row)places->values[n];
        else if (!it->added.row_names.width || !*text_at(&places->row_names, n))
            target[n] = NO_ROW;
        count += target[n] == NO_ROW;
    }
    const shard further = comm_shard_of_counts(it->ranks, count);
    const global_row common = places->rows.total - further.total, total = it->added.rows.total;
    char line[MESSAGE_BYTES];
    snprintf(line, sizeof line,
             "View %s: %" PRIu64 " of its %" PRIu64 " rows were matched by name%s.", one->view,
             common, places->rows.total,
             further.total == 0 ? ""
             : it->may_grow
                 ? ", and the others are added at the end"
                 : ", and the others are left out, as the tables that describe the rows lack them");
    const bool is_doubtful =
        (further.total > 0 && !it->may_grow) || 2 * common < min_size(total, places->rows.total);
    tell(it, is_doubtful ? LOG_WARNING : LOG_NOTE, line);
    if (!it->may_grow || further.total == 0)
        return STATUS_OK;
    for (size_t n = 0, next = further.first; n < places->rows.count; n++)
        if (target[n] == NO_ROW)
            target[n] = total + next++;
    return note_added(it, one, target, total + further.total, error);
}

static void count_absent(const joining *it, const job_table *one) {
    const table *view = &one->rows;
    uint64_t absent = 0;
    for (size_t n = 0; view->missing > 0 && n < view->rows.count; n++)
        absent += table_lacks_row(view, n);
    comm_sum_integers(it->ranks, &absent, 1);
    char line[MESSAGE_BYTES];
    snprintf(line, sizeof line,
             "View %s lacks %" PRIu64 " of the %" PRIu64 " rows, which count as missing there.",
             view_title(one->view), absent, view->rows.total);
    if (absent > 0)
        tell(it, LOG_NOTE, line);
}

static status move_views(joining *it, failure *error) {
    const global_row total = it->added.rows.total;
    const bool has_grown = total > it->own_total;
    if (has_grown && !it->first->row_names.width)
        TRY(table_number_rows(it->ranks, it->first, error));
    for (size_t i = 0; i < it->tables->count; i++) {
        table *rows = &it->tables->of[i].rows;
        if (!it->targets[i] && !has_grown)
            continue;
        TRY(table_move_rows(it->ranks, rows, it->targets[i], total, error));
        TRY(table_inspect(it->ranks, rows, error));
        table_free(&it->tables->of[i].places);
    }
    return has_grown ? fill_names(it->ranks, it->first, &it->added, error) : STATUS_OK;
}

static status join(joining *it, bool has_views, failure *error) {
    job_table *const of = it->tables->of;
    for (size_t i = 1; i < it->tables->count; i++) {
        if (goes_by_name(&of[i]))
            TRY(find_targets(it, &of[i], &it->targets[i], error));
        else if (of[i].role == TABLE_VIEW && !it->first->row_names.width &&
                 of[i].rows.row_names.width)
            TRY(fill_names(it->ranks, it->first, &of[i].rows, error));
        if (of[i].role == TABLE_VIEW && !goes_by_name(&of[i]))
            log_note(it->log, "View %s is matched by position", of[i].view);
    }
    TRY(move_views(it, error));
    for (size_t i = 0; i < it->tables->count; i++) {
        if (it->first->row_names.width || role_is_view(of[i].role))
            of[i].rows.row_names = it->first->row_names;
        if (has_views && role_is_view(of[i].role))
            count_absent(it, &of[i]);
    }
    return comm_check_pool(it->ranks, &it->tables->preparation.memory, error);
}

status view_rows_join(const problem *job, dataset *tables, failure *error) {
    table *first = &tables->of[0].rows;
    joining it = {job->ranks,
                  job->log,
                  tables,
                  first,
                  first->rows.total,
                  .may_grow = problem_view_count(job) == tables->count,
                  .added = {.rows = first->rows}};
    const status result = join(&it, problem_view_count(job) > 1, error);
    table_free(&it.added);
    pool_free(&it.scratch);
    return result;
}
