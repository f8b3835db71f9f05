/* The rows in the latent space, with their uncertainty. */
#include "base/limits.h"
#include "base/numbers.h"
#include "report/figures.h"
#include "report/sample.h"

enum {
    MAIN_HEIGHT = 520,
    SMALL_HEIGHT = 270,
    LEGEND_PADDING = 84, /* beside the labels: the marker and the count */
    MOST_SPREADS = 1000,
    MOST_IN_SMALL = 1500,
    BY_ROW = SAMPLE_DIMS /* in place of a dimension: the row's number */
};

typedef struct {
    FILE *out;
    sample rows;
    size_t dims[SAMPLE_DIMS], dim_count;
} scatter;

static double coordinate(const sample_point *point, size_t axis) {
    return axis == BY_ROW ? (double)point->row + 1 : point->mean[axis];
}

static double deviation(const sample_point *point, size_t axis) {
    return axis == BY_ROW ? 0 : point->deviation[axis];
}

static scale axis_scale(const scatter *view, size_t axis, phrase *title) {
    snprintf(title->text, sizeof title->text, "latent dimension %zu",
             axis == BY_ROW ? 0 : view->dims[axis] + 1);
    scale range = scale_empty(axis == BY_ROW ? "row" : title->text);
    range.whole = axis == BY_ROW;
    for (size_t i = 0; i < view->rows.count; i++) {
        const sample_point *point = &view->rows.points[i];
        scale_include(&range, coordinate(point, axis) - deviation(point, axis));
        scale_include(&range, coordinate(point, axis) + deviation(point, axis));
    }
    return range;
}

/* One standard deviation each way. q(x) has no correlations, so the ellipses lie along the axes. */
static void draw_spread(const plot *panel, const sample_point *point, size_t across, size_t up) {
    const double x = plot_x(panel, coordinate(point, across)), y = plot_y(panel, point->mean[up]);
    const double rx = plot_x(panel, coordinate(point, across) + deviation(point, across)) - x;
    const double ry = y - plot_y(panel, point->mean[up] + point->deviation[up]);
    const char *colour = series_colour(point->series);
    if (across == BY_ROW)
        fprintf(panel->out, "<path class=\"spread\" stroke=\"%s\" d=\"M%.1f %.1fv%.1f\"/>\n",
                colour, x, y - ry, 2 * ry);
    else
        fprintf(panel->out,
                "<ellipse class=\"spread\" cx=\"%.1f\" cy=\"%.1f\" rx=\"%.1f\" ry=\"%.1f\" "
                "fill=\"%s\" stroke=\"%s\"/>\n",
                x, y, rx, ry, colour, colour);
}

static void draw_point(const plot *panel, const sample *rows, const sample_point *point,
                       size_t across, size_t up, bool is_main) {
    char tip[2 * LIMIT_NAME_BYTES + 64];
    const bool labelled = rows->coloured_by && point->label != point->name && *point->label;
    snprintf(tip, sizeof tip, "row %zu%s%s%s%s", point->row + 1, *point->name ? ": " : "",
             point->name, labelled ? ", " : "", labelled ? point->label : "");
    const double radius = rows->count > 2000 ? 2 : rows->count > 200 ? 2.8 : 3.8;
    svg_marker(panel->out, plot_x(panel, coordinate(point, across)), plot_y(panel, point->mean[up]),
               is_main ? radius : 0.7 * radius, point->series, is_main ? tip : NULL);
}

static void draw_panel(const scatter *view, box frame, size_t across, size_t up, bool is_main) {
    const sample *rows = &view->rows;
    phrase titles[2];
    const plot panel =
        plot_begin(view->out, frame, AXIS_HEIGHT, axis_scale(view, across, &titles[0]),
                   axis_scale(view, up, &titles[1]));
    plot_x_axis(&panel);
    for (size_t i = 0; is_main && i < min_size(rows->count, MOST_SPREADS); i++)
        draw_spread(&panel, &rows->points[i], across, up);
    fputs("<g class=\"points\">\n", view->out);
    const size_t count = is_main ? rows->count : min_size(rows->count, MOST_IN_SMALL);
    for (int coloured = 0; coloured < 2; coloured++) /* grey below */
        for (size_t i = 0; i < count; i++)
            if ((rows->points[i].series != SERIES_OTHER) == coloured)
                draw_point(&panel, rows, &rows->points[i], across, up, is_main);
    fputs("</g>\n", view->out);
}

static double legend_width(const sample *rows) {
    double widest = fmax(125, markup_width(rows->coloured_by) / 0.85);
    for (size_t i = 0; i < rows->group_count; i++)
        widest = fmax(widest, markup_width(rows->groups[i].label));
    return LEGEND_PADDING + fmin(widest, 260);
}

static void draw_key(FILE *out, double width, size_t line, int series, const char *label,
                     size_t points) {
    const double left = FULL_WIDTH - width + 20, y = 42 + 21 * (double)line;
    svg_marker(out, left + 6, y, 4.6, series, NULL);
    svg_text(out, left + 19, y, "key", label, width - LEGEND_PADDING);
    svg_text(out, FULL_WIDTH - 2, y, "end faint", markup_count(points).text, INFINITY);
}

static void draw_legend(FILE *out, const sample *rows) {
    const double width = legend_width(rows);
    svg_text(out, FULL_WIDTH - width + 20, 18, "bold", rows->coloured_by,
             0.85 * (width - LEGEND_PADDING));
    svg_text(out, FULL_WIDTH - 2, 18, "end faint", "points", INFINITY);
    for (size_t i = 0; i < rows->group_count; i++)
        draw_key(out, width, i, (int)i, rows->groups[i].label, rows->groups[i].points);
    phrase rest = {"no label"};
    if (rows->other_labels > 0)
        snprintf(rest.text, sizeof rest.text, "%.20s other labels",
                 markup_count(rows->other_labels).text);
    if (rows->other_points > 0)
        draw_key(out, width, rows->group_count, SERIES_OTHER, rest.text, rows->other_points);
}

/* The two most relevant dimensions, and in small panels the next ones against them: beside the
 * main panel where no legend needs that room, else below it. */
static void draw_panels(const scatter *view) {
    static const size_t pairs[][2] = {{0, 2}, {1, 2}, {0, 3}};
    const bool legend = view->rows.coloured_by != NULL, flat = view->dim_count == 1;
    const size_t small = view->dim_count < 3 ? 0 : view->dim_count == 3 || !legend ? 2 : 3;
    const double third = FULL_WIDTH / 3.0, height = flat && !legend ? 340 : MAIN_HEIGHT;
    const double width = legend ? FULL_WIDTH - legend_width(&view->rows)
                         : flat ? FULL_WIDTH
                                : 2 * third - 12;
    svg_begin(view->out, FULL_WIDTH, height + (legend && small ? SMALL_HEIGHT + 6 : 0),
              "The rows in the latent space");
    draw_panel(view, (box){0, 0, width, height}, flat ? BY_ROW : 0, flat ? 0 : 1, true);
    if (legend)
        draw_legend(view->out, &view->rows);
    for (size_t i = 0; i < small; i++) {
        const double pitch = small == 3 ? third : width / 2;
        const box below = {(double)i * pitch, height + 6, pitch - 6, SMALL_HEIGHT};
        const box beside = {2 * third, (double)i * height / 2, third, height / 2};
        draw_panel(view, legend ? below : beside, pairs[i][0], pairs[i][1], false);
    }
    svg_end(view->out);
}

static phrase mean_deviation(const sample *rows, size_t axis) {
    double mean = 0;
    for (size_t i = 0; i < rows->count; i++)
        mean += rows->points[i].deviation[axis] / (double)rows->count;
    return markup_number(mean, 2);
}

static void write_caption(page *sheet, const results *fit, const scatter *view, size_t in_use) {
    FILE *out = sheet->out;
    const size_t total = results_length(fit, 'N'), count = view->rows.count;
    figure_caption(sheet, "The latent space");
    if (count < total)
        fprintf(out, "A random %s of the %s rows, ", markup_count(count).text,
                markup_count(total).text);
    else
        fputs("Each row, ", out);
    fputs(in_use == 0   ? "on the least idle dimension: none is in use. "
          : in_use == 1 ? "on the one dimension in use. "
                        : "on the two dimensions of largest ARD weight. ",
          out);
    fprintf(out, "%s reach one posterior standard deviation", in_use > 1 ? "Ellipses" : "Lines");
    if (count > MOST_SPREADS)
        fprintf(out, ", for a random %s of the points", markup_count(MOST_SPREADS).text);
    fprintf(out, "; it averages %s", mean_deviation(&view->rows, 0).text);
    if (in_use > 1)
        fprintf(out, " across and %s up", mean_deviation(&view->rows, 1).text);
    fputs(", against 1 for the prior.", out);
    if (in_use > 2)
        fprintf(out, " The small panels add the next dimensions%s.",
                count > MOST_IN_SMALL ? ", for fewer points" : "");
    if (view->rows.other_labels > 0)
        fputs(" Only the commonest labels have a colour.", out);
    if (results_length(fit, 'L') > (view->rows.coloured_by != NULL))
        fputs(" <code>--label</code> colours by another text column.", out);
}

/* The dimensions in use, by falling ARD weight. Returns how many there are in all. */
static size_t choose_dims(const results *fit, const size_t *order, scatter *view) {
    const double *active = results_numbers(fit, "active");
    size_t in_use = 0;
    view->dims[0] = order[0];
    for (size_t i = 0; i < results_length(fit, 'Q'); i++)
        if ((!active || active[order[i]] != 0) && in_use++ < SAMPLE_DIMS)
            view->dims[in_use - 1] = order[i];
    view->dim_count = max_size(1, min_size(in_use, SAMPLE_DIMS));
    return in_use;
}

status figure_latents(page *sheet, const results *fit, const char *label, failure *error) {
    const size_t Q = results_length(fit, 'Q');
    const double *ard = results_numbers(fit, "params/ard");
    if (!results_have(fit, "params/latent_mean") || !ard || Q == 0 || results_length(fit, 'N') == 0)
        return STATUS_OK;
    const size_t *order = page_ranking(sheet, ard, Q);
    TRY(pool_check(&sheet->memory, error));
    scatter view = {.out = sheet->out};
    const size_t in_use = choose_dims(fit, order, &view);
    TRY(sample_read(sheet, fit, view.dims, view.dim_count, &view.rows, error));
    TRY(sample_colour(sheet, fit, label, &view.rows, error));
    figure_begin(sheet, "latents", FULL_WIDTH);
    draw_panels(&view);
    write_caption(sheet, fit, &view, in_use);
    figure_end(sheet);
    return STATUS_OK;
}
