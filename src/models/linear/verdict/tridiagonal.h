/* The largest singular value of a random Gaussian matrix, in time linear in its size. Reflections
 * turn such a matrix into a tridiagonal matrix with a diagonal of 0, whose other entries
 * are independent chi variables (Dumitriu and Edelman 2002; for an antisymmetric one, Dumitriu and
 * Forrester 2010). A signal of the lowest rank changes only the first entry. All is local. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    double *entries; /* squared */
    size_t length;
} tridiagonal;

/* Of a [rows, columns] matrix; the first entry is its first column. Needs room for 2 columns
 * entries.
 */
void tridiagonal_draw_rectangular(tridiagonal *self, size_t rows, size_t columns, size_t draw);

/* Of an antisymmetric [size, size] matrix, size > 1. Needs room for `size` entries. */
void tridiagonal_draw_antisymmetric(tridiagonal *self, size_t size, size_t draw);

/* The square of the largest singular value, and whether that is at least `limit`. */
double tridiagonal_top(const tridiagonal *self);
bool tridiagonal_top_exceeds(const tridiagonal *self, double limit);
