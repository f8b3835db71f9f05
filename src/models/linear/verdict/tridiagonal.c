#include "models/linear/verdict/tridiagonal.h"

#include <math.h>

#include "base/random.h"
#include "models/linear/verdict/evidence.h"

enum { HALVINGS = 20 };

static void add_entry(tridiagonal *self, size_t freedom, size_t draw) {
    self->entries[self->length] =
        random_chi_square(VERDICT_SEED, STREAM_NULL_CHAINS, draw, self->length, freedom);
    self->length++;
}

/* The degrees of freedom are rows, columns - 1, rows - 1, columns - 2, and so on down to 1. */
void tridiagonal_draw_rectangular(tridiagonal *self, size_t rows, size_t columns, size_t draw) {
    self->length = 0;
    for (size_t k = 0; k < rows && k < columns; k++) {
        add_entry(self, rows - k, draw);
        if (k + 1 < columns)
            add_entry(self, columns - k - 1, draw);
    }
}

void tridiagonal_draw_antisymmetric(tridiagonal *self, size_t size, size_t draw) {
    self->length = 0;
    for (size_t freedom = size - 1; freedom > 0; freedom--)
        add_entry(self, freedom, draw);
}

/* Sturm's test: all eigenvalues are below t if every pivot of I - the matrix / t is positive. */
bool tridiagonal_top_exceeds(const tridiagonal *self, double limit) {
    double pivot = 1;
    for (size_t k = 0; k < self->length && pivot > 0; k++)
        pivot = 1 - self->entries[k] / (limit * pivot);
    return !(pivot > 0);
}

/* It lies between the largest entry and 4 times that. */
double tridiagonal_top(const tridiagonal *self) {
    double low = 0;
    for (size_t k = 0; k < self->length; k++)
        low = fmax(low, self->entries[k]);
    double high = 4 * low;
    for (int halving = 0; halving < HALVINGS; halving++) {
        const double middle = (low + high) / 2;
        if (tridiagonal_top_exceeds(self, middle))
            low = middle;
        else
            high = middle;
    }
    return high;
}
