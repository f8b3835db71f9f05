/* The HTML around the plots: the style sheet, sections, figures and tables. */
#pragma once

#include "report/plot.h"
#include "report/results.h"

typedef struct {
    FILE *out;
    pool memory; /* a figure that gets no memory is left out; the pool is checked at the end */
} page;

void page_begin(page *sheet, const char *title, const char *subtitle);
void page_end(page *sheet);
void page_heading(page *sheet, const char *heading);

/* What summary/ says: findings and warnings, and if it `leads` the page, the verdict and advice. */
void page_findings(page *sheet, const results *found, bool leads);

/* summary/table, folded away if it is long. */
void page_summary_table(page *sheet, const results *found, const char *heading);

/* The settings, and how and where the fit ran. */
void page_record(page *sheet, const results *found);

/* Begin, draw, start the caption, write its text to `out`, and end. */
void figure_begin(page *sheet, const char *id, double width);
void figure_caption(page *sheet, const char *lead);
void figure_end(page *sheet);

/* 0 to count - 1, by falling value; ties keep their order. Null without memory. */
size_t *page_ranking(page *sheet, const double *values, size_t count);

/* results_name for every place on an axis. Null without memory. */
const char **page_names(page *sheet, const results *found, char axis);
