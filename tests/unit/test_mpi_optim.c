/* Both optimisers on functions whose maxima are known. */
#include "optim/bfgs.h"
#include "optim/lbfgs.h"
#include "support_mpi.h"

enum { ROWS = 3 }; /* so that one of four ranks has none */

typedef struct {
    shard rows;
    double wall; /* the function is not finite where the shared coordinate passes it */
} valley;

/* Rosenbrock's valley, one for each row: -(1 - a)^2 - 100 sum_n (x_n - n - a^2)^2. */
static evaluation in_valley(void *context, const double *x, double *gradient,
                            double *preconditioner) {
    const valley *shape = context;
    double sums[2] = {0};
    for (size_t n = 0; n < shape->rows.count; n++) {
        const double off = x[1 + n] - (double)(shape->rows.first + n) - square(x[0]);
        sums[0] -= 100 * square(off);
        sums[1] += 400 * off * x[0];
        gradient[1 + n] = -200 * off;
        preconditioner[1 + n] = 0.005;
    }
    comm_sum(&world, sums, 2);
    gradient[0] = sums[1] + 2 * (1 - x[0]);
    preconditioner[0] = 1;
    const double value = x[0] > shape->wall ? NAN : sums[0] - square(1 - x[0]);
    return (evaluation){value, value};
}

static lbfgs climb(valley *shape, pool *memory) {
    lbfgs solver = lbfgs_create(&world, kernels_best(), (lbfgs_shape){1, shape->rows.count, 1}, 5,
                                in_valley, shape, memory);
    solver.x[0] = -1.2;
    assert_true(lbfgs_evaluate(&solver));
    for (double before = solver.at_x.value; lbfgs_step(&solver) == STEP_TAKEN;
         before = solver.at_x.value)
        assert_true(solver.at_x.value > before && solver.evaluations < 20000);
    return solver;
}

static void lbfgs_reaches_the_top(void **state) {
    (void)state;
    pool memory = {0};
    valley shape = {comm_shard(&world, ROWS), INFINITY};
    const lbfgs solver = climb(&shape, &memory);
    assert_near(solver.x[0], 1, 1e-6);
    for (size_t n = 0; n < shape.rows.count; n++)
        assert_near(solver.x[1 + n], 1 + shape.rows.first + n, 1e-6);
    pool_free(&memory);
}

static void lbfgs_stalls_at_its_last_finite_state(void **state) {
    (void)state;
    pool memory = {0};
    valley shape = {comm_shard(&world, ROWS), 0.5};
    lbfgs solver = climb(&shape, &memory);
    const double reached = solver.at_x.value;
    assert_near(solver.x[0], 0.5, 1e-3);
    assert_true(lbfgs_evaluate(&solver) && solver.at_x.value == reached);
    pool_free(&memory);
}

/* The valley, but one evaluation in four is given up. */
typedef struct {
    valley shape;
    uint64_t calls;
    bool gave_up;
} hurried;

static evaluation in_hurry(void *context, const double *x, double *gradient,
                           double *preconditioner) {
    hurried *climber = context;
    const evaluation found = in_valley(&climber->shape, x, gradient, preconditioner);
    climber->gave_up = random_uniform(0, STREAM_START, climber->calls++, 0) < 0.25;
    return climber->gave_up ? (evaluation){NAN, NAN} : found;
}

static bool gave_up(void *context) {
    return ((const hurried *)context)->gave_up;
}

static void abandoned_steps_leave_no_trace(void **state) {
    (void)state;
    pool memory = {0};
    hurried climber = {.shape = {comm_shard(&world, ROWS), 0.5}};
    const lbfgs calm = climb(&climber.shape, &memory);
    lbfgs solver =
        lbfgs_create(&world, kernels_best(), calm.shape, 5, in_valley, &climber, &memory);
    solver.x[0] = -1.2;
    assert_true(lbfgs_evaluate(&solver));
    solver.function = in_hurry;
    solver.was_abandoned = gave_up;
    while (lbfgs_step(&solver) != STEP_STALLED)
        continue;
    assert_true(climber.calls > (uint64_t)solver.evaluations);
    assert_int_equal(solver.evaluations, calm.evaluations);
    assert_memory_equal(solver.x, calm.x, (1 + calm.shape.local) * sizeof(double));
    pool_free(&memory);
}

static void bfgs_reaches_the_top_from_any_start(void **state) {
    (void)state;
    pool memory = {0};
    bfgs search = bfgs_create(2, &memory);
    for (uint64_t seed = 0; seed < 20; seed++) {
        for (size_t i = 0; i < 4; i++)
            search.inverse[i] = i % 3 == 0;
        for (size_t i = 0; i < 2; i++)
            search.trial[i] = 2 * random_normal(seed, STREAM_START, i, 0);
        bfgs_begin(&search);
        for (bool more = true; more;) {
            const double a = search.trial[0], off = search.trial[1] - square(a);
            more = bfgs_advance(&search, -square(1 - a) - 100 * square(off),
                                (double[]){2 * (1 - a) + 400 * off * a, -200 * off}, 1e-14);
        }
        assert_near(search.x[0], 1, 1e-4);
        assert_near(search.x[1], 1, 1e-4);
    }
    pool_free(&memory);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(lbfgs_reaches_the_top),
                                       cmocka_unit_test(lbfgs_stalls_at_its_last_finite_state),
                                       cmocka_unit_test(abandoned_steps_leave_no_trace),
                                       cmocka_unit_test(bfgs_reaches_the_top_from_any_start)};
    return cmocka_run_group_tests(tests, begin_ranks, end_ranks);
}
