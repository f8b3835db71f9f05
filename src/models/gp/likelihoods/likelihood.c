#include "models/gp/likelihoods/likelihood.h"

#include <string.h>

#include "base/numbers.h"

static const likelihood *const ALL[] = {&GAUSSIAN, &POISSON, &NEGATIVE_BINOMIAL, &BERNOULLI};

const likelihood *likelihood_find(const char *name) {
    for (size_t i = 0; i < COUNT_OF(ALL); i++)
        if (strcmp(name, ALL[i]->name) == 0)
            return ALL[i];
    return *name ? NULL : &GAUSSIAN;
}

double likelihood_row_normaliser(const likelihood *self, held_entries row,
                                 const double *parameter) {
    double sum = 0;
    for (size_t i = 0; i < row.count; i++)
        if (!isnan(row.values[i]))
            sum += self->normaliser(row.values[i], parameter ? parameter[held_column(row, i)] : 0)
                       .value;
    return sum;
}
