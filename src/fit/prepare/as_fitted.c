/* Applies a model's recipe to new rows, whose file may have other columns, or another order. */
#include "fit/prepare/prepare.h"

#include <math.h>

#include "fit/prepare/steps.h"
#include "io/choose/edit.h"
#include "io/columns.h"

/* Less of the totals than this changes them by less than their own counting noise. */
#define SHARE_WORTH_A_WARNING 0.01

/* origin[d]: the table's column for the recipe's column d, or NO_COLUMN. Local. */
static status find_origins(const preparing *it, size_t *origin, failure *error) {
    const recipe *made = &it->made;
    const table *data = it->data;
    if (made->names.width == 0 || data->column_names.width == 0) {
        for (size_t d = 0; d < made->columns; d++)
            origin[d] = d;
        if (data->columns == made->columns)
            return STATUS_OK;
        failure_describe(error, "%s has %zu column%s, but the model was prepared from %zu",
                         data->source, data->columns, text_plural(data->columns), made->columns);
        failure_hint(error, "give new rows as the fit was given its own, before any preparing");
        return STATUS_BAD_INPUT;
    }
    return columns_locate(data, made->names, origin, error);
}

/* Check the scratch pool. */
static text_list kept_names(preparing *it) {
    const recipe *made = &it->made;
    const size_t count = made->kept_count, width = made->names.width;
    const text_list names = {pool_take(&it->scratch, count, width), count, width};
    for (size_t j = 0; width && names.entries && j < count; j++)
        memcpy(text_at(&names, j), text_at(&made->names, made->kept[j]), width);
    return names;
}

static void tell_of_columns(const preparing *it, size_t present, bool have_moved, double share) {
    const table *data = it->data;
    const size_t further = data->columns - present, lacking = it->made.columns - present;
    if (further || have_moved)
        log_note(it->job->log,
                 "%s: columns matched by name; %zu that the fit never saw %s left out",
                 data->source, further, further == 1 ? "is" : "are");
    if (lacking && it->made.method == METHOD_LOG_NORMALIZE)
        log_line(it->job->log, 1 - share > SHARE_WORTH_A_WARNING ? LOG_WARNING : LOG_NOTE,
                 "%s lacks %zu column%s that held %.3g%% of the training rows' totals; its own "
                 "totals are raised to make up for that",
                 data->source, lacking, text_plural(lacking), 100 * (1 - share));
}

/* Leaves the table with those of the recipe's columns that it has, in the recipe's order. `places`
 * are then those of the kept ones, or NO_COLUMN. Local. */
static status line_up(preparing *it, text_list names, size_t *places, column_shares *shares,
                      failure *error) {
    const recipe *made = &it->made;
    size_t *origin = pool_take(&it->scratch, made->columns, sizeof *origin), present = 0;
    double *of_column = pool_doubles(&it->scratch, made->columns, 1), share = 0;
    TRY(pool_check(&it->scratch, error));
    TRY(find_origins(it, origin, error));
    bool have_moved = false;
    for (size_t d = 0, j = 0; d < made->columns; d++) {
        if (j < made->kept_count && made->kept[j] == d)
            places[j++] = origin[d] == NO_COLUMN ? NO_COLUMN : present;
        if (origin[d] == NO_COLUMN)
            continue;
        have_moved |= present > 0 && origin[d] < origin[present - 1];
        share += of_column[present] = made->method == METHOD_LOG_NORMALIZE ? made->shares[d] : 0;
        origin[present++] = origin[d];
    }
    *shares = (column_shares){of_column, present == made->columns ? 1 : fmin(share, 1)};
    TRY(columns_tell_absent(it->data, names, places, true, it->job->log, error));
    tell_of_columns(it, present, have_moved, shares->of_all);
    return table_keep_columns(it->data, origin, present, error);
}

static status prepare(preparing *it, const bundle *fitted, failure *error) {
    const comm *ranks = it->job->ranks;
    const recipe *made = &it->made;
    TRY(comm_agree(ranks, recipe_get(fitted, &it->scratch, &it->made, error), error));
    size_t *places = pool_take(&it->scratch, made->kept_count, sizeof *places);
    const text_list names = kept_names(it);
    column_shares shares;
    TRY(comm_agree(ranks, line_up(it, names, places, &shares, error), error));
    TRY(table_inspect(ranks, it->data, error));
    const census entries = census_take(ranks, it->data);
    TRY(step_admit(it, entries, error));
    if (made->method != METHOD_NONE && made->were_whole && !entries.are_whole)
        step_warn(
            it,
            "%s has fractions, but the fit was given whole numbers. If it is already prepared, "
            "it is now prepared twice: give the raw counts.",
            it->data->source);
    double *totals = NULL;
    if (made->method == METHOD_LOG_NORMALIZE)
        TRY(step_find_totals(it, shares, &totals, error));
    step_transform(it, totals);
    /* If the model's other covariates are lacking, it will say so. */
    if (problem_table(it->job, TABLE_COVARIATES) ||
        bundle_names(fitted, "names/covariates").count < 2)
        TRY(step_add_depth(it, totals, error));
    TRY(step_keep(it, places, error));
    if (names.width == 0 || it->data->column_names.width == 0)
        return STATUS_OK;
    char *own = pool_take(&it->data->memory, names.count, names.width);
    TRY(comm_check_pool(ranks, &it->data->memory, error));
    /* The model's, so that absent columns are not missed a second time. */
    it->data->column_names = (text_list){memcpy(own, names.entries, names.count * names.width),
                                         names.count, names.width};
    return STATUS_OK;
}

status prepare_as_fitted(const bundle *fitted, const problem *job, dataset *tables,
                         failure *error) {
    if (!recipe_is_in(fitted) || !problem_data(job))
        return STATUS_OK;
    preparing it = {
        .job = job, .tables = tables, .data = &tables->of[0].rows, .notes = &tables->preparation};
    const status result = prepare(&it, fitted, error);
    pool_free(&it.scratch);
    return result;
}
