/* Uses the C API as a long-lived program would, on good and bad input, for a leak checker to watch.
 * It fails by itself if a file or a communicator is left open.
 * usage: use_api [forget].  With `forget` it leaks a result, so that the checker can be seen to
 * work.
 */
#include <fcntl.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>

#include "ardent.h"
#include "base/random.h"

enum { ROWS = 30, COLUMNS = 4, ENTRIES = ROWS * COLUMNS, MOST_FILES = 256 };
static double X[ENTRIES], Y[ENTRIES], gappy[ENTRIES], constant[ENTRIES];
static int surprises;

static void expect(ardent_status got, ardent_status wanted, const ardent_context *context) {
    if (got != wanted) {
        printf("status %d, not %d: %s\n", got, wanted, ardent_message(context));
        surprises++;
    }
}

static int stop_soon(void *user, long long evaluations, double objective) {
    (void)user;
    (void)objective;
    return evaluations > 2;
}

static void use_model(const char *model, bool takes_inputs, const double *entries, bool forgets) {
    const ardent_table data = {entries, ROWS, COLUMNS}, flat = {constant, ROWS, COLUMNS},
                       narrow = {Y, ROWS, 1};
    const ardent_table known = {X, ROWS, COLUMNS}, *inputs = takes_inputs ? &known : NULL;
    const char *const options[][2] = {{"model", model},
                                      {"max-evals", "6"},
                                      {"inducing", "5"},
                                      {"restarts", "2"},
                                      {"linalg", "scalapack"}};
    ardent_context *context = ardent_create(MPI_COMM_WORLD);
    ardent_result *fitted, *other;
    for (size_t i = 0; i < sizeof options / sizeof options[0]; i++)
        expect(ardent_set(context, options[i][0], options[i][1]), ARDENT_OK, context);
    expect(ardent_set(context, "nonsense", "1"), ARDENT_BAD_INPUT, context);
    expect(ardent_fit(context, &flat, inputs, &other), ARDENT_BAD_INPUT, context);
    expect(ardent_fit(context, &data, inputs, &fitted), ARDENT_OK, context);
    expect(ardent_predict(context, fitted, &narrow, inputs, &other), ARDENT_BAD_INPUT, context);
    expect(ardent_predict(context, fitted, &data, inputs, &other), ARDENT_OK, context);
    ardent_release(forgets ? NULL : other);
    ardent_release(fitted);

    ardent_set(context, "out", model);
    ardent_on_progress(context, stop_soon, NULL);
    expect(ardent_fit(context, &data, inputs, &fitted), ARDENT_STOPPED, context);
    ardent_release(fitted);
    ardent_on_progress(context, NULL, NULL);
    expect(ardent_fit(context, &data, inputs, &fitted), ARDENT_BAD_INPUT, context);
    ardent_set(context, "resume", "on");
    expect(ardent_fit(context, &data, inputs, &fitted), ARDENT_OK, context);
    ardent_release(fitted);

    expect(ardent_load(context, "nowhere", &other), ARDENT_BAD_INPUT, context);
    expect(ardent_load(context, "gplvm/checkpoint.h5", &other), ARDENT_BAD_INPUT, context);
    expect(ardent_load(context, model, &fitted), ARDENT_OK, context);
    expect(ardent_predict(context, fitted, &data, inputs, &other), ARDENT_OK, context);
    ardent_release(other);
    const ardent_table points = ardent_numbers(fitted, "params/latent_mean");
    expect(ardent_decode(context, fitted, &points, &other),
           takes_inputs ? ARDENT_BAD_INPUT : ARDENT_OK, context);
    ardent_release(other);
    ardent_release(fitted);
    ardent_destroy(context);
}

static void use_sparse_rows(void) {
    int64_t starts[ROWS + 1];
    int32_t indices[ENTRIES];
    for (int64_t n = 0; n <= ROWS; n++)
        starts[n] = n * COLUMNS;
    for (int32_t i = 0; i < ENTRIES; i++)
        indices[i] = i % COLUMNS;
    const ardent_sparse_table data = {starts, indices, Y, ROWS, COLUMNS};
    ardent_context *context = ardent_create(MPI_COMM_WORLD);
    ardent_result *fitted;
    ardent_set(context, "max-evals", "6");
    ardent_set(context, "inducing", "5");
    expect(ardent_fit_sparse(context, &data, NULL, &fitted), ARDENT_OK, context);
    ardent_release(fitted);
    indices[ENTRIES - 1] = COLUMNS;
    expect(ardent_fit_sparse(context, &data, NULL, &fitted), ARDENT_BAD_INPUT, context);
    ardent_destroy(context);
}

static int open_files(void) {
    int count = 0;
    for (int file = 0; file < MOST_FILES; file++)
        count += fcntl(file, F_GETFD) >= 0;
    return count;
}

/* Open MPI gives a new communicator the lowest free number. */
static int next_communicator(void) {
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    const int number = MPI_Comm_c2f(copy);
    MPI_Comm_free(&copy);
    return number;
}

int main(int count, char **words) {
    (void)words;
    MPI_Init(NULL, NULL);
    for (uint64_t i = 0; i < ENTRIES; i++) {
        X[i] = random_normal(0, STREAM_TRUE_INPUTS, i, 0);
        Y[i] = 2 * X[i] + random_normal(0, STREAM_TRUE_NOISE, i, 0);
        gappy[i] = i % 7 == 3 ? NAN : Y[i];
    }
    const int communicator = next_communicator(), files = open_files();
    use_model("gplvm", false, gappy, count > 1);
    use_model("sparse-gp", true, gappy, false);
    use_model("linear", true, Y, false);
    use_sparse_rows();
    if (next_communicator() != communicator || open_files() != files) {
        puts("a communicator or a file was left open");
        surprises++;
    }
    MPI_Finalize();
    return surprises;
}
