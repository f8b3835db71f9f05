/* What matters to the fit, and what it accounts for: dimensions or inputs, and columns. */
#include "base/limits.h"
#include "base/numbers.h"
#include "report/bars.h"
#include "report/dimensions.h"
#include "report/figures.h"

/* Grey for what is not in use. Null without memory. */
static int *series_by_use(page *sheet, const results *fit) {
    const double *active = results_numbers(fit, "active");
    int *series = pool_take(&sheet->memory, results_length(fit, 'Q'), sizeof *series);
    for (size_t q = 0; series && active && q < results_length(fit, 'Q'); q++)
        series[q] = active[q] == 0 ? SERIES_OTHER : 0;
    return series;
}

static void end_relevance(page *sheet, const bar_chart *listed) {
    bool has_idle = false;
    for (size_t q = 0; q < listed->count; q++)
        has_idle |= listed->series[q] == SERIES_OTHER;
    fputs(has_idle ? " Grey: not in use." : "", sheet->out);
    bars_list(sheet, listed);
    figure_end(sheet);
}

/* The bars stand in the order of the latent space's axes, and go by their numbers alone. */
void figure_information(page *sheet, const results *fit) {
    static const double least_shown = 5e-4; /* nats: less is printed as 0.000 in the summary */
    const size_t Q = results_length(fit, 'Q');
    const dimension_list dims = dimensions_in_use(sheet, fit);
    const double *information = results_numbers(fit, "information"),
                 *active = results_numbers(fit, "active");
    double *ard = pool_doubles(&sheet->memory, Q, 1), *shown = pool_doubles(&sheet->memory, Q, 1);
    const char **names = pool_take(&sheet->memory, Q, sizeof *names);
    int *series = pool_take(&sheet->memory, Q, sizeof *series);
    if (!results_have(fit, "params/ard") || Q == 0 || sheet->memory.failed)
        return;
    for (size_t i = 0; i < Q; i++) {
        const size_t q = dims.all[i];
        names[i] = pool_copy_text(&sheet->memory, markup_count(q + 1).text);
        ard[i] = results_numbers(fit, "params/ard")[q];
        shown[i] = information && information[q] > least_shown ? information[q] : 0;
        series[i] = active && active[q] == 0 ? SERIES_OTHER : 0;
    }
    if (sheet->memory.failed)
        return;
    const bar_chart weights = {.title = "ARD weight",
                               .thing = "dimension",
                               .count = Q,
                               .names = names,
                               .values = ard,
                               .series = series,
                               .height = 121};
    bar_chart nats = weights;
    nats.title = "nats a row";
    nats.axis_title = Q <= MOST_NAMED ? "latent dimension" : NULL;
    nats.values = shown;
    figure_begin(sheet, "relevance", bars_width(Q));
    bars_draw(sheet, &weights, bars_width(Q));
    if (information)
        bars_draw(sheet, &nats, bars_width(Q));
    figure_caption(sheet, "Relevance of each latent dimension");
    fputs(
        "The ARD weight is 1 / lengthscale\u00b2. The nats measure how much a row tells about its "
        "place on that dimension.",
        sheet->out);
    end_relevance(sheet, information ? &nats : &weights);
}

/* An input with no say at all has no lengthscale to draw, and is left out. */
/* What the fit's shares are shares of. */
typedef struct {
    const char *word, *axis, *title;
} measure;

static measure measure_of(const results *fit) {
    return results_are_of_counts(fit)
               ? (measure){"deviance", "deviance explained (%)", "Deviance explained"}
               : (measure){"variance", "variance explained (%)", "Variance explained"};
}

void figure_sensitivity(page *sheet, const results *fit) {
    const size_t Q = results_length(fit, 'Q');
    const double *ard = results_numbers(fit, "params/ard"),
                 *sensitivity = results_numbers(fit, "sensitivity");
    const char **names = page_names(sheet, fit, 'Q');
    int *series = series_by_use(sheet, fit);
    double *lengthscales = pool_doubles(&sheet->memory, Q, 1),
           *shown = pool_doubles(&sheet->memory, Q, 1);
    size_t count = 0;
    for (size_t q = 0; ard && !sheet->memory.failed && q < Q; q++)
        if (ard[q] > LEAST_ARD) {
            names[count] = names[q];
            series[count] = series[q];
            shown[count] = sensitivity ? sensitivity[q] : 0;
            lengthscales[count++] = 1 / sqrt(ard[q]);
        }
    if (count == 0)
        return;
    const bar_chart effects = {.title = "sensitivity",
                               .thing = "input",
                               .count = count,
                               .names = names,
                               .values = shown,
                               .series = series,
                               .height = 130};
    bar_chart lengths = effects;
    lengths.title = "lengthscale";
    lengths.values = lengthscales;
    lengths.logarithmic = true;
    figure_begin(sheet, "relevance", bars_width(count));
    if (sensitivity)
        bars_draw(sheet, &effects, bars_width(count));
    bars_draw(sheet, &lengths, bars_width(count));
    figure_caption(sheet, "Relevance of each input");
    fprintf(sheet->out,
            "The sensitivity is the share of the data&#39;s %s by which an input moves the fit, "
            "and can be compared between inputs. Lengthscales are in each input&#39;s own units.",
            measure_of(fit).word);
    if (count < Q)
        fprintf(sheet->out, " Not shown: %zu input%s with no effect at all.", Q - count,
                text_plural(Q - count));
    end_relevance(sheet, sensitivity ? &effects : &lengths);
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
    const bar_chart chart = {.title = measure_of(fit).axis,
                             .thing = results_word(fit, 'D'),
                             .count = D,
                             .names = names,
                             .values = percent,
                             .ranked = true,
                             .least_top = 100,
                             .height = 170,
                             .extra_digits = near_all ? 2 : 1};
    const double width = D <= 6 ? HALF_WIDTH : FULL_WIDTH;
    figure_begin(sheet, "explained", width);
    bars_draw(sheet, &chart, width);
    figure_caption(sheet, measure_of(fit).title);
    fprintf(sheet->out, "The share of each %s&#39;s %s that %s for, on the rows fitted.%s%s",
            chart.thing, measure_of(fit).word, fit->about->explaining,
            results_are_of_counts(fit) ? " Where counts are small, chance alone leaves most of it."
                                       : "",
            negative ? " Below 0 the mean alone does better; values stop at \u2212100." : "");
    bars_list(sheet, &chart);
    figure_end(sheet);
}

void figure_covariates(page *sheet, const results *fit) {
    const double *shares = results_numbers(fit, "covariates/explained");
    const text_list groups = bundle_names(&fit->arrays, "names/covariate_groups");
    const char **names = pool_take(&sheet->memory, groups.count, sizeof *names);
    double *percent = pool_doubles(&sheet->memory, groups.count, 1);
    if (!shares || groups.count == 0 || sheet->memory.failed)
        return;
    for (size_t v = 0; v < groups.count; v++) {
        names[v] = text_at(&groups, v);
        percent[v] = 100 * fmax(-1, fmin(shares[v], 1));
    }
    const bar_chart chart = {.title = measure_of(fit).axis,
                             .thing = "covariate",
                             .count = groups.count,
                             .names = names,
                             .values = percent,
                             .ranked = true,
                             .height = 170};
    figure_begin(sheet, "covariates", bars_width(chart.count));
    bars_draw(sheet, &chart, bars_width(chart.count));
    figure_caption(sheet, "What the covariates explain");
    fprintf(sheet->out,
            "The share of the data&#39;s %s, over all columns, that the fit puts down to each.",
            measure_of(fit).word);
    bars_list(sheet, &chart);
    figure_end(sheet);
}
