/* In a fit the coordinate is log(covariate_var unit^2), so the path does not depend on the units.
 * The levels of one variable share the coordinate of their first: they are draws from one
 * distribution, which is then also the prior of a level that is new. */
#include "models/gp/covariance/covariates.h"

#include <string.h>

#include "base/limits.h"
#include "base/numbers.h"
#include "models/views.h"

/* Over the signal's variance: a covariate that does nothing heads for 0. */
#define LEAST_VAR 1e-12

typedef struct {
    covariance base;
    covariance *inner;
    const variable_list *variables; /* null once each column has a coordinate of its own */
    const table *given;
    size_t columns;
    block log_var;
    double least_var;
    double *offset, *unit, *root; /* [J]: a feature is (c - offset) root */
    double *grad_log_var;         /* [J] */
    matrix features;              /* [J, count] of the last block */
} covariates;

static size_t coordinate_of(const covariates *self, size_t j) {
    while (self->variables && j > 0 &&
           self->variables->variable[j - 1] == self->variables->variable[j])
        j--;
    return self->log_var.offset + j;
}

static double variance_at(const covariates *self, const double *x, size_t j) {
    return self->unit[j] > 0
               ? (exp(x[coordinate_of(self, j)]) + self->least_var) / square(self->unit[j])
               : LEAST_ARD;
}

static void load(covariance *base, const double *x) {
    covariates *self = (covariates *)base;
    self->inner->kind->load(self->inner, x);
    for (size_t j = 0; j < base->known; j++)
        self->root[j] = sqrt(variance_at(self, x, j));
}

static matrix inner_block(const covariates *self, matrix whole) {
    return mat_strided(whole.at, self->inner->points, self->inner->points, whole.stride);
}

static void fill_K(covariance *base, matrix K) {
    const covariates *self = (const covariates *)base;
    matrix_identity(K);
    self->inner->kind->fill_K(self->inner, inner_block(self, K));
}

static matrix expect(covariance *base, row_moments rows, size_t count) {
    covariates *self = (covariates *)base;
    matrix psi = self->inner->kind->expect(self->inner, rows, count);
    self->features = mat_strided(psi.at + psi.rows * psi.stride, base->known, count, psi.stride);
    matrix_zero(mat(self->features.at, base->known, psi.stride));
    for (size_t n = 0; rows.covariates && n < count; n++)
        for (size_t j = 0; j < base->known; j++)
            self->features.at[j * psi.stride + n] =
                (rows.covariates[n * rows.covariate_stride + j] - self->offset[j]) * self->root[j];
    psi.rows = base->points;
    return psi;
}

/* The inner pairs come first. */
static void add_pair_sums(covariance *base, double *sums) {
    covariance *inner = ((covariates *)base)->inner;
    inner->psi_statistics->add_pair_sums(inner, sums);
}

static void pair_terms(covariance *base, double *terms) {
    const covariates *self = (const covariates *)base;
    const size_t first = pair_count(self->inner->points), stride = self->features.stride;
    self->inner->psi_statistics->pair_terms(self->inner, terms);
    matrix_zero(mat(terms + first * stride, pair_count(base->points) - first, stride));
}

static void backward(covariance *base, feature_gradient grad, row_gradient rows) {
    const covariates *self = (const covariates *)base;
    const matrix features = self->features;
    for (size_t j = 0; j < base->known; j++)
        self->grad_log_var[j] +=
            vector_dot(grad.grad_psi + (self->inner->points + j) * features.stride,
                       features.at + j * features.stride, features.columns) /
            2;
    self->inner->kind->backward(self->inner, grad, rows);
}

static void backward_K(covariance *base, matrix grad_K, matrix scratch) {
    const covariates *self = (const covariates *)base;
    self->inner->kind->backward_K(self->inner, inner_block(self, grad_K),
                                  inner_block(self, scratch));
}

static void find_excess(const covariance *base, const double *var, matrix excess) {
    const covariance *inner = ((const covariates *)base)->inner;
    inner->psi_statistics->find_excess(inner, var, excess);
}

static void backward_excess(covariance *base, const double *var, matrix grad_log,
                            row_gradient rows) {
    covariance *inner = ((covariates *)base)->inner;
    inner->psi_statistics->backward_excess(inner, var, grad_log, rows);
}

static matrix tangents(covariance *base, row_moments points, size_t count, double *room) {
    covariance *inner = ((covariates *)base)->inner;
    return inner->kind->tangents(inner, points, count, room);
}

static void tangent_at(const covariance *base, const double *point, matrix tangent) {
    const covariance *inner = ((const covariates *)base)->inner;
    inner->kind->tangent_at(inner, point, matrix_rows(tangent, 0, inner->points));
    matrix_zero(matrix_rows(tangent, inner->points, base->known));
}

/* Each weight that a variance rules adds at most 1/2 to its curvature. */
static void write_gradient(const covariance *base, const double *x, step_scales step_scale,
                           double *gradient, double *preconditioner) {
    const covariates *self = (const covariates *)base;
    const size_t J = base->known, first = self->log_var.offset;
    double *curvature = preconditioner + first;
    self->inner->kind->write_gradient(self->inner, x, step_scale, gradient, preconditioner);
    matrix_zero(mat(gradient + first, 1, J));
    matrix_zero(mat(curvature, 1, J));
    for (size_t j = 0; j < J; j++) {
        const size_t at = coordinate_of(self, j);
        if (self->unit[j] == 0)
            continue;
        gradient[at] +=
            self->grad_log_var[j] / (self->least_var > 0 ? 1 + self->least_var * exp(-x[at]) : 1);
        curvature[at - first] += (double)self->columns / 2;
    }
    for (size_t at = first; at < first + J; at++)
        preconditioner[at] = preconditioner[at] > 0
                                 ? step_scale.signal / (preconditioner[at] + fabs(gradient[at]))
                                 : 0;
}

static void store(const covariance *base, const double *x, bundle *out) {
    const covariates *self = (const covariates *)base;
    double *var = pool_doubles(&out->memory, base->known, 1);
    self->inner->kind->store(self->inner, x, out);
    for (size_t j = 0; var && j < base->known; j++)
        var[j] = variance_at(self, x, j);
    bundle_put_vector(out, "params/covariate_var", var, base->known);
    bundle_put_copy(out, "params/covariate_offset", self->offset, base->known);
    variables_put(self->variables, self->given, out);
}

static void adopt(covariance *base, const bundle *stored) {
    covariates *self = (covariates *)base;
    self->inner->kind->adopt(self->inner, stored);
    self->variables = NULL;
    self->least_var = 0;
    memcpy(self->offset,
           bundle_doubles(stored, view_path(self->log_var.view, "params/covariate_offset").text),
           base->known * sizeof(double));
    for (size_t j = 0; j < base->known; j++)
        self->unit[j] = 1;
}

static const covariance_kind COVARIATES = {
    load, write_gradient, store, adopt, fill_K, expect, backward, backward_K, tangents, tangent_at};

static const psi_kind COVARIATES_PSI = {add_pair_sums, pair_terms, find_excess, backward_excess};

covariance *covariates_add(const build_context *build, covariance *inner,
                           const covariate_units *units, size_t columns) {
    const size_t J = build->covariates;
    if (J == 0 || !inner)
        return inner;
    pool *memory = build->memory;
    covariates *self = pool_take(memory, 1, sizeof *self);
    double *offset = pool_doubles(memory, J, 1), *unit = pool_doubles(memory, J, 1);
    if (!self || !offset || !unit)
        return NULL;
    *self = (covariates){
        .base = {&COVARIATES, inner->psi_statistics ? &COVARIATES_PSI : NULL, inner->points + J,
                 inner->lanes, inner->tile, .known = J},
        .inner = inner,
        .variables = problem_variables(build->job),
        .given = problem_table(build->job, TABLE_COVARIATES),
        .columns = columns,
        .log_var = {"covariate_var", SECTION_SHARED, LOGARITHM, .axes = 1, .shape = {J}},
        .least_var = LEAST_VAR,
        .offset = offset,
        .unit = unit,
        .root = pool_doubles(memory, J, 1)};
    if (units) {
        memcpy(offset, units->offset, J * sizeof *offset);
        memcpy(unit, units->unit, J * sizeof *unit);
    }
    layout_add(build->vector, &self->log_var);
    exchange_reserve(build->buffer, ZONE_GRADIENTS, J, &self->grad_log_var, memory);
    return &self->base;
}

/* A row of a new level is 0 in all the variable's indicators. */
double covariates_unseen_var(const bundle *stored, const double *row) {
    if (!row)
        return 0;
    const double *group = bundle_doubles(stored, "covariates/group"),
                 *is_level = bundle_doubles(stored, "covariates/is_level"),
                 *var = bundle_doubles(stored, "params/covariate_var");
    const size_t J = group && is_level ? bundle_extent(stored, "covariates/group", 0) : 0;
    double sum = 0;
    for (size_t first = 0, end = 0; first < J; first = end) {
        end = variable_end(group, J, first);
        if (is_level[first] != 0 && vector_sum(row + first, end - first) == 0)
            sum += var[first];
    }
    return sum;
}
