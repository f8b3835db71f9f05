/* k(x, x') = exp(-1/2 sum_q alpha_q (x_q - x'_q)^2)              (docs/methods/gplvm.md, eq. 2)
 *
 * The coordinates are the inducing points and log r, for the inverse lengthscales r. Everything is
 * scaled by r, so that the psi loops see unit lengthscales. For free latents r is redundant, as the
 * prior's variance can do the same; but it lets one coordinate do what would take a curved path in
 * all (docs/methods/optimiser.md). */
#include <string.h>

#include "base/limits.h"
#include "base/numbers.h"
#include "models/gp/covariance/covariance.h"

typedef struct {
    covariance base;
    const kernel_set *simd;
    const latents *space;
    size_t dims, columns;
    block inducing, log_inv_lengthscale;
    /* [Q] each. The psi loops see a row at (mean - row_origin) row_inv_lengthscale, and an inducing
     * point at (x - point_origin) inv_lengthscale. */
    double *row_origin, *row_unit, *row_inv_lengthscale, *point_origin, *inv_lengthscale;
    double *points;                                 /* [M, Q], as the psi loops see them */
    double *grad_points, *grad_log_inv_lengthscale; /* [M, Q]; [Q], through the rows alone */
    psi_block rows;                                 /* the last block */
    double *mean, *t, *grad_mean, *grad_t;          /* [Q, lanes] */
} rbf;

/* Nothing can be learnt of a dimension in which the rows do not vary, so it has no say. */
static void load(covariance *base, const double *x) {
    rbf *self = (rbf *)base;
    const size_t Q = self->dims;
    for (size_t q = 0; q < Q; q++) {
        const bool varies = self->row_unit[q] > 0;
        self->inv_lengthscale[q] = varies ? exp(x[self->log_inv_lengthscale.offset + q]) : 0;
        self->row_inv_lengthscale[q] = varies ? self->inv_lengthscale[q] / self->row_unit[q] : 0;
        for (size_t i = q; i < base->points * Q; i += Q)
            self->points[i] =
                (x[self->inducing.offset + i] - self->point_origin[q]) * self->inv_lengthscale[q];
    }
}

/* Lays the rows out in the vector lanes, and finds their psi. Spare lanes repeat the last row. Null
 * `origin` and `inv_lengthscale`: the rows are scaled already. */
static matrix expect_block(rbf *self, row_moments rows, size_t count, const double *origin,
                           const double *inv_lengthscale) {
    const size_t lanes = self->rows.lanes = round_up(count, self->base.tile);
    self->rows.rows = count;
    for (size_t q = 0; q < self->dims; q++) {
        const double from = origin ? origin[q] : 0,
                     factor = inv_lengthscale ? inv_lengthscale[q] : 1;
        for (size_t lane = 0; lane < lanes; lane++) {
            const size_t n = min_size(lane, count - 1);
            self->mean[q * lanes + lane] = (rows.mean[n * rows.mean_stride + q] - from) * factor;
            self->t[q * lanes + lane] =
                rows.var ? rows.var[n * rows.var_stride + q] * factor * factor : 0;
        }
    }
    self->simd->expect(&self->rows);
    return mat_strided(self->rows.psi, self->base.points, count, lanes);
}

static matrix expect(covariance *base, row_moments rows, size_t count) {
    rbf *self = (rbf *)base;
    return expect_block(self, rows, count, self->row_origin, self->row_inv_lengthscale);
}

/* The inducing points, taken as rows with no variance. */
static void fill_K(covariance *base, matrix K) {
    rbf *self = (rbf *)base;
    const row_moments points = {.mean = self->points, .mean_stride = self->dims};
    for (size_t first = 0; first < base->points; first += base->lanes) {
        const size_t count = min_size(base->lanes, base->points - first);
        matrix_copy(expect_block(self, row_moments_from(points, first), count, NULL, NULL),
                    mat_strided(K.at + first, K.rows, count, K.stride));
    }
}

static void add_pair_sums(covariance *base, double *sums) {
    const rbf *self = (const rbf *)base;
    self->simd->add_pair_sums(&self->rows, sums);
}

static void pair_terms(covariance *base, double *terms) {
    const rbf *self = (const rbf *)base;
    self->simd->pair_terms(&self->rows, terms);
}

static void backward(covariance *base, feature_gradient grad, row_gradient rows) {
    rbf *self = (rbf *)base;
    const psi_block *block = &self->rows;
    self->simd->backward(block, &(psi_gradient){.grad_psi = grad.grad_psi,
                                                .grad_pairs = grad.grad_pairs,
                                                .per_row = grad.per_row,
                                                .mean = self->grad_mean,
                                                .t = rows.grad_var ? self->grad_t : NULL,
                                                .inducing = self->grad_points,
                                                .pair_sum = grad.pair_sum});
    for (size_t q = 0; q < self->dims; q++) {
        const double *grad_mean = self->grad_mean + q * block->lanes,
                     *grad_t = self->grad_t + q * block->lanes;
        const double *mean = self->mean + q * block->lanes, *t = self->t + q * block->lanes;
        double grad_log_inv_lengthscale = 0;
        for (size_t n = 0; n < block->rows; n++)
            grad_log_inv_lengthscale += grad_mean[n] * mean[n] + 2 * grad_t[n] * t[n];
        self->grad_log_inv_lengthscale[q] += grad_log_inv_lengthscale;
        for (size_t n = 0; rows.grad_mean && n < block->rows; n++)
            rows.grad_mean[n * rows.mean_stride + q] += grad_mean[n] * self->row_inv_lengthscale[q];
        for (size_t n = 0; rows.grad_var && n < block->rows; n++)
            rows.grad_var[n * rows.var_stride + q] +=
                rows.unit_var[q] * grad_t[n] * square(self->row_inv_lengthscale[q]);
    }
}

/* dK_mm'/dz_m = K_mm' (z_m' - z_m) */
static void backward_K(covariance *base, matrix grad_K, matrix scratch) {
    rbf *self = (rbf *)base;
    const size_t M = base->points, Q = self->dims;
    const double *z = self->points, *K = scratch.at;
    fill_K(base, scratch);
    for (size_t m = 0; m < M; m++)
        for (size_t other = 0; other < m; other++) {
            const double weight =
                (grad_K.at[m * grad_K.stride + other] + grad_K.at[other * grad_K.stride + m]) *
                K[m * scratch.stride + other];
            for (size_t q = 0; q < Q; q++) {
                const double along = weight * (z[other * Q + q] - z[m * Q + q]);
                self->grad_points[m * Q + q] += along;
                self->grad_points[other * Q + q] -= along;
            }
        }
}

/* log(1 + excess) = sum_q log(1 + 2t) / 2 - t (z - z')^2 / (2 (1 + 2t)) */
static void find_excess(const covariance *base, const double *var, matrix excess) {
    const rbf *self = (const rbf *)base;
    const size_t Q = self->dims;
    matrix_zero(excess);
    for (size_t q = 0; q < Q; q++) {
        const double t = var[q] * square(self->row_inv_lengthscale[q]),
                     log_factor = log1p(2 * t) / 2, fall = t / (2 + 4 * t), *z = self->points + q;
        for (size_t m = 0; m < base->points; m++)
            for (size_t other = 0; other <= m; other++)
                excess.at[m * excess.stride + other] +=
                    log_factor - fall * square(z[m * Q] - z[other * Q]);
    }
    for (size_t m = 0; m < base->points; m++)
        for (size_t i = m * excess.stride; i <= m * (excess.stride + 1); i++)
            excess.at[i] = expm1(excess.at[i]);
}

static void backward_excess(covariance *base, const double *var, matrix grad_log,
                            row_gradient rows) {
    const rbf *self = (const rbf *)base;
    const size_t Q = self->dims;
    for (size_t q = 0; q < Q; q++) {
        const double t = var[q] * square(self->row_inv_lengthscale[q]), r = 1 / (1 + 2 * t),
                     *z = self->points + q;
        double *grad_z = self->grad_points + q, grad_t = 0;
        for (size_t m = 0; m < base->points; m++) {
            double along = 0;
            for (size_t other = 0; other <= m; other++) {
                const double derivative = grad_log.at[m * grad_log.stride + other],
                             apart = z[m * Q] - z[other * Q];
                grad_t += derivative * (r - square(r * apart) / 2);
                along += derivative * t * r * apart;
                grad_z[other * Q] += derivative * t * r * apart;
            }
            grad_z[m * Q] -= along;
        }
        self->grad_log_inv_lengthscale[q] += 2 * t * grad_t;
        rows.grad_var[q] += rows.unit_var[q] * grad_t * square(self->row_inv_lengthscale[q]);
    }
}

static matrix tangents(covariance *base, row_moments points, size_t count, double *room) {
    rbf *self = (rbf *)base;
    points.var = NULL;
    const matrix psi = expect(base, points, count);
    const size_t Q = self->dims, lanes = psi.stride;
    for (size_t m = 0; m < base->points; m++) {
        const double *restrict feature = psi.at + m * lanes;
        memcpy(room + m * (1 + Q) * lanes, feature, lanes * sizeof *feature);
        for (size_t q = 0; q < Q; q++) {
            double *restrict derivative = room + (m * (1 + Q) + 1 + q) * lanes;
            const double *restrict mean = self->mean + q * lanes;
            const double z = self->points[m * Q + q],
                         inv_lengthscale = self->row_inv_lengthscale[q];
            for (size_t n = 0; n < lanes; n++)
                derivative[n] = (z - mean[n]) * (feature[n] * inv_lengthscale);
        }
    }
    return mat(room, base->points, (1 + Q) * lanes);
}

static void tangent_at(const covariance *base, const double *point, matrix tangent) {
    const rbf *self = (const rbf *)base;
    const size_t M = base->points, Q = self->dims, padded = round_up(M, base->tile);
    double *restrict feature = memset(self->rows.scratch, 0, padded * sizeof(double));
    for (size_t q = 0; q < Q; q++) {
        const double scaled = (point[q] - self->row_origin[q]) * self->row_inv_lengthscale[q];
        for (size_t m = 0; m < M; m++) {
            const double towards = self->points[m * Q + q] - scaled;
            feature[m] -= square(towards) / 2;
            tangent.at[m * tangent.stride + 1 + q] = towards * self->row_inv_lengthscale[q];
        }
    }
    self->simd->exponentials(feature, padded);
    for (size_t m = 0; m < M; m++) {
        double *restrict own = tangent.at + m * tangent.stride;
        own[0] = feature[m];
        for (size_t q = 1; q <= Q; q++)
            own[q] *= feature[m];
    }
}

/* The curvature in log r is about M D; the gradient's own size keeps the first steps short. */
static void write_gradient(const covariance *base, const double *x, step_scales step_scale,
                           double *gradient, double *preconditioner) {
    const rbf *self = (const rbf *)base;
    const size_t M = base->points, Q = self->dims;
    for (size_t q = 0; q < Q; q++) {
        const double point_preconditioner = self->space->kind->inducing_preconditioner(
            self->space, q, (double)self->columns, self->inv_lengthscale[q]);
        double grad_log_inv_lengthscale = self->grad_log_inv_lengthscale[q];
        for (size_t i = q, at = self->inducing.offset + q; i < M * Q; i += Q, at += Q) {
            gradient[at] = self->grad_points[i] * self->inv_lengthscale[q];
            preconditioner[at] = point_preconditioner;
            grad_log_inv_lengthscale += gradient[at] * (x[at] - self->point_origin[q]);
        }
        const size_t at = self->log_inv_lengthscale.offset + q;
        gradient[at] = step_scale.inv_lengthscale > 0 ? grad_log_inv_lengthscale : 0;
        preconditioner[at] = step_scale.inv_lengthscale /
                             ((double)(M * self->columns) + 2 * fabs(grad_log_inv_lengthscale));
    }
}

void rbf_store(const latents *space, const block *points, const block *log_inv_lengthscale,
               const double *x, bundle *out) {
    const size_t M = points->shape[0], Q = points->shape[1];
    double *inducing = pool_doubles(&out->memory, M, Q), *ard = pool_doubles(&out->memory, Q, 1);
    for (size_t q = 0; inducing && ard && q < Q; q++) {
        const double weight = space->unit_var[q] * exp(2 * x[log_inv_lengthscale->offset + q]);
        ard[q] = fmax(space->unit[q] > 0 ? weight : 0, LEAST_ARD);
        for (size_t i = q; i < M * Q; i += Q)
            inducing[i] = latents_in_file(space, q, x[points->offset + i]);
    }
    bundle_put_matrix(out, "params/inducing", inducing, M, Q);
    bundle_put_vector(out, "params/ard", ard, Q);
}

static void store(const covariance *base, const double *x, bundle *out) {
    const rbf *self = (const rbf *)base;
    rbf_store(self->space, &self->inducing, &self->log_inv_lengthscale, x, out);
}

/* Distances are taken from the first inducing point, so that a large offset costs no digits. */
static void adopt(covariance *base, const bundle *stored) {
    rbf *self = (rbf *)base;
    const double *first_point = bundle_doubles(stored, block_path("params", &self->inducing).text);
    for (size_t q = 0; q < self->dims; q++) {
        self->row_origin[q] = self->point_origin[q] = first_point[q];
        self->row_unit[q] = 1;
    }
}

static const covariance_kind RBF = {load,   write_gradient, store,      adopt,    fill_K,
                                    expect, backward,       backward_K, tangents, tangent_at};

static const psi_kind RBF_PSI = {add_pair_sums, pair_terms, find_excess, backward_excess};

covariance *rbf_covariance(const build_context *build, const latents *space, size_t columns,
                           size_t lanes) {
    const size_t M = build->points, Q = build->dims;
    pool *memory = build->memory;
    rbf *self = pool_take(memory, 1, sizeof *self);
    if (!self)
        return NULL;
    *self =
        (rbf){.base = {&RBF, &RBF_PSI, M, lanes, build->simd->tile, .known = 0},
              .simd = build->simd,
              .space = space,
              .dims = Q,
              .columns = columns,
              .inducing = {"inducing", SECTION_CALIBRATED, AS_IT_IS, .axes = 2, .shape = {M, Q}},
              .log_inv_lengthscale = {"ard", SECTION_SHARED, LOG_OF_ROOT, .axes = 1, .shape = {Q}},
              .points = pool_doubles(memory, M, Q)};
    double **by_dim[] = {&self->row_origin, &self->row_unit, &self->row_inv_lengthscale,
                         &self->point_origin, &self->inv_lengthscale};
    double **by_lane[] = {&self->mean, &self->t, &self->grad_mean, &self->grad_t};
    for (size_t i = 0; i < COUNT_OF(by_dim); i++)
        *by_dim[i] = pool_doubles(memory, Q, 1);
    for (size_t i = 0; i < COUNT_OF(by_lane); i++)
        *by_lane[i] = pool_doubles(memory, Q, lanes);
    self->rows = (psi_block){.dims = Q,
                             .points = M,
                             .inducing = self->points,
                             .mean = self->mean,
                             .t = self->t,
                             .psi = pool_doubles(memory, M + build->covariates, lanes),
                             .scratch = pool_doubles(memory, psi_scratch_length(Q, M), 1)};
    layout_add(build->vector, &self->inducing);
    layout_add(build->vector, &self->log_inv_lengthscale);
    exchange_reserve(build->buffer, ZONE_GRADIENTS, M * Q, &self->grad_points, memory);
    exchange_reserve(build->buffer, ZONE_GRADIENTS, Q, &self->grad_log_inv_lengthscale, memory);
    if (space && self->row_origin && self->row_unit) {
        memcpy(self->row_origin, space->origin, Q * sizeof(double));
        memcpy(self->row_unit, space->unit, Q * sizeof(double));
    }
    return &self->base;
}
