/* The distinct positive counts in each column of this rank's rows, and how often each occurs. A sum
 * that depends on no more than a count and its column's parameter then takes a few terms a column,
 * however many rows there are. Local. */
#pragma once

#include "models/gp/likelihoods/likelihood.h"

typedef struct {
    size_t column;
    double y, times;
} tally_item;

typedef struct {
    size_t count;
    tally_item *items;
} tally;

/* Of a table of whole numbers. The caller checks the pool. */
tally tally_create(const table *data, pool *memory);

/* Gives the sum of all entries' normalisers, and adds to grad_log_parameter [D]. That and
 * `parameter` [D] are null for a likelihood without one. */
double tally_normaliser(const tally *self, const likelihood *model, const double *parameter,
                        double *grad_log_parameter);
