#include "models/gp/terms/quadrature/nodes.h"

#include <string.h>

#include "base/limits.h"
#include "base/numbers.h"
#include "base/random.h"
#include "kernels/glm.h"
#include "linalg/decompose.h"
#include "linalg/lanes.h"

/* With fewer nodes, a row with a wide q can find a place where its own nodes flatter it. */
enum { RULES = 61, LEAST_NODES = 8 };

/* rule [1 + Q, P]: a constant, and then Q random axes with mean 0 and covariance I over the nodes.
 */
static bool draw_rule(size_t index, matrix rule) {
    for (size_t i = 0; i < rule.rows * rule.columns; i++)
        rule.at[i] = i < rule.columns ? 1 : random_normal(0, STREAM_QUADRATURE, index, i);
    const bool is_drawn = matrix_orthonormalize_rows(rule);
    matrix_scale(sqrt((double)rule.columns), rule);
    return is_drawn;
}

static matrix rule_at(const quadrature_nodes *self, size_t index) {
    const size_t Q = self->dims, P = self->per_row;
    return mat(self->rules + index * (1 + Q) * P, 1 + Q, P);
}

/* A file holds the dimensions in another order than the fit, and says which axis each one had. */
quadrature_nodes nodes_create(const build_context *build, bool rows_are_uncertain) {
    const size_t Q = build->dims, P = rows_are_uncertain ? max_size(LEAST_NODES, Q + 2) : 1,
                 F = build->points + build->covariates,
                 rows = P > 2 ? GLM_BLOCK_ROWS / 4 : GLM_BLOCK_ROWS,
                 lanes = round_up(rows * P, build->simd->tile);
    pool *memory = build->memory;
    const quadrature_nodes made = {.simd = build->simd,
                                   .whitener = mat(pool_doubles(memory, F, F), F, F),
                                   .rows = build->vector->rows,
                                   .dims = Q,
                                   .per_row = P,
                                   .block_rows = rows,
                                   .lanes = lanes,
                                   .rules = pool_doubles(memory, RULES, (1 + Q) * P),
                                   .axes = pool_doubles(memory, Q, 1),
                                   .at = pool_doubles(memory, lanes, Q),
                                   .from_mean = pool_doubles(memory, lanes, Q),
                                   .gradient = pool_doubles(memory, lanes, Q),
                                   .covariates = pool_doubles(memory, lanes, build->covariates)};
    const double *axes =
        build->stored ? bundle_doubles(build->stored, "params/quadrature_axis") : NULL;
    for (size_t q = 0; !memory->failed && q < Q; q++)
        made.axes[q] = axes ? axes[q] : (double)q;
    for (size_t i = 0; !memory->failed && P > 1 && i < RULES; i++)
        memory->failed = !draw_rule(i, rule_at(&made, i)); /* only for want of memory */
    return made;
}

bool nodes_load(quadrature_nodes *self, const double *x, double jitter) {
    covariance *features = self->features;
    const size_t M = features->points - features->known;
    features->kind->load(features, x);
    features->kind->fill_K(features, self->whitener);
    matrix_add_to_diagonal(jitter, mat_strided(self->whitener.at, M, M, self->whitener.stride));
    if (!matrix_cholesky(self->whitener))
        return false;
    matrix_triangular_invert(self->whitener);
    return true;
}

static void lay_out_row(const quadrature_nodes *self, row_moments row, global_row number,
                        size_t first_node) {
    const size_t Q = self->dims, J = self->features->known;
    const uint64_t bits = random_bits(0, STREAM_QUADRATURE, number, 0);
    const matrix rule = rule_at(self, bits % RULES);
    for (size_t q = 0; q < Q; q++) {
        const size_t axis = (size_t)self->axes[q];
        const bool is_flipped = bits >> (axis % 64) & 1;
        const double sd = !row.var ? 0 : is_flipped ? -sqrt(row.var[q]) : sqrt(row.var[q]);
        for (size_t p = 0, i = first_node * Q + q; p < self->per_row; p++, i += Q) {
            self->from_mean[i] = sd * rule.at[(1 + axis) * rule.stride + p];
            self->at[i] = row.mean[q] + self->from_mean[i];
        }
    }
    for (size_t p = 0; J > 0 && p < self->per_row; p++)
        memcpy(self->covariates + (first_node + p) * J, row.covariates, J * sizeof(double));
}

matrix nodes_expect(quadrature_nodes *self, row_moments rows, const size_t *local_rows,
                    size_t count) {
    self->count = count;
    self->local_rows = local_rows;
    for (size_t n = 0; n < self->count; n++)
        lay_out_row(self, row_moments_from(rows, local_rows[n]), self->rows.first + local_rows[n],
                    n * self->per_row);
    row_moments points = rows_at(self->at, self->dims);
    points.covariate_stride = self->features->known;
    points.covariates = points.covariate_stride > 0 ? self->covariates : NULL;
    return self->features->kind->expect(self->features, points, self->count * self->per_row);
}

/* dx / d var = (x - mean) / (2 var) */
void nodes_backward(quadrature_nodes *self, row_moments rows, matrix grad_w,
                    row_gradient grad_rows) {
    const size_t Q = self->dims, P = self->per_row;
    lanes_triangular_multiply(self->simd, transposed(self->whitener), grad_w, grad_w);
    matrix_zero(mat_strided(grad_w.at + grad_w.columns, grad_w.rows, grad_w.stride - grad_w.columns,
                            grad_w.stride));
    matrix_zero(mat(self->gradient, grad_w.columns, Q));
    self->features->kind->backward(
        self->features, (feature_gradient){.grad_psi = grad_w.at},
        (row_gradient){.grad_mean = grad_rows.grad_mean ? self->gradient : NULL, .mean_stride = Q});
    for (size_t n = 0; grad_rows.grad_mean && grad_rows.grad_var && rows.var && n < self->count;
         n++) {
        const row_gradient own = row_gradient_from(grad_rows, self->local_rows[n]);
        const double *var = row_moments_from(rows, self->local_rows[n]).var;
        for (size_t q = 0; q < Q; q++) {
            double outward = 0;
            for (size_t i = n * P * Q + q; i < (n + 1) * P * Q; i += Q) {
                own.grad_mean[q] += self->gradient[i];
                outward += self->gradient[i] * self->from_mean[i];
            }
            own.grad_var[q] += own.unit_var[q] * outward / (2 * var[q]);
        }
    }
}

/* dF/dK = -L^-T tril(outer) L^-1, with the diagonal halved. */
void nodes_backward_whitener(const quadrature_nodes *self, matrix outer, matrix scratch) {
    for (size_t i = 0; i < outer.rows; i++)
        for (size_t j = 0; j < outer.columns; j++)
            outer.at[i * outer.stride + j] *= j < i ? -1 : j == i ? -0.5 : 0;
    matrix_triangular_multiply(FROM_LEFT, transposed(self->whitener), outer);
    matrix_triangular_multiply(FROM_RIGHT, self->whitener, outer);
    self->features->kind->backward_K(self->features, outer, scratch);
}

void nodes_average(const quadrature_nodes *self, matrix w, matrix means) {
    const size_t P = self->per_row;
    for (size_t f = 0; f < means.rows; f++)
        for (size_t n = 0; n < means.columns; n++) {
            double sum = 0;
            for (size_t p = 0; p < P; p++)
                sum += w.at[f * w.stride + n * P + p];
            means.at[f * means.stride + n] = sum * (1 / (double)P);
        }
}

void nodes_spread(const quadrature_nodes *self, matrix per_row, matrix w) {
    const size_t P = self->per_row;
    for (size_t f = 0; f < w.rows; f++)
        for (size_t n = 0; n < per_row.columns; n++) {
            const double share = per_row.at[f * per_row.stride + n] * (1 / (double)P);
            for (size_t p = 0; p < P; p++)
                w.at[f * w.stride + n * P + p] += share;
        }
}
