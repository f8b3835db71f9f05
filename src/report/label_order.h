/* Labels that are numbers, or that have an order of their own. */
#pragma once

#include <stdbool.h>

/* Whether all of the text is one finite decimal number. */
bool label_as_number(const char *label, double *value);

/* Where a stage, a time or a dose lies: "16", "32 TE", "day3", "E10.5", "30 min", "10 nM". */
typedef struct {
    int series;   /* by the word in front and the unit behind: only equal ones can be compared */
    int era;      /* 1 after birth, so that P0 follows E18.5 */
    double value; /* with a known unit, in the smallest of its kind */
} label_place;

/* False for any other text. "CD4", "batch 2" and "cluster 7" have numbers, but no order. */
bool label_as_place(const char *label, label_place *place);
