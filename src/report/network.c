/* The linear model: A as a heat map. What ARD pruned is left out. */
#include <float.h>

#include "base/numbers.h"
#include "report/bars.h"
#include "report/figures.h"

enum { MOST_UNITS = 52, MOST_HIDDEN = 16, MOST_FACTORS = 40, HIDDEN_GAP = 10, KEY_WIDTH = 90 };

/* Places on an axis of A. */
typedef struct {
    size_t places[MOST_UNITS], count;
    size_t in_use;
} selection;

/* Of `count` places from `first` on, the `most` strongest that are in use, in their own order. */
static selection strongest(page *sheet, const double *strength, const double *active, size_t first,
                           size_t count, size_t most) {
    const size_t *order = page_ranking(sheet, strength + first, count);
    bool *kept = pool_take(&sheet->memory, count, sizeof *kept);
    selection chosen = {0};
    if (!order || !kept)
        return chosen;
    for (size_t i = 0; i < count; i++)
        kept[order[i]] = (!active || active[order[i]] != 0) && chosen.in_use++ < most;
    for (size_t i = 0; i < count; i++)
        if (kept[i])
            chosen.places[chosen.count++] = first + i;
    return chosen;
}

/* Blue through white to red (ColorBrewer's RdBu), for -1 to 1. */
static colour diverging_colour(double level) {
    static const double stops[][3] = {
        {33, 102, 172}, {146, 197, 222}, {247, 247, 247}, {244, 165, 130}, {178, 24, 43}};
    return colour_between(stops, COUNT_OF(stops), (level + 1) / 2);
}

static void draw_colour_key(FILE *out, double left, double top, double largest) {
    enum { SHADES = 25, SHADE_HEIGHT = 4 };
    for (int i = 0; i < SHADES; i++)
        fprintf(out, "<rect x=\"%.1f\" y=\"%.1f\" width=\"12\" height=\"%d.5\" fill=\"%s\"/>\n",
                left, top + i * SHADE_HEIGHT, SHADE_HEIGHT,
                diverging_colour(1 - 2.0 * i / (SHADES - 1)).text);
    for (int i = 0; i < 3; i++)
        svg_text(out, left + 17, top + 2 + i * (SHADES - 1) * SHADE_HEIGHT / 2.0, "y-tick",
                 markup_number((1 - i) * largest, 2).text, INFINITY);
}

typedef struct {
    const double *A;
    size_t K;
    const char **unit_names, **factor_names;
    selection recorded, hidden, factors;
} heat_map;

static size_t unit_at(const heat_map *map, size_t column) {
    const size_t recorded = map->recorded.count;
    return column < recorded ? map->recorded.places[column] : map->hidden.places[column - recorded];
}

static void draw_entry(FILE *out, const heat_map *map, size_t unit, size_t factor, box entry,
                       double largest) {
    const double value = map->A[unit * map->K + factor];
    fprintf(out,
            "<rect class=\"cell\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" "
            "fill=\"%s\"><title>",
            entry.left, entry.top, entry.width - 1, entry.height - 1,
            diverging_colour(value / largest).text);
    markup_text(out, map->unit_names[unit]);
    fprintf(out, ", %s: %s</title></rect>\n", map->factor_names[factor],
            markup_number(value, 3).text);
}

/* Transposed, since there are more units than factors. */
static void draw_heat_map(FILE *out, const heat_map *map) {
    enum { LEFT = 84, TOP = 24, KEY_HEIGHT = 110 };
    const size_t columns = map->recorded.count + map->hidden.count, rows = map->factors.count;
    const char *names[MOST_UNITS + MOST_HIDDEN];
    double largest = DBL_MIN; /* never 0, since it divides */
    for (size_t j = 0; j < columns; j++) {
        names[j] = map->unit_names[unit_at(map, j)];
        for (size_t k = 0; k < rows; k++)
            largest =
                fmax(largest, fabs(map->A[unit_at(map, j) * map->K + map->factors.places[k]]));
    }
    const double pitch = fmin(60, (FULL_WIDTH - LEFT - KEY_WIDTH - HIDDEN_GAP) / (double)columns);
    const double line = rows > 12 ? 16 : 24, bottom = TOP + line * (double)rows;
    const name_row row = name_row_plan(names, columns, pitch);
    svg_begin(out, FULL_WIDTH, fmax(bottom + row.height, TOP + KEY_HEIGHT), "The loadings A");
    for (size_t k = 0; k < rows; k++)
        svg_text(out, LEFT - 7, TOP + line * ((double)k + 0.5), "end",
                 map->factor_names[map->factors.places[k]], LEFT - 7);
    for (size_t j = 0; j < columns; j++) {
        const double x = LEFT + pitch * (double)j + (j < map->recorded.count ? 0 : HIDDEN_GAP);
        if (j == 0 || j == map->recorded.count)
            svg_text(out, x, 12, "title", j ? "hidden" : "recorded", INFINITY);
        name_row_write(out, row, x + pitch / 2, bottom - 2, names[j]);
        for (size_t k = 0; k < rows; k++)
            draw_entry(out, map, unit_at(map, j), map->factors.places[k],
                       (box){x, TOP + line * (double)k, pitch, line}, largest);
    }
    draw_colour_key(out, LEFT + pitch * (double)columns + HIDDEN_GAP + 10, TOP + 2, largest);
    svg_end(out);
}

static void note_selection(FILE *out, const selection *chosen, const char *things) {
    if (chosen->count < chosen->in_use)
        fprintf(out, " Of the %s %s, the %zu strongest are shown.",
                markup_count(chosen->in_use).text, things, chosen->count);
}

void figure_loadings(page *sheet, const results *fit) {
    const size_t D = results_length(fit, 'D'), H = results_length(fit, 'H'),
                 K = results_length(fit, 'K');
    heat_map map = {.A = results_numbers(fit, "params/A"), .K = K};
    if (!map.A)
        return;
    map.unit_names = page_names(sheet, fit, 'R');
    map.factor_names = page_names(sheet, fit, 'K');
    double *of_unit = pool_doubles(&sheet->memory, D + H, 1),
           *of_factor = pool_doubles(&sheet->memory, K, 1);
    if (sheet->memory.failed)
        return;
    for (size_t entry = 0; entry < (D + H) * K; entry++) {
        of_unit[entry / K] += square(map.A[entry]);
        of_factor[entry % K] += square(map.A[entry]);
    }
    map.factors =
        strongest(sheet, of_factor, results_numbers(fit, "active_factors"), 0, K, MOST_FACTORS);
    map.hidden =
        strongest(sheet, of_unit, results_numbers(fit, "active_hidden"), D, H, MOST_HIDDEN);
    map.recorded = strongest(sheet, of_unit, NULL, 0, D, MOST_UNITS - map.hidden.count);
    if (map.factors.count == 0 || map.recorded.count == 0)
        return;
    figure_begin(sheet, "loadings", FULL_WIDTH);
    draw_heat_map(sheet->out, &map);
    figure_caption(sheet, "The loadings A");
    fputs("How strongly each unit takes part in each factor in use. The data fix A only up to a "
          "rotation of the factors and of the hidden units, so compare units, and read no meaning "
          "into one factor&#39;s sign.",
          sheet->out);
    note_selection(sheet->out, &map.recorded, "recorded units");
    note_selection(sheet->out, &map.hidden, "hidden units");
    note_selection(sheet->out, &map.factors, "factors");
    figure_end(sheet);
}
