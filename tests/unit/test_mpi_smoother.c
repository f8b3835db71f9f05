/* The Kalman smoother across ranks, against the dense posterior of all rows together. */
#include "support_mpi.h"

#include "base/random.h"
#include "linalg/matrix.h"
#include "models/gp/time/smoother.h"

enum { ROWS = 11, DIMS = 3, ALL = ROWS * DIMS, LENGTH = DIMS * (DIMS + 1) };

static const double TIMESCALE[DIMS] = {0, 1.5, 40};

static double time_of(size_t row) {
    return (double)row + 0.4 * sin((double)row);
}

/* Of rank 1 or 2, and none in every fourth row. */
static void evidence_of(size_t row, double *out) {
    double factor[2][DIMS];
    for (size_t i = 0; i < 2 * DIMS; i++)
        factor[i / DIMS][i % DIMS] = row % 4 == 3 ? 0 : 2 * random_normal(1, STREAM_START, row, i);
    const matrix F = mat(factor[0], 1 + row % 2, DIMS);
    matrix_multiply(1, transposed(F), F, 0, mat(out, DIMS, DIMS));
    for (size_t q = 0; q < DIMS; q++)
        out[DIMS * DIMS + q] = factor[0][q];
}

static void invert(matrix A, pool *memory) {
    const matrix L = mat(pool_doubles(memory, ALL, ALL), ALL, ALL);
    matrix_copy(A, L);
    assert_true(matrix_cholesky(L));
    matrix_triangular_invert(L);
    matrix_multiply(1, transposed(L), L, 0, A);
}

static void dense_posterior(const double *sequence, matrix covariance, double *mean, pool *memory) {
    double pull[ALL], evidence[LENGTH];
    for (size_t i = 0; i < ALL; i++)
        for (size_t j = i % DIMS; j < ALL; j += DIMS)
            if (sequence[i / DIMS] == sequence[j / DIMS])
                covariance.at[i * ALL + j] =
                    i == j
                        ? 1
                        : exp(-fabs(time_of(i / DIMS) - time_of(j / DIMS)) / TIMESCALE[i % DIMS]);
    invert(covariance, memory);
    for (size_t n = 0; n < ROWS; n++) {
        evidence_of(n, evidence);
        matrix_add(1, mat(evidence, DIMS, DIMS),
                   mat_strided(covariance.at + n * DIMS * (ALL + 1), DIMS, DIMS, ALL));
        matrix_copy(mat(evidence + LENGTH - DIMS, 1, DIMS), mat(pull + n * DIMS, 1, DIMS));
    }
    invert(covariance, memory);
    matrix_multiply(1, covariance, mat(pull, ALL, 1), 0, mat(mean, ALL, 1));
}

/* Of four ranks, the second has no rows. */
static void check_sequences(const double *sequence) {
    pool memory = {0};
    const size_t count =
        world.size < 4 ? comm_shard(&world, ROWS).count : (size_t[]){4, 0, 2, 5}[world.rank];
    const shard rows = comm_shard_of_counts(&world, count);
    double time[ROWS], mean[ALL], precision[DIMS * DIMS], moments[LENGTH];
    for (size_t n = 0; n < ROWS; n++)
        time[n] = time_of(n);
    dataset tables = {0};
    *dataset_add(&tables, TABLE_TIME) = (table){.rows = rows, .values = time + rows.first};
    *dataset_add(&tables, TABLE_SEQUENCE) =
        (table){.rows = rows, .values = (double *)sequence + rows.first};
    links chain;
    failure error;
    assert_int_equal(
        links_open(&(problem){.ranks = &world, .tables = &tables}, &memory, &chain, &error),
        STATUS_OK);
    smoother filter = smoother_create(&chain, DIMS, TIMESCALE, &memory);
    for (size_t n = 0; n < count; n++)
        evidence_of(rows.first + n, filter.evidence + n * LENGTH);
    smoother_run(&filter);
    const matrix covariance = mat(pool_doubles(&memory, ALL, ALL), ALL, ALL);
    dense_posterior(sequence, covariance, mean, &memory);
    for (size_t n = 0; n < count; n++) {
        const size_t first = (rows.first + n) * DIMS;
        smoother_posterior(&filter, n, precision, moments);
        for (size_t q = 0; q < DIMS; q++) {
            assert_true(fabs(moments[LENGTH - DIMS + q] - mean[first + q]) < 1e-10);
            for (size_t r = 0; r < DIMS; r++)
                assert_true(fabs(moments[q * DIMS + r] -
                                 covariance.at[(first + q) * ALL + first + r]) < 1e-10);
        }
    }
    pool_free(&memory);
}

static void one_recording_passes_through_all_ranks(void **unused) {
    (void)unused;
    check_sequences((double[ROWS]){0});
}

static void sequences_end_inside_ranks_and_between_them(void **unused) {
    (void)unused;
    check_sequences((double[ROWS]){0, 0, 1, 1, 1, 1, 2, 3, 3, 3, 3});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_recording_passes_through_all_ranks),
        cmocka_unit_test(sequences_end_inside_ranks_and_between_them)};
    return cmocka_run_group_tests(tests, begin_ranks, end_ranks);
}
