/* What --offsets and --noise-model column give each recorded unit. */
#include "base/numbers.h"
#include "report/bars.h"
#include "report/figures.h"

static void draw_by_unit(page *sheet, const results *fit, const char *id, bar_chart chart,
                         const char *lead, const char *caption) {
    chart.thing = results_word(fit, 'D');
    chart.count = results_length(fit, 'D');
    chart.names = page_names(sheet, fit, 'D');
    chart.height = 170;
    if (chart.count == 0 || sheet->memory.failed)
        return;
    const double width = bars_width(chart.count);
    figure_begin(sheet, id, width);
    bars_draw(sheet, &chart, width);
    figure_caption(sheet, lead);
    markup_text(sheet->out, caption);
    bars_list(sheet, &chart);
    figure_end(sheet);
}

void figure_offsets(page *sheet, const results *fit) {
    const double *offsets = results_numbers(fit, "params/output_offset");
    if (offsets)
        draw_by_unit(sheet, fit, "offsets", (bar_chart){.title = "offset", .values = offsets},
                     "Baseline of each unit",
                     "Its mean output when every recorded input is 0, in the data's units. That "
                     "includes the mean effect of any hidden input.");
}

void figure_unit_noises(page *sheet, const results *fit) {
    const size_t D = results_length(fit, 'D');
    const double *factors = results_numbers(fit, "params/column_noise");
    const double variance = bundle_number(&fit->arrays, "params/noise_var");
    double *spreads = pool_doubles(&sheet->memory, D, 1);
    if (!factors || !spreads || isnan(variance))
        return;
    for (size_t d = 0; d < D; d++)
        spreads[d] = sqrt(variance) * sqrt(factors[d]);
    draw_by_unit(sheet, fit, "unit-noises",
                 (bar_chart){.title = "noise (standard deviation)", .values = spreads},
                 "Noise of each unit",
                 "What neither the recorded inputs nor hidden input explain, in the data's units.");
}
