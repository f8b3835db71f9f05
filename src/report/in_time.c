/* The latents against time, and their paths. */
#include <string.h>

#include "base/numbers.h"
#include "report/dimensions.h"
#include "report/figures.h"
#include "report/legend.h"
#include "report/tracks.h"

enum {
    MOST_DIMS = 12,
    MOST_BANDS = 3,
    COURSE_HEIGHT = 165,
    PATH_HEIGHT = 400,
    TITLE_HEIGHT = 20,
    GAP = 16
};

#define BAND_SDS 1.96

typedef struct {
    FILE *out;
    const results *fit;
    track_set tracks;
    dimension_list dims;
    size_t stride;   /* Q */
    bool is_aligned; /* the sequences' times do not overlap, so each is drawn from its start */
    double width;    /* beside the legend */
} time_view;

static double time_at(const time_view *it, const track *one, size_t n) {
    return within_drawable(one->time[n] - (it->is_aligned ? one->time[0] : 0));
}

static double level_at(const time_view *it, const track *one, size_t n, size_t q, double sds) {
    return within_drawable(one->mean[n * it->stride + q] +
                           sds * sqrt(one->var[n * it->stride + q]));
}

/* All of a few; of many, the first of each colour. */
static bool has_band(const track_set *tracks, size_t index) {
    size_t earlier = 0;
    for (size_t i = 0; i <= index && tracks->count > MOST_BANDS; i++) {
        bool is_new = true;
        for (size_t j = 0; j < i; j++)
            is_new &= strcmp(tracks->of[i].look.fill.text, tracks->of[j].look.fill.text) != 0;
        if (i == index)
            return is_new && earlier < MOST_BANDS;
        earlier += is_new;
    }
    return true;
}

static void draw_band(const time_view *it, const plot *panel, const track *one, size_t q) {
    fprintf(it->out, "<polygon class=\"band\" color=\"%s\" points=\"", one->look.fill.text);
    for (size_t i = 0; i < 2 * one->count; i++) {
        const size_t n = i < one->count ? i : 2 * one->count - 1 - i;
        fprintf(it->out, "%.1f,%.1f ", plot_x(panel, time_at(it, one, n)),
                plot_y(panel, level_at(it, one, n, q, i < one->count ? BAND_SDS : -BAND_SDS)));
    }
    fputs("\"/>\n", it->out);
}

#define TIME_AXIS SIZE_MAX /* in place of a dimension */

static void draw_line(const time_view *it, const plot *panel, const track *one, size_t across,
                      size_t up, bool is_bold) {
    fprintf(it->out, "<polyline class=\"curve\" color=\"%s\" style=\"%s\" points=\"",
            one->look.fill.text,
            is_bold ? "stroke-width:1.3" : "stroke-width:.8;stroke-opacity:.55");
    for (size_t n = 0; n < one->count; n++)
        fprintf(it->out, "%.1f,%.1f ",
                plot_x(panel,
                       across == TIME_AXIS ? time_at(it, one, n) : level_at(it, one, n, across, 0)),
                plot_y(panel, level_at(it, one, n, up, 0)));
    fputs("\"/>\n", it->out);
}

static scale range_of(const time_view *it, size_t q, double sds, const char *title) {
    scale range = scale_empty(title);
    for (const track *one = it->tracks.of; one < it->tracks.of + it->tracks.count; one++)
        for (size_t n = 0; n < one->count; n++) {
            scale_include(&range,
                          q == TIME_AXIS ? time_at(it, one, n) : level_at(it, one, n, q, sds));
            scale_include(&range,
                          q == TIME_AXIS ? time_at(it, one, n) : level_at(it, one, n, q, -sds));
        }
    return range;
}

static void draw_course(const time_view *it, size_t q, box frame, const char *time_title) {
    const track_set *tracks = &it->tracks;
    phrase spare;
    char title[4 * sizeof(phrase)];
    const int used = snprintf(title, sizeof title, "%.200s", dimension_title(it->fit, q, &spare));
    if (timescale_is_unresolved(it->fit, q))
        snprintf(title + used, sizeof title - (size_t)used, ", faster than the rows");
    else if (!dimension_is_guided(it->fit, q))
        snprintf(title + used, sizeof title - (size_t)used, ", timescale %s",
                 markup_number(results_numbers(it->fit, "params/timescale")[q], 3).text);
    frame.top += TITLE_HEIGHT;
    frame.height -= TITLE_HEIGHT;
    const plot panel =
        plot_begin(it->out, frame, AXIS_HEIGHT, range_of(it, TIME_AXIS, 0, time_title),
                   range_of(it, q, BAND_SDS, ""));
    svg_text(it->out, panel.area.left, frame.top - TITLE_HEIGHT / 2.0, "bold", title,
             panel.area.width);
    for (size_t i = 0; i < tracks->count; i++)
        if (has_band(tracks, i))
            draw_band(it, &panel, &tracks->of[i], q);
    for (size_t i = 0; i < tracks->count; i++)
        draw_line(it, &panel, &tracks->of[i], TIME_AXIS, q, has_band(tracks, i));
    plot_x_axis(&panel);
}

static void describe_tracks(const time_view *it) {
    const track_set *tracks = &it->tracks;
    if ((double)tracks->count < tracks->sequences)
        fprintf(it->out, " Of the %s sequences, %zu are shown.",
                markup_number(tracks->sequences, 15).text, tracks->count);
    if (tracks->are_cut)
        fputs(" A long sequence is shown in part.", it->out);
}

static void draw_courses(page *sheet, const time_view *it) {
    const size_t count = min_size(it->dims.count, MOST_DIMS),
                 across = it->tracks.count > 1 && count > 1 ? 2 : 1,
                 down = (count + across - 1) / across;
    const text_list names = bundle_names(&it->fit->arrays, "names/time");
    phrase time_title;
    snprintf(time_title.text, sizeof time_title.text, "%.60s%s",
             names.count > 0 && *names.entries ? names.entries : "time",
             it->is_aligned ? ", from the sequence's start" : "");
    const double pitch = it->width / (double)across;
    figure_begin(sheet, "time-courses", FULL_WIDTH);
    svg_begin(it->out, FULL_WIDTH,
              fmax(it->tracks.colours.title ? PATH_HEIGHT : 0, (double)down * COURSE_HEIGHT),
              "The dimensions in time");
    for (size_t i = 0; i < count; i++) {
        const size_t line = i / across;
        draw_course(it, it->dims.in_use[i],
                    (box){pitch * (double)(i % across), COURSE_HEIGHT * (double)line, pitch - GAP,
                          COURSE_HEIGHT},
                    time_title.text);
    }
    legend_draw(it->out, &it->tracks.colours, FULL_WIDTH);
    svg_end(it->out);
    figure_caption(sheet, "Each dimension in time");
    fprintf(
        it->out,
        "A line is one sequence&#39;s posterior mean, and a band holds 95%% of the posterior%s.",
        it->tracks.count > MOST_BANDS ? " of a bold one" : "");
    describe_tracks(it);
    if (count < it->dims.count)
        fprintf(it->out, " Of the %zu dimensions in use, the %zu strongest are shown.",
                it->dims.count, count);
    figure_end(sheet);
}

static void draw_path_panel(const time_view *it, size_t across, size_t up, box frame) {
    phrase spare[2];
    const plot panel =
        plot_begin(it->out, frame, AXIS_HEIGHT,
                   range_of(it, across, 0, dimension_title(it->fit, across, &spare[0])),
                   range_of(it, up, 0, dimension_title(it->fit, up, &spare[1])));
    for (const track *one = it->tracks.of; one < it->tracks.of + it->tracks.count; one++)
        draw_line(it, &panel, one, across, up, it->tracks.count > 1);
    for (const track *one = it->tracks.of; one < it->tracks.of + it->tracks.count; one++)
        svg_mark(it->out, plot_x(&panel, level_at(it, one, 0, across, 0)),
                 plot_y(&panel, level_at(it, one, 0, up, 0)), 4, one->look, NULL);
    plot_x_axis(&panel);
}

/* A dimension that forgets itself within a step has no path to show. */
static void draw_paths(page *sheet, const time_view *it) {
    enum { MOST_CHOSEN = 3 };
    size_t chosen[MOST_CHOSEN], count = 0;
    for (size_t i = 0; i < it->dims.count && count < MOST_CHOSEN; i++)
        if (!timescale_is_unresolved(it->fit, it->dims.in_use[i]))
            chosen[count++] = it->dims.in_use[i];
    if (count < 2)
        return;
    figure_begin(sheet, "trajectories", FULL_WIDTH);
    svg_begin(it->out, FULL_WIDTH, PATH_HEIGHT, "Trajectories");
    const double pitch = it->width / (double)(count - 1);
    for (size_t i = 1; i < count; i++)
        draw_path_panel(it, chosen[0], chosen[i],
                        (box){pitch * (double)(i - 1), 8, pitch - GAP, PATH_HEIGHT - 8});
    legend_draw(it->out, &it->tracks.colours, FULL_WIDTH);
    svg_end(it->out);
    figure_caption(sheet, "Trajectories");
    fputs("Each sequence&#39;s path from its start, which is marked, in the strongest dimensions "
          "that carry over from row to row.",
          it->out);
    describe_tracks(it);
    figure_end(sheet);
}

status figures_in_time(page *sheet, const results *fit, failure *error) {
    static const char *const needed[] = {"params/timescale", "time/time", "time/sequence",
                                         "params/latent_mean", "params/latent_var"};
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (!results_have(fit, needed[i]))
            return STATUS_OK;
    time_view it = {.out = sheet->out,
                    .fit = fit,
                    .dims = dimensions_in_use(sheet, fit),
                    .stride = results_length(fit, 'Q')};
    if (it.dims.count == 0 || results_length(fit, 'N') == 0)
        return STATUS_OK;
    TRY(tracks_read(sheet, fit, &it.tracks, error));
    const track *first = it.tracks.of, *last = first + it.tracks.count - 1;
    it.is_aligned = last->time[0] > first->time[first->count - 1] ||
                    first->time[0] > last->time[last->count - 1];
    it.width = FULL_WIDTH - legend_width(&it.tracks.colours);
    draw_courses(sheet, &it);
    draw_paths(sheet, &it);
    return STATUS_OK;
}
