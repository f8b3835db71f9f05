/* Colours for values that have an order, and the bar that explains them. */
#pragma once

#include "report/plot.h"

/* From dark violet at 0 to yellow at 1, in rising lightness, so that it also reads in grey. */
colour ramp_colour(double level);

/* An upright bar in `area`, from level 0 at its foot. The ticks' values are levels. */
void ramp_draw_bar(FILE *out, box area, const ticks *marks, double label_room);
