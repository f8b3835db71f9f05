#include "models/gp/posterior/row_block.h"

#include "base/numbers.h"
#include "linalg/lanes.h"

enum { TILE_COLUMNS = 64 }; /* whose slopes stay in the cache until they are used */

static void open_pass(block_view *one, pool *memory) {
    const posterior *fit = one->fit;
    const size_t D = fit->columns, F = one->weights.columns, P = 1 + fit->dims;
    double *weights = pool_doubles(memory, D, F), largest = 0;
    for (size_t d = 0; d < D; d++)
        largest = fmax(largest, fit->column_mean[d]);
    one->loops =
        fit->simd->glm
            ->loops[fit->takes_shortcuts && largest < MOST_IN_SINGLE ? GLM_SINGLE : GLM_DOUBLE];
    one->pass = (glm_pass){fit->likelihood->glm,
                           D,
                           F,
                           P,
                           pool_doubles(memory, glm_packed_length(D, F), 1),
                           pool_doubles(memory, glm_scratch_length(F, P), 1),
                           .is_for_rows = true};
    if (memory->failed)
        return;
    matrix_copy(fit->weights, mat(weights, D, F));
    one->loops->pack(&one->pass, weights, fit->parameter);
    pool_give_back(memory, weights);
}

void row_layout_add(row_layout *layout, posterior *fit, matrix weights, pool *memory) {
    if (layout->view_count == 0)
        *layout = (row_layout){.dims = fit->dims, .is_gaussian = true};
    weights.columns -= fit->features->known;
    const bool has_sums = posterior_is_gaussian(fit) && weights.at == fit->feature_weights.at;
    layout->views[layout->view_count++] =
        (block_view){fit,
                     weights,
                     layout->columns,
                     fit->depth_prior ? layout->dims++ : 0,
                     .sums = has_sums ? row_sums_create(fit, memory) : NULL,
                     .is_wide = has_sums && weights.rows > pair_count(1 + weights.columns)};
    if (!posterior_is_gaussian(fit))
        open_pass(&layout->views[layout->view_count - 1], memory);
    layout->columns += weights.rows;
    layout->is_gaussian &= posterior_is_gaussian(fit);
}

static block_sums block_sums_create(const block_view *one, pool *memory) {
    const size_t F = one->weights.columns, width = 1 + one->fit->dims;
    return (block_sums){.squares = pool_doubles(memory, BLOCK_LANES, 1),
                        .factor = pool_doubles(memory, BLOCK_LANES, 1),
                        .cross = pool_doubles(memory, BLOCK_LANES, F),
                        .gram = pool_doubles(memory, BLOCK_LANES, F * F),
                        .T = pool_doubles(memory, F, width),
                        .products = pool_doubles(memory, width, width)};
}

row_block row_block_create(const row_layout *layout, bool keeps_slopes, pool *memory) {
    const size_t C = layout->columns, width = 1 + layout->dims, lanes = BLOCK_LANES;
    size_t M = 0, kept = 0;
    for (const block_view *one = layout->views; one < layout->views + layout->view_count; one++) {
        M = max_size(M, one->weights.columns);
        kept = one->loops ? kept : one->first + one->weights.rows;
    }
    row_block made = {.layout = *layout,
                      .keeps_slopes = keeps_slopes,
                      .rows = observed_rows_create(lanes, C, memory),
                      .prior = pool_take(memory, lanes * layout->dims, sizeof(row_prior)),
                      .deviance = pool_doubles(memory, lanes, 1),
                      .grams = pool_doubles(memory, pair_count(width), lanes),
                      .plane = pool_doubles(
                          memory, (keeps_slopes ? kept : min_size(C, TILE_COLUMNS)) * width, lanes),
                      .tangents = pool_doubles(memory, M * width, lanes),
                      .tile_grams = pool_doubles(memory, pair_count(width), lanes),
                      .weights = pool_doubles(memory, TILE_COLUMNS, lanes),
                      .means = pool_doubles(memory, lanes, C),
                      .derivatives = pool_doubles(memory, width + pair_count(width), lanes),
                      .eta = pool_doubles(memory, TILE_COLUMNS, 1),
                      .gradient = pool_doubles(memory, C, 1),
                      .curvature = pool_doubles(memory, C, 1)};
    for (size_t v = 0; v < layout->view_count; v++)
        if (layout->views[v].is_wide)
            made.sums[v] = block_sums_create(&layout->views[v], memory);
    return made;
}

double row_block_bytes(size_t dims, size_t points, size_t columns) {
    return 8.0 * BLOCK_LANES * (double)(4 * columns + (1 + dims) * (columns + points + dims));
}

void row_block_sum(row_block *self, size_t count) {
    for (size_t v = 0; v < self->layout.view_count; v++) {
        const block_view *one = &self->layout.views[v];
        const block_sums *sums = &self->sums[v];
        const size_t F = one->weights.columns;
        for (size_t lane = 0; one->is_wide && lane < count; lane++) {
            const observed_row row =
                observed_from(self->rows, lane * self->layout.columns + one->first);
            sums->squares[lane] = row_sums_cross(one->sums, row, sums->cross + lane * F);
            sums->factor[lane] =
                row_sums_gram(one->sums, row, mat(sums->gram + lane * F * F, F, F));
        }
    }
    self->has_sums = true;
}

static matrix free_features(const block_view *one, matrix points) {
    covariance *features = one->fit->features;
    return matrix_rows(
        features->kind->expect(features, rows_at(points.at, points.stride), points.rows), 0,
        one->weights.columns);
}

void block_view_decode(const block_view *one, matrix points, matrix means) {
    matrix_multiply(1, transposed(free_features(one, points)), transposed(one->weights), 0, means);
}

void block_view_features(const block_view *one, matrix points, matrix features) {
    const matrix W = free_features(one, points);
    lanes_triangular_multiply(one->fit->simd, posterior_free_whitener(one->fit), W, W);
    matrix_transpose(W, features);
}

/* A wide view's deviance, from the row's T [F, width]: w, and any slopes. Leaves `products` with
 * J' g in the rest of its first column, and J' diag(c) J beside that. */
static double deviance_by_sums(const row_block *self, size_t v, size_t lane, matrix T) {
    const block_sums *sums = &self->sums[v];
    const size_t F = T.rows, width = T.columns;
    double *products = sums->products, deviance = sums->squares[lane];
    row_sums_products(self->layout.views[v].sums, mat(sums->gram + lane * F * F, F, F), T,
                      mat(products, width, width));
    for (size_t i = 0; i < width; i++) {
        double along = 0;
        for (size_t m = 0; m < F; m++)
            along += sums->cross[lane * F + m] * T.at[m * T.stride + i];
        deviance += i == 0 ? products[0] - 2 * along : 0;
        products[i * width] = along - products[i * width];
    }
    return deviance;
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
    matrix_zero(mat(self->deviance, 1, points.rows));
    for (size_t v = 0; v < self->layout.view_count; v++) {
        const block_view *one = &self->layout.views[v];
        const bool by_sums = one->is_wide && self->has_sums;
        const size_t width = by_sums ? one->weights.columns : one->weights.rows;
        (by_sums ? block_view_features : block_view_decode)(one, points,
                                                            mat(self->means, points.rows, width));
        for (size_t lane = 0; lane < points.rows; lane++) {
            double *own = self->means + lane * width;
            self->deviance[lane] +=
                by_sums ? deviance_by_sums(self, v, lane, mat(own, width, 1))
                        : find_deviance(self, one, lane, points.at + lane * points.stride,
                                        one->first, width, own);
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
                plane.at[c * plane.stride + (1 + q) * stride + i] = 0;
    one->fit->simd->find_grams(plane.at, self->weights, plane.rows, 1 + dims, stride,
                               first == 0 ? self->grams : self->tile_grams);
    if (first > 0)
        vector_add(1, self->tile_grams, pair_count(1 + dims) * stride, self->grams);
}

/* These two take the tangents of the whitened features. */
static void add_by_sums(row_block *self, size_t v, const size_t *lanes, size_t count,
                        matrix tangents) {
    const block_view *one = &self->layout.views[v];
    const size_t stride = self->stride, width = 1 + one->fit->dims;
    const matrix T = mat(self->sums[v].T, tangents.rows, width);
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < T.rows * width; k++)
            T.at[k] = tangents.at[k * stride + i];
        self->deviance[i] += deviance_by_sums(self, v, lanes[i], T);
        for (size_t q = 1; q < width; q++)
            for (size_t r = 0; r <= q; r++)
                self->grams[(pair_count(q) + r) * stride + i] +=
                    self->sums[v].products[q * width + r];
    }
}

static void add_by_pass(row_block *self, const block_view *one, const size_t *lanes, matrix points,
                        matrix tangents) {
    const size_t P = one->pass.points, count = points.rows, stride = self->stride;
    double depths[BLOCK_LANES], values[BLOCK_LANES],
        *information = self->derivatives + P * BLOCK_LANES;
    for (size_t i = 0; i < count; i++)
        depths[i] = one->depth ? points.at[i * points.stride + one->depth] : 0;
    one->loops->linearise(&one->pass,
                          &(glm_tangents){count, stride, tangents.at, depths, lanes,
                                          self->rows.y + one->first, self->rows.known + one->first,
                                          self->layout.columns, BLOCK_LANES, values,
                                          self->derivatives, information});
    vector_add(-2, values, count, self->deviance);
    const size_t first = one->depth ? 0 : 1; /* the pass has the depth first, and `grams` last */
    for (size_t q = first; q < P; q++) {
        const size_t i = q == 0 ? 1 + one->depth : q;
        vector_add(1, self->derivatives + q * BLOCK_LANES, count,
                   self->grams + pair_count(i) * stride);
        for (size_t r = first; r <= q; r++) {
            const size_t j = r == 0 ? 1 + one->depth : r;
            vector_add(1, information + (pair_count(q) + r) * BLOCK_LANES, count,
                       self->grams + (pair_count(max_size(i, j)) + min_size(i, j)) * stride);
        }
    }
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
        if (one->loops || (one->is_wide && self->has_sums)) {
            lanes_triangular_multiply(one->fit->simd, posterior_free_whitener(one->fit), tangents,
                                      tangents);
            if (v == 0)
                matrix_zero(mat(self->grams, pair_count(1 + self->layout.dims), self->stride));
            if (one->loops)
                add_by_pass(self, one, lanes, points, tangents);
            else
                add_by_sums(self, v, lanes, points.rows, tangents);
            continue;
        }
        for (size_t d = 0; d < one->weights.rows; d += TILE_COLUMNS) {
            const size_t first = one->first + d,
                         count = min_size(TILE_COLUMNS, one->weights.rows - d);
            double *plane = self->plane + (self->keeps_slopes ? first * length : 0);
            lanes_multiply(one->fit->simd, 1, matrix_rows(one->weights, d, count), tangents,
                           mat_strided(plane, count, tangents.columns, length));
            add_tile(self, one, lanes, points, first, mat(plane, count, length));
        }
    }
}
