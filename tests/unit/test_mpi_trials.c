/* However an array with three axes is ordered and cut into reads, each rank gets its own rows. */
#include "base/numbers.h"
#include "io/formats/trials.h"
#include "support_mpi.h"

/* A cell holds its own place in the file. */
static bool read_run(const void *context, uint64_t first, size_t count, double *entries) {
    const uint64_t *extents = context;
    for (size_t i = 0; i < count; i++)
        entries[i] = (double)(first + i);
    return first + count <= extents[0] * extents[1] * extents[2];
}

static bool read_box(const void *context, const array_box *box, double *entries) {
    const uint64_t *extents = context;
    for (uint64_t i = box->first[0]; i < box->first[0] + box->count[0]; i++)
        for (uint64_t j = box->first[1]; j < box->first[1] + box->count[1];
             j++, entries += box->count[2])
            if (!read_run(extents, (i * extents[1] + j) * extents[2] + box->first[2], box->count[2],
                          entries))
                return false;
    return true;
}

static void check_rows(const char *axes, trial_array array) {
    const table_request request = {.ranks = &world, .source = "x", .axes = axes};
    table rows = {0};
    trial_reading reading;
    failure error;
    assert_int_equal(trials_allocate(&request, array, &rows, &reading, &error), STATUS_OK);
    assert_true(trials_fill(&reading, &rows));
    const uint64_t step[] = {array.extents[1] * array.extents[2], array.extents[2], 1};
    const int *axis = reading.axis_of;
    assert_int_equal(rows.bins, array.extents[axis[AXIS_TIME]]);
    for (size_t n = 0; n < rows.rows.count; n++) {
        const global_row row = rows.rows.first + n;
        const uint64_t start =
            row / rows.bins * step[axis[AXIS_TRIAL]] + row % rows.bins * step[axis[AXIS_TIME]];
        for (size_t d = 0; d < rows.columns; d++)
            assert_near(table_entry(&rows, n, d), (double)(start + d * step[axis[AXIS_UNIT]]), 0);
    }
    table_free(&rows);
}

static void gives_each_rank_its_rows(void **state) {
    (void)state;
    static const char *const orders[] = {"trial,time,unit", "trial,unit,time", "time,trial,unit",
                                         "time,unit,trial", "unit,trial,time", "unit,time,trial"};
    static const uint64_t shapes[][AXES] = {
        {5, 7, 3}, {1, 13, 2}, {11, 1, 2}, {2, 3, 17}, {1, 1, 1}};
    static const size_t sizes[] = {0, 2, 8, 50, 1000};
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        for (size_t j = 0; j < COUNT_OF(shapes); j++) {
            for (size_t k = 0; k < COUNT_OF(sizes); k++) {
                trial_array array = {.extents = {shapes[j][0], shapes[j][1], shapes[j][2]},
                                     .most_chunks = sizes[k],
                                     .read_run = read_run,
                                     .context = shapes[j]};
                check_rows(orders[i], array);
                array.read_run = NULL;
                array.read_box = read_box;
                array.chunk[0] = array.chunk[2] = 2;
                array.chunk[1] = 3;
                check_rows(orders[i], array);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(gives_each_rank_its_rows)};
    return cmocka_run_group_tests(tests, begin_ranks, end_ranks);
}
