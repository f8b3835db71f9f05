/* The rows that a scatter plot shows, and the groups that colour them. */
#pragma once

#include "report/page.h"

enum { SAMPLE_DIMS = 4, MOST_GROUPS = 20 };

typedef struct {
    size_t row;
    double mean[SAMPLE_DIMS], deviation[SAMPLE_DIMS];
    const char *name;   /* empty if rows have none */
    const char *labels; /* the label columns' cells */
    const char *label;  /* the one that colours it, if any does */
    int series;
} sample_point;

typedef struct {
    const char *label;
    size_t points;
} sample_group;

typedef struct {
    sample_point *points; /* shuffled, so that any leading part is a fair sample too */
    size_t count;
    const char *coloured_by;          /* null if nothing does */
    sample_group groups[MOST_GROUPS]; /* the commonest labels; group i is series i */
    size_t group_count;
    size_t other_labels, other_points; /* the rest, and rows with no label */
} sample;

/* All rows, or one at random from each of a few thousand equal stretches, in the latent dimensions
 * `dims`. Memory is the page's. */
status sample_read(page *sheet, const results *fit, const size_t *dims, size_t dim_count,
                   sample *rows, failure *error);

/* By the label column of that name, or by "rows". With an empty name, by the first column, or else
 * the row names, that falls into a few groups. */
status sample_colour(page *sheet, const results *fit, const char *label, sample *rows,
                     failure *error);
