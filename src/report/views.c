/* The views against the dimensions in use, as a heat map of explained variance. */
#include "base/numbers.h"
#include "report/dimensions.h"
#include "report/figures.h"

enum { MOST_DIMS = 40, ROW_HEIGHT = 24, WIDEST_ENTRY = 110, NAME_WIDTH = 150, REMARK_WIDTH = 170 };

typedef struct {
    FILE *out;
    size_t views, dims;
    const double *share, *active; /* [views, Q] */
    const char **names;
    double entry_width, largest;
} share_map;

static phrase percent(double share) {
    phrase text;
    snprintf(text.text, sizeof text.text, share < 0.0995 ? "%.1f%%" : "%.0f%%",
             100 * fmax(0, fmin(1, share)));
    return text;
}

static double left_of(const share_map *map, size_t view) {
    return NAME_WIDTH + map->entry_width * (double)view;
}

/* The shade follows the root, so that weak dimensions can be told from none. It stays pale enough
 * for dark text. */
static void draw_row(const share_map *map, size_t q, const char *title, double y) {
    static const double stops[][3] = {{222, 235, 247}, {158, 202, 225}, {86, 160, 211}};
    size_t users = 0, user = 0;
    svg_text(map->out, NAME_WIDTH - 8, y + ROW_HEIGHT / 2.0, "end", title, NAME_WIDTH - 10);
    for (size_t v = 0, i = q; v < map->views; v++, i += map->dims) {
        const bool is_used = map->active[i] != 0;
        fprintf(map->out,
                "<rect class=\"cell\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%d\" "
                "fill=\"%s\"/>\n",
                left_of(map, v), y, map->entry_width - 2, ROW_HEIGHT - 2,
                is_used ? colour_between(stops, COUNT_OF(stops),
                                         fmin(1, sqrt(map->share[i] / map->largest)))
                              .text
                        : "#f6f7f9");
        if (is_used)
            svg_text(map->out, left_of(map, v) + map->entry_width / 2 - 1, y + ROW_HEIGHT / 2.0,
                     "middle", percent(map->share[i]).text, INFINITY);
        users += is_used;
        user = is_used ? v : user;
    }
    phrase remark = {"shared by all"};
    if (users == 1)
        snprintf(remark.text, sizeof remark.text, "private to %s", map->names[user]);
    else if (users < map->views)
        snprintf(remark.text, sizeof remark.text, "shared by %zu", users);
    svg_text(map->out, left_of(map, map->views) + 8, y + ROW_HEIGHT / 2.0,
             users > 1 ? "bold" : "faint", remark.text, REMARK_WIDTH - 10);
}

void figure_views(page *sheet, const results *fit) {
    const double *explained = results_numbers(fit, "explained_by_view");
    share_map map = {.out = sheet->out,
                     .views = results_length(fit, 'I'),
                     .dims = results_length(fit, 'Q'),
                     .share = results_numbers(fit, "share_by_view"),
                     .active = results_numbers(fit, "active_by_view"),
                     .largest = 1e-9};
    if (!map.share || !map.active || !explained || map.views == 0)
        return;
    const dimension_list dims = dimensions_in_use(sheet, fit);
    const size_t count = min_size(dims.count, MOST_DIMS);
    map.names = page_names(sheet, fit, 'I');
    if (count == 0 || !map.names)
        return;
    for (size_t i = 0; i < map.views * map.dims; i++)
        map.largest = fmax(map.largest, map.share[i]);
    map.entry_width =
        fmin(WIDEST_ENTRY, (double)(FULL_WIDTH - NAME_WIDTH - REMARK_WIDTH) / (double)map.views);
    const name_row names = name_row_plan(map.names, map.views, map.entry_width);
    const double foot = 4 + ROW_HEIGHT * (double)count;
    figure_begin(sheet, "views", FULL_WIDTH);
    svg_begin(sheet->out, FULL_WIDTH, foot + ROW_HEIGHT + names.height + 6, "Views and dimensions");
    for (size_t i = 0; i < count; i++) {
        phrase spare;
        draw_row(&map, dims.in_use[i], dimension_title(fit, dims.in_use[i], &spare),
                 4 + ROW_HEIGHT * (double)i);
    }
    svg_text(sheet->out, NAME_WIDTH - 8, foot + ROW_HEIGHT / 2.0, "end bold", "all together",
             INFINITY);
    for (size_t v = 0; v < map.views; v++) {
        const double middle = left_of(&map, v) + map.entry_width / 2 - 1;
        svg_text(sheet->out, middle, foot + ROW_HEIGHT / 2.0, "middle bold",
                 percent(explained[v]).text, INFINITY);
        name_row_write(sheet->out, names, middle, foot + ROW_HEIGHT, map.names[v]);
    }
    svg_end(sheet->out);
    figure_caption(sheet, "Shared and private dimensions");
    fputs("The share of each view&#39;s variance that the latents explain, split among the "
          "dimensions "
          "by their mean square slopes. A view does not use a dimension whose entry is empty. For "
          "counts it is the share of the deviance, and includes that of any covariates.",
          sheet->out);
    if (count < dims.count)
        fprintf(sheet->out, " Of the %zu in use, the %zu strongest are shown.", dims.count, count);
    figure_end(sheet);
}
