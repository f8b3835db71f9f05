#include "models/gp/summary/count_words.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "models/gp/results/explained.h"

static void describe_dispersion(const snapshot *now, const double *shapes, bundle *own) {
    const table *data = now->table->Y.data;
    double *sorted = pool_doubles(&own->memory, data->columns, 1);
    size_t widest = 0;
    if (!sorted)
        return;
    for (size_t d = 0; d < data->columns; d++)
        widest = shapes[d] < shapes[widest] ? d : widest;
    qsort(memcpy(sorted, shapes, data->columns * sizeof *sorted), data->columns, sizeof *sorted,
          compare_doubles);
    bundle_add_line(own, "summary/findings",
                    "A count's variance about the fit is mean + mean^2 / theta. The dispersion "
                    "theta has a median of %.3g, and is least in column %s, at %.3g.",
                    sorted[data->columns / 2],
                    text_name_or_number(&data->column_names, widest).text, shapes[widest]);
}

void counts_describe(const snapshot *now, bundle *own) {
    const char *likelihood = bundle_text(own, "params/likelihood");
    const double *shapes = bundle_doubles(own, "params/dispersion"),
                 *depths = bundle_doubles(own, "posterior/depth_prior");
    const bool are_rates = likelihood_has_rates(likelihood_named(likelihood));
    bundle_add_line(own, "summary/findings",
                    "The entries are %s, with the %s likelihood. The fit explains %.1f%% of their "
                    "deviance%s.",
                    are_rates ? "counts" : "0 or 1", likelihood,
                    100 * fmax(0, explained_share(now->table, own)), depths ? " beyond depth" : "");
    if (shapes)
        describe_dispersion(now, shapes, own);
    if (depths)
        bundle_add_line(own, "summary/findings",
                        "Each row has its own depth, which the %s leave out. It typically differs "
                        "from the average by a factor of %.3g.",
                        problem_inputs(now->table->job) ? "effects" : "dimensions",
                        exp(sqrt(depths[1])));
}
