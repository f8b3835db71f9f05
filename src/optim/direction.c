/* The two-loop recursion with its inner products batched: each loop needs only the products of the
 * stored pairs with one vector, and the small matrix S'Y. */
#include "optim/direction.h"

#include <string.h>

#include "base/numbers.h"
#include "optim/line.h"

/* Coordinates handled together, so that the vector stays in cache while the pairs stream by. */
enum { RUN = 2048 };

static size_t length_of(const lbfgs *solver) {
    return solver->shape.shared + solver->shape.local;
}

static size_t slot_of(const lbfgs_history *history, size_t age) {
    return ((size_t)history->oldest + age) % history->capacity;
}

static float *pair_in(const lbfgs *solver, float *pairs, size_t age) {
    return pairs + slot_of(&solver->history, age) * length_of(solver);
}

static double *product(const lbfgs_history *history, size_t step_age, size_t change_age) {
    return &history->products[slot_of(history, step_age) * history->capacity +
                              slot_of(history, change_age)];
}

/* The root alone counts the shared coordinates in a sum over ranks. */
static size_t first_counted(const lbfgs *solver) {
    return comm_is_root(solver->ranks) ? 0 : solver->shape.shared;
}

/* sums[age] = s_age . gradient, sums[count + age] = s_age . y_newest */
static void project_on_steps(const lbfgs *solver, double *sums) {
    const size_t count = (size_t)solver->history.count, length = length_of(solver);
    const float *newest = pair_in(solver, solver->history.changes, count - 1);
    const kernel_set *kernels = solver->kernels;
    memset(sums, 0, 2 * count * sizeof *sums);
    for (size_t at = first_counted(solver); at < length; at += RUN) {
        const size_t run = min_size(RUN, length - at);
        double change[RUN] = {0};
        kernels->add_floats(1, newest + at, run, change);
        for (size_t age = 0; age < count; age++) {
            const float *step = pair_in(solver, solver->history.steps, age) + at;
            sums[age] += kernels->dot_floats(step, solver->gradient + at, run);
            sums[count + age] += kernels->dot_floats(step, change, run);
        }
    }
    comm_sum(solver->ranks, sums, 2 * count);
}

/* sums[age] = y_age . direction */
static void project_on_changes(const lbfgs *solver, double *sums) {
    const size_t count = (size_t)solver->history.count, length = length_of(solver);
    const kernel_set *kernels = solver->kernels;
    memset(sums, 0, count * sizeof *sums);
    for (size_t at = first_counted(solver); at < length; at += RUN)
        for (size_t age = 0; age < count; age++)
            sums[age] += kernels->dot_floats(pair_in(solver, solver->history.changes, age) + at,
                                             solver->direction + at, min_size(RUN, length - at));
    comm_sum(solver->ranks, sums, count);
}

/* direction += sign * sum_age weights[age] * pairs[age] */
static void add_pairs(lbfgs *solver, float *pairs, double sign, const double *weights) {
    const size_t length = length_of(solver);
    const kernel_set *kernels = solver->kernels;
    for (size_t at = 0; at < length; at += RUN)
        for (size_t age = 0; age < (size_t)solver->history.count; age++)
            kernels->add_floats(sign * weights[age], pair_in(solver, pairs, age) + at,
                                min_size(RUN, length - at), solver->direction + at);
}

/* The secant ratio s.y / y.(preconditioner y) within the calibrated block. Each pair is weighed by
 * its whole s.y, so that long early steps do not outvote recent ones. */
static void calibrate(lbfgs *solver) {
    lbfgs_history *history = &solver->history;
    double along = 0, across = 0;
    for (size_t age = 0; age < (size_t)history->count; age++) {
        const float *s = pair_in(solver, history->steps, age);
        const float *y = pair_in(solver, history->changes, age);
        double sy = 0, yy = 0;
        for (size_t at = 0; at < solver->shape.calibrated; at += RUN) {
            const size_t run = min_size(RUN, solver->shape.calibrated - at);
            double change[RUN], scaled[RUN];
            for (size_t i = 0; i < run; i++) {
                change[i] = y[at + i];
                scaled[i] = solver->preconditioner[at + i] * change[i];
            }
            sy += solver->kernels->dot_floats(s + at, change, run);
            yy += solver->kernels->dot_floats(y + at, scaled, run);
        }
        along += sy / *product(history, age, age);
        across += yy / *product(history, age, age);
    }
    if (along > 0 && isnormal(along / across))
        history->calibration = along / across;
}

/* Enters the newest pair in S'Y, or drops it if it shows no curvature of the right sign. */
static void admit_newest(lbfgs_history *history, const double *with_steps) {
    const size_t count = (size_t)history->count;
    if (!all_finite(with_steps, count) || with_steps[count - 1] <= 0) {
        history->count--;
        return;
    }
    for (size_t age = 0; age < count; age++)
        *product(history, age, count - 1) = with_steps[age];
}

static double clip_and_slope(lbfgs *solver) {
    double slope = 0;
    for (size_t i = 0, first = first_counted(solver); i < length_of(solver); i++) {
        double *move = &solver->direction[i];
        *move = *move > LONGEST_MOVE ? LONGEST_MOVE : *move < -LONGEST_MOVE ? -LONGEST_MOVE : *move;
        slope += i >= first ? *move * solver->gradient[i] : 0;
    }
    comm_sum(solver->ranks, &slope, 1);
    return slope;
}

double direction_find(lbfgs *solver) {
    lbfgs_history *history = &solver->history;
    double *first = solver->coefficients, *second = first + 2 * history->capacity;
    if (history->count > 0) {
        project_on_steps(solver, first);
        admit_newest(history, first + history->count);
    }
    const size_t count = (size_t)history->count;
    for (size_t i = count; i-- > 0;) {
        for (size_t j = i + 1; j < count; j++)
            first[i] -= first[j] * *product(history, i, j);
        first[i] /= *product(history, i, i);
    }
    memcpy(solver->direction, solver->gradient, length_of(solver) * sizeof(double));
    add_pairs(solver, history->changes, -1, first);

    calibrate(solver);
    for (size_t i = 0; i < length_of(solver); i++)
        solver->direction[i] *= solver->preconditioner[i];
    for (size_t i = 0; i < solver->shape.calibrated; i++)
        solver->direction[i] *= history->calibration;

    project_on_changes(solver, second);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < i; j++)
            second[i] += second[j] * *product(history, j, i);
        second[i] = first[i] - second[i] / *product(history, i, i);
    }
    add_pairs(solver, history->steps, 1, second);
    return clip_and_slope(solver);
}

void direction_remember(lbfgs *solver) {
    lbfgs_history *history = &solver->history;
    if ((size_t)history->count == history->capacity)
        history->oldest = (int64_t)slot_of(history, 1);
    else
        history->count++;
    float *step = pair_in(solver, history->steps, (size_t)history->count - 1);
    float *change = pair_in(solver, history->changes, (size_t)history->count - 1);
    for (size_t i = 0; i < length_of(solver); i++) {
        step[i] = (float)(solver->trial[i] - solver->x[i]);
        change[i] = (float)(solver->gradient[i] - solver->trial_gradient[i]);
    }
}
