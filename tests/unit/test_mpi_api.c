/* The public API, on uneven shards with an empty first rank. */
#include <string.h>

#include "ardent.h"
#include "support_mpi.h"

enum { N = 60, D = 4 };
static double X[N][D], Y[N][D];

static ardent_table share_of(double rows[N][D]) {
    const shard mine = world.size == 1   ? comm_shard(&world, N)
                       : world.rank == 0 ? (shard){0}
                                         : shard_even(N, world.rank - 1, world.size - 1);
    return (ardent_table){mine.count ? rows[mine.first] : NULL, mine.count, D};
}

/* Y = 2 X plus a little noise, and X lies near a curve. */
static ardent_context *begin(MPI_Comm communicator, const char *model, const char *budget) {
    for (size_t n = 0; n < N; n++)
        for (size_t d = 0; d < D; d++) {
            X[n][d] = sin(random_normal(1, STREAM_START, n, 0) + (double)d) +
                      0.02 * random_normal(2, STREAM_START, n, d);
            Y[n][d] = 2 * X[n][d] + 0.02 * random_normal(3, STREAM_START, n, d);
        }
    ardent_context *context = ardent_create(communicator);
    const char *const options[][2] = {
        {"model", model},          {"max-evals", budget}, {"latent-dims", "2"},
        {"inducing", "9"},         {"hidden", "1"},       {"factors", "2"},
        {"noise-model", "shared"}, {"robust", "off"},     {"offsets", "off"}};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        assert_int_equal(ardent_set(context, options[i][0], options[i][1]), ARDENT_OK);
    return context;
}

static void every_model_fits_and_predicts(void **state) {
    (void)state;
    static const char *const models[] = {"gplvm", "sparse-gp", "linear"};
    for (size_t k = 0; k < COUNT_OF(models); k++) {
        ardent_context *context = begin(MPI_COMM_WORLD, models[k], "80");
        const ardent_table data = share_of(Y), inputs = share_of(X), *given = k ? &inputs : NULL;
        ardent_result *fitted, *predicted;
        assert_int_equal(ardent_fit(context, &data, given, &fitted), ARDENT_OK);
        assert_int_equal(ardent_predict(context, fitted, &data, given, &predicted), ARDENT_OK);
        assert_non_null(strstr(ardent_text(fitted, "summary/stop"), "evaluations"));
        assert_true(ardent_numbers(fitted, "run/evaluations").values[0] > 1);
        ardent_release(fitted);
        ardent_destroy(context);
        const ardent_table mean = ardent_numbers(predicted, "/mean");
        assert_true(mean.rows == data.rows && mean.columns == D);
        for (size_t i = 0; data.values && i < mean.rows * D; i++)
            assert_near(mean.values[i], data.values[i], 0.3);
        assert_true(!ardent_numbers(predicted, "nothing").values &&
                    !ardent_text(predicted, "mean"));
        ardent_release(predicted);
    }
}

static void preparing_leaves_the_callers_rows_alone(void **state) {
    (void)state;
    ardent_context *context = begin(MPI_COMM_WORLD, "gplvm", "5");
    double mean = 0;
    for (size_t n = 0; n < N; n++) {
        for (size_t d = 0; d < D; d++)
            Y[n][d] = d == 2 ? (double)(n * n) : (double)(n % 2);
        mean += (double)n / N;
    }
    const ardent_table data = share_of(Y);
    ardent_result *fitted, *predicted;
    assert_int_equal(ardent_set(context, "where", "a=1"), ARDENT_BAD_INPUT);
    assert_int_equal(ardent_set(context, "preprocess", "sqrt"), ARDENT_OK);
    assert_int_equal(ardent_set(context, "top-columns", "1"), ARDENT_OK);
    assert_int_equal(ardent_fit(context, &data, NULL, &fitted), ARDENT_OK);
    assert_int_equal(ardent_predict(context, fitted, &data, NULL, &predicted), ARDENT_OK);
    assert_near(ardent_numbers(fitted, "params/offset").values[0], mean, 1e-9);
    assert_true(ardent_numbers(fitted, "preparation/kept").values[0] == 2);
    assert_true(ardent_numbers(predicted, "mean").columns == 1 && Y[N - 1][2] == (N - 1) * (N - 1));
    assert_true(ardent_numbers(predicted, "accuracy/rmse").values[0] < N);
    ardent_release(fitted);
    ardent_release(predicted);
    ardent_destroy(context);
}

static void parts_are_taken_or_refused_by_name(void **state) {
    (void)state;
    ardent_context *context = begin(MPI_COMM_WORLD, "sparse-gp", "120");
    Y[N - 1][1] += 50;
    const ardent_table data = share_of(Y), inputs = share_of(X);
    ardent_result *fitted, *predicted;
    assert_int_equal(ardent_set(context, "robust", "on"), ARDENT_OK);
    assert_int_equal(ardent_set(context, "noise-model", "column"), ARDENT_OK);
    assert_int_equal(ardent_fit(context, &data, &inputs, &fitted), ARDENT_OK);
    assert_int_equal(ardent_predict(context, fitted, &data, &inputs, &predicted), ARDENT_OK);
    const ardent_table wrong = ardent_numbers(predicted, "outliers");
    assert_int_equal(ardent_numbers(fitted, "noise_sd").rows, D);
    if (world.rank == world.size - 1)
        assert_true(wrong.rows > 0 && wrong.values[2 * wrong.rows - 2] == N - 1 &&
                    wrong.values[2 * wrong.rows - 1] == 1);
    ardent_release(fitted);
    ardent_release(predicted);
    assert_int_equal(ardent_set(context, "model", "linear"), ARDENT_OK);
    assert_int_not_equal(ardent_fit(context, &data, &inputs, &fitted), ARDENT_OK);
    assert_non_null(strstr(ardent_message(context), "cannot take --robust"));
    ardent_destroy(context);
}

static void covariates_and_a_prior_mean_come_from_memory(void **state) {
    (void)state;
    static double batch[N], hour[N];
    ardent_context *context = begin(MPI_COMM_WORLD, "gplvm", "150");
    for (size_t n = 0; n < N; n++) {
        batch[n] = (double)(n % 3);
        hour[n] = 24 + 10 * random_normal(1, STREAM_START, n, 0);
        Y[n][0] += batch[n] == 1 ? 5 : 0;
    }
    const ardent_table data = share_of(Y);
    const size_t first = comm_shard_of_counts(&world, data.rows).first;
    assert_int_equal(ardent_set_table(context, "data", &data), ARDENT_BAD_INPUT);
    assert_int_equal(
        ardent_set_table(context, "covariates", &(ardent_table){batch + first, data.rows, 1}),
        ARDENT_OK);
    assert_int_equal(
        ardent_set_table(context, "prior-mean", &(ardent_table){hour + first, data.rows, 1}),
        ARDENT_OK);
    assert_int_equal(ardent_set(context, "codes", "1"), ARDENT_OK);
    assert_int_equal(ardent_set(context, "prior-sd", "0.1"), ARDENT_OK);
    ardent_result *fitted, *predicted;
    assert_int_equal(ardent_fit(context, &data, NULL, &fitted), ARDENT_OK);
    const double *effects = ardent_numbers(fitted, "covariates/effects").values;
    assert_near(effects[1] - effects[0], 5, 0.1);
    assert_int_equal(ardent_predict(context, fitted, &data, NULL, &predicted), ARDENT_OK);
    for (size_t n = 0; n < data.rows; n++)
        assert_true(fabs(ardent_numbers(predicted, "latent_mean").values[2 * n] - hour[first + n]) <
                    0.5);
    ardent_release(predicted);
    assert_int_equal(ardent_set_table(context, "covariates", NULL), ARDENT_OK);
    assert_int_equal(ardent_predict(context, fitted, &data, NULL, &predicted), ARDENT_BAD_INPUT);
    ardent_release(fitted);
    ardent_destroy(context);
}

/* A slow curve, seen by the data and by a view of one column. */
static void times_and_views_come_from_memory(void **state) {
    (void)state;
    static double hour[N], level[N];
    ardent_context *context = begin(MPI_COMM_WORLD, "gplvm", "100");
    for (size_t n = 0; n < N; n++) {
        hour[n] = 0.5 * (double)n;
        level[n] = 10 * sin(hour[n] / 3) + 0.1 * random_normal(1, STREAM_START, n, D);
        for (size_t d = 0; d < D; d++)
            Y[n][d] =
                sin(sin(hour[n] / 3) + (double)d) + 0.02 * random_normal(1, STREAM_START, n, d);
    }
    const ardent_table data = share_of(Y);
    const size_t first = comm_shard_of_counts(&world, data.rows).first;
    const ardent_table view = {level + first, data.rows, 1};
    assert_int_equal(ardent_set(context, "time", "t.csv"), ARDENT_BAD_INPUT);
    assert_int_equal(ardent_set_view(context, "a/b", &view), ARDENT_BAD_INPUT);
    assert_int_equal(ardent_set_view(context, "gone", &data), ARDENT_OK);
    assert_int_equal(ardent_set_view(context, "level", &view), ARDENT_OK);
    assert_int_equal(ardent_set_view(context, "gone", NULL), ARDENT_OK);
    assert_int_equal(ardent_set_table(context, "time", &(ardent_table){hour + first, data.rows, 1}),
                     ARDENT_OK);
    ardent_result *fitted, *predicted;
    assert_int_equal(ardent_fit(context, &data, NULL, &fitted), ARDENT_OK);
    assert_int_equal(ardent_numbers(fitted, "active_by_view").rows, 2);
    assert_true(ardent_numbers(fitted, "params/timescale").values[0] > 3);
    assert_int_equal(ardent_predict(context, fitted, NULL, NULL, &predicted), ARDENT_OK);
    for (size_t n = 0; n < data.rows; n++)
        assert_true(fabs(ardent_numbers(predicted, "mean").values[n * D] - Y[first + n][0]) < 0.1);
    ardent_release(predicted);
    assert_int_equal(ardent_set_view(context, "level", NULL), ARDENT_OK);
    assert_int_equal(ardent_predict(context, fitted, &data, NULL, &predicted), ARDENT_OK);
    for (size_t n = 0; n < data.rows; n++)
        assert_true(
            fabs(ardent_numbers(predicted, "views/level/mean").values[n] - level[first + n]) < 1);
    ardent_release(predicted);
    ardent_release(fitted);
    ardent_destroy(context);
}

static double objective_of(MPI_Comm communicator, ardent_table data) {
    ardent_context *context = begin(communicator, "gplvm", "5");
    ardent_result *fitted;
    assert_int_equal(ardent_fit(context, &data, NULL, &fitted), ARDENT_OK);
    const double value = ardent_numbers(fitted, "objective").values[0];
    ardent_release(fitted);
    ardent_destroy(context);
    return value;
}

static void the_callers_communicator_and_shards_do_not_matter(void **state) {
    (void)state;
    assert_near(objective_of(MPI_COMM_WORLD, share_of(Y)),
                objective_of(MPI_COMM_SELF, (ardent_table){Y[0], N, D}), 1e-5);
}

static int stop_at_third_step(void *calls, long long evaluations, double value) {
    return evaluations > 0 && isfinite(value) && ++*(int *)calls == 1 + 3;
}

static void one_ranks_callback_stops_all(void **state) {
    (void)state;
    ardent_context *context = begin(MPI_COMM_WORLD, "gplvm", "1000");
    const ardent_table data = share_of(Y);
    ardent_result *fitted;
    int calls = 0;
    if (world.rank == world.size - 1)
        ardent_on_progress(context, stop_at_third_step, &calls);
    assert_int_equal(ardent_fit(context, &data, NULL, &fitted), ARDENT_STOPPED);
    assert_int_equal(ardent_numbers(fitted, "trace/objective").rows, 1 + 3);
    ardent_release(fitted);
    ardent_destroy(context);
}

static void assert_refused(ardent_context *context, ardent_table data, const char *cause) {
    ardent_result *fitted;
    assert_int_equal(ardent_fit(context, &data, NULL, &fitted), ARDENT_BAD_INPUT);
    assert_null(fitted);
    assert_non_null(strstr(ardent_message(context), cause));
}

static void one_ranks_mistake_is_every_ranks_error(void **state) {
    (void)state;
    ardent_context *context = begin(MPI_COMM_WORLD, "gplvm", "5");
    const ardent_table data = share_of(Y);
    const bool last = world.rank == world.size - 1;
    ardent_result *predicted;
    assert_null(ardent_create(MPI_COMM_NULL));
    assert_int_equal(ardent_set(context, "inducng", "3"), ARDENT_BAD_INPUT);
    assert_non_null(strstr(ardent_message(context), "did you mean --inducing"));
    assert_int_equal(ardent_predict(context, NULL, &data, NULL, &predicted), ARDENT_BAD_INPUT);
    assert_refused(context, (ardent_table){data.values, data.rows, last ? 0 : D}, "columns");
    assert_refused(context, (ardent_table){last ? NULL : data.values, data.rows, D}, "null");
    assert_refused(context, (ardent_table){data.values, 0, D}, "no rows");
    Y[N - 1][2] = INFINITY;
    assert_refused(context, data, "row 60");
    ardent_destroy(context);
}

static void a_results_arrays_are_listed(void **state) {
    (void)state;
    ardent_context *context = begin(MPI_COMM_WORLD, "gplvm", "5");
    const ardent_table data = share_of(Y);
    const size_t first = comm_shard_of_counts(&world, data.rows).first;
    ardent_result *fitted;
    assert_int_equal(ardent_fit(context, &data, NULL, &fitted), ARDENT_OK);
    size_t seen = 0;
    for (size_t i = 0; i < ardent_array_count(fitted); i++) {
        const ardent_array one = ardent_array_at(fitted, i);
        assert_true(!one.is_text == (ardent_numbers(fitted, one.name).values != NULL));
        if (strcmp(one.name, "params/latent_mean") == 0)
            seen += one.is_sharded && one.axes == 2 && one.shape[0] == N && one.shape[1] == 2 &&
                    one.shape[2] == 1 && one.first_row == first && one.rows == data.rows;
        if (strcmp(one.name, "posterior/covariance") == 0)
            seen += !one.is_sharded && one.axes == 3 && one.rows == 1 && one.shape[2] == 9;
        if (strcmp(one.name, "@model") == 0)
            seen += one.is_text && one.axes == 0 && one.rows == 1;
    }
    assert_int_equal(seen, 3);
    assert_string_equal(ardent_text_at(fitted, "@model", 0), "gplvm");
    assert_null(ardent_text_at(fitted, "@model", 1));
    assert_null(ardent_text_at(fitted, "objective", 0));
    assert_null(ardent_array_at(fitted, ardent_array_count(fitted)).name);
    assert_true(ardent_array_count(NULL) == 0 && !ardent_array_at(NULL, 0).name);
    ardent_release(fitted);
    ardent_destroy(context);
}

static void decoding_a_fits_latents_gives_its_data(void **state) {
    (void)state;
    ardent_context *context = begin(MPI_COMM_WORLD, "gplvm", "80");
    const ardent_table data = share_of(Y);
    ardent_result *fitted, *decoded, *none;
    assert_int_equal(ardent_fit(context, &data, NULL, &fitted), ARDENT_OK);
    const ardent_table points = ardent_numbers(fitted, "params/latent_mean");
    assert_int_equal(ardent_decode(context, fitted, &points, &decoded), ARDENT_OK);
    for (size_t i = 0; data.values && i < data.rows * D; i++)
        assert_near(ardent_numbers(decoded, "mean").values[i], data.values[i], 0.3);
    assert_int_equal(ardent_decode(context, decoded, &points, &none), ARDENT_BAD_INPUT);
    assert_int_equal(ardent_decode(context, fitted, NULL, &none), ARDENT_BAD_INPUT);
    assert_int_equal(ardent_decode(context, fitted, &data, &none), ARDENT_BAD_INPUT);
    assert_non_null(strstr(ardent_message(context), "the model has 2 latent dimensions"));
    assert_int_equal(ardent_load(context, NULL, &none), ARDENT_BAD_INPUT);
    assert_null(none);
    ardent_release(decoded);
    ardent_release(fitted);
    ardent_destroy(context);
}

/* The last rank has all the rows. */
static ardent_status fit_sparse(ardent_context *context, ardent_sparse_table rows,
                                ardent_result **fitted) {
    const ardent_sparse_table none = {.columns = rows.columns};
    return ardent_fit_sparse(context, world.rank == world.size - 1 ? &rows : &none, NULL, fitted);
}

static void sparse_entries_come_in_any_order_and_add_up(void **state) {
    (void)state;
    static int64_t starts[N + 1];
    static int32_t indices[N][D];
    static double values[N][D];
    ardent_context *context = begin(MPI_COMM_WORLD, "gplvm", "5");
    Y[7][0] = NAN;
    for (size_t n = 0; n < N; n++) {
        starts[n + 1] = starts[n] + D;
        memcpy(indices[n], (int32_t[D]){3, 0, 3, 1}, sizeof indices[n]);
        memcpy(values[n], (double[D]){Y[n][3] / 2, Y[n][0], Y[n][3] / 2, Y[n][1]},
               sizeof values[n]);
        Y[n][2] = 0;
    }
    const ardent_table data = share_of(Y);
    ardent_result *dense, *sparse;
    assert_int_equal(ardent_fit(context, &data, NULL, &dense), ARDENT_OK);
    assert_int_equal(
        fit_sparse(context, (ardent_sparse_table){starts, indices[0], values[0], N, D}, &sparse),
        ARDENT_OK);
    assert_near(ardent_numbers(sparse, "objective").values[0],
                ardent_numbers(dense, "objective").values[0], 1e-5);
    ardent_release(dense);
    ardent_release(sparse);
    ardent_destroy(context);
}

static void bad_sparse_rows_are_refused_on_every_rank(void **state) {
    (void)state;
    ardent_context *context = begin(MPI_COMM_WORLD, "gplvm", "5");
    const int64_t starts[] = {0, 1, 2};
    const int32_t indices[] = {0, 1};
    const double values[] = {1, 2};
    const struct {
        ardent_sparse_table rows;
        const char *cause;
    } cases[] = {
        {{NULL, indices, values, 2, D}, "begin with 0"},
        {{(int64_t[]){1, 2, 3}, indices, values, 2, D}, "begin with 0"},
        {{(int64_t[]){0, 9, 2}, indices, values, 2, D}, "row 2 of the sparse data ends before"},
        {{starts, NULL, values, 2, D}, "null"},
        {{starts, indices, NULL, 2, D}, "null"},
        {{starts, (int32_t[]){0, D}, values, 2, D}, "row 2 of the sparse data has the index 4"},
        {{starts, (int32_t[]){-1, 0}, values, 2, D}, "row 1 of the sparse data has the index -1"},
        {{starts, indices, (double[]){1, INFINITY}, 2, D}, "row 2, column 2"},
        {{starts, indices, values, 0, D}, "no rows"},
        {{starts, indices, values, 2, 0}, "columns"}};
    ardent_result *fitted;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(fit_sparse(context, cases[i].rows, &fitted), ARDENT_BAD_INPUT);
        assert_null(fitted);
        assert_non_null(strstr(ardent_message(context), cases[i].cause));
    }
    assert_int_equal(ardent_fit_sparse(context, NULL, NULL, &fitted), ARDENT_BAD_INPUT);
    ardent_destroy(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_model_fits_and_predicts),
        cmocka_unit_test(preparing_leaves_the_callers_rows_alone),
        cmocka_unit_test(parts_are_taken_or_refused_by_name),
        cmocka_unit_test(covariates_and_a_prior_mean_come_from_memory),
        cmocka_unit_test(times_and_views_come_from_memory),
        cmocka_unit_test(the_callers_communicator_and_shards_do_not_matter),
        cmocka_unit_test(one_ranks_callback_stops_all),
        cmocka_unit_test(one_ranks_mistake_is_every_ranks_error),
        cmocka_unit_test(a_results_arrays_are_listed),
        cmocka_unit_test(decoding_a_fits_latents_gives_its_data),
        cmocka_unit_test(sparse_entries_come_in_any_order_and_add_up),
        cmocka_unit_test(bad_sparse_rows_are_refused_on_every_rank)};
    return cmocka_run_group_tests(tests, begin_ranks, end_ranks);
}
