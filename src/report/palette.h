/* From the points' labels or values to their looks, and to the key that explains them. */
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

/* The points' different labels, with room for one a point. */
typedef struct {
    point_group *of;
    size_t count;
    bool are_numbers;
} label_groups;

void palette_gather(const sample *rows, label_groups *groups);

/* Numbers and ordered labels get ordered colours, with a legend if they are few and else a bar.
 * Other labels get colours that are far apart. Reorders the groups. */
void palette_by_label(page *sheet, label_groups *groups, sample *rows, colouring *out);

/* A bar over all but the highest and the lowest 1% of the values. */
void palette_by_value(page *sheet, sample *rows, colouring *out);
