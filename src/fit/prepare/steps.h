/* What preparing a fit's rows and preparing new ones share. Private to fit/prepare/. Collective. */
#pragma once

#include "fit/prepare/census.h"
#include "fit/prepare/recipe.h"
#include "fit/prepare/transform.h"
#include "models/problem.h"

typedef struct {
    const problem *job;
    dataset *tables;
    table *data;
    bundle *notes; /* the dataset's preparation */
    recipe made;
    pool scratch;
} preparing;

/* Logs it, and keeps it for the summary. Local. */
void step_warn(const preparing *it, const char *format, ...) PRINTF_LIKE(2);

/* Refuses entries that the method cannot take, and sees that the others may be changed. */
status step_admit(const preparing *it, census entries, failure *error);

/* For log-normalize: the total of each local row. Warns of those that cannot be taken as they are.
 */
status step_find_totals(preparing *it, column_shares shares, double **totals, failure *error);

/* `totals` is null unless the method needs them. Local. */
void step_transform(const preparing *it, const double *totals);

/* Keeps the table's columns at `places`, which are the recipe's kept ones, or NO_COLUMN. */
status step_keep(const preparing *it, const size_t *places, failure *error);

/* If the recipe says so, log(1 + total) becomes the last of the covariates. */
status step_add_depth(const preparing *it, const double *totals, failure *error);
