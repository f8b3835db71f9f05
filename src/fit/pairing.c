#include "fit/pairing.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "fit/agreement.h"
#include "io/choose/matching.h"
#include "io/choose/rows.h"
#include "models/views.h"

#define NAMES_HINT                                                                               \
    "give both tables the rows' names as their first column, with an empty heading if they are " \
    "numbers"

typedef struct {
    const problem *job;
    dataset *tables;
    pool scratch;
} pairing;

/* As pandas and R number the rows of a frame that has no names. */
static bool has_counted_names(const comm *ranks, const table *rows) {
    bool counts_from[2] = {true, true};
    for (size_t n = 0; n < rows->rows.count; n++) {
        char *end;
        const global_row number = strtoull(text_at(&rows->row_names, n), &end, 10);
        for (size_t start = 0; start < 2; start++)
            counts_from[start] &= !*end && number == start + rows->rows.first + n;
    }
    return comm_least(ranks, counts_from[0]) || comm_least(ranks, counts_from[1]);
}

static bool lack_names(const comm *ranks, const table *first, const table *view) {
    return !first->row_names.width || !view->row_names.width ||
           (has_counted_names(ranks, first) && has_counted_names(ranks, view));
}

static bool is_by_name(const comm *ranks, const table *first, const table *view) {
    if (lack_names(ranks, first, view))
        return false;
    bool are_alike = first->rows.total == view->rows.total;
    for (size_t n = 0; are_alike && n < view->rows.count; n++)
        are_alike = strcmp(text_at(&first->row_names, n), text_at(&view->row_names, n)) == 0;
    return !comm_least(ranks, are_alike);
}

static status copy_names(const comm *ranks, const table *from, table *to, failure *error) {
    to->row_names = from->row_names;
    to->row_names.cells = pool_take(&to->memory, from->rows.count, from->row_names.width);
    TRY(comm_check_pool(ranks, &to->memory, error));
    memcpy(to->row_names.cells, from->row_names.cells, from->rows.count * from->row_names.width);
    return STATUS_OK;
}

/* A table with no names takes the other's, so that it can follow when rows are added. */
static status pair_by_position(const comm *ranks, table *first, table *view, failure *error) {
    if (first->rows.total != view->rows.total) {
        failure_describe(error,
                         "the views cannot be matched: %s has %" PRIu64 " rows and %s has %" PRIu64
                         ", and %s has no row names, or only a count",
                         first->source, first->rows.total, view->source, view->rows.total,
                         (first->row_names.width ? view : first)->source);
        failure_hint(error, NAMES_HINT);
        return STATUS_BAD_INPUT;
    }
    if (first->bins && view->bins && first->bins != view->bins)
        return REFUSE(error,
                      "the views cannot be matched: %s has %zu time bins a trial and %s has %zu",
                      first->source, first->bins, view->source, view->bins);
    if (!first->row_names.width == !view->row_names.width)
        return STATUS_OK;
    return first->row_names.width ? copy_names(ranks, first, view, error)
                                  : copy_names(ranks, view, first, error);
}

/* `*found` [view's rows]: the row of that name in `known`. */
static status locate_rows(pairing *it, const table *known, const table *view, global_row **found,
                          failure *error) {
    *found = pool_take(&it->scratch, view->rows.count, sizeof **found);
    TRY(comm_check_pool(it->job->ranks, &it->scratch, error));
    return names_locate(it->job->ranks, known->row_names, view->row_names, *found, error);
}

static status keep_by_name(pairing *it, table *view, failure *error) {
    global_row *found;
    bool *wanted = pool_take(&it->scratch, view->rows.count, sizeof *wanted);
    TRY(locate_rows(it, &it->tables->of[0].rows, view, &found, error));
    for (size_t n = 0; n < view->rows.count; n++)
        wanted[n] = found[n] != NO_ROW;
    const global_row before = view->rows.total;
    TRY(table_keep_rows(it->job->ranks, view, wanted, error));
    log_note(it->job->log,
             "%s: %" PRIu64 " of %" PRIu64 " rows have the name of one that --where keeps",
             view->source, view->rows.total, before);
    return STATUS_OK;
}

static status keep_rows(pairing *it, const bool *wanted, failure *error) {
    const comm *ranks = it->job->ranks;
    job_table *of = it->tables->of;
    bool by_name[MOST_TABLES] = {false};
    for (size_t i = 0; i < it->tables->count; i++) {
        by_name[i] = of[i].role == TABLE_VIEW && is_by_name(ranks, &of[0].rows, &of[i].rows);
        if (of[i].role == TABLE_VIEW && !by_name[i])
            TRY(pair_by_position(ranks, &of[0].rows, &of[i].rows, error));
    }
    for (size_t i = 0; i < it->tables->count; i++)
        TRY(by_name[i] ? keep_by_name(it, &of[i].rows, error)
                       : table_keep_rows(ranks, &of[i].rows, wanted, error));
    return STATUS_OK;
}

status pairing_keep_rows(const problem *job, const bool *wanted, dataset *tables, failure *error) {
    pairing it = {job, tables, {0}};
    const status result = keep_rows(&it, wanted, error);
    pool_free(&it.scratch);
    return result;
}

static status check_unique(pairing *it, const table *rows, failure *error) {
    global_row *first_seen;
    TRY(locate_rows(it, rows, rows, &first_seen, error));
    status result = STATUS_OK;
    for (size_t n = 0; n < rows->rows.count && result == STATUS_OK; n++)
        if (first_seen[n] != rows->rows.first + n)
            result = REFUSE(error,
                            "the views cannot be matched by name: rows %" PRIu64 " and %" PRIu64
                            " of %s are both named %s",
                            first_seen[n] + 1, rows->rows.first + n + 1, rows->source,
                            table_row_name(rows, n).text);
    return comm_agree(it->job->ranks, result, error);
}

static status refuse_strangers(const comm *ranks, const table *first, const table *view,
                               failure *error) {
    phrase names[2] = {{"none"}, {"none"}};
    for (size_t i = 0; i < 2; i++)
        if ((i ? view : first)->rows.count > 0)
            names[i] = table_row_name(i ? view : first, 0);
    comm_broadcast(ranks, names, sizeof names);
    return REFUSE(error,
                  "the views cannot be matched: %s and %s have no row name in common (their first "
                  "are %s and %s)",
                  first->source, view->source, names[0].text, names[1].text);
}

static void tell(const pairing *it, log_level level, const char *line) {
    log_line(it->job->log, level, "%s", line);
    bundle_add_line(&it->tables->preparation,
                    level == LOG_WARNING ? "summary/warnings" : "summary/findings", "%s", line);
}

/* Gives the tables before `view` missing rows at their ends, and the first the view's names there.
 */
static status extend_earlier(pairing *it, const job_table *view, failure *error) {
    const comm *ranks = it->job->ranks;
    table *first = &it->tables->of[0].rows;
    const shard before = first->rows;
    const size_t width = max_size(first->row_names.width, view->rows.row_names.width);
    const text_list names = {pool_take(&first->memory, view->rows.rows.count, width),
                             view->rows.rows.count, width};
    TRY(comm_check_pool(ranks, &first->memory, error));
    for (job_table *one = it->tables->of; one < view; one++)
        TRY(table_move_rows(ranks, &one->rows, NULL, view->rows.rows.total, error));
    for (size_t n = 0; n < names.count; n++)
        snprintf(
            text_at(&names, n), width, "%s",
            text_at(&(first->rows.first + n < before.total ? first : &view->rows)->row_names, n));
    first->row_names = names;
    return STATUS_OK;
}

/* A row that the first table lacks has no covariates, time or prior mean either. */
static status match_by_name(pairing *it, job_table *one, failure *error) {
    const comm *ranks = it->job->ranks;
    table *first = &it->tables->of[0].rows, *view = &one->rows;
    const bool may_grow = problem_view_count(it->job) == it->tables->count;
    global_row *target;
    TRY(check_unique(it, first, error));
    TRY(check_unique(it, view, error));
    TRY(locate_rows(it, first, view, &target, error));
    size_t count = 0;
    for (size_t n = 0; n < view->rows.count; n++)
        count += target[n] == NO_ROW;
    const shard further = comm_shard_of_counts(ranks, count);
    const global_row common = view->rows.total - further.total;
    if (common == 0)
        return refuse_strangers(ranks, first, view, error);
    char line[MESSAGE_BYTES];
    snprintf(line, sizeof line,
             "View %s: %" PRIu64 " of its %" PRIu64 " rows were matched by name%s.", one->view,
             common, view->rows.total,
             further.total == 0 ? ""
             : may_grow
                 ? ", and the others are added at the end"
                 : ", and the others are left out, as the tables that describe the rows lack them");
    tell(it,
         (further.total > 0 && !may_grow) ||
                 2 * common < min_size(first->rows.total, view->rows.total)
             ? LOG_WARNING
             : LOG_NOTE,
         line);
    for (size_t n = 0, next = further.first; may_grow && n < view->rows.count; n++)
        if (target[n] == NO_ROW)
            target[n] = first->rows.total + next++;
    TRY(table_move_rows(ranks, view, target, first->rows.total + (may_grow ? further.total : 0),
                        error));
    return view->rows.total > first->rows.total ? extend_earlier(it, one, error) : STATUS_OK;
}

static void count_absent(const pairing *it, const job_table *one) {
    const table *view = &one->rows;
    uint64_t absent = 0;
    for (size_t n = 0; view->missing > 0 && n < view->rows.count; n++)
        absent += table_lacks_row(view, n);
    comm_sum_integers(it->job->ranks, &absent, 1);
    char line[MESSAGE_BYTES];
    snprintf(line, sizeof line,
             "View %s lacks %" PRIu64 " of the %" PRIu64 " rows, which count as missing there.",
             view_title(one->view), absent, view->rows.total);
    if (absent > 0)
        tell(it, LOG_NOTE, line);
}

/* Names that are words vouch for themselves, and their labels may differ from assay to assay. */
static status check_labels(const pairing *it, const job_table *one, bool is_by_position,
                           failure *error) {
    const table *first = &it->tables->of[0].rows;
    const char *name = first->row_names.count ? text_at(&first->row_names, 0) : "";
    if (!is_by_position && !comm_least(it->job->ranks, !name[strspn(name, "0123456789")]))
        return STATUS_OK;
    const agreement verdict = labels_compare(it->job->ranks, first, &one->rows, error);
    if (verdict == LABELS_SHUFFLED && is_by_position) {
        failure_describe(error, "view %s has its rows in another order: %s", one->view,
                         error->message);
        failure_hint(error, "sort them alike, or " NAMES_HINT);
        return STATUS_BAD_INPUT;
    }
    if (verdict != LABELS_AGREE) {
        failure_describe(error, "View %s may be matched wrongly: %s.", one->view, error->message);
        tell(it, LOG_WARNING, error->message);
    }
    return STATUS_OK;
}

static status match_views(pairing *it, failure *error) {
    job_table *const first = it->tables->of, *const end = first + it->tables->count;
    for (job_table *one = first; one < end; one++) {
        if (one->role != TABLE_VIEW || is_by_name(it->job->ranks, &first->rows, &one->rows))
            continue;
        const bool lacks_names = lack_names(it->job->ranks, &first->rows, &one->rows);
        TRY(pair_by_position(it->job->ranks, &first->rows, &one->rows, error));
        log_note(it->job->log, "View %s is matched by position, %s", one->view,
                 lacks_names ? "for want of row names" : "where the row names agree");
        TRY(check_labels(it, one, lacks_names, error));
    }
    for (job_table *one = first; one < end; one++)
        if (one->role == TABLE_VIEW && is_by_name(it->job->ranks, &first->rows, &one->rows)) {
            TRY(match_by_name(it, one, error));
            TRY(check_labels(it, one, false, error));
        }
    for (job_table *one = first; one < end; one++)
        if (role_is_view(one->role)) {
            one->rows.row_names = first->rows.row_names; /* borrowed */
            count_absent(it, one);
        }
    return comm_check_pool(it->job->ranks, &it->tables->preparation.memory, error);
}

status pairing_match_views(const problem *job, dataset *tables, failure *error) {
    pairing it = {job, tables, {0}};
    const status result = problem_view_count(job) > 1 ? match_views(&it, error) : STATUS_OK;
    pool_free(&it.scratch);
    return result;
}
