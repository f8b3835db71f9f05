#include "optim/bfgs.h"

#include <string.h>

#include "base/numbers.h"
#include "optim/line.h"

enum { MOST_EVALUATIONS = 300, MOST_MISSES = 8 };

bfgs bfgs_create(size_t length, pool *memory) {
    return (bfgs){.length = length,
                  .x = pool_doubles(memory, length, 1),
                  .trial = pool_doubles(memory, length, 1),
                  .inverse = pool_doubles(memory, length, length),
                  .gradient = pool_doubles(memory, length, 1),
                  .direction = pool_doubles(memory, length, 1),
                  .scratch = pool_doubles(memory, length, 1)};
}

void bfgs_begin(bfgs *search) {
    memcpy(search->x, search->trial, search->length * sizeof(double));
    search->value = -INFINITY;
    search->evaluations = search->misses = 0;
}

/* out = inverse v, and gives v . out. The inverse is symmetric. */
static double apply_inverse(const bfgs *search, const double *v, double *restrict out) {
    const size_t n = search->length;
    double product = 0;
    memset(out, 0, n * sizeof *out);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            out[j] += v[i] * search->inverse[i * n + j];
    for (size_t i = 0; i < n; i++)
        product += v[i] * out[i];
    return product;
}

/* H += (1 + y'Hy / s'y) s s' / s'y - (s y'H + Hy s') / s'y, where y is the fall in the gradient. */
static void learn_curvature(bfgs *search, const double *gradient) {
    const size_t n = search->length;
    double *s = search->direction, *y = search->gradient, *Hy = search->scratch, sy = 0;
    for (size_t i = 0; i < n; i++) {
        s[i] *= search->step;
        y[i] -= gradient[i];
        sy += s[i] * y[i];
    }
    if (sy <= 1e-8 * search->step * search->slope)
        return;
    const double half = (1 + apply_inverse(search, y, Hy) / sy) / 2;
    for (size_t i = 0; i < n; i++)
        Hy[i] = (half * s[i] - Hy[i]) / sy;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            search->inverse[i * n + j] += s[i] * Hy[j] + Hy[i] * s[j];
}

static void accept(bfgs *search, double value, const double *gradient) {
    memcpy(search->x, search->trial, search->length * sizeof(double));
    memcpy(search->gradient, gradient, search->length * sizeof(double));
    search->value = value;
    search->misses = 0;
    search->slope = apply_inverse(search, gradient, search->direction);
    double longest = LONGEST_MOVE;
    for (size_t i = 0; i < search->length; i++)
        longest = fmax(longest, fabs(search->direction[i]));
    search->step = LONGEST_MOVE / longest;
}

bool bfgs_advance(bfgs *search, double value, const double *gradient, double tolerance) {
    const double gain = all_finite(gradient, search->length) ? value - search->value : NAN;
    if (search->evaluations++ == 0) {
        if (!isfinite(value) || isnan(gain))
            return false;
        accept(search, value, gradient);
    } else if (line_accepts(gain, search->step * search->slope)) {
        learn_curvature(search, gradient);
        accept(search, value, gradient);
    } else {
        search->misses++;
        search->step *= line_shortening(gain, search->step * search->slope);
    }
    for (size_t i = 0; i < search->length; i++)
        search->trial[i] = search->x[i] + search->step * search->direction[i];
    return search->slope > 2 * tolerance && search->misses < MOST_MISSES &&
           search->evaluations < MOST_EVALUATIONS;
}
