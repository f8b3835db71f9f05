/* The process is the same backwards, so one filter serves both ways. A row's context is the product
 * of the two filters' predictions, over the prior. */
#include "models/gp/latents/time/smoother.h"

#include <float.h>
#include <string.h>

smoother smoother_create(const links *chain, size_t dims, const double *timescale, pool *memory) {
    const size_t length = gaussian_length(dims);
    return (smoother){.chain = chain,
                      .dims = dims,
                      .timescale = timescale,
                      .evidence = pool_doubles(memory, chain->rows, length),
                      .context = pool_doubles(memory, chain->rows, length),
                      .carried = pool_doubles(memory, length, 1),
                      .natural = pool_doubles(memory, length, 1),
                      .over = pool_take(memory, dims, sizeof(decay))};
}

/* [A | b] becomes [A^-1 | A^-1 b], which turns natural parameters into moments and back. By Gauss
 * and Jordan, in place: at these sizes a call of LAPACK costs more than the work. */
static void invert(size_t Q, double *A) {
    double *b = A + Q * Q;
    for (size_t k = 0; k < Q; k++) {
        double *pivot_row = A + k * Q;
        const double inverse = 1 / fmax(pivot_row[k], DBL_MIN);
        pivot_row[k] = 1;
        for (size_t j = 0; j < Q; j++)
            pivot_row[j] *= inverse;
        b[k] *= inverse;
        for (size_t i = 0; i < Q; i++) {
            if (i == k)
                continue;
            const double factor = A[i * Q + k];
            A[i * Q + k] = 0;
            for (size_t j = 0; j < Q; j++)
                A[i * Q + j] -= factor * pivot_row[j];
            b[i] -= factor * b[k];
        }
    }
}

/* From the moments that are carried to the natural form of the prediction, `gap` later. */
static void predict(const smoother *self, double gap) {
    const size_t Q = self->dims;
    double *next = self->natural;
    if (isinf(gap)) {
        memset(next, 0, gaussian_length(Q) * sizeof *next);
        for (size_t q = 0; q < Q; q++)
            next[q * (Q + 1)] = 1;
        return;
    }
    for (size_t q = 0; q < Q; q++)
        self->over[q] = decay_over(gap, self->timescale[q]);
    for (size_t q = 0; q < Q; q++) {
        for (size_t r = 0; r < Q; r++)
            next[q * Q + r] = self->over[q].a * self->over[r].a *
                              (self->carried[q * Q + r] + self->carried[r * Q + q]) / 2;
        next[q * (Q + 1)] += self->over[q].innovation_var;
        next[Q * Q + q] = self->over[q].a * self->carried[Q * Q + q];
    }
    invert(Q, next);
}

/* Of the row that is `step`th in that direction: the gap by which it is reached. */
static double gap_into(const smoother *self, bool backwards, size_t step) {
    return self->chain->gap[backwards ? self->chain->rows - step : step];
}

static void filter(const smoother *self, bool backwards, size_t first, size_t end) {
    const size_t length = gaussian_length(self->dims);
    for (size_t step = first; step < end; step++) {
        const size_t at = (backwards ? self->chain->rows - 1 - step : step) * length;
        predict(self, gap_into(self, backwards, step));
        for (size_t i = 0; i < length; i++) {
            self->context[at + i] += self->natural[i];
            self->carried[i] = self->natural[i] + self->evidence[at + i];
        }
        invert(self->dims, self->carried);
    }
}

/* The rows from this rank's first new sequence on wait for no one, so with many trials the ranks
 * work at once. One long recording passes through them in turn. */
static void sweep(const smoother *self, bool backwards) {
    const links *chain = self->chain;
    const int source = backwards ? chain->beside.after : chain->beside.before,
              target = backwards ? chain->beside.before : chain->beside.after;
    const size_t bytes = gaussian_length(self->dims) * sizeof(double);
    size_t continued = 0;
    while (continued < chain->rows && isfinite(gap_into(self, backwards, continued)))
        continued++;
    filter(self, backwards, continued, chain->rows);

    const bool hands_on = chain->rows > 0 && isfinite(gap_into(self, backwards, chain->rows));
    if (hands_on && continued < chain->rows)
        comm_send(chain->ranks, target, self->carried, bytes);
    if (continued > 0)
        comm_receive(chain->ranks, source, self->carried, bytes);
    filter(self, backwards, 0, continued);
    if (hands_on && continued == chain->rows)
        comm_send(chain->ranks, target, self->carried, bytes);
}

void smoother_run(smoother *self) {
    const size_t Q = self->dims, length = gaussian_length(Q);
    memset(self->context, 0, self->chain->rows * length * sizeof(double));
    for (size_t n = 0; n < self->chain->rows; n++)
        for (size_t q = 0; q < Q; q++)
            self->context[n * length + q * (Q + 1)] = -1;
    sweep(self, false);
    sweep(self, true);
}

void smoother_posterior(const smoother *self, size_t row, double *precision, double *moments) {
    const size_t Q = self->dims, length = gaussian_length(Q);
    for (size_t i = 0; i < length; i++)
        moments[i] = self->context[row * length + i] + self->evidence[row * length + i];
    memcpy(precision, moments, Q * Q * sizeof *precision);
    invert(Q, moments);
}

void smoother_context(const smoother *self, size_t row, double *moments) {
    const size_t length = gaussian_length(self->dims);
    invert(self->dims, memcpy(moments, self->context + row * length, length * sizeof *moments));
}
