/* The caller's rows become the same job that the command line makes from files. */
#include "api/handles.h"

#include <stdlib.h>

#include "base/limits.h"
#include "base/machine.h"
#include "fit/accuracy.h"
#include "fit/fit.h"
#include "fit/new_tables.h"
#include "fit/timeline.h"

typedef struct {
    ardent_context *context;
    const ardent_table *data, *inputs;
    const ardent_result *fitted; /* to predict from */
    settings values;
    dataset tables;
    problem job;
    bundle warnings;
    locale_t callers;
    int64_t reported; /* evaluations at the last callback */
    bool stop_asked, stopped;
} request;

static void keep_warning(void *warnings, log_level level, const char *line) {
    if (level == LOG_WARNING)
        bundle_add_line(warnings, "lines", "%s", line);
}

static stop_reason call_back(void *opaque, const progress *now) {
    request *call = opaque;
    const ardent_context *context = call->context;
    if (context->callback && now->evaluations != call->reported) {
        uselocale(call->callers);
        call->stop_asked |= context->callback(context->user, now->evaluations, now->objective) != 0;
        uselocale(context->plain);
    }
    call->reported = now->evaluations;
    return call->stop_asked ? STOP_REQUESTED : STOP_NONE;
}

static status check_table(const ardent_table *given, size_t roots_columns, const char *name,
                          failure *error) {
    const size_t columns = given ? given->columns : 0;
    if (columns != roots_columns)
        return REFUSE(error, "the %s have %zu columns on one rank and %zu on another", name,
                      roots_columns, columns);
    if (given && (columns < 1 || columns > LIMIT_COLUMNS || given->rows > LIMIT_ROWS))
        return REFUSE(error, "the %s are %zu x %zu; the limits are %llu rows and 1 to %llu columns",
                      name, given->rows, columns, LIMIT_ROWS, LIMIT_COLUMNS);
    if (given && given->rows > 0 && !given->values)
        return REFUSE(error, "the %s have %zu rows, but their values are null", name, given->rows);
    return STATUS_OK;
}

static status borrow(const comm *ranks, const ardent_table *given, table_role role,
                     const char *view, dataset *tables, failure *error) {
    static double no_values[1];
    const char *name = *view ? view : ROLES[role].option;
    size_t roots_columns = given ? given->columns : 0;
    comm_broadcast(ranks, &roots_columns, sizeof roots_columns);
    TRY(comm_agree(ranks, check_table(given, roots_columns, name, error), error));
    if (!given)
        return STATUS_OK;
    name = pool_copy_text(&tables->memory, name);
    TRY(comm_check_pool(ranks, &tables->memory, error));
    table *out = *view ? dataset_add_named(tables, view) : dataset_add(tables, role);
    *out = (table){.source = name,
                   .rows = comm_shard_of_counts(ranks, given->rows),
                   .columns = given->columns,
                   .values = given->rows ? (double *)given->values : no_values};
    if (out->rows.total == 0)
        return REFUSE(error, "the %s have no rows on any rank", name);
    return table_inspect(ranks, out, error);
}

static status borrow_tables(request *call, const model_kind *kind, dataset_use use,
                            failure *error) {
    const comm *ranks = call->job.ranks;
    const ardent_table *tables[TABLE_ROLES] = {
        [TABLE_DATA] = call->data, [TABLE_INPUTS] = call->inputs};
    bool given[TABLE_ROLES];
    call->job.tables = &call->tables;
    for (table_role role = 0; role < TABLE_VIEW; role++) {
        if (call->context->tables[role].is_set)
            tables[role] = &call->context->tables[role].rows;
        given[role] = tables[role];
        TRY(borrow(ranks, tables[role], role, "", &call->tables, error));
    }
    given[TABLE_VIEW] = *call->values.view;
    view_source one;
    const ardent_table *view = call->context->views;
    const bool views_agree = view_lists_agree(call->values.view, call->context->values.view);
    TRY(comm_agree(ranks,
                   views_agree ? STATUS_OK
                               : REFUSE(error, "rank %d has other views than rank 0", ranks->rank),
                   error));
    for (const char *list = call->values.view; view_list_next(&list, &one);)
        TRY(borrow(ranks, view++, TABLE_VIEW, one.name, &call->tables, error));
    TRY(dataset_check_roles(kind, use, given, error));
    const table *first = &call->tables.of[0].rows;
    status result = STATUS_OK;
    for (size_t i = 1; i < call->tables.count && result == STATUS_OK; i++) {
        const table *other = &call->tables.of[i].rows;
        if (other->rows.count != first->rows.count)
            result = REFUSE(error, "rank %d has %zu rows of %s but %zu of %s", ranks->rank,
                            first->rows.count, first->source, other->rows.count, other->source);
    }
    TRY(comm_agree(ranks, result, error));
    return timeline_complete(call->fitted ? &call->fitted->arrays : NULL, &call->job, &call->tables,
                             error);
}

static status fit(request *call, ardent_result *out, failure *error) {
    const monitor watcher = {call_back, call, machine_seconds(), .needs_model = true};
    fit_result result;
    TRY(model_find(call->values.model, &out->fitted, error));
    TRY(settings_check_parts(&call->values, error));
    TRY(borrow_tables(call, out->fitted, TO_FIT, error));
    TRY(dataset_prepare(out->fitted, NULL, &call->job, &call->tables, error));
    TRY(dataset_settle(out->fitted, &call->job, call->values.robust, &call->tables, error));
    TRY(dataset_screen(out->fitted, &call->job, &call->tables, error));
    const status outcome = fit_run(&call->job, &watcher, &result, error);
    out->arrays = result.model;
    call->stopped = stopped_early(result.reason);
    return outcome;
}

static status predict(request *call, ardent_result *out, failure *error) {
    const ardent_result *from = call->fitted;
    const bool usable = from && from->fitted && bundle_find(&from->arrays, "objective");
    TRY(comm_agree(call->job.ranks,
                   usable ? STATUS_OK : REFUSE(error, "ardent_predict needs the result of a fit"),
                   error));
    TRY(borrow_tables(call, from->fitted, TO_PREDICT, error));
    TRY(dataset_prepare(from->fitted, &from->arrays, &call->job, &call->tables, error));
    TRY(new_tables_match(&call->job, from->fitted, TO_PREDICT, &from->arrays, &call->tables,
                         error));
    TRY(from->fitted->predict(&call->job, &from->arrays, &out->arrays, error));
    return accuracy_put(from->fitted, &call->job, &out->arrays, error);
}

typedef status computation(request *call, ardent_result *out, failure *error);

static status compute(request *call, computation *work, ardent_result *out, failure *error) {
    const comm *ranks = call->job.ranks;
    TRY(comm_agree(ranks, out ? STATUS_OK : FAIL(error, "out of memory"), error));
    TRY(work(call, out, error));
    bundle_put_text(&out->arrays, "warnings", bundle_text(&call->warnings, "lines"));
    result_widen_integers(out);
    return comm_check_pool(ranks, &out->arrays.memory, error);
}

static ardent_status serve(request *call, computation *work, ardent_result **result) {
    ardent_context *context = call->context;
    const logger log = {keep_warning, &call->warnings};
    call->callers = uselocale(context->plain);
    call->values = context->values;
    comm_broadcast(&context->ranks, &call->values, sizeof call->values);
    call->job = (problem){.ranks = &context->ranks, .settings = &call->values, .log = &log};
    *result = calloc(1, sizeof **result);
    const status outcome = compute(call, work, *result, &context->error);
    if (outcome != STATUS_OK) {
        ardent_release(*result);
        *result = NULL;
    }
    bundle_free(&call->warnings);
    dataset_free(&call->tables);
    uselocale(call->callers);
    return outcome == STATUS_OK && call->stopped ? ARDENT_STOPPED : (ardent_status)outcome;
}

ardent_status ardent_fit(ardent_context *context, const ardent_table *data,
                         const ardent_table *inputs, ardent_result **fitted) {
    return serve(&(request){.context = context, .data = data, .inputs = inputs}, fit, fitted);
}

ardent_status ardent_predict(ardent_context *context, const ardent_result *fitted,
                             const ardent_table *data, const ardent_table *inputs,
                             ardent_result **predicted) {
    return serve(&(request){.context = context, .data = data, .inputs = inputs, .fitted = fitted},
                 predict, predicted);
}
