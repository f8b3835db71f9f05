/* Scaling the rows leaves some of their depth behind, since a shallow row has more zeros. As a
 * covariate it takes no latent dimension. */
#include <math.h>
#include <stdio.h>

#include "base/numbers.h"
#include "fit/prepare/prepare.h"
#include "fit/prepare/steps.h"

static table *covariates_of(const preparing *it) {
    table *given = dataset_find(it->tables, TABLE_COVARIATES);
    if (given)
        return given;
    table *added = dataset_add(it->tables, TABLE_COVARIATES);
    *added = (table){.source = "--depth-covariate", .rows = it->data->rows};
    return added;
}

status step_add_depth(const preparing *it, const double *totals, failure *error) {
    if (!totals || !it->made.adds_depth)
        return STATUS_OK;
    table *known = covariates_of(it);
    const text_list *before = &known->column_names;
    if (names_include(before, DEPTH_NAME) || names_include(&known->label_names, DEPTH_NAME))
        return REFUSE(error, "%s has a column " DEPTH_NAME ", which --depth-covariate adds itself",
                      known->source);
    const size_t J = known->columns, width = max_size(before->width, sizeof(phrase));
    const text_list names = {pool_take(&known->memory, J + 1, width), J + 1, width};
    double *values = pool_doubles(&known->memory, known->rows.count, J + 1);
    TRY(comm_check_pool(it->job->ranks, &known->memory, error));
    for (size_t j = 0; j < J; j++)
        snprintf(text_at(&names, j), width, "%s",
                 before->width ? text_at(before, j) : text_name_or_number(before, j).text);
    snprintf(text_at(&names, J), width, DEPTH_NAME);
    for (size_t n = 0; n < known->rows.count; n++) {
        for (size_t j = 0; j < J; j++)
            values[n * (J + 1) + j] = table_entry(known, n, j);
        values[n * (J + 1) + J] = log1p(isnan(totals[n]) ? it->made.total : totals[n]);
    }
    known->values = values;
    known->stored = (sparse_storage){0};
    known->columns = J + 1;
    known->column_names = names;
    return STATUS_OK;
}
