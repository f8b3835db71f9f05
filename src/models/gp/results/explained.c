#include "models/gp/results/explained.h"

#include "base/numbers.h"

double explained_share(const view *table, const bundle *own) {
    const targets *Y = &table->Y;
    const double *explained = bundle_doubles(own, "explained"),
                 *deviance = bundle_doubles(own, "null_deviance");
    double part = 0, whole = 0;
    for (size_t position = 0; position < Y->data->columns; position++) {
        const size_t d = Y->order[position];
        const double weight = !view_is_gaussian(table)  ? deviance[d]
                              : table->term->levels > 1 ? Y->squares[position] > 0
                                                        : Y->squares[position];
        part += weight * explained[d];
        whole += weight;
    }
    return part / whole;
}

double explained_unit(const view *table, const bundle *own) {
    const targets *Y = &table->Y;
    return view_is_gaussian(table)
               ? Y->variance
               : vector_sum(bundle_doubles(own, "null_deviance"), Y->data->columns) / Y->entries;
}

double noise_share_of_column(const view *table, const posterior *fit, size_t d) {
    return fit->noise_var[d] / square(table->columns.spread[d] / table->columns.scale[d]);
}

double noise_share(const view *table, const posterior *fit) {
    if (table->term->levels == 1)
        return fit->noise_var[0] / table->Y.variance;
    double shares = 0, varying = 0;
    for (size_t d = 0; d < fit->columns; d++)
        if (table->columns.spread[d] > 0) {
            shares += fmin(1, noise_share_of_column(table, fit, d));
            varying++;
        }
    return shares / varying;
}
