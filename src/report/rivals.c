/* The linear model: its cross-validation. */
#include "base/numbers.h"
#include "report/bars.h"
#include "report/figures.h"

void figure_rivals(page *sheet, const results *fit) {
    static const char *const arrays[] = {"heldout/network", "heldout/ridge", "heldout/diagonal"};
    static const char *const names[] = {"the network", "ridge regression", "one gain a unit"};
    static const int series[] = {0, 1, 1};
    double values[COUNT_OF(arrays)];
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        values[i] = bundle_number(&fit->arrays, arrays[i]);
    if (!all_finite(values, COUNT_OF(values)))
        return;
    figure_begin(sheet, "rivals", HALF_WIDTH);
    bars_draw(sheet,
              &(bar_chart){.title = "R\u00b2 on held-out rows",
                           .thing = "predictor",
                           .count = COUNT_OF(values),
                           .names = names,
                           .values = values,
                           .series = series,
                           .height = 170,
                           .extra_digits = 1},
              HALF_WIDTH);
    figure_caption(sheet, "How much of the drive the activity predicts");
    fputs("Ridge regression allows any connections, and one gain a unit allows none. If either is "
          "well "
          "above the network, its form is at fault. Missing units lower all three alike.",
          sheet->out);
    figure_end(sheet);
}
