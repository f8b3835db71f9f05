/* What --offsets and --noise-model column give each recorded unit. */
#include "base/numbers.h"
#include "report/bars.h"
#include "report/figures.h"

void figure_offsets(page *sheet, const results *fit) {
    const double *offsets = results_numbers(fit, "params/output_offset");
    if (offsets)
        bars_by_column(sheet, fit, "offsets", (bar_chart){.title = "offset", .values = offsets},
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
    bars_by_column(
        sheet, fit, "unit-noises",
        (bar_chart){.title = "noise (standard deviation)", .values = spreads}, "Noise of each unit",
        "What neither the recorded inputs nor hidden input explain, in the data's units.");
}
