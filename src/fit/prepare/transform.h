/* The words of --preprocess, on a table's entries, in place. Each keeps 0 at 0, so a sparse table
 * stays as sparse. Everything here is local. */
#pragma once

#include "io/table.h"

/* What the table's columns hold of the training rows' sum. */
typedef struct {
    const double *of_column; /* [columns] */
    double of_all;           /* exactly 1 unless the table lacks some of the fit's columns */
} column_shares;

/* Each row's sum. Where entries or columns are lacking, it is divided by the share of those that
 * are there. NaN if they tell nothing of it. */
void transform_find_totals(const table *rows, column_shares shares, double *totals);

/* y -> y * target / total, in rows with a total above 0. */
void transform_scale_rows(table *rows, const double *totals, double target);

void transform_values(table *rows, double (*function)(double));
