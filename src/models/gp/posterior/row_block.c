#include "models/gp/posterior/row_block.h"

#include "base/numbers.h"

enum { TILE_COLUMNS = 64 }; /* whose slopes stay in the cache until they are used */

void row_layout_add(row_layout *layout, posterior *fit, matrix weights) {
    if (layout->view_count == 0)
        *layout = (row_layout){.dims = fit->dims, .is_gaussian = true};
    weights.columns -= fit->features->known;
    layout->views[layout->view_count++] =
        (block_view){fit, weights, layout->columns, fit->depth_prior ? layout->dims++ : 0};
    layout->columns += weights.rows;
    layout->is_gaussian &= posterior_is_gaussian(fit);
}

row_block row_block_create(const row_layout *layout, bool keeps_slopes, pool *memory) {
    const size_t C = layout->columns, width = 1 + layout->dims, lanes = BLOCK_LANES;
    size_t M = 0;
    for (size_t v = 0; v < layout->view_count; v++)
        M = max_size(M, layout->views[v].weights.columns);
    return (row_block){.layout = *layout,
                       .keeps_slopes = keeps_slopes,
                       .rows = observed_rows_create(lanes, C, memory),
                       .prior = pool_take(memory, lanes * layout->dims, sizeof(row_prior)),
                       .deviance = pool_doubles(memory, lanes, 1),
                       .grams = pool_doubles(memory, pair_count(width), lanes),
                       .plane = pool_doubles(
                           memory, (keeps_slopes ? C : min_size(C, TILE_COLUMNS)) * width, lanes),
                       .tangents = pool_doubles(memory, M * width, lanes),
                       .tile_grams = pool_doubles(memory, pair_count(width), lanes),
                       .weights = pool_doubles(memory, TILE_COLUMNS, lanes),
                       .means = pool_doubles(memory, lanes, C),
                       .eta = pool_doubles(memory, TILE_COLUMNS, 1),
                       .gradient = pool_doubles(memory, C, 1),
                       .curvature = pool_doubles(memory, C, 1)};
}

double row_block_bytes(size_t dims, size_t points, size_t columns) {
    return 8.0 * BLOCK_LANES * (double)(4 * columns + (1 + dims) * (columns + points + dims));
}

void row_block_decode(const row_block *self, matrix points, matrix means) {
    for (size_t v = 0; v < self->layout.view_count; v++) {
        const block_view *one = &self->layout.views[v];
        covariance *features = one->fit->features;
        const matrix k =
            features->kind->expect(features, rows_at(points.at, points.stride), points.rows);
        matrix_multiply(
            1, transposed(matrix_rows(k, 0, one->weights.columns)), transposed(one->weights), 0,
            mat_strided(means.at + one->first, points.rows, one->weights.rows, means.stride));
    }
}

/* Of `count` of a row's numbers from `first` on. `eta` comes with the functions' values. */
static double find_deviance(const row_block *self, const block_view *one, size_t lane,
                            const double *point, size_t first, size_t count, double *eta) {
    const observed_row row = observed_from(self->rows, lane * self->layout.columns + first);
    const double depth = one->depth ? point[one->depth] : 0;
    for (size_t c = 0; c < count; c++)
        eta[c] += row.known[c] + depth;
    return likelihood_deviance(one->fit->likelihood, one->fit->simd,
                               (predictors){count, eta, row.parameter}, row.y, self->gradient,
                               self->curvature);
}

void row_block_measure(row_block *self, matrix points) {
    const size_t C = self->layout.columns;
    row_block_decode(self, points, mat(self->means, points.rows, C));
    for (size_t lane = 0; lane < points.rows; lane++) {
        self->deviance[lane] = 0;
        for (size_t v = 0; v < self->layout.view_count; v++) {
            const block_view *one = &self->layout.views[v];
            self->deviance[lane] +=
                find_deviance(self, one, lane, points.at + lane * points.stride, one->first,
                              one->weights.rows, self->means + lane * C + one->first);
        }
    }
}

/* `plane` is [the tile's columns, (1 + dims) stride], with the functions' values and their slopes
 * in x. The values give way to the working residuals g / c. */
static void add_tile(row_block *self, const block_view *one, const size_t *lanes, matrix points,
                     size_t first, matrix plane) {
    const size_t stride = self->stride, dims = self->layout.dims;
    for (size_t i = 0; i < points.rows; i++) {
        for (size_t c = 0; c < plane.rows; c++)
            self->eta[c] = plane.at[c * plane.stride + i];
        self->deviance[i] += find_deviance(self, one, lanes[i], points.at + i * points.stride,
                                           first, plane.rows, self->eta);
        for (size_t c = 0; c < plane.rows; c++) {
            const double curvature = self->weights[c * stride + i] = self->curvature[c];
            plane.at[c * plane.stride + i] = curvature > 0 ? self->gradient[c] / curvature : 0;
        }
    }
    for (size_t q = one->fit->dims; q < dims; q++)
        for (size_t c = 0; c < plane.rows; c++)
            for (size_t i = 0; i < stride; i++)
                plane.at[c * plane.stride + (1 + q) * stride + i] = q == one->depth;
    one->fit->simd->find_grams(plane.at, self->weights, plane.rows, 1 + dims, stride,
                               first == 0 ? self->grams : self->tile_grams);
    if (first > 0)
        vector_add(1, self->tile_grams, pair_count(1 + dims) * stride, self->grams);
}

void row_block_linearise(row_block *self, const size_t *lanes, matrix points) {
    self->stride = round_up(points.rows, self->layout.views->fit->simd->tile);
    const size_t length = (1 + self->layout.dims) * self->stride;
    matrix_zero(mat(self->deviance, 1, points.rows));
    for (size_t v = 0; v < self->layout.view_count; v++) {
        const block_view *one = &self->layout.views[v];
        covariance *features = one->fit->features;
        const matrix tangents = features->kind->tangents(
            features, rows_at(points.at, points.stride), points.rows, self->tangents);
        for (size_t d = 0; d < one->weights.rows; d += TILE_COLUMNS) {
            const size_t first = one->first + d,
                         count = min_size(TILE_COLUMNS, one->weights.rows - d);
            double *plane = self->plane + (self->keeps_slopes ? first * length : 0);
            matrix_multiply(1, matrix_rows(one->weights, d, count), tangents, 0,
                            mat_strided(plane, count, tangents.columns, length));
            add_tile(self, one, lanes, points, first, mat(plane, count, length));
        }
    }
}
