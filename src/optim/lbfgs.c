#include "optim/lbfgs.h"

#include "base/numbers.h"
#include "optim/direction.h"
#include "optim/line.h"

enum { MOST_TRIALS = 12 };
#define FIRST_CALIBRATION 0.01

lbfgs lbfgs_create(const comm *ranks, const kernel_set *kernels, lbfgs_shape shape, size_t pairs,
                   objective function, void *context, pool *memory) {
    const size_t length = shape.shared + shape.local;
    lbfgs solver = {.ranks = ranks,
                    .kernels = kernels,
                    .shape = shape,
                    .function = function,
                    .context = context};
    double **vectors[] = {
        &solver.x,     &solver.gradient,       &solver.preconditioner,      &solver.direction,
        &solver.trial, &solver.trial_gradient, &solver.trial_preconditioner};
    for (size_t i = 0; i < COUNT_OF(vectors); i++)
        *vectors[i] = pool_doubles(memory, length, 1);
    solver.coefficients = pool_doubles(memory, 3, pairs);
    solver.history = (lbfgs_history){.capacity = pairs,
                                     .steps = pool_take(memory, pairs, length * sizeof(float)),
                                     .changes = pool_take(memory, pairs, length * sizeof(float)),
                                     .products = pool_doubles(memory, pairs, pairs),
                                     .calibration = FIRST_CALIBRATION};
    return solver;
}

/* The root's shared coordinates are the ones that count. */
static evaluation evaluate(lbfgs *solver, double *x, double *gradient, double *preconditioner) {
    comm_broadcast(solver->ranks, x, solver->shape.shared * sizeof *x);
    solver->evaluations++;
    return solver->function(solver->context, x, gradient, preconditioner);
}

bool lbfgs_evaluate(lbfgs *solver) {
    solver->at_x = evaluate(solver, solver->x, solver->gradient, solver->preconditioner);
    return isfinite(solver->at_x.value);
}

void lbfgs_forget(lbfgs *solver) {
    solver->history.count = solver->history.oldest = 0;
}

static void swap(double **a, double **b) {
    double *kept = *a;
    *a = *b;
    *b = kept;
}

static step_outcome search_line(lbfgs *solver, double slope) {
    double step = 1;
    for (int trials = 0; trials < MOST_TRIALS && slope > 0; trials++) {
        for (size_t i = 0; i < solver->shape.shared + solver->shape.local; i++)
            solver->trial[i] = solver->x[i] + step * solver->direction[i];
        const evaluation there =
            evaluate(solver, solver->trial, solver->trial_gradient, solver->trial_preconditioner);
        if (!isfinite(there.value) && solver->was_abandoned &&
            solver->was_abandoned(solver->context))
            return STEP_ABANDONED;
        const double gain = there.value - solver->at_x.value;
        if (line_accepts(gain, step * slope)) {
            direction_remember(solver);
            swap(&solver->x, &solver->trial);
            swap(&solver->gradient, &solver->trial_gradient);
            swap(&solver->preconditioner, &solver->trial_preconditioner);
            solver->at_x = there;
            return STEP_TAKEN;
        }
        step *= line_shortening(gain, step * slope);
    }
    return STEP_STALLED;
}

static step_outcome search(lbfgs *solver) {
    solver->promised = direction_find(solver);
    return search_line(solver, solver->promised);
}

step_outcome lbfgs_step(lbfgs *solver) {
    const lbfgs before = *solver; /* the pairs themselves change only with a step taken */
    step_outcome outcome = search(solver);
    if (outcome == STEP_STALLED && solver->history.count > 0) {
        lbfgs_forget(solver);
        outcome = search(solver);
    }
    if (outcome == STEP_ABANDONED)
        *solver = before;
    return outcome;
}
