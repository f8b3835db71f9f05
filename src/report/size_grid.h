/* A sweep's sizes as its figure arranges them: one size along the axis, and a curve for each value
 * of the other, and for each noise model if they were compared. */
#pragma once

#include "report/figures.h"

enum { GRID_PANEL_HEIGHT = 320 };

/* The different values that one size takes, rising. */
typedef struct {
    size_t column, count;
    double *values;
    phrase title;
} size_axis;

typedef struct {
    FILE *out;
    const results *ranking;
    const double *sizes;
    size_t count, options, chosen;
    size_axis across, curves;
    size_t first_curve, curve_count; /* those drawn: the nearest to the chosen one */
    text_list noise_words;           /* of each size; there may be none */
    size_t noise_models;             /* 1 or 2 */
    size_t first_place, places;      /* of `across`: those in the present panel */
} grid;

/* False if the page's pool has failed. */
bool grid_arrange(page *sheet, const results *ranking, grid *out);

/* `index` is a row of the ranking. */
size_t grid_place(const grid *sweep, const size_axis *axis, size_t index);

/* 0 for the first row's, which is the simpler, and 1 for any other. */
size_t grid_noise_model(const grid *sweep, size_t index);

/* The first row that has that noise model, or else the count of rows. */
size_t grid_first_with_noise_model(const grid *sweep, size_t wanted);

size_t grid_series_count(const grid *sweep);

size_t rival_count(const results *ranking);
const char *rival_colour(size_t rival);

/* The curves, with a line for each noise model; the ring; and the rivals. Gives its last line's y.
 * A null `out` only measures. */
double grid_lay_out_legend(const grid *sweep, FILE *out, double right);
