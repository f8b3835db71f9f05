/* A sweep's scores against size: one size along the axis, and a curve for each value of the other,
 * and for each noise model if they were compared. */
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "report/figures.h"

enum { PANEL_HEIGHT = 320, MOST_CURVES = 6, RIVAL_KEYS = 4, LONE_WIDTH = 700 };

/* Sizes that differ by less than this share of a score's standard error tie: a close view would
 * show only their rounding. */
#define TIE 0.01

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

/* value +- spread * error for each size. Either array may be absent, or hold NaN. */
typedef struct {
    const double *values, *errors;
    double sign, spread;
    double furthest; /* a greater value is not drawn */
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
    if (curve >= sweep->curve_count || !isfinite(shown->values[index]) ||
        shown->values[index] > shown->furthest)
        return -1;
    return (int)(noise_model_of(sweep, index) * sweep->curve_count + curve);
}

static double whisker_of(const scores *shown, size_t index) {
    return shown->errors && isfinite(shown->errors[index]) ? shown->spread * shown->errors[index]
                                                           : 0;
}

static double pitch_of(const grid *sweep, const plot *panel) {
    return panel->area.width / (double)sweep->places;
}

/* Sizes are evenly spaced, and curves a little apart so that their bars do not hide each other. */
static double x_of(const grid *sweep, const plot *panel, size_t index, int series) {
    const double pitch = pitch_of(sweep, panel), curves = (double)series_count(sweep);
    return panel->area.left +
           pitch * ((double)(place_on(sweep, &sweep->across, index) - sweep->first_place) + 0.5) +
           fmin(14, 0.55 * pitch / curves) * (series - (curves - 1) / 2);
}

static plot begin_panel(const grid *sweep, box frame, scale y) {
    const size_axis *axis = &sweep->across;
    const plot panel = plot_begin(sweep->out, frame, AXIS_HEIGHT, scale_empty(axis->title.text), y);
    const double pitch = pitch_of(sweep, &panel), bottom = panel.area.top + panel.area.height;
    const double room = markup_width(markup_number(axis->values[axis->count - 1], 9).text) + 16;
    const size_t every = (size_t)ceil(room / pitch);
    for (size_t i = 0; i < sweep->places; i += every) {
        const double x = panel.area.left + pitch * ((double)i + 0.5);
        svg_line(sweep->out, x, bottom, x, bottom + 4, "axis");
        if (x + room / 2 < frame.left + frame.width + 5)
            svg_text(sweep->out, x, bottom + 14, "middle x-tick",
                     markup_number(axis->values[sweep->first_place + i], 9).text, INFINITY);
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
    if (whisker > 0)
        fprintf(out, "<path class=\"whisker\" d=\"M%.1f %.1fh6m-3 0V%.1fm-3 0h6\"/>\n", x - 3, top,
                bottom);
    svg_marker(out, x, y, sweep->places > 40 ? 2 : 3.8, series, markup_number(value, 6).text);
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
                           results_numbers(sweep->ranking, "rivals/heldout_se"), 1, 1, INFINITY};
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

/* The sizes that decide the choice: the worst would flatten their differences. */
typedef struct {
    scores shown;
    size_t near, far; /* sizes within it, and below it */
    double depth;
} close_view;

/* It takes the sizes within four times the depth of the bars that reach 0, or of the runner-up's.
 */
static close_view plan_close_view(const grid *sweep, scores shown, double tie) {
    double contenders = 0, runner_up = INFINITY;
    for (size_t i = 0; i < sweep->count; i++) {
        const double depth = shown.values[i] + whisker_of(&shown, i);
        if (series_of(sweep, &shown, i) < 0 || depth <= 0)
            continue;
        runner_up = fmin(runner_up, depth);
        if (i == sweep->chosen || shown.values[i] <= whisker_of(&shown, i))
            contenders = fmax(contenders, depth);
    }
    close_view view = {.shown = shown};
    view.shown.furthest = fmax(tie, 4 * fmax(contenders, runner_up));
    for (size_t i = 0; i < sweep->count; i++)
        if (series_of(sweep, &view.shown, i) >= 0) {
            view.near++;
            view.depth = fmax(view.depth, shown.values[i] + whisker_of(&shown, i));
        } else {
            view.far += series_of(sweep, &shown, i) >= 0;
        }
    return view;
}

/* Over only those sizes of the axis that have a point in it. */
static void draw_close_view(grid sweep, const scores *shown, box frame) {
    size_t first = sweep.across.count, last = 0;
    for (size_t i = 0; i < sweep.count; i++)
        if (series_of(&sweep, shown, i) >= 0) {
            first = min_size(first, place_on(&sweep, &sweep.across, i));
            last = max_size(last, place_on(&sweep, &sweep.across, i));
        }
    sweep.first_place = first;
    sweep.places = last - first + 1;
    scale range = score_scale(&sweep, shown, "difference from the best");
    scale_include(&range, -range.low / 20);
    const plot panel = begin_panel(&sweep, frame, range);
    plot_level(&panel, 0, "axis");
    draw_scores(&sweep, &panel, shown, false);
}

/* Keys follow each other along a line, and then on the next. */
typedef struct {
    FILE *out; /* null: only measure */
    double right, x, y;
} key_flow;

/* Writes the words, and gives the middle of the place for their sign. */
static double next_key(key_flow *flow, const char *words) {
    enum { LEFT = 64, SIGN = 30, GAP = 22, PITCH = 22 };
    const double room = fmin(markup_width(words), flow->right - LEFT - SIGN);
    if (flow->x > LEFT && flow->x + SIGN + room > flow->right) {
        flow->x = 0;
        flow->y += PITCH;
    }
    const double left = fmax(LEFT, flow->x);
    if (flow->out)
        svg_text(flow->out, left + SIGN, flow->y, "key", words, room);
    flow->x = left + SIGN + room + GAP;
    return left + SIGN / 2.0 - 2;
}

static phrase curve_words(const grid *sweep, size_t series) {
    phrase words = {""};
    if (sweep->curves.column < sweep->options)
        snprintf(
            words.text, sizeof words.text, "%.16s %.30s",
            markup_number(sweep->curves.values[sweep->first_curve + series % sweep->curve_count], 9)
                .text,
            sweep->curves.title.text);
    const size_t used = strlen(words.text);
    if (sweep->noise_models > 1)
        snprintf(words.text + used, sizeof words.text - used, "%s%.30s noise", used ? ", " : "",
                 text_at(&sweep->noise_words,
                         first_with_noise_model(sweep, series / sweep->curve_count)));
    return words;
}

/* The curves, with a line for each noise model; the ring; and the rivals. Gives its last line's y.
 */
static double lay_out_legend(const grid *sweep, FILE *out, double right) {
    key_flow flow = {out, right, 0, PANEL_HEIGHT + 16};
    for (size_t series = 0; series < series_count(sweep) && *curve_words(sweep, series).text;
         series++) {
        if (sweep->curve_count > 1 && series == sweep->curve_count)
            flow.x = right;
        const double x = next_key(&flow, curve_words(sweep, series).text);
        if (out)
            svg_marker(out, x + 4, flow.y, 4.6, (int)series, NULL);
    }
    const double ring = next_key(&flow, "chosen");
    if (out)
        fprintf(out, "<circle class=\"ring\" cx=\"%.1f\" cy=\"%.1f\" r=\"7\"/>\n", ring + 4,
                flow.y);
    flow.x = right;
    for (size_t v = 0; v < rival_count(sweep->ranking); v++) {
        phrase spare;
        const double x = next_key(&flow, results_name(sweep->ranking, 'V', v, ' ', &spare));
        if (!out)
            continue;
        fprintf(out, "<g color=\"%s\">", rival_colour(v));
        svg_line(out, x - 11, flow.y, x + 11, flow.y, v % 2 ? "dotted" : "dashed");
        fputs("</g>", out);
    }
    return flow.y;
}

static void describe_close_view(FILE *out, const close_view *view, bool is_drawn) {
    if (!is_drawn) {
        if (view->near > 1)
            fprintf(out, " The best %zu sizes tie.", view->near);
        return;
    }
    fputs(" Right, a close view of each size less the best, row by row, with two standard errors: "
          "the smallest size whose bar reaches 0 is chosen, less any dimensions that its fits "
          "leave unused.",
          out);
    if (view->far > 0)
        fprintf(out, " It leaves out %zu size%s far below.", view->far, text_plural(view->far));
}

static void write_caption(page *sheet, const grid *sweep, const scores *shown, bool scored,
                          const close_view *view, bool paired) {
    FILE *out = sheet->out;
    figure_caption(sheet, scored ? "Held-out score against size" : "Objective against size");
    if (scored)
        fprintf(out,
                "The mean log density of rows that the fit did not see, over %s folds, with one "
                "standard error; higher is better.",
                markup_number(bundle_number(&sweep->ranking->arrays, "folds"), 9).text);
    else
        fputs("No rows were held out, so there are no error bars; higher is better.", out);
    describe_close_view(out, view, paired);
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
                           scored ? results_numbers(ranking, "heldout_se") : NULL, 1, 1, INFINITY};
    const scores shortfalls = {results_numbers(ranking, "shortfall"),
                               results_numbers(ranking, "shortfall_se"), -1, 2, INFINITY};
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

    sweep.places = sweep.across.count;
    const double tie = TIE * whisker_of(&levels, sweep.chosen);
    const close_view view =
        scored && shortfalls.values ? plan_close_view(&sweep, shortfalls, tie) : (close_view){0};
    const bool paired = view.near > 1 && view.depth > tie;
    const double width = paired ? FULL_WIDTH : LONE_WIDTH;
    figure_begin(sheet, "heldout", FULL_WIDTH);
    svg_begin(sheet->out, width, lay_out_legend(&sweep, NULL, width) + 12, "Score against size");
    draw_levels(&sweep, &levels, (box){0, 0, paired ? HALF_WIDTH : width, PANEL_HEIGHT},
                scored ? "held-out log density (nats a row)" : "objective");
    if (paired)
        draw_close_view(sweep, &view.shown,
                        (box){FULL_WIDTH - HALF_WIDTH, 0, HALF_WIDTH, PANEL_HEIGHT});
    lay_out_legend(&sweep, sheet->out, width);
    svg_end(sheet->out);
    write_caption(sheet, &sweep, &levels, scored, &view, paired);
    figure_end(sheet);
}
