/* From the points' labels or values to their looks, and to the key that explains them. */
#pragma once

#include "report/colouring.h"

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
