/* A regression's fitted values against the observed ones. */
#include "base/numbers.h"
#include "models/shown.h"
#include "report/cloud.h"
#include "report/figures.h"

enum { MOST_PANELS = 6, MOST_POINTS = 6000, HEAD = 28 };

static const char *const ARRAYS[] = {"shown/observed", "shown/fitted", NULL};

typedef struct {
    const double *observed, *fitted; /* [rows, columns] */
    size_t rows, columns;
    size_t drawn;   /* rows, in each panel */
    double *values; /* [rows] of scratch */
} pairs;

/* The entry of the i-th row that is drawn, in that column. */
static size_t entry_of(const pairs *shown, size_t i, size_t column) {
    return shown_row(i, shown->drawn, shown->rows) * shown->columns + column;
}

static bool is_whole(const pairs *shown, size_t entry) {
    return isfinite(shown->observed[entry]) && isfinite(shown->fitted[entry]);
}

/* Both axes have the same range, so that a perfect fit lies on the diagonal. */
static scale common_range(const pairs *shown, size_t column) {
    scale range = scale_empty(NULL);
    const double *const both[] = {shown->observed, shown->fitted};
    for (size_t k = 0; k < COUNT_OF(both); k++) {
        size_t count = 0;
        for (size_t i = 0; i < shown->drawn; i++)
            if (is_whole(shown, entry_of(shown, i, column)))
                shown->values[count++] = both[k][entry_of(shown, i, column)];
        const scale fence = cloud_fence(shown->values, count);
        for (size_t i = 0; i < count; i++)
            if (scale_holds(&fence, shown->values[i]))
                scale_include(&range, shown->values[i]);
    }
    return range;
}

static void draw_panel(FILE *out, const results *fit, const pairs *shown, size_t column,
                       box frame) {
    const size_t d = (size_t)results_numbers(fit, "shown/columns")[column];
    const double *explained = results_numbers(fit, "explained");
    scale x = common_range(shown, column), y = x;
    x.title = "observed";
    y.title = "predicted";
    const plot panel =
        plot_begin(out, (box){frame.left, frame.top + HEAD, frame.width - 8, frame.height - HEAD},
                   AXIS_HEIGHT, x, y);
    const box area = panel.area;
    plot_x_axis(&panel);
    phrase words;
    svg_text(out, area.left + area.width / 2, frame.top + 11, "middle bold heading",
             results_name(fit, 'D', d, ' ', &words), 0.85 * area.width);
    if (explained) {
        snprintf(words.text, sizeof words.text, "%s = %.20s",
                 results_are_of_counts(fit) ? "deviance explained" : "R\u00b2",
                 markup_number(floor(1000 * fmax(-1, fmin(explained[d], 1))) / 1000, 3).text);
        svg_text(out, area.left + 8, area.top + 10, "faint", words.text, INFINITY);
    }
    size_t outside = 0;
    fputs("<g class=\"points\">\n", out);
    for (size_t i = 0; i < shown->drawn; i++) {
        const size_t entry = entry_of(shown, i, column);
        if (is_whole(shown, entry))
            outside += cloud_draw_point(&panel, shown->observed[entry], shown->fitted[entry],
                                        0.8 * cloud_radius(shown->drawn), series_marker(0), NULL);
    }
    fputs("</g>\n", out);
    svg_line(out, area.left, area.top + area.height, area.left + area.width, area.top, "dashed");
    cloud_note_outside(&panel, outside);
}

static void draw_figure(page *sheet, const results *fit, const pairs *shown) {
    const size_t D = results_length(fit, 'D');
    const panel_grid grid = panel_grid_plan(shown->columns, shown->columns <= 2 ? 400 : 300);
    figure_begin(sheet, "predicted", grid.width);
    svg_begin(sheet->out, grid.width, grid.height, "Predicted against observed");
    for (size_t j = 0; j < shown->columns; j++)
        draw_panel(sheet->out, fit, shown, j, panel_grid_frame(&grid, j));
    svg_end(sheet->out);
    figure_caption(sheet, "Predicted against observed");
    fprintf(sheet->out,
            "These %s rows were fitted, which flatters the fit: <code>ardent predict</code> scores "
            "new ones. The dashed line is a perfect fit.%s",
            markup_count(shown->drawn).text,
            results_length(fit, 'K') > 0 ? " R\u00b2 does not count the outliers against it." : "");
    if (shown->columns < D)
        fprintf(sheet->out,
                " Of the %s columns, %zu are shown, from the best explained to the worst.",
                markup_count(D).text, shown->columns);
    figure_end(sheet);
}

static status read_and_draw(page *sheet, const results *fit, bundle *piece, failure *error) {
    pairs shown = {.rows = min_size(results_length(fit, 'W'), MOST_SHOWN_ROWS),
                   .columns = results_length(fit, 'X')};
    TRY(results_check_places(fit, "shown/columns", 'D', error));
    TRY(results_read(fit, ARRAYS, (row_range){0, 1, shown.rows}, piece, error));
    shown.observed = bundle_doubles(piece, ARRAYS[0]);
    shown.fitted = bundle_doubles(piece, ARRAYS[1]);
    shown.drawn = min_size(shown.rows, MOST_POINTS / shown.columns);
    shown.values = pool_doubles(&sheet->memory, shown.rows, 1);
    TRY(pool_check(&sheet->memory, error));
    draw_figure(sheet, fit, &shown);
    return STATUS_OK;
}

status figure_predictions(page *sheet, const results *fit, failure *error) {
    const size_t columns = results_length(fit, 'X');
    if (results_lack_rows(fit) && columns == 0) {
        fputs("<p class=\"advice\">Predicted against observed cannot be drawn.", sheet->out);
        page_miss_rows(sheet);
        fputs("</p>\n", sheet->out);
    }
    if (!results_have(fit, ARRAYS[0]) || !results_have(fit, ARRAYS[1]) ||
        !results_have(fit, "shown/columns") || columns == 0 || columns > MOST_PANELS)
        return STATUS_OK;
    bundle piece = {0};
    const status result = read_and_draw(sheet, fit, &piece, error);
    bundle_free(&piece);
    return result;
}
