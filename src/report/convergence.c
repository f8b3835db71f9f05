/* The objective, and its change a step, against the evaluations. */
#include "base/numbers.h"
#include "report/figures.h"

enum { PANEL_HEIGHT = 164 };

/* Of the points that share a pixel column, only the lowest and the highest are drawn. */
static void draw_curve(const plot *panel, const double *x, const double *y, size_t count) {
    fprintf(panel->out, "<polyline class=\"curve\" color=\"%s\"%s points=\"", series_colour(0),
            panel->y.logarithmic ? " style=\"stroke-width:1\"" : "");
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t lowest = first, highest = first;
        for (; end < count && floor(plot_x(panel, x[end])) <= floor(plot_x(panel, x[first]));
             end++) {
            lowest = y[end] < y[lowest] ? end : lowest;
            highest = y[end] > y[highest] ? end : highest;
        }
        const size_t ends[] = {min_size(lowest, highest), max_size(lowest, highest)};
        for (size_t i = lowest == highest; i < 2; i++)
            fprintf(panel->out, "%.1f,%.1f ", plot_x(panel, x[ends[i]]), plot_y(panel, y[ends[i]]));
    }
    fputs("\"/>\n", panel->out);
    svg_marker(panel->out, plot_x(panel, x[count - 1]), plot_y(panel, y[count - 1]), 3, 0, NULL);
}

/* Whether the step is the first of a draft, or of the whole fit after one. */
static bool follows_draft(const results *fit, size_t step) {
    const double *rows = results_numbers(fit, "trace/rows"),
                 *is_relaxed = results_numbers(fit, "trace/is_loose");
    return rows && is_relaxed && step > 0 &&
           (rows[step] != rows[step - 1] || is_relaxed[step] != is_relaxed[step - 1]);
}

static void mark_drafts(const plot *panel, const results *fit) {
    for (size_t i = 0; i < results_length(fit, 'T'); i++)
        if (follows_draft(fit, i)) {
            const double x = plot_x(panel, results_numbers(fit, "trace/evaluations")[i]);
            svg_line(panel->out, x, panel->area.top, x, panel->area.top + panel->area.height,
                     "dashed");
        }
}

static void describe_drafts(FILE *out, const results *fit) {
    const double *rows = results_numbers(fit, "trace/rows"),
                 *is_relaxed = results_numbers(fit, "trace/is_loose");
    if (!rows || !is_relaxed)
        return;
    fputs(" It began with drafts, whose objective is scaled to all rows and is only a guide. "
          "Upright lines part the steps on",
          out);
    for (size_t i = 0; i < results_length(fit, 'T'); i++)
        if (i == 0 || follows_draft(fit, i))
            fprintf(out, "%s %s rows%s", i > 0 ? ", then" : "",
                    markup_count((size_t)fmin(rows[i], 1e15)).text,
                    is_relaxed[i] != 0 ? " with a looser bound" : "");
    fputs(".", out);
}

void figure_convergence(page *sheet, const results *fit) {
    const size_t steps = results_length(fit, 'T');
    const double *evaluations = results_numbers(fit, "trace/evaluations"),
                 *values = results_numbers(fit, "trace/objective");
    double *changes = pool_doubles(&sheet->memory, steps, 1);
    if (!evaluations || !values || !changes || steps == 0)
        return;
    scale x = {.whole = true, .title = "evaluations"}, y = scale_empty("objective"),
          change = scale_empty("change a step");
    change.logarithmic = true;
    for (size_t i = 0; i < steps; i++) {
        changes[i] = follows_draft(fit, i) ? changes[i - 1]
                     : i > 0               ? fabs(values[i] - values[i - 1])
                                           : 0;
        scale_include(&x, evaluations[i]);
        scale_include(&y, values[i]);
        scale_include(&change, changes[i]);
    }
    const double floor_value = fmin(values[0], values[steps - 1]);
    const bool dips = floor_value - y.low > y.high - floor_value && y.high > floor_value;
    if (dips) /* they would flatten the curve */
        y.low = floor_value;
    const bool moved = change.low <= change.high;
    figure_begin(sheet, "convergence", HALF_WIDTH);
    svg_begin(sheet->out, HALF_WIDTH, (1 + moved) * PANEL_HEIGHT + 12, "Convergence");
    const box upper = {0, 6, HALF_WIDTH, moved ? PANEL_HEIGHT - 12 : PANEL_HEIGHT + 6};
    plot panel = plot_begin(sheet->out, upper, moved ? 8 : AXIS_HEIGHT, x, y);
    mark_drafts(&panel, fit);
    draw_curve(&panel, evaluations, values, steps);
    if (moved) {
        const box lower = {0, PANEL_HEIGHT - 6, HALF_WIDTH, PANEL_HEIGHT + 18};
        panel = plot_below(&panel, lower, AXIS_HEIGHT, change);
        mark_drafts(&panel, fit);
        draw_curve(&panel, evaluations + 1, changes + 1, steps - 1);
    }
    plot_x_axis(&panel);
    svg_end(sheet->out);
    figure_caption(sheet, "Convergence");
    fprintf(sheet->out, "The objective over %s step%s, ending at %s.%s", markup_count(steps).text,
            text_plural(steps), markup_number(values[steps - 1], 7).text,
            moved ? " Below, the size of each step&#39;s change." : "");
    if (dips)
        fputs(" Dips, as when the fit tries a smaller model, are cut off at the axis.", sheet->out);
    describe_drafts(sheet->out, fit);
    figure_end(sheet);
}
