#include "models/gp/fitting/search/isomap.h"

#include "base/nearest.h"
#include "linalg/decompose.h"

enum { NEIGHBOURS = 8 };

/* A step to a point that is no neighbour costs so many times its length. Clusters stay joined. */
#define DETOUR 20.0

static void link_neighbours(matrix distances, matrix paths) {
    const size_t n = paths.rows;
    for (size_t i = 0; i < n * n; i++)
        paths.at[i] = DETOUR * sqrt(distances.at[i]);
    for (size_t i = 0; i < n; i++) {
        nearest found = {.wanted = 1 + NEIGHBOURS};
        for (size_t j = 0; j < n; j++)
            nearest_offer(&found, j, distances.at[i * n + j]);
        for (size_t k = 0; k < found.count; k++)
            paths.at[i * n + found.index[k]] = paths.at[found.index[k] * n + i] =
                sqrt(found.distance[k]);
    }
}

static void shorten_row(double *restrict from, const double *restrict onwards, double first,
                        size_t count) {
    for (size_t j = 0; j < count; j++)
        from[j] = first + onwards[j] < from[j] ? first + onwards[j] : from[j];
}

/* Floyd and Warshall's. */
static void find_shortest(matrix paths) {
    const size_t n = paths.rows;
    for (size_t via = 0; via < n; via++)
        for (size_t i = 0; i < n; i++)
            if (i != via)
                shorten_row(paths.at + i * n, paths.at + via * n, paths.at[i * n + via], n);
}

/* Classical scaling: B = -H paths^2 H / 2, with H the centring matrix. `means` is [n] of scratch.
 */
static void centre_squares(matrix paths, double *means) {
    const size_t n = paths.rows;
    for (size_t i = 0; i < n * n; i++)
        paths.at[i] = square(paths.at[i]);
    for (size_t i = 0; i < n; i++)
        means[i] = vector_sum(paths.at + i * n, n) / (double)n;
    const double mean = vector_sum(means, n) / (double)n;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            paths.at[i * n + j] = (means[i] + means[j] - mean - paths.at[i * n + j]) / 2;
}

/* Each axis is turned so that the first point lies on its positive side, since LAPACK's signs
 * depend on rounding. */
bool isomap(matrix distances, matrix coordinates, pool *memory) {
    const size_t n = distances.rows;
    const matrix paths = mat(pool_doubles(memory, n, n), n, n);
    double *values = pool_doubles(memory, n, 1);
    if (memory->failed)
        return false;
    link_neighbours(distances, paths);
    find_shortest(paths);
    centre_squares(paths, values);
    if (!matrix_eigen(paths, values))
        return false;
    for (size_t k = 0; k < coordinates.columns; k++)
        matrix_copy_scaled(copysign(sqrt(fmax(0, values[k])), paths.at[k * n]),
                           mat(paths.at + k * n, n, 1),
                           mat_strided(coordinates.at + k, n, 1, coordinates.stride));
    return true;
}
