/* The loops are written once, on the compiler's vector types. A set's file defines
 *
 *   WIDTH           doubles in a vector
 *   DEPTH           vectors in a tile, so a tile is WIDTH * DEPTH rows
 *   PAIRS_AT_ONCE   and DIMS_AT_ONCE: times DEPTH, the sums that its registers can hold
 *   LINES_AT_ONCE   the lines of CACHE_LINE doubles that they can hold
 *
 * then includes vector.h, defines larger() and smaller(), and includes this file. */
#pragma once

#include "kernels/loops/backward.h"
#include "kernels/loops/floats.h"
#include "kernels/loops/forward.h"
#include "kernels/loops/products.h"
#include "kernels/loops/rows.h"
#include "kernels/loops/sparse.h"

#define ALL_LOOPS                                                                             \
    .tile = TILE, .expect = expect, .add_pair_sums = add_pair_sums, .pair_terms = pair_terms, \
    .backward = backward, .find_least = find_least, .find_grams = find_grams,                 \
    .multiply_small = multiply_small, .add_small_dots = add_small_dots,                       \
    .exponentials = exponentials, .dot_floats = dot_floats, .add_floats = add_floats,         \
    .add_sparse_product = add_sparse_product, .add_sparse_cross = add_sparse_cross
