#include "report/report.h"

#include <ctype.h>
#include <string.h>

#include "fit/fit.h"
#include "io/writer.h"
#include "models/model.h"
#include "report/figures.h"

#define REPORT_FILE "report.html"

typedef struct {
    results fit, ranking;
    bool is_sweep;
} subject;

static status open_ranking(const char *source, results *ranking, failure *error) {
    TRY(results_open(path_join(source, RANKING_FILE).text, ranking, error));
    const size_t options = results_length(ranking, 'A');
    if (!results_have(ranking, "sizes") || options < 1 || options > 2 ||
        !(bundle_number(&ranking->arrays, "chosen") < (double)results_length(ranking, 'S')))
        return REFUSE(error,
                      "%s: /sizes should have 1 or 2 columns, and /chosen be one of its rows",
                      ranking->path.text);
    return STATUS_OK;
}

static bool has_parameters(const results *fit) {
    const model_array *one;
    for (size_t i = 0; (one = description_array_at(fit->about, i)); i++)
        if (one->readers & FOR_EVAL && results_have(fit, one->name))
            return true;
    return false;
}

static bool has_figure(const results *fit, model_figure wanted) {
    for (const model_figure *figure = fit->about->figures; *figure; figure++)
        if (*figure == wanted)
            return true;
    return false;
}

static status open_subject(const char *source, subject *about, failure *error) {
    results *fit = &about->fit;
    TRY(results_open_source(source, fit, error));
    if (!has_parameters(fit)) {
        failure_describe(error, "%s holds no fitted model to report on", fit->path.text);
        failure_hint(error, "give the folder of a fit or a sweep");
        return STATUS_BAD_INPUT;
    }
    about->is_sweep = folder_holds_sweep(source);
    return about->is_sweep ? open_ranking(source, &about->ranking, error) : STATUS_OK;
}

/* FILE:NAME without FILE's folders. */
static const char *short_source(const char *source) {
    const char *start = source + strcspn(source, ":");
    while (start > source && start[-1] != '/')
        start--;
    return start;
}

static void begin(page *sheet, const subject *about) {
    const results *fit = &about->fit;
    const char *data = short_source(results_text(fit, "settings/data"));
    const double *print = results_numbers(fit, "run/fingerprint"); /* starts with the rows */
    const double rows = results_length(fit, 'F') > 0 ? print[0] : (double)results_length(fit, 'N');
    const size_t columns = results_length(fit, 'D');
    char title[256], subtitle[PATH_MAX + 256], height[128] = "";
    snprintf(title, sizeof title, "%s%s", fit->kind->title,
             about->is_sweep ? ": choosing the size" : "");
    title[0] = (char)toupper(title[0]);
    if (rows > 0)
        snprintf(height, sizeof height, "%s row%s \u00d7 ", markup_number(rows, 15).text,
                 rows == 1 ? "" : "s");
    snprintf(subtitle, sizeof subtitle, "%s%s%s%s column%s", data, *data ? ", " : "", height,
             markup_count(columns).text, text_plural(columns));
    page_begin(sheet, title, subtitle);
}

static status draw_figures(page *sheet, const results *fit, const char *label, failure *error) {
    static void (*const drawers[])(page *, const results *) = {
        [FIGURE_CONVERGENCE] = figure_convergence,
        [FIGURE_INFORMATION] = figure_information,
        [FIGURE_SENSITIVITY] = figure_sensitivity,
        [FIGURE_FACTOR_PRECISIONS] = figure_factor_precisions,
        [FIGURE_LOADINGS] = figure_loadings,
        [FIGURE_UNIT_PRECISIONS] = figure_unit_precisions,
        [FIGURE_OFFSETS] = figure_offsets,
        [FIGURE_UNIT_NOISES] = figure_unit_noises,
        [FIGURE_COLUMN_NOISES] = figure_column_noises,
        [FIGURE_WRONG_CELLS] = figure_wrong_cells,
        [FIGURE_EXPLAINED] = figure_explained};
    for (const model_figure *figure = fit->about->figures; *figure; figure++)
        if (*figure == FIGURE_LATENTS) /* it alone reads rows, which can fail */
            TRY(figure_latents(sheet, fit, label, error));
        else
            drawers[*figure](sheet, fit);
    return STATUS_OK;
}

static status write_page(page *sheet, const subject *about, const char *label, failure *error) {
    const results *fit = &about->fit;
    begin(sheet, about);
    if (about->is_sweep) {
        page_findings(sheet, &about->ranking, true);
        figure_heldout(sheet, &about->ranking);
        page_summary_table(sheet, &about->ranking, "Every size");
        page_heading(sheet, "The chosen size, fitted to all rows");
        fputs("<p class=\"advice\">This fit sees only its own size. On whether a larger one would "
              "help, go by the scores above.</p>\n",
              sheet->out);
    }
    page_findings(sheet, fit, !about->is_sweep);
    TRY(draw_figures(sheet, fit, label, error));
    page_heading(sheet, "Details");
    page_summary_table(sheet, fit, "The fit in figures");
    page_record(sheet, fit);
    page_end(sheet);
    return pool_check(&sheet->memory, error);
}

static status check_target(const results *fit, const char *path, failure *error) {
    const char *extension = strrchr(basename(path), '.');
    const bool is_page = extension && strncasecmp(extension, ".htm", 4) == 0;
    if (path_exists(path) && !is_page)
        return REFUSE(error, "--out %s would replace a file that is not an .html page", path);
    return results_check_target(fit, path, error);
}

static status write_file(const subject *about, const char *path, const char *label,
                         failure *error) {
    file_writer file;
    TRY(check_target(&about->fit, path, error));
    TRY(writer_open(&file, path, error));
    page sheet = {.out = file.stream};
    const status result = write_page(&sheet, about, label, error);
    pool_free(&sheet.memory);
    if (result == STATUS_OK)
        return writer_commit(&file, error);
    writer_discard(&file);
    return result;
}

status report_write(const char *source, const char *out, const char *label, const logger *log,
                    failure *error) {
    const file_path path = !*out ? results_beside(source, REPORT_FILE)
                           : path_is_folder(out) || out[strlen(out) - 1] == '/'
                               ? path_join(out, REPORT_FILE)
                               : path_copy(out);
    subject about = {0};
    status result = open_subject(source, &about, error);
    if (result == STATUS_OK && *label && !has_figure(&about.fit, FIGURE_LATENTS))
        log_warning(log, "--label means nothing to the %s model", about.fit.kind->name);
    if (result == STATUS_OK)
        result = write_file(&about, path.text, label, error);
    if (result == STATUS_OK)
        log_note(log, "Wrote %s", path.text);
    results_close(&about.ranking);
    results_close(&about.fit);
    return result;
}
