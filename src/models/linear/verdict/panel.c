/* The outputs less each unit's own input are a few shared patterns over the rows, plus noise. So a
 * unit's noise is at most what the other units cannot predict of it, and a row's likewise. */
#include "models/linear/verdict/panel.h"

#include <string.h>

#include "base/numbers.h"
#include "linalg/decompose.h"

/* Each round lowers the noises towards their fixed point. Later ones also change the rows. */
enum { FIRST_MIXING_ROUND = 3, FIRST_WEIGHING_ROUND = 7, ROUNDS = 14 };
#define MOST_AUTOCORRELATION 0.95
/* A shared pattern is halved when it is so many times stronger than noise. With less, the filter
 * would also take out the noise's own patterns, and leave too few to measure it by. */
#define RIDGE 4.0
#define LEAST_NOISE_SHARE 1e-10 /* of a unit's variance, so that the filter can be factored */

panel panel_create(const problem *job, global_row rows, pool *memory) {
    const size_t n = rows < PANEL_ROWS ? rows : PANEL_ROWS;
    const shard units = comm_shard(job->ranks, problem_data(job)->columns);
    return (panel){.rows = n,
                   .units = units,
                   .X = mat(pool_doubles(memory, units.count, n), units.count, n),
                   .Y = mat(pool_doubles(memory, units.count, n), units.count, n),
                   .known = mat(pool_doubles(memory, n, n), 0, n),
                   .noise = pool_doubles(memory, units.count, 1),
                   .own_gain = pool_doubles(memory, units.count, 1),
                   .filter = pool_doubles(memory, n, n),
                   .square = pool_doubles(memory, n, n),
                   .blocks = pool_doubles(memory, (size_t)3 * PANEL_BLOCK, n),
                   .row_sums = pool_doubles(memory, n + 2, 1)};
}

static matrix block_of(const panel *self, size_t which, size_t units) {
    return mat(self->blocks + which * PANEL_BLOCK * self->rows, units, self->rows);
}

static double *line_of(matrix A, size_t row) {
    return A.at + row * A.stride;
}

static void take_out_known(const panel *self, matrix table) {
    for (size_t first = 0; first < table.rows; first += PANEL_BLOCK) {
        const matrix block = matrix_rows(table, first, min_size(PANEL_BLOCK, table.rows - first));
        const matrix along = mat(self->blocks, block.rows, self->known.rows);
        matrix_multiply(1, block, transposed(self->known), 0, along);
        matrix_multiply(-1, along, self->known, 1, block);
    }
}

/* The second pass corrects the rounding of a large mean. Collective. */
static status centre(const panel *self, const comm *ranks, failure *error) {
    const bool done = matrix_orthonormalize_rows(self->known);
    TRY(comm_agree(
        ranks, done ? STATUS_OK : BREAK_DOWN(error, "the verdict cannot centre the rows"), error));
    for (int pass = 0; pass < 2; pass++) {
        take_out_known(self, self->X);
        take_out_known(self, self->Y);
    }
    return STATUS_OK;
}

/* Makes one linear change to the known rows and to every unit of both tables. */
static void change_rows(const panel *self, void (*change)(double *line, size_t n, const double *by),
                        const double *by) {
    const matrix tables[] = {self->known, self->X, self->Y};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (size_t line = 0; line < tables[i].rows; line++)
            change(line_of(tables[i], line), self->rows, by);
}

/* `before` counts the rows in use on earlier ranks. Collective. */
static matrix gather_block(const panel *self, const test_data *from, global_row before,
                           const table *source, size_t first) {
    const size_t m = from->units, n = self->rows;
    const matrix block = block_of(self, 0, min_size(PANEL_BLOCK, m - first));
    global_row index = before;
    matrix_zero(block);
    for (size_t row = 0; row < source->rows.count; index += from->uses_row[row++]) {
        const size_t slot = index * n / from->rows;
        if (!from->uses_row[row] || (index + 1) * n / from->rows == slot)
            continue;
        for (size_t i = 0; i < block.rows; i++)
            line_of(block, i)[slot] = source->values[row * m + first + i];
    }
    comm_sum(from->job->ranks, block.at, block.rows * n);
    return block;
}

/* A unit that takes no part stays 0. Collective. */
static void gather_table(panel *self, const test_data *from, global_row before, table_role role,
                         matrix to) {
    for (size_t first = 0; first < from->units; first += PANEL_BLOCK) {
        const matrix block =
            gather_block(self, from, before, problem_table(from->job, role), first);
        for (size_t unit = first; unit < first + block.rows; unit++) {
            const matrix line = matrix_rows(block, unit - first, 1);
            if (from->lacks_output[unit] && role == TABLE_INPUTS)
                matrix_copy(line, matrix_rows(self->known, self->known.rows++, 1));
            if (shard_holds(self->units, unit) && !from->lacks_output[unit] &&
                !from->is_duplicate[unit] && !from->is_constant[unit])
                matrix_copy(line, matrix_rows(to, unit - self->units.first, 1));
        }
    }
}

status panel_gather(panel *self, const test_data *from, failure *error) {
    const comm *ranks = from->job->ranks;
    size_t used = 0;
    for (size_t row = 0; row < problem_data(from->job)->rows.count; row++)
        used += from->uses_row[row];
    const global_row before = comm_shard_of_counts(ranks, used).first;
    self->known.rows = 1;
    for (size_t row = 0; row < self->rows; row++)
        self->known.at[row] = 1;
    gather_table(self, from, before, TABLE_INPUTS, self->X);
    gather_table(self, from, before, TABLE_DATA, self->Y);
    TRY(centre(self, ranks, error));
    uint64_t varying = 0;
    for (size_t unit = 0; unit < self->units.count; unit++) {
        self->noise[unit] = panel_variance(self, self->Y, unit);
        varying += self->noise[unit] > 0;
    }
    comm_sum_integers(ranks, &varying, 1);
    self->varying = varying;
    return STATUS_OK;
}

/* z = (y - own gain x) / sqrt(RIDGE m noise), for the units from `first` on. */
static matrix standardize(const panel *self, size_t first) {
    const matrix Z = block_of(self, 0, min_size(PANEL_BLOCK, self->units.count - first));
    for (size_t i = 0, unit = first; i < Z.rows; i++, unit++) {
        const double spread = sqrt(RIDGE * (double)self->varying * self->noise[unit]);
        matrix_copy(matrix_rows(self->Y, unit, 1), matrix_rows(Z, i, 1));
        vector_add(-self->own_gain[unit], line_of(self->X, unit), self->rows, line_of(Z, i));
        matrix_scale(spread > 0 ? 1 / spread : 0, matrix_rows(Z, i, 1));
    }
    return Z;
}

/* Q = (I + Z'Z)^-1, less its part along the known rows. Collective, but may be false on one rank
 * alone. */
static bool find_filter(const panel *self, const comm *ranks) {
    const size_t n = self->rows;
    const matrix L = mat(self->square, n, n), Q = mat(self->filter, n, n);
    matrix_zero(L);
    for (size_t first = 0; first < self->units.count; first += PANEL_BLOCK)
        matrix_gram(1, transposed(standardize(self, first)), 1, L);
    comm_sum(ranks, L.at, n * n);
    matrix_add_to_diagonal(1, L);
    if (!matrix_cholesky(L))
        return false;
    matrix_triangular_invert(L);
    matrix_multiply(1, transposed(L), L, 0, Q);
    matrix_multiply(-1, transposed(self->known), self->known, 1, Q);
    return true;
}

/* A ridge regression on the other units leaves e = Q z / (1 - z'Q z) of this one, and e_n / Q_nn of
 * an entry whose row is left out too. `e` comes as Q z, and `f` is Q x. */
static void measure_unit(panel *self, size_t unit, const double *z, double *e, const double *f,
                         double freedom) {
    const size_t n = self->rows;
    const double spread = sqrt(RIDGE * (double)self->varying * self->noise[unit]);
    const double left_out = spread / fmax(1 - vector_dot(e, z, n), LEAST_NOISE_SHARE);
    const double input = vector_dot(f, f, n), gain = input > 0 ? vector_dot(f, e, n) / input : 0;
    self->own_gain[unit] += gain * spread;
    vector_add(-gain, f, n, e);
    self->noise[unit] = fmax(square(left_out) * vector_dot(e, e, n) / freedom,
                             LEAST_NOISE_SHARE * panel_variance(self, self->Y, unit));
    for (size_t row = 0; row < n; row++)
        e[row] /= fmax(self->filter[row * n + row], LEAST_NOISE_SHARE);
    const double squares = vector_dot(e, e, n);
    if (!(squares > 0))
        return;
    for (size_t row = 0; row < n; row++)
        self->row_sums[row] += square(e[row]) / squares;
    self->row_sums[n] += vector_dot(e, e + 1, n - 1) / squares;
    self->row_sums[n + 1]++;
}

/* Sets the noises. Sums over units each row's share of their errors, the errors' correlation
 * between neighbouring rows, and 1. Collective. */
static void measure_units(panel *self, const comm *ranks) {
    const size_t n = self->rows;
    const matrix Q = mat(self->filter, n, n);
    const double freedom = vector_dot(Q.at, Q.at, n * n) * (1 - 1 / (double)panel_freedom(self));
    memset(self->row_sums, 0, (n + 2) * sizeof *self->row_sums);
    for (size_t first = 0; first < self->units.count; first += PANEL_BLOCK) {
        const matrix Z = standardize(self, first);
        const matrix E = block_of(self, 1, Z.rows), F = block_of(self, 2, Z.rows);
        matrix_multiply(1, Z, Q, 0, E);
        matrix_multiply(1, matrix_rows(self->X, first, Z.rows), Q, 0, F);
        for (size_t i = 0; i < Z.rows; i++)
            if (self->noise[first + i] > 0)
                measure_unit(self, first + i, line_of(Z, i), line_of(E, i), line_of(F, i), freedom);
    }
    comm_sum(ranks, self->row_sums, n + 2);
}

/* Undoes v_n - rho v_(n-1) for the first rho, and does it for the second. */
static void remix(double *line, size_t n, const double *rho) {
    line[0] /= sqrt(1 - square(rho[0]));
    for (size_t row = 1; row < n; row++)
        line[row] += rho[0] * line[row - 1];
    for (size_t row = n - 1; row > 0; row--)
        line[row] -= rho[1] * line[row - 1];
    line[0] *= sqrt(1 - square(rho[1]));
}

/* Centring alone gives neighbouring errors a correlation of -1 / n. */
static void mix_rows(panel *self) {
    const size_t n = self->rows;
    const double left = self->row_sums[n] / fmax(self->row_sums[n + 1], 1) + 1 / (double)n;
    const double next =
        fmax(-MOST_AUTOCORRELATION, fmin(self->autocorrelation + left, MOST_AUTOCORRELATION));
    change_rows(self, remix, (double[]){self->autocorrelation, next});
    self->autocorrelation = next;
}

static void weigh(double *line, size_t n, const double *weights) {
    for (size_t row = 0; row < n; row++)
        line[row] *= weights[row];
}

/* The rows' errors vary by 2 / m by chance, so only the excess over that is believed. */
static void weigh_rows(panel *self) {
    const size_t n = self->rows;
    const double units = self->row_sums[n + 1];
    double *level = self->row_sums, variance = 0;
    if (units == 0)
        return;
    for (size_t row = 0; row < n; row++) {
        level[row] *= (double)n / units;
        variance += square(level[row] - 1) / (double)n;
    }
    const double belief = 1 - 2 / fmax(units * variance, 2);
    for (size_t row = 0; row < n; row++)
        level[row] = 1 / sqrt(1 + belief * (level[row] - 1));
    change_rows(self, weigh, level);
}

status panel_find_noise(panel *self, const problem *job, failure *error) {
    for (int round = 0; round < ROUNDS; round++) {
        TRY(verdict_check_stop(job, error));
        if (round >= FIRST_WEIGHING_ROUND)
            weigh_rows(self);
        else if (round >= FIRST_MIXING_ROUND)
            mix_rows(self);
        TRY(centre(self, job->ranks, error));
        const bool done = find_filter(self, job->ranks);
        TRY(comm_agree(job->ranks,
                       done ? STATUS_OK : BREAK_DOWN(error, "the verdict cannot measure the noise"),
                       error));
        measure_units(self, job->ranks);
    }
    return STATUS_OK;
}
