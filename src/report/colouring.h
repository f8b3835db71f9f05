/* What colours the points: a text label, a number, or a column of the data. */
#pragma once

#include "report/palette.h"

/* Sets every point's look, by the label or data column of that name, or by "rows". With an empty
 * name, by the first label, or else the row names, that falls into a few groups; text comes before
 * numbers. Call it before the points are shuffled. */
status colouring_choose(page *sheet, const results *fit, const char *name, sample *rows,
                        colouring *out, failure *error);
