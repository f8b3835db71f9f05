#include "models/linear/verdict/symmetry.h"

#include "base/numbers.h"
#include "base/random.h"
#include "linalg/decompose.h"
#include "models/linear/verdict/draws.h"
#include "models/linear/verdict/panel.h"
#include "models/linear/verdict/tridiagonal.h"

#define LEAST_EIGENVALUE 1e-10 /* of the largest: the inputs do not span the directions below */
#define NOISE_MARGIN 2.0       /* over n: raises the noises, since they are only estimates */
/* With few rows, part of a hidden input passes for noise. By simulation, it must then be stronger
 * by 1 + (this / n)^2. */
#define MASKING_ROWS 20.0
#define REPEAT_MARGIN 1.25 /* on the noise that the repeats show */
#define LEAST_INPUT_NOISE 1e-6
enum { HALVINGS = 8 }; /* of the range of its logarithm */

typedef struct {
    panel rows;
    double *axes, *D, *turned; /* [n, n] */
    double *XY, *of_outputs;   /* X Y' and X diag(noise) X' [n, n] */
    double *of_inputs;         /* Y V Y' [n, n] */
    double *variances;         /* w [n] */
    double *drive;             /* [n]: the variance of X f along each axis, at a strength of 1 */
    double *hidden;            /* [n] */
    tridiagonal drawn;
    double *tops, *strengths; /* [NULL_DRAWS], [POWER_DRAWS] */
} tester;

static tester tester_create(const problem *job, global_row rows, pool *memory) {
    const panel taken = panel_create(job, rows, memory);
    const size_t n = taken.rows;
    return (tester){.rows = taken,
                    .axes = pool_doubles(memory, n, n),
                    .D = pool_doubles(memory, n, n),
                    .turned = pool_doubles(memory, n, n),
                    .XY = pool_doubles(memory, n, n),
                    .of_outputs = pool_doubles(memory, n, n),
                    .of_inputs = pool_doubles(memory, n, n),
                    .variances = pool_doubles(memory, n, 1),
                    .drive = pool_doubles(memory, n, 1),
                    .hidden = pool_doubles(memory, n, 1),
                    .drawn = {.entries = pool_doubles(memory, n, 1)},
                    .tops = pool_doubles(memory, NULL_DRAWS, 1),
                    .strengths = pool_doubles(memory, POWER_DRAWS, 1)};
}

/* Sets both tables to a mean square of 1, so that products of four entries stay in range.
 * Collective.
 */
static void normalize(const panel *rows, const comm *ranks) {
    const size_t entries = rows->units.count * rows->rows;
    const matrix tables[] = {rows->X, rows->Y};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        double squares = vector_dot(tables[i].at, tables[i].at, entries);
        comm_sum(ranks, &squares, 1);
        const double mean = squares / ((double)rows->units.total * (double)rows->rows);
        matrix_scale(mean > 0 ? 1 / sqrt(mean) : 0, tables[i]);
        if (tables[i].at == rows->Y.at)
            matrix_scale(mean > 0 ? 1 / mean : 0, mat(rows->noise, 1, rows->units.count));
    }
}

typedef enum { OUTPUT_NOISE, OUTPUT_VARIANCE, MOST_INPUT_NOISE, INPUT_VARIANCE } weighing;

/* An input's noise reaches its own output through the unit's own gain, so it is bounded by that
 * output's noise, as well as by the repeats. */
static double weight_of(const panel *rows, const test_data *from, weighing by, size_t unit) {
    if (by == OUTPUT_NOISE || by == OUTPUT_VARIANCE)
        return by == OUTPUT_NOISE ? rows->noise[unit] : panel_variance(rows, rows->Y, unit);
    const double all = panel_variance(rows, rows->X, unit);
    if (by == INPUT_VARIANCE)
        return all;
    const repeat_noise *repeated = from->repeated;
    const double share = repeated->freedom > 0 ? repeated->of_inputs[rows->units.first + unit] : 0;
    return fmin(share > 0 ? fmin(REPEAT_MARGIN * share, 1) * all : all,
                rows->noise[unit] / square(rows->own_gain[unit]));
}

/* sum_i weight_i x_i x_i' for a weight of the outputs, and sum_i weight_i y_i y_i' for one of the
 * inputs. Collective. */
static void sum_units(const panel *rows, const test_data *from, weighing by, matrix sum) {
    const size_t n = rows->rows;
    const matrix table = by == OUTPUT_NOISE || by == OUTPUT_VARIANCE ? rows->X : rows->Y;
    matrix_zero(sum);
    for (size_t first = 0; first < rows->units.count; first += PANEL_BLOCK) {
        const matrix block = mat(rows->blocks, min_size(PANEL_BLOCK, rows->units.count - first), n);
        for (size_t i = 0, unit = first; i < block.rows; i++, unit++)
            matrix_copy_scaled(sqrt(weight_of(rows, from, by, unit)), matrix_rows(table, unit, 1),
                               matrix_rows(block, i, 1));
        matrix_gram(1, transposed(block), 1, sum);
    }
    comm_sum(from->job->ranks, sum.at, n * n);
    matrix_mirror(sum);
}

/* A = V A V', where V has the axes in its rows. */
static void rotate(const tester *self, matrix A) {
    const matrix V = mat(self->axes, A.rows, A.rows), half = mat(self->turned, A.rows, A.rows);
    matrix_multiply(1, V, A, 0, half);
    matrix_multiply(1, half, transposed(V), 0, A);
}

/* Sets the axes and their variances, which include the margin. False if the inputs do not vary. */
static bool find_axes(const tester *self) {
    const size_t n = self->rows.rows;
    const double margin = 1 + NOISE_MARGIN / (double)panel_freedom(&self->rows);
    if (!matrix_eigen(mat(self->axes, n, n), self->variances) || !(self->variances[0] > 0))
        return false;
    const double least = LEAST_EIGENVALUE * self->variances[0];
    for (size_t j = 0; j < n; j++)
        self->variances[j] = margin * fmax(self->variances[j], least);
    return true;
}

/* The squares of the whitened D's largest singular value, and of its typical other entry. */
static bool measure_asymmetry(const tester *self, matrix XY, double *top, double *typical) {
    const size_t n = XY.rows;
    const matrix D = mat(self->turned, n, n);
    rotate(self, XY);
    for (size_t j = 0; j < n; j++)
        for (size_t k = 0; k < n; k++)
            D.at[j * n + k] = (XY.at[j * n + k] - XY.at[k * n + j]) /
                              sqrt(self->variances[j] + self->variances[k]);
    matrix_gram(1, D, 0, XY);
    const double squares = matrix_trace(XY), size = (double)panel_freedom(&self->rows);
    if (!matrix_leading_eigen(XY, top, self->hidden))
        return false;
    *typical = fmax(squares - 2 * *top, 0) / ((size - 2) * (size - 4));
    return true;
}

/* One simulated D, with a hidden input whose strength is yet to be chosen. */
typedef struct {
    tridiagonal *drawn;
    double signal;        /* its squared singular value at a strength of 1 */
    double along, across; /* the first entry's noise: with the signal, and squared, beside it */
    double critical;
} spiked_draw;

static bool is_found(void *context, double strength) {
    const spiked_draw *it = context;
    it->drawn->entries[0] = square(sqrt(strength * it->signal) + it->along) + it->across;
    return tridiagonal_top_exceeds(it->drawn, it->critical);
}

/* |X f z' - z f'X'|^2 / 2 after whitening, for a random f and z, less the terms that cancel. */
static double draw_signal(const tester *self, size_t draw) {
    const size_t n = panel_freedom(&self->rows);
    double signal = 0;
    for (size_t k = 0; k < n; k++)
        self->hidden[k] = square(random_normal(VERDICT_SEED, STREAM_PLANTED, draw, n + k));
    for (size_t j = 0; j < n; j++) {
        double sum = 0;
        for (size_t k = 0; k < n; k++)
            sum += k == j ? 0 : self->hidden[k] / (self->variances[j] + self->variances[k]);
        signal +=
            sum * self->drive[j] * square(random_normal(VERDICT_SEED, STREAM_PLANTED, draw, j));
    }
    return signal;
}

/* Where the noises were overestimated, D's entries are below 1, and help a signal less. */
static double find_detectable(tester *self, double typical) {
    const size_t size = panel_freedom(&self->rows);
    const double level = fmax(fmin(typical, 1), LEAST_EIGENVALUE);
    const double masking = 1 + square(MASKING_ROWS / (double)size);
    spiked_draw it = {.drawn = &self->drawn, .critical = draws_critical_value(self->tops) / level};
    for (size_t draw = 0; draw < POWER_DRAWS; draw++) {
        tridiagonal_draw_antisymmetric(&self->drawn, size, draw);
        it.signal = draw_signal(self, draw) / (level * masking);
        it.along = random_normal(VERDICT_SEED, STREAM_NULL_FACTORS, draw, 0);
        it.across = random_chi_square(VERDICT_SEED, STREAM_NULL_FACTORS, draw, 1, size - 2);
        self->strengths[draw] = draws_least_strength(is_found, &it);
    }
    return draws_detectable_share(self->strengths);
}

/* With `level` times self->of_inputs for the inputs' noise. False if there is nothing to test. */
static bool test_at(tester *self, double level, double *p_value, double *typical) {
    const size_t n = self->rows.rows;
    const matrix axes = mat(self->axes, n, n), XY = mat(self->D, n, n);
    matrix_copy(mat(self->of_outputs, n, n), axes);
    matrix_add(level, mat(self->of_inputs, n, n), axes);
    matrix_copy(mat(self->XY, n, n), XY);
    double top;
    if (!find_axes(self) || !measure_asymmetry(self, XY, &top, typical))
        return false;
    *p_value = draws_p_value(self->tops, top);
    return true;
}

/* From the sums over units. It leaves `out` alone if there is nothing to test. Local. */
static void conclude(tester *self, matrix drive, evidence *out) {
    const size_t n = self->rows.rows;
    for (size_t draw = 0; draw < NULL_DRAWS; draw++) {
        tridiagonal_draw_antisymmetric(&self->drawn, panel_freedom(&self->rows), draw);
        self->tops[draw] = tridiagonal_top(&self->drawn);
    }
    double typical, noisy_p = 1;
    if (!test_at(self, 0, &out->plain_p, &typical))
        return;
    rotate(self, drive);
    for (size_t j = 0; j < n; j++)
        self->drive[j] = fmax(drive.at[j * n + j], 0);
    out->detectable = find_detectable(self, typical);
    out->p_value = out->plain_p;
    if (out->plain_p < VERDICT_BORDERLINE && test_at(self, 1, &noisy_p, &typical))
        out->p_value = fmax(out->plain_p, noisy_p);
}

/* The least share of noise, alike in all inputs, that leaves no finding. Local. */
static void find_needed_noise(tester *self, evidence *out) {
    double low = LEAST_INPUT_NOISE, high = 1;
    for (int halving = 0; halving < HALVINGS; halving++) {
        const double middle = sqrt(low * high);
        double p_value = 1, typical;
        test_at(self, middle, &p_value, &typical);
        *(p_value > VERDICT_LEVEL ? &high : &low) = middle;
    }
    out->input_noise = high;
    out->noise_would_do = high < 1;
}

static status test_with(const test_data *from, pool *passing, evidence *out, failure *error) {
    const comm *ranks = from->job->ranks;
    tester self = tester_create(from->job, from->rows, passing);
    TRY(comm_check_pool(ranks, passing, error));
    panel *rows = &self.rows;
    const size_t n = rows->rows;
    TRY(panel_gather(rows, from, error));
    *out = evidence_of_nothing(rows->varying);
    if (rows->varying < 2)
        return STATUS_OK;
    normalize(rows, ranks);
    TRY(panel_find_noise(rows, from->job, error));
    const matrix XY = mat(self.XY, n, n), drive = mat(rows->square, n, n);
    sum_units(rows, from, OUTPUT_NOISE, mat(self.of_outputs, n, n));
    sum_units(rows, from, OUTPUT_VARIANCE, drive);
    sum_units(rows, from, MOST_INPUT_NOISE, mat(self.of_inputs, n, n));
    matrix_multiply(1, transposed(rows->X), rows->Y, 0, XY);
    comm_sum(ranks, XY.at, n * n);
    conclude(&self, drive, out);
    sum_units(rows, from, INPUT_VARIANCE, mat(self.of_inputs, n, n));
    if (out->plain_p < VERDICT_BORDERLINE)
        find_needed_noise(&self, out);
    out->confirmed = out->p_value <= VERDICT_LEVEL;
    return STATUS_OK;
}

status symmetry_test(const test_data *from, evidence *out, failure *error) {
    pool passing = {0};
    const status result = test_with(from, &passing, out, error);
    pool_free(&passing);
    return result;
}

double symmetry_bytes(const problem *job) {
    pool untouched = {0};
    tester_create(job, problem_data(job)->rows.total, &untouched);
    const double bytes = untouched.bytes;
    pool_free(&untouched);
    return bytes;
}
