/* What colours the points: a text label, a number, or a column of the data. */
#pragma once

#include "report/sample.h"

enum { MOST_GROUPS = 20 };

typedef struct {
    const char *label;
    size_t points;
    marker look;
} point_group;

typedef struct {
    const char *title; /* null if nothing colours the points */
    phrase note;       /* below the title; may be empty */
    bool is_column, is_fitted;
    bool counts_lines; /* and not points */
    bool hides_column; /* the label has the name of a data column */
    size_t namesakes;  /* later columns of the same name */
    /* A legend... */
    point_group groups[MOST_GROUPS];
    size_t group_count;
    size_t other_labels; /* too rare for a colour */
    /* ...or a colour bar. */
    bool has_bar;
    ticks bar;
    size_t clipped;      /* points past its ends */
    size_t other_points; /* grey: with a rare label, or with none */
} colouring;

/* Sets every point's look, by the label or data column of that name, or by "rows". With an empty
 * name, by the first label, or else the row names, that falls into a few groups; text comes before
 * numbers. Call it before the points are shuffled. */
status colouring_choose(page *sheet, const results *fit, const char *name, sample *rows,
                        colouring *out, failure *error);
