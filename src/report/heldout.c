/* A sweep's scores against size: one size along the axis, and a curve for each value of the other,
 * and for each noise model if they were compared. */
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "report/figures.h"

enum { PANEL_HEIGHT = 320, MOST_CURVES = 6, RIVAL_KEYS = 4 };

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
} grid;

/* value +- spread * error for each size. Either array may be absent, or hold NaN. */
typedef struct {
    const double *values, *errors;
    double sign, spread;
} scores;

static int by_value(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static phrase size_title(const results *ranking, size_t column) {
    phrase spare, title;
    const char *name = results_name(ranking, 'A', column, ' ', &spare);
    static const char *const longer[][2] = {{"latent_dims", "latent dimensions"},
                                            {"inducing", "inducing points"},
                                            {"hidden", "hidden units"}};
    for (size_t i = 0; i < COUNT_OF(longer); i++)
        if (strcmp(name, longer[i][0]) == 0)
            name = longer[i][1];
    snprintf(title.text, sizeof title.text, "%.30s", name);
    return title;
}

/* A column past the last has the one value 0. */
static double size_at(const grid *sweep, size_t index, size_t column) {
    return column < sweep->options ? sweep->sizes[index * sweep->options + column] : 0;
}

static size_axis gather_axis(page *sheet, const grid *sweep, size_t column) {
    size_axis axis = {.column = column,
                      .values = pool_doubles(&sheet->memory, sweep->count, 1),
                      .title = size_title(sweep->ranking, column)};
    if (!axis.values)
        return axis;
    for (size_t i = 0; i < sweep->count; i++)
        axis.values[i] = size_at(sweep, i, column);
    qsort(axis.values, sweep->count, sizeof *axis.values, by_value);
    for (size_t i = 0; i < sweep->count; i++)
        if (i == 0 || axis.values[i] != axis.values[axis.count - 1])
            axis.values[axis.count++] = axis.values[i];
    return axis;
}

static size_t place_on(const grid *sweep, const size_axis *axis, size_t index) {
    const double size = size_at(sweep, index, axis->column);
    const double *found = bsearch(&size, axis->values, axis->count, sizeof size, by_value);
    return (size_t)(found - axis->values);
}

/* 0 for the first row's, which is the simpler, and 1 for any other. */
static size_t noise_model_of(const grid *sweep, size_t index) {
    const text_list *words = &sweep->noise_words;
    return index < words->count && strcmp(text_at(words, index), text_at(words, 0)) != 0;
}

/* The first row that has that noise model, or else the count of rows. */
static size_t first_with_noise_model(const grid *sweep, size_t wanted) {
    size_t index = 0;
    while (index < sweep->count && noise_model_of(sweep, index) != wanted)
        index++;
    return index;
}

static size_t series_count(const grid *sweep) {
    return sweep->curve_count * sweep->noise_models;
}

/* Negative for a size that is not drawn. */
static int series_of(const grid *sweep, const scores *shown, size_t index) {
    const size_t curve = place_on(sweep, &sweep->curves, index) - sweep->first_curve;
    if (curve >= sweep->curve_count || !isfinite(shown->values[index]))
        return -1;
    return (int)(noise_model_of(sweep, index) * sweep->curve_count + curve);
}

static double whisker_of(const scores *shown, size_t index) {
    return shown->errors && isfinite(shown->errors[index]) ? shown->spread * shown->errors[index]
                                                           : 0;
}

static double pitch_of(const grid *sweep, const plot *panel) {
    return panel->area.width / (double)sweep->across.count;
}

/* Sizes are evenly spaced, and curves a little apart so that their bars do not hide each other. */
static double x_of(const grid *sweep, const plot *panel, size_t index, int series) {
    const double pitch = pitch_of(sweep, panel), curves = (double)series_count(sweep);
    return panel->area.left + pitch * ((double)place_on(sweep, &sweep->across, index) + 0.5) +
           fmin(9, 0.6 * pitch / curves) * (series - (curves - 1) / 2);
}

static plot begin_panel(const grid *sweep, box frame, scale y) {
    const size_axis *axis = &sweep->across;
    const plot panel = plot_begin(sweep->out, frame, AXIS_HEIGHT, scale_empty(axis->title.text), y);
    const double pitch = pitch_of(sweep, &panel), bottom = panel.area.top + panel.area.height;
    const double room = markup_width(markup_number(axis->values[axis->count - 1], 9).text) + 10;
    const size_t every = (size_t)ceil(room / pitch);
    for (size_t i = 0; i < axis->count; i += every) {
        const double x = panel.area.left + pitch * ((double)i + 0.5);
        svg_line(sweep->out, x, bottom, x, bottom + 4, "axis");
        if (x + room / 2 < frame.left + frame.width + 5)
            svg_text(sweep->out, x, bottom + 14, "middle x-tick",
                     markup_number(axis->values[i], 9).text, INFINITY);
    }
    plot_x_title(&panel);
    return panel;
}

static void draw_score(const grid *sweep, const plot *panel, const scores *shown, size_t index,
                       int series) {
    FILE *out = sweep->out;
    const double value = shown->sign * shown->values[index], whisker = whisker_of(shown, index);
    const double x = x_of(sweep, panel, index, series), y = plot_y(panel, value);
    const double top = plot_y(panel, value + whisker), bottom = plot_y(panel, value - whisker);
    if (value < panel->y.low) {
        fprintf(out, "<path class=\"whisker\" d=\"M%.1f %.1fv12m-3.5 -5l3.5 5 3.5 -5\"/>\n", x,
                y - 14);
        return;
    }
    if (whisker > 0)
        fprintf(out, "<path class=\"whisker\" d=\"M%.1f %.1fh6m-3 0V%.1fm-3 0h6\"/>\n", x - 3, top,
                bottom);
    svg_marker(out, x, y, sweep->across.count > 40 ? 2 : 3.8, series, markup_number(value, 6).text);
    if (index == sweep->chosen)
        fprintf(out, "<circle class=\"ring\" cx=\"%.1f\" cy=\"%.1f\" r=\"8.5\"/>\n", x, y);
}

static void draw_scores(const grid *sweep, const plot *panel, const scores *shown, bool joined) {
    for (int series = 0; series < (int)series_count(sweep); series++) {
        fprintf(sweep->out, "<g color=\"%s\"><polyline class=\"curve\" points=\"",
                series_colour(series));
        for (size_t i = 0; joined && i < sweep->count; i++)
            if (series_of(sweep, shown, i) == series)
                fprintf(sweep->out, "%.1f,%.1f ", x_of(sweep, panel, i, series),
                        plot_y(panel, shown->values[i]));
        fputs("\"/>\n", sweep->out);
        for (size_t i = 0; i < sweep->count; i++)
            if (series_of(sweep, shown, i) == series)
                draw_score(sweep, panel, shown, i, series);
        fputs("</g>\n", sweep->out);
    }
}

static scale score_scale(const grid *sweep, const scores *shown, const char *title) {
    scale range = scale_empty(title);
    for (size_t i = 0; i < sweep->count; i++)
        if (series_of(sweep, shown, i) >= 0) {
            scale_include(&range, shown->sign * shown->values[i] - whisker_of(shown, i));
            scale_include(&range, shown->sign * shown->values[i] + whisker_of(shown, i));
        }
    return range;
}

static const char *rival_colour(size_t rival) {
    return series_colour(MOST_CURVES + (int)(rival % 2));
}

static size_t rival_count(const results *ranking) {
    return results_have(ranking, "rivals/heldout")
               ? min_size(results_length(ranking, 'V'), RIVAL_KEYS)
               : 0;
}

static void draw_levels(const grid *sweep, const scores *shown, box frame, const char *title) {
    const scores rivals = {results_numbers(sweep->ranking, "rivals/heldout"),
                           results_numbers(sweep->ranking, "rivals/heldout_se"), 1, 1};
    scale range = score_scale(sweep, shown, title);
    for (size_t v = 0; v < rival_count(sweep->ranking); v++) {
        scale_include(&range, rivals.values[v] - whisker_of(&rivals, v));
        scale_include(&range, rivals.values[v] + whisker_of(&rivals, v));
    }
    const plot panel = begin_panel(sweep, frame, range);
    for (size_t v = 0; v < rival_count(sweep->ranking); v++) {
        if (!isfinite(rivals.values[v]))
            continue;
        const double top = plot_y(&panel, rivals.values[v] + whisker_of(&rivals, v));
        fprintf(sweep->out,
                "<g class=\"rival\" color=\"%s\"><rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" "
                "height=\"%.1f\" fill=\"currentColor\" opacity=\".08\"/>",
                rival_colour(v), panel.area.left, top, panel.area.width,
                fabs(plot_y(&panel, rivals.values[v] - whisker_of(&rivals, v)) - top));
        plot_level(&panel, rivals.values[v], v % 2 ? "dotted" : "dashed");
        fputs("</g>\n", sweep->out);
    }
    draw_scores(sweep, &panel, shown, true);
}

/* A close view, since the worst sizes would flatten the differences that decide the choice. It is
 * at least `least` deep, or sizes that tie would show their rounding. True if it left any out. */
static bool draw_shortfalls(const grid *sweep, const scores *shown, double least, box frame) {
    scale range = score_scale(sweep, shown, "difference from the best");
    double contenders = 0, runner_up = INFINITY, worst = 0;
    for (size_t i = 0; i < sweep->count; i++) {
        const double depth = shown->values[i] + whisker_of(shown, i);
        if (series_of(sweep, shown, i) < 0 || depth <= 0)
            continue;
        runner_up = fmin(runner_up, depth);
        worst = fmax(worst, shown->values[i]);
        if (shown->values[i] <= whisker_of(shown, i))
            contenders = fmax(contenders, depth);
    }
    range.low = fmax(range.low, -4 * fmax(contenders, runner_up));
    scale_include(&range, -least);
    scale_include(&range, -range.low / 10);
    const plot panel = begin_panel(sweep, frame, range);
    plot_level(&panel, 0, "axis");
    draw_scores(sweep, &panel, shown, false);
    return -worst < panel.y.low;
}

/* The curves of one noise model, from `x` on. */
static void draw_curve_keys(const grid *sweep, size_t noise_model, double x, double y) {
    FILE *out = sweep->out;
    const bool has_curves = sweep->curves.column < sweep->options;
    if (sweep->noise_models > 1) {
        phrase words;
        snprintf(words.text, sizeof words.text, "%.30s noise",
                 text_at(&sweep->noise_words, first_with_noise_model(sweep, noise_model)));
        if (!has_curves)
            svg_marker(out, x - 10, y, 4.6, (int)noise_model, NULL);
        svg_text(out, x, y, "key", words.text, 90);
        x += 96;
    }
    if (!has_curves)
        return;
    svg_text(out, x, y, "faint", sweep->curves.title.text, 120);
    x += fmin(120, markup_width(sweep->curves.title.text)) + 16;
    for (size_t i = 0; i < sweep->curve_count; i++) {
        const phrase size = markup_number(sweep->curves.values[sweep->first_curve + i], 9);
        svg_marker(out, x, y, 4.6, (int)(noise_model * sweep->curve_count + i), NULL);
        svg_text(out, x + 10, y, "key", size.text, 50);
        x += fmin(50, markup_width(size.text)) + 30;
    }
}

/* The ring, and a line for the curves of each noise model; then a line for each rival. */
static void draw_legend(const grid *sweep, double top) {
    FILE *out = sweep->out;
    const double x = 70;
    fprintf(out, "<circle class=\"ring\" cx=\"%.1f\" cy=\"%.1f\" r=\"7\"/>\n", x + 11, top);
    svg_text(out, x + 30, top, "key", "chosen", INFINITY);
    for (size_t k = 0; k < sweep->noise_models; k++)
        draw_curve_keys(sweep, k, x + 104, top + LINE_HEIGHT * (double)k);
    for (size_t v = 0; v < rival_count(sweep->ranking); v++) {
        const double y = top + LINE_HEIGHT * (double)(v + sweep->noise_models);
        phrase spare;
        fprintf(out, "<g color=\"%s\">", rival_colour(v));
        svg_line(out, 70, y, 93, y, v % 2 ? "dotted" : "dashed");
        fputs("</g>", out);
        svg_text(out, 100, y, "key", results_name(sweep->ranking, 'V', v, ' ', &spare),
                 FULL_WIDTH - 110);
    }
}

static void write_caption(page *sheet, const grid *sweep, const scores *shown, bool scored,
                          bool paired) {
    FILE *out = sheet->out;
    figure_caption(sheet, scored ? "Held-out score against size" : "Objective against size");
    if (scored)
        fprintf(out,
                "The mean log density of rows that the fit did not see, over %s folds, with one "
                "standard error; higher is better.",
                markup_number(bundle_number(&sweep->ranking->arrays, "folds"), 9).text);
    else
        fputs("No rows were held out, so there are no error bars; higher is better.", out);
    if (paired)
        fputs(" Right, a close view of each size less the best, row by row, with two standard "
              "errors: the smallest size whose bar reaches 0 is chosen, less any dimensions that "
              "its fits "
              "leave unused.",
              out);
    if (sweep->noise_models > 1)
        fputs(" Shared noise counts as the simpler.", out);
    if (sweep->ranking->kind->gives_verdict)
        fputs(
            " These scores choose a size for prediction; the verdict above rests on its own test.",
            out);
    size_t failed = 0;
    for (size_t i = 0; i < sweep->count; i++)
        failed += isfinite(shown->values[i]) ? 0 : 1;
    if (failed > 0)
        fprintf(out, " %zu size%s no score.", failed, failed == 1 ? " has" : "s have");
    if (sweep->curve_count < sweep->curves.count)
        fprintf(out, " Of %zu curves, the %zu nearest the chosen one are drawn.",
                sweep->curves.count * sweep->noise_models, series_count(sweep));
}

static bool any_finite(const double *values, size_t count) {
    for (size_t i = 0; values && i < count; i++)
        if (isfinite(values[i]))
            return true;
    return false;
}

void figure_heldout(page *sheet, const results *ranking) {
    grid sweep = {.out = sheet->out,
                  .ranking = ranking,
                  .sizes = results_numbers(ranking, "sizes"),
                  .count = results_length(ranking, 'S'),
                  .options = results_length(ranking, 'A'),
                  .chosen = (size_t)bundle_number(&ranking->arrays, "chosen")};
    const size_axis first = gather_axis(sheet, &sweep, 0), second = gather_axis(sheet, &sweep, 1);
    const bool scored = any_finite(results_numbers(ranking, "heldout"), sweep.count);
    const scores levels = {results_numbers(ranking, scored ? "heldout" : "objective"),
                           scored ? results_numbers(ranking, "heldout_se") : NULL, 1, 1};
    const scores shortfalls = {results_numbers(ranking, "shortfall"),
                               results_numbers(ranking, "shortfall_se"), -1, 2};
    if (!first.values || !second.values || !levels.values)
        return;
    const bool swapped = first.count == 1 && second.count > 1;
    sweep.across = swapped ? second : first;
    sweep.curves = swapped ? first : second;
    sweep.noise_words = bundle_names(&ranking->arrays, "noise_model");
    sweep.noise_models = first_with_noise_model(&sweep, 1) < sweep.count ? 2 : 1;
    sweep.curve_count = min_size(sweep.curves.count, MOST_CURVES / sweep.noise_models);
    const size_t middle = place_on(&sweep, &sweep.curves, sweep.chosen);
    sweep.first_curve = min_size(middle - min_size(middle, sweep.curve_count / 2),
                                 sweep.curves.count - sweep.curve_count);

    const bool paired = scored && sweep.count > 1 && any_finite(shortfalls.values, sweep.count);
    figure_begin(sheet, "heldout", FULL_WIDTH);
    svg_begin(sheet->out, FULL_WIDTH,
              PANEL_HEIGHT +
                  LINE_HEIGHT * ((double)(rival_count(ranking) + sweep.noise_models) + 0.4),
              "Score against size");
    draw_levels(&sweep, &levels, (box){0, 0, paired ? HALF_WIDTH : 640, PANEL_HEIGHT},
                scored ? "held-out log density (nats a row)" : "objective");
    const box right = {FULL_WIDTH - HALF_WIDTH, 0, HALF_WIDTH, PANEL_HEIGHT};
    const bool arrows =
        paired && draw_shortfalls(&sweep, &shortfalls, whisker_of(&levels, sweep.chosen), right);
    draw_legend(&sweep, PANEL_HEIGHT + 12);
    svg_end(sheet->out);
    write_caption(sheet, &sweep, &levels, scored, paired);
    fputs(arrows ? " An arrow is a size below the axis." : "", sheet->out);
    figure_end(sheet);
}
