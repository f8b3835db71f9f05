/* The largest singular value of a random Gaussian matrix, in time linear in its size. Reflections
 * turn such a matrix into a chain: a tridiagonal matrix with a diagonal of 0, whose other entries,
 * the links, are independent chi variables. A signal of the lowest rank changes only the first
 * link. All is local. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    double *links; /* squared */
    size_t length;
} chain;

/* Of a [rows, columns] matrix; the first link is its first column. Needs room for 2 columns links.
 */
void chain_draw_rectangular(chain *self, size_t rows, size_t columns, size_t draw);

/* Of an antisymmetric [size, size] matrix, size > 1. Needs room for `size` links. */
void chain_draw_antisymmetric(chain *self, size_t size, size_t draw);

/* The square of the largest singular value, and whether that is at least `limit`. */
double chain_top(const chain *self);
bool chain_reaches(const chain *self, double limit);
