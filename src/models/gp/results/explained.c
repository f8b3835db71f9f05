#include "models/gp/results/explained.h"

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
