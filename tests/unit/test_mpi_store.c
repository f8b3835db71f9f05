/* A write that is given up, at any piece. */
#include <unistd.h>

#include "io/files.h"
#include "io/store.h"
#include "support_mpi.h"

enum { ROWS = 300, COLUMNS = 1000 }; /* five chunks */

static const char *const PATH = "watched.h5";

static bool stops_when_spent(void *pieces_left, double fraction_done) {
    assert_true(fraction_done >= 0 && fraction_done < 1);
    return (*(int *)pieces_left)-- <= 0;
}

static status write_entries(double value, int pieces) {
    bundle arrays = {0};
    failure error;
    const shard rows = shard_even(ROWS, world.rank, world.size);
    const double *entries = draw(&arrays.memory, 0, rows.count * COLUMNS, value, value);
    bundle_put_rows(&arrays, "cells", entries, rows, COLUMNS);
    const status result = store_write_watched(
        &world, PATH, (store_watch){stops_when_spent, &pieces}, &arrays, &error);
    bundle_free(&arrays);
    return result;
}

static void assert_file_holds(double value) {
    bundle arrays = {0};
    failure error;
    store_file file;
    assert_int_equal(store_open(PATH, &file, NULL, &error), STATUS_OK);
    assert_int_equal(store_read(&file, "cells", NULL, &arrays, &error), STATUS_OK);
    store_close(&file);
    const double *entries = bundle_doubles(&arrays, "cells");
    for (size_t i = 0; i < (size_t)ROWS * COLUMNS; i++)
        assert_near(entries[i], value, 0);
    bundle_free(&arrays);
}

static void leaves_the_old_file_and_no_draft(void **state) {
    (void)state;
    assert_int_equal(write_entries(1, 5), STATUS_OK);
    for (int pieces = 0; pieces < 5; pieces++) {
        assert_int_not_equal(write_entries(2, pieces), STATUS_OK);
        assert_int_not_equal(access(file_draft(PATH).text, F_OK), 0);
        assert_file_holds(1);
        comm_least(&world, 0); /* all have looked before the next write */
    }
    assert_int_equal(write_entries(2, 5), STATUS_OK);
    assert_file_holds(2);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(leaves_the_old_file_and_no_draft)};
    return cmocka_run_group_tests(tests, begin_ranks, end_ranks);
}
