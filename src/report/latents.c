/* The rows in the latent space, with their uncertainty. */
#include "base/limits.h"
#include "base/numbers.h"
#include "models/shown.h"
#include "report/cloud.h"
#include "report/dimensions.h"
#include "report/figures.h"
#include "report/legend.h"

enum {
    MAIN_HEIGHT = 520,
    SMALL_HEIGHT = 270,
    HEADROOM = 10,
    MOST_SPREADS = 300,
    MOST_IN_SMALL = 1500,
    MOST_DIMS = 4
};

#define BY_ROW SIZE_MAX /* in place of a dimension: the row's number */

typedef struct {
    size_t dim;
    double factor;        /* from the file's latents */
    bool in_lengthscales; /* or else as the file has it */
    scale range;
    phrase spare;
} latent_axis;

typedef struct {
    FILE *out;
    sample rows;
    colouring colours;
    latent_axis axes[MOST_DIMS], by_row;
    size_t axis_count, in_use;
    bool has_own_weights;
    /* Of the main panel, once it is drawn. */
    size_t outside;
    bool is_to_scale;
} scatter;

static double coordinate(const sample_point *point, const latent_axis *axis) {
    return axis->dim == BY_ROW ? (double)point->row + 1
                               : within_drawable(axis->factor * point->mean[axis->dim]);
}

static double deviation(const sample_point *point, const latent_axis *axis) {
    return axis->dim == BY_ROW ? 0 : within_drawable(axis->factor * sqrt(point->var[axis->dim]));
}

/* values: [rows.count] of scratch. */
static void find_range(const sample *rows, double *values, latent_axis *axis) {
    for (size_t i = 0; i < rows->count; i++)
        values[i] = coordinate(&rows->points[i], axis);
    const scale fence = cloud_fence(values, rows->count);
    for (size_t i = 0; i < rows->count; i++)
        if (scale_holds(&fence, values[i]))
            scale_include(&axis->range, values[i]);
}

/* An idle dimension has no lengthscale to speak of, and a guided one has the user's units. */
static void set_axes(const results *fit, const dimension_list *dims, double *values,
                     scatter *view) {
    view->axis_count = max_size(1, min_size(dims->count, MOST_DIMS));
    for (size_t j = 0; j < view->axis_count; j++) {
        latent_axis *axis = &view->axes[j];
        axis->dim = dims->count > 0 ? dims->in_use[j] : dims->all[0];
        axis->in_lengthscales = dims->count > 0 && !dimension_is_guided(fit, axis->dim);
        axis->factor = axis->in_lengthscales ? sqrt(embedding_weights(&fit->arrays)[axis->dim]) : 1;
        axis->range = scale_empty(dimension_title(fit, axis->dim, &axis->spare));
        find_range(&view->rows, values, axis);
    }
    view->by_row = (latent_axis){.dim = BY_ROW, .range = scale_empty("row")};
    view->by_row.range.whole = true;
    find_range(&view->rows, values, &view->by_row);
}

/* In pixels, and at most the panel's own size. */
static double reach_of(double spread, const scale *range, double pixels) {
    return pixels * fmin(1, spread / (range->high - range->low));
}

/* One standard deviation each way. q(x) has no correlations, so the ellipses lie along the axes. */
static void draw_spread(const plot *panel, const sample_point *point, const latent_axis *across,
                        const latent_axis *up) {
    if (!scale_holds(&panel->x, coordinate(point, across)) ||
        !scale_holds(&panel->y, coordinate(point, up)))
        return;
    const double x = plot_x(panel, coordinate(point, across)),
                 y = plot_y(panel, coordinate(point, up));
    const double rx = reach_of(deviation(point, across), &panel->x, panel->area.width),
                 ry = reach_of(deviation(point, up), &panel->y, panel->area.height);
    const char *paint = point->look.fill.text;
    if (across->dim == BY_ROW)
        fprintf(panel->out, "<path class=\"spread\" stroke=\"%s\" d=\"M%.1f %.1fv%.1f\"/>\n", paint,
                x, y - ry, 2 * ry);
    else
        fprintf(panel->out,
                "<ellipse class=\"spread\" cx=\"%.1f\" cy=\"%.1f\" rx=\"%.1f\" ry=\"%.1f\" "
                "fill=\"%s\" stroke=\"%s\"/>\n",
                x, y, rx, ry, paint, paint);
}

static void draw_spreads(const plot *panel, const sample *rows, const latent_axis *across,
                         const latent_axis *up) {
    const box area = panel->area;
    fprintf(panel->out,
            "<clipPath id=\"latent-area\"><rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" "
            "height=\"%.1f\"/></clipPath><g clip-path=\"url(#latent-area)\">\n",
            area.left, area.top, area.width, area.height);
    for (size_t i = 0; i < min_size(rows->count, MOST_SPREADS); i++)
        draw_spread(panel, &rows->points[i], across, up);
    fputs("</g>\n", panel->out);
}

typedef struct {
    char text[2 * LIMIT_NAME_BYTES + 160];
} point_tip;

static point_tip tip_of(const sample_point *point) {
    const phrase value = isfinite(point->value) ? markup_number(point->value, 4) : (phrase){""};
    const char *label = *value.text ? value.text : point->label == point->name ? "" : point->label;
    point_tip tip;
    snprintf(tip.text, sizeof tip.text, "row %zu%s%s%s%s", point->row + 1, *point->name ? ": " : "",
             point->name, *label ? ", " : "", label);
    return tip;
}

static void draw_panel(scatter *view, box frame, const latent_axis *across, const latent_axis *up,
                       bool is_main) {
    const sample *rows = &view->rows;
    frame.top += HEADROOM;
    frame.height -= HEADROOM;
    bool is_to_scale = false;
    const plot panel =
        across->in_lengthscales && up->in_lengthscales
            ? plot_begin_to_scale(view->out, frame, across->range, up->range, &is_to_scale)
            : plot_begin(view->out, frame, AXIS_HEIGHT, across->range, up->range);
    plot_x_axis(&panel);
    if (is_main)
        draw_spreads(&panel, rows, across, up);
    fputs("<g class=\"points\">\n", view->out);
    const size_t count = is_main ? rows->count : min_size(rows->count, MOST_IN_SMALL);
    const double radius = (is_main ? 1 : 0.7) * cloud_radius(rows->count);
    size_t outside = 0;
    for (int coloured = 0; coloured < 2; coloured++) /* grey below */
        for (const sample_point *point = rows->points; point < rows->points + count; point++)
            if (point->is_grey != coloured)
                outside +=
                    cloud_draw_point(&panel, coordinate(point, across), coordinate(point, up),
                                     radius, point->look, is_main ? tip_of(point).text : NULL);
    fputs("</g>\n", view->out);
    cloud_note_outside(&panel, outside);
    if (is_main) {
        view->outside = outside;
        view->is_to_scale = is_to_scale;
    }
}

/* To scale, a round cloud would leave both sides of a wide panel empty. */
static double main_width(const scatter *view, double room) {
    enum { AXES_ACROSS = 80, AXES_UP = 62 };
    const scale *x = &view->axes[0].range, *y = &view->axes[1].range;
    if (view->axis_count != 2 || !view->axes[0].in_lengthscales || !view->axes[1].in_lengthscales)
        return room;
    const double shape = (x->high - x->low) / (y->high - y->low);
    return fmin(room, AXES_ACROSS + (MAIN_HEIGHT - AXES_UP) * fmax(1, shape));
}

/* The first two dimensions, and in small panels the next ones against them: beside the main panel
 * where no legend needs that room, else below it. */
static void draw_panels(scatter *view) {
    static const size_t pairs[][2] = {{0, 2}, {1, 2}, {0, 3}};
    const bool legend = view->colours.title != NULL, flat = view->axis_count == 1;
    const size_t small = view->axis_count < 3 ? 0 : view->axis_count == 3 || !legend ? 2 : 3;
    const double third = FULL_WIDTH / 3.0, height = flat && !legend ? 340 : MAIN_HEIGHT;
    const double beside_it = legend  ? legend_width(&view->colours)
                             : small ? third + 12
                                     : 0,
                 width = main_width(view, FULL_WIDTH - beside_it), whole = width + beside_it;
    svg_begin(view->out, whole, height + (legend && small ? SMALL_HEIGHT + 6 : 0),
              "The rows in the latent space");
    draw_panel(view, (box){0, 0, width, height}, flat ? &view->by_row : &view->axes[0],
               &view->axes[!flat], true);
    legend_draw(view->out, &view->colours, whole);
    for (size_t i = 0; i < small; i++) {
        const double pitch = small == 3 ? third : width / 2;
        const box below = {(double)i * pitch, height + 6, pitch - 6, SMALL_HEIGHT};
        const box beside = {2 * third, (double)i * height / 2, third, height / 2};
        draw_panel(view, legend ? below : beside, &view->axes[pairs[i][0]],
                   &view->axes[pairs[i][1]], false);
    }
    svg_end(view->out);
}

static void describe_axes(FILE *out, const scatter *view) {
    size_t scaled = 0;
    for (size_t j = 0; j < view->axis_count; j++)
        scaled += view->axes[j].in_lengthscales;
    if (view->in_use == 0)
        fputs("on the least idle dimension: none is in use.", out);
    else if (view->in_use == 1)
        fputs("on the one dimension in use.", out);
    else if (view->in_use == 2)
        fputs("on the two dimensions in use.", out);
    else
        fprintf(out, "on two of the %zu dimensions in use; the small panels add the next%s.",
                view->in_use, view->rows.count > MOST_IN_SMALL ? ", for fewer points" : "");
    if (view->in_use > 0 && scaled < view->axis_count)
        fprintf(out, " A dimension with a prior mean is in that mean&#39;s units%s.",
                scaled ? ", and any other in lengthscales" : "");
    else if (view->in_use > 0)
        fprintf(out, " The unit is %s <code>/embedding</code>%s.",
                view->has_own_weights ? "that of" : "the lengthscale, as in",
                view->is_to_scale   ? ", and distances are true to scale"
                : view->in_use == 1 ? ""
                                    : "; the axes differ in scale");
}

static void describe_colours(page *sheet, const results *fit, const colouring *colours) {
    FILE *out = sheet->out;
    if (colours->is_fitted)
        fprintf(out,
                " Colours are the column&#39;s <i>fitted</i> values, which are smoother than the "
                "data%s.",
                results_lack_rows(fit) ? "" : ": the observed ones were too large to keep");
    if (colours->is_fitted && results_lack_rows(fit))
        page_miss_rows(sheet);
    if (colours->hides_column)
        fputs(" The colours are the label of that name, and not the data column.", out);
    if (colours->namesakes > 0)
        fprintf(out, " This is the first of %zu columns of that name.", colours->namesakes + 1);
    if (colours->clipped > 0)
        fprintf(out, " %s point%s past the colour bar take%s the colour of its end.",
                markup_count(colours->clipped).text, text_plural(colours->clipped),
                colours->clipped == 1 ? "s" : "");
    if (colours->other_labels > 0)
        fputs(" Only the commonest labels have a colour.", out);
    if (!colours->is_column)
        fputs(" <code>--label NAME</code> colours by any label or data column.", out);
}

static void write_caption(page *sheet, const results *fit, const scatter *view) {
    FILE *out = sheet->out;
    const size_t total = results_length(fit, 'N'), count = view->rows.count;
    figure_caption(sheet, "The latent space");
    if (count < total)
        fprintf(out, "A random %s of the %s rows, ", markup_count(count).text,
                markup_count(total).text);
    else
        fputs("Each row, ", out);
    describe_axes(out, view);
    fprintf(out, " %s reach one posterior standard deviation",
            view->in_use > 1 ? "Ellipses" : "Lines");
    if (count > MOST_SPREADS)
        fprintf(out, ", for a random %s of the points", markup_count(MOST_SPREADS).text);
    fputs(".", out);
    if (view->outside > 0)
        fprintf(out, " %s outlying row%s ringed, at the edge.", markup_count(view->outside).text,
                view->outside == 1 ? " is" : "s are");
    describe_colours(sheet, fit, &view->colours);
}

status figure_latents(page *sheet, const results *fit, failure *error) {
    if (!results_have(fit, "params/latent_mean") || results_length(fit, 'Q') == 0 ||
        results_length(fit, 'N') == 0)
        return STATUS_OK;
    const dimension_list dims = dimensions_in_use(sheet, fit);
    if (!dims.in_use)
        return STATUS_OK;
    scatter view = {.out = sheet->out,
                    .in_use = dims.count,
                    .has_own_weights = results_have(fit, "embedding_weights")};
    TRY(sample_read(sheet, fit, &view.rows, error));
    TRY(colouring_choose(sheet, fit, sheet->label, &view.rows, &view.colours, error));
    sample_shuffle(&view.rows);
    double *values = pool_doubles(&sheet->memory, view.rows.count, 1);
    TRY(pool_check(&sheet->memory, error));
    set_axes(fit, &dims, values, &view);
    figure_begin(sheet, "latents", FULL_WIDTH);
    draw_panels(&view);
    write_caption(sheet, fit, &view);
    figure_end(sheet);
    return STATUS_OK;
}
