/* The linear model: ARD's precisions of the units and the factors that it kept. */
#include "base/numbers.h"
#include "report/bars.h"
#include "report/figures.h"

/* The first `fixed` places are never pruned; `active` is for the rest. */
static void draw_precisions(page *sheet, const results *fit, const char *name, size_t fixed,
                            const double *active) {
    const char axis = results_axes(fit, name)[0];
    const bool of_units = axis == 'R';
    const size_t total = results_length(fit, axis);
    const double *precisions = results_numbers(fit, name);
    if (!precisions)
        return;
    const char **names = page_names(sheet, fit, axis);
    double *values = pool_doubles(&sheet->memory, total, 1);
    int *series = pool_take(&sheet->memory, total, sizeof *series);
    if (sheet->memory.failed)
        return;
    bar_chart chart = {.title = "precision",
                       .thing = of_units ? "unit" : "factor",
                       .names = names,
                       .values = values,
                       .series = series,
                       .logarithmic = true,
                       .height = of_units ? 170 : 290};
    for (size_t i = 0; i < total; i++)
        if (i < fixed || !active || active[i - fixed] != 0) {
            names[chart.count] = names[i];
            series[chart.count] = of_units && i >= fixed;
            values[chart.count++] = precisions[i];
        }
    if (chart.count == 0)
        return;
    const double width = of_units ? FULL_WIDTH : bars_width(chart.count);
    figure_begin(sheet, of_units ? "row-precision" : "column-precision", width);
    /* Among many units the hidden ones would be lost, so they also get a chart of their own. */
    if (of_units && chart.count > MOST_NAMED) {
        bar_chart hidden = chart;
        hidden.names += fixed;
        hidden.values += fixed;
        hidden.series += fixed;
        hidden.count -= fixed;
        bars_draw(sheet, &hidden, bars_width(hidden.count));
    }
    bars_draw(sheet, &chart, width);
    figure_caption(sheet, of_units ? "Precision of each unit" : "Precision of each factor");
    fprintf(sheet->out, "ARD&#39;s prior precision on a %s of A: the higher, the weaker the %s.%s",
            of_units ? "row" : "column", chart.thing,
            of_units && chart.count > fixed ? " Orange triangles are hidden units." : "");
    if (chart.count < total)
        fprintf(sheet->out, " Not shown: %zu %s%s that ARD pruned.", total - chart.count,
                of_units ? "hidden unit" : "factor", text_plural(total - chart.count));
    bars_list(sheet, &chart);
    figure_end(sheet);
}

void figure_factor_precisions(page *sheet, const results *fit) {
    draw_precisions(sheet, fit, "params/column_precision", 0,
                    results_numbers(fit, "active_factors"));
}

void figure_unit_precisions(page *sheet, const results *fit) {
    draw_precisions(sheet, fit, "params/row_precision", results_length(fit, 'D'),
                    results_numbers(fit, "active_hidden"));
}
