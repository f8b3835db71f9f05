/* Makes the recipe from the training rows, and applies it to them. */
#include "fit/prepare/prepare.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "fit/prepare/deviance.h"
#include "fit/prepare/exact.h"
#include "fit/prepare/steps.h"
#include "fit/summary_log.h"

/* Each column's share of the sum of the columns' means. */
static void find_shares(const double *mean, size_t columns, double *shares) {
    double sum = 0;
    for (size_t d = 0; d < columns; d++)
        sum += shares[d] = fmax(mean[d], 0); /* NaN becomes 0 */
    for (size_t d = 0; sum > 0 && d < columns; d++)
        shares[d] /= sum;
}

static status find_median_total(preparing *it, double **totals, failure *error) {
    const comm *ranks = it->job->ranks;
    const table *data = it->data;
    double *shares = pool_doubles(&it->scratch, data->columns, 1);
    TRY(comm_check_pool(ranks, &it->scratch, error));
    TRY(exact_moments(ranks, data, shares, NULL, error));
    find_shares(shares, data->columns, shares);
    it->made.shares = shares;
    TRY(step_find_totals(it, (column_shares){shares, 1}, totals, error));
    it->made.total = exact_median(ranks, *totals, data->rows.count);
    if (it->made.total > 0)
        return STATUS_OK;
    failure_describe(error, "--preprocess log-normalize: most rows of %s have a total of 0",
                     data->source);
    failure_hint(error, "remove the empty rows, as in a filtered matrix");
    return STATUS_BAD_INPUT;
}

typedef struct {
    double spread;
    size_t column;
} ranked_column;

static int by_spread_then_place(const void *a, const void *b) {
    const ranked_column *left = a, *right = b;
    const int order = compare_doubles(&right->spread, &left->spread);
    return order ? order : (left->column > right->column) - (left->column < right->column);
}

static int by_place(const void *a, const void *b) {
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

static bool ranks_by_deviance(const preparing *it) {
    return likelihood_has_rates(it->job->settings->likelihood.value);
}

/* Each column's variance, or for counts its deviance. */
static status find_spreads(preparing *it, double *spreads, failure *error) {
    const comm *ranks = it->job->ranks;
    const table *data = it->data;
    const bool has_depth = it->job->settings->row_totals.value == ROW_TOTALS_DEPTH;
    double *mean = pool_doubles(&it->scratch, data->columns, 1),
           *shares = pool_doubles(&it->scratch, data->columns, 1),
           *totals = has_depth ? pool_doubles(&it->scratch, data->rows.count, 1) : NULL;
    TRY(comm_check_pool(ranks, &it->scratch, error));
    TRY(exact_moments(ranks, data, mean, ranks_by_deviance(it) ? NULL : spreads, error));
    if (!ranks_by_deviance(it))
        return STATUS_OK;
    find_shares(mean, data->columns, shares);
    if (has_depth)
        transform_find_totals(data, (column_shares){shares, 1}, totals);
    return deviance_of_columns(ranks, data, mean, totals, spreads, error);
}

static status find_kept(preparing *it, failure *error) {
    const size_t D = it->data->columns, wanted = it->job->settings->top_columns;
    const size_t K = it->made.kept_count = wanted ? min_size(wanted, D) : D;
    size_t *kept = it->made.kept = pool_take(&it->scratch, K, sizeof *kept);
    ranked_column *ranked = pool_take(&it->scratch, D, sizeof *ranked);
    double *spreads = pool_doubles(&it->scratch, D, 1);
    TRY(comm_check_pool(it->job->ranks, &it->scratch, error));
    if (wanted >= D)
        log_note(it->job->log, "--top-columns %zu keeps all %zu column%s of %s", wanted, D,
                 text_plural(D), it->data->source);
    if (K < D)
        TRY(find_spreads(it, spreads, error));
    for (size_t d = 0; d < D; d++)
        ranked[d] = (ranked_column){isnan(spreads[d]) ? -1 : spreads[d], d};
    qsort(ranked, D, sizeof *ranked, by_spread_then_place);
    for (size_t j = 0; j < K; j++)
        kept[j] = ranked[j].column;
    qsort(kept, K, sizeof *kept, by_place);
    return STATUS_OK;
}

static void describe(const preparing *it) {
    const recipe *made = &it->made;
    const logger kept = {summary_keep, &(summary_keeper){it->job->log, it->notes, true}};
    phrase scaled = {{0}};
    if (made->method == METHOD_LOG_NORMALIZE)
        snprintf(scaled.text, sizeof scaled.text, " (each row scaled to a total of %g, then log1p)",
                 made->total);
    if (made->method != METHOD_NONE)
        log_note(&kept, "The data were prepared with --preprocess %s%s.",
                 method_word(made->method).text, scaled.text);
    if (made->kept_count < made->columns)
        log_note(
            &kept,
            "The fit takes the %zu of %zu columns that vary most%s; --top-columns 0 keeps all.",
            made->kept_count, made->columns, ranks_by_deviance(it) ? ", by their deviance" : "");
}

static status prepare(preparing *it, failure *error) {
    recipe *made = &it->made;
    if (made->adds_depth && made->method != METHOD_LOG_NORMALIZE)
        return REFUSE(error, "--depth-covariate goes with --preprocess log-normalize");
    if (made->method == METHOD_NONE && it->job->settings->top_columns == 0)
        return STATUS_OK;
    const census entries = census_take(it->job->ranks, it->data);
    TRY(step_admit(it, entries, error));
    made->were_whole = entries.are_whole;
    double *totals = NULL;
    if (made->method == METHOD_LOG_NORMALIZE && census_suggests_transformed(entries))
        step_warn(it,
                  "%s looks already logged or scaled: it has fractions, and no entry above %.3g. "
                  "--preprocess log-normalize is for raw counts.",
                  it->data->source, entries.largest);
    if (made->method == METHOD_LOG_NORMALIZE)
        TRY(find_median_total(it, &totals, error));
    step_transform(it, totals);
    TRY(step_add_depth(it, totals, error));
    TRY(find_kept(it, error));
    recipe_put(made, it->notes);
    describe(it);
    return step_keep(it, made->kept, error);
}

status prepare_for_fit(const model_kind *kind, const problem *job, dataset *tables,
                       failure *error) {
    if (!option_serves_model(option_find("preprocess"), kind->name))
        return STATUS_OK;
    table *data = &tables->of[0].rows;
    preparing it = {.job = job,
                    .tables = tables,
                    .data = data,
                    .notes = &tables->preparation,
                    .made = {.method = method_named(job->settings->preprocess),
                             .adds_depth = job->settings->depth_covariate,
                             .columns = data->columns,
                             .names = data->column_names}};
    const status result = prepare(&it, error);
    pool_free(&it.scratch);
    return result;
}
