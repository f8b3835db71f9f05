/* The covariates as the user gave them, and the columns of numbers that stand for them. A number is
 * one column. Text is an indicator for each of its levels, named "batch=a". */
#pragma once

#include "io/bundle.h"
#include "io/table.h"

typedef struct {
    size_t count;     /* V */
    text_list names;  /* [V], if the table has any */
    double *variable; /* [J]: each column's, from 0 */
    double *is_level; /* [J]: 1 for an indicator */
} variable_list;

/* One past the last column of the variable that has column `first`. Local. */
static inline size_t variable_end(const double *variable, size_t columns, size_t first) {
    size_t end = first + 1;
    while (end < columns && variable[end] == variable[first])
        end++;
    return end;
}

/* Turns the table's labels into columns, and with them the numbers that the comma-separated
 * `codes` name. The list lives in the table's pool. Collective. */
status variables_expand(const comm *ranks, table *rows, const char *codes, const logger *log,
                        const variable_list **found, failure *error);

/* The same for new rows, with the levels among a model's column names. A row of another level is 0
 * in all of them. Collective. */
status variables_expand_as(const comm *ranks, table *rows, text_list model_names, const logger *log,
                           failure *error);

/* Copies the list and the table's column names, under covariates/ and names/. Local. */
void variables_put(const variable_list *list, const table *rows, bundle *out);
