#include "models/linear/verdict/chain.h"

#include <math.h>

#include "base/random.h"
#include "models/linear/verdict/evidence.h"

enum { HALVINGS = 20 };

static void add_link(chain *self, size_t freedom, size_t draw) {
    self->links[self->length] =
        random_chi_square(VERDICT_SEED, STREAM_NULL_CHAINS, draw, self->length, freedom);
    self->length++;
}

/* The degrees of freedom are rows, columns - 1, rows - 1, columns - 2, and so on down to 1. */
void chain_draw_rectangular(chain *self, size_t rows, size_t columns, size_t draw) {
    self->length = 0;
    for (size_t k = 0; k < rows && k < columns; k++) {
        add_link(self, rows - k, draw);
        if (k + 1 < columns)
            add_link(self, columns - k - 1, draw);
    }
}

void chain_draw_antisymmetric(chain *self, size_t size, size_t draw) {
    self->length = 0;
    for (size_t freedom = size - 1; freedom > 0; freedom--)
        add_link(self, freedom, draw);
}

/* Sturm's test: all eigenvalues are below t if every pivot of I - chain / t is positive. */
bool chain_reaches(const chain *self, double limit) {
    double pivot = 1;
    for (size_t k = 0; k < self->length && pivot > 0; k++)
        pivot = 1 - self->links[k] / (limit * pivot);
    return !(pivot > 0);
}

/* It lies between the largest link and 4 times that. */
double chain_top(const chain *self) {
    double low = 0;
    for (size_t k = 0; k < self->length; k++)
        low = fmax(low, self->links[k]);
    double high = 4 * low;
    for (int halving = 0; halving < HALVINGS; halving++) {
        const double middle = (low + high) / 2;
        if (chain_reaches(self, middle))
            low = middle;
        else
            high = middle;
    }
    return high;
}
