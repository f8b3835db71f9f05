#include "models/gp/terms/collapsed/collection.h"

#include <string.h>

#define POOL_STEP 1.1

/* A pattern is pooled unless the predictive variance of its missing entries is over so much higher
 * than that of its observed ones. Fewer than FEW_ENTRIES count as that many, or one outlying row
 * would decide. */
#define MOST_EXCESS 0.25
#define FEW_ENTRIES 50.0

bool collection_pools(const view *table) {
    return table->job->settings->shortcuts && collapsed_run_count(collapsed_of(table)) > 1;
}

collection collection_create(const view *table, pool *memory) {
    const size_t M = table->features->points, D = table->Y.data->columns,
                 capacity = collection_pools(table) ? POOLS : table->Y.pattern_count;
    return (collection){.table = table,
                        .memory = memory,
                        .weights = pool_doubles(memory, D, M),
                        .residual = pool_doubles(memory, D, 1),
                        .inverses = pool_doubles(memory, capacity, M * M),
                        .capacity = capacity,
                        .inverse_of = pool_take(memory, table->Y.pattern_count, sizeof(int64_t)),
                        .phi =
                            mat(collection_pools(table) ? pool_doubles(memory, M, M) : NULL, M, M)};
}

static matrix inverse_at(const collection *self, int64_t index) {
    const size_t M = self->phi.rows;
    return mat(self->inverses + (size_t)index * M * M, M, M);
}

/* If memory runs out, the pool remembers, and the last slot is used again. */
static int64_t take_position(collection *self) {
    const size_t length = self->phi.rows * self->phi.rows;
    if (self->count == self->capacity) {
        double *grown = pool_doubles(self->memory, 2 * self->capacity, length);
        if (!grown)
            return (int64_t)self->count - 1;
        memcpy(grown, self->inverses, self->count * length * sizeof *grown);
        pool_give_back(self->memory, self->inverses);
        self->inverses = grown;
        self->capacity *= 2;
    }
    return (int64_t)self->count++;
}

static double largest_gamma(const view *table, const pattern *group) {
    const variances levels = collapsed_of(table)->levels;
    double gamma = 0;
    for (size_t position = group->first; position < group->first + group->columns; position++) {
        const size_t level = levels.count > 1 ? position : 0;
        gamma = fmax(gamma, levels.signal_var[level] / levels.noise_var[level]);
    }
    return gamma;
}

/* F^-1, for B = I + gamma Phi = F F', in scratch. Should rounding keep that from factoring, the
 * prior is a safe stand-in. */
static matrix inverse_factor(const collection *self, double gamma) {
    const matrix factor = collapsed_of(self->table)->algebra.square;
    matrix_copy_scaled(gamma, self->phi, factor);
    matrix_add_to_diagonal(1, factor);
    if (!matrix_cholesky(factor))
        matrix_identity(factor);
    matrix_triangular_invert(factor);
    return factor;
}

void collection_begin(collection *self, row_moments rows) {
    const view *table = self->table;
    const double gamma = largest_gamma(table, &(pattern){.columns = table->Y.data->columns});
    self->leverage =
        leverage_rows_find(table, rows, inverse_factor(self, gamma), gamma, self->memory);
}

/* Its pool, or POOLS for none. Over the noise, the functions' variances add up to M - tr B^-1 in
 * the observed rows, and to gamma tr(B^-1 Phi) in all. */
static int64_t choose_pool(const collection *self, const pattern *group, matrix inverse) {
    const size_t M = inverse.rows;
    const double total = (double)self->table->Y.data->rows.total, lacking = total - group->rows,
                 steps = round(log(total / group->rows) / log(POOL_STEP));
    if (steps >= POOLS)
        return POOLS;
    const double in_observed = (double)M - matrix_trace(inverse), usual = in_observed / group->rows,
                 in_missing = largest_gamma(self->table, group) *
                                  vector_dot(inverse.at, self->phi.at, M * M) -
                              in_observed;
    return in_missing - lacking * usual <= MOST_EXCESS * (1 + usual) * fmax(lacking, FEW_ENTRIES)
               ? (int64_t)steps
               : POOLS;
}

void collection_add(collection *self) {
    const row_sums *found = &collapsed_of(self->table)->sums;
    const size_t M = self->phi.rows, count = found->run.count;
    const pattern *groups = self->table->Y.patterns + found->run.first;
    int64_t *chosen = self->inverse_of + found->run.first;
    memcpy(self->weights + found->run.first_position * M, found->cross,
           found->run.columns * M * sizeof(double));
    for (size_t g = 0; g < count; g++)
        chosen[g] = self->phi.at ? choose_pool(self, &groups[g], mat(found->gram + g * M * M, M, M))
                                 : POOLS;
    if (self->phi.at)
        comm_broadcast(self->table->job->ranks, chosen, count * sizeof *chosen);
    for (size_t g = 0; g < count; g++) {
        const int64_t k = chosen[g];
        const matrix own = mat(found->gram + g * M * M, M, M);
        const double gamma = largest_gamma(self->table, &groups[g]);
        leverage_rows_take(&self->leverage, self->table, &groups[g], k == POOLS ? (matrix){0} : own,
                           gamma);
        if (k == POOLS) {
            chosen[g] = take_position(self);
            matrix_copy(own, inverse_at(self, chosen[g]));
            continue;
        }
        if (self->pooled[k] == 0)
            self->pooled[k] = 1 + take_position(self);
        chosen[g] = self->pooled[k] - 1;
        self->gamma[k] = fmax(self->gamma[k], gamma);
    }
}

/* B = I + gamma share Phi */
void collection_finish(collection *self) {
    for (size_t k = 0; k < POOLS; k++) {
        if (self->pooled[k] == 0)
            continue;
        const matrix factor = inverse_factor(self, self->gamma[k] / pow(POOL_STEP, (double)k));
        matrix_multiply(1, transposed(factor), factor, 0, inverse_at(self, self->pooled[k] - 1));
    }
}
