/* What matters to the fit, and what it accounts for: dimensions or inputs, and columns. */
#include "base/numbers.h"
#include "report/bars.h"
#include "report/figures.h"

/* Latent dimensions go by their numbers alone. */
static const char **numbers_as_names(page *sheet, size_t count) {
    const char **names = pool_take(&sheet->memory, count, sizeof *names);
    for (size_t i = 0; names && i < count; i++)
        names[i] = pool_copy_text(&sheet->memory, markup_count(i + 1).text);
    return names;
}

void figure_relevance(page *sheet, const results *fit) {
    const size_t Q = results_length(fit, 'Q');
    const bool latent = results_have(fit, "params/latent_mean");
    const double *ard = results_numbers(fit, "params/ard"),
                 *active = results_numbers(fit, "active");
    const double *measure = results_numbers(fit, latent ? "information" : "sensitivity");
    const char **names = latent ? numbers_as_names(sheet, Q) : page_names(sheet, fit, 'Q');
    int *series = pool_take(&sheet->memory, Q, sizeof *series);
    double *lengthscales = pool_doubles(&sheet->memory, Q, 1),
           *shown = pool_doubles(&sheet->memory, Q, 1);
    if (!ard || Q == 0 || sheet->memory.failed)
        return;
    size_t idle = 0;
    for (size_t q = 0; q < Q; q++) {
        series[q] = active && active[q] == 0 ? SERIES_OTHER : 0;
        idle += series[q] == SERIES_OTHER;
        lengthscales[q] = 1 / sqrt(fmax(ard[q], 1e-300));
        shown[q] = measure && (!latent || measure[q] > 5e-4) ? measure[q] : 0;
    }
    const bar_chart weights = {.title = latent ? "ARD weight" : "lengthscale",
                               .thing = latent ? "dimension" : "input",
                               .count = Q,
                               .names = names,
                               .values = latent ? ard : lengthscales,
                               .series = series,
                               .logarithmic = !latent,
                               .height = latent ? 121 : 130};
    bar_chart effects = weights;
    effects.title = latent ? "nats a row" : "sensitivity";
    effects.axis_title = latent && Q <= MOST_NAMED ? "latent dimension" : NULL;
    effects.values = shown;
    effects.logarithmic = false;
    const double width = bars_width(Q);
    figure_begin(sheet, "relevance", width);
    if (latent)
        bars_draw(sheet, &weights, width);
    if (measure)
        bars_draw(sheet, &effects, width);
    if (!latent)
        bars_draw(sheet, &weights, width);
    figure_caption(sheet,
                   latent ? "Relevance of each latent dimension" : "Relevance of each input");
    fputs(latent
              ? "The ARD weight is 1 / lengthscale\u00b2. The nats measure how much a row tells "
                "about its place on that dimension."
              : "The sensitivity is the share of the data&#39;s variance by which an input moves "
                "the fit, and can be compared between inputs. Lengthscales are in each "
                "input&#39;s own units.",
          sheet->out);
    fputs(idle > 0 ? " Grey: not in use." : "", sheet->out);
    bars_list(sheet, measure ? &effects : &weights);
    figure_end(sheet);
}

void figure_explained(page *sheet, const results *fit) {
    const size_t D = results_length(fit, 'D');
    const double *explained = results_numbers(fit, "explained");
    const char **names = page_names(sheet, fit, 'D');
    double *percent = pool_doubles(&sheet->memory, D, 1);
    if (!explained || D == 0 || sheet->memory.failed)
        return;
    size_t negative = 0, near_all = 0;
    for (size_t d = 0; d < D; d++) {
        percent[d] = 100 * fmax(-1, fmin(explained[d], 1));
        negative += percent[d] < -0.5;
        near_all += percent[d] > 99.5;
    }
    const bool network = results_have(fit, "params/A");
    const bar_chart chart = {.title = "variance explained (%)",
                             .thing = network ? "unit" : "column",
                             .count = D,
                             .names = names,
                             .values = percent,
                             .ranked = true,
                             .reach = 100,
                             .height = 170,
                             .extra_digits = near_all ? 2 : 1};
    const double width = D <= 6 ? HALF_WIDTH : FULL_WIDTH;
    figure_begin(sheet, "explained", width);
    bars_draw(sheet, &chart, width);
    figure_caption(sheet, "Variance explained");
    fprintf(sheet->out, "The share of each %s&#39;s variance that %s for, on the rows fitted.%s",
            chart.thing, network ? "the recorded inputs account" : "the fit accounts",
            negative ? " Below 0 the mean alone does better; values stop at \u2212100." : "");
    bars_list(sheet, &chart);
    figure_end(sheet);
}
