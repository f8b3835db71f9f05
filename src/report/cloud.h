/* Scatter plots whose axes a few outlying points do not set. */
#pragma once

#include "report/plot.h"

/* The range outside which a value is outlying: past the middle 98% by half its width. Sorts the
 * values, which must be finite. */
scale cloud_fence(double *values, size_t count);

/* A point outside the axes is drawn at their edge, in a ring. True if it was. */
bool cloud_draw_point(const plot *panel, double x, double y, double radius, marker look,
                      const char *tip);

/* Says how many those are, if any, at the right of the 18 pixels above the axes. */
void cloud_note_outside(const plot *panel, size_t count);

/* For `count` points in a panel of ordinary size. */
double cloud_radius(size_t count);
