#include "models/linear/refit.h"

#include "base/numbers.h"
#include "models/linear/objective.h"
#include "models/linear/search.h"
#include "models/linear/start.h"

enum { PAIRS = 10, WINDOW = 4, MOST_EVALUATIONS = 600 };
#define TOLERANCE 3e-5 /* nats an entry and a step: R^2 settles long before the parameters do */

static void add_table(refit *self, table_role role, matrix rows) {
    *dataset_add(&self->tables, role) = (table){.source = problem_table(self->outer, role)->source,
                                                .rows = comm_shard(self->job.ranks, rows.rows),
                                                .columns = rows.columns,
                                                .values = rows.at};
}

static lbfgs create_solver(const comm *alone, fitter *fit, size_t length, pool *memory) {
    return lbfgs_create(alone, kernels_best(), (lbfgs_shape){length, 0, length}, PAIRS,
                        linear_evaluate, fit, memory);
}

status refit_open(refit *self, const fitter *like, const comm *alone, matrix X, matrix Y,
                  pool *memory, failure *error) {
    *self = (refit){.outer = like->job,
                    .job = {.ranks = alone,
                            .settings = like->job->settings,
                            .tables = &self->tables,
                            .log = like->job->log,
                            .is_only_scored = true}};
    add_table(self, TABLE_DATA, Y);
    add_table(self, TABLE_INPUTS, X);
    self->solver = create_solver(alone, &self->fit, position_x_length(like->plan.most), memory);
    return fitter_create(&self->fit, &self->job, like->plan, like->net.has, SCALE_AS_GIVEN, memory,
                         error);
}

/* Takes the model's stages as a run would. */
static bool converge(refit *self) {
    lbfgs *solver = &self->solver;
    const int64_t most = (int64_t)min_size(self->job.settings->max_evals, MOST_EVALUATIONS);
    const double enough = TOLERANCE * fitter_entries(&self->fit);
    double recent[WINDOW] = {0};
    int64_t steps = 0;
    for (review next = REVIEW_RESTART; next != REVIEW_DONE && solver->evaluations < most;) {
        if (next == REVIEW_RESTART) {
            lbfgs_forget(solver);
            if (!lbfgs_evaluate(solver))
                return false;
            steps = 0;
            recent[0] = solver->at_x.value;
        }
        if (problem_tick(self->outer, 0))
            return false;
        const bool moved = lbfgs_step(solver) == STEP_TAKEN;
        steps += moved;
        const double gain =
            steps < WINDOW ? INFINITY : (solver->at_x.value - recent[steps % WINDOW]) / WINDOW;
        recent[steps % WINDOW] = solver->at_x.value;
        const model_stage *stage = LINEAR_STAGES + linear_stage_of(&self->fit);
        next = stage->review(
            &self->fit, solver->x,
            &(lbfgs_progress){
                .steps = steps, .gain = gain, .settled = gain < enough, .stalled = !moved});
        if (next == REVIEW_DONE && stage[1].name) {
            stage[1].enter(&self->fit, solver->x);
            next = REVIEW_RESTART;
        }
    }
    return fitter_evaluate(&self->fit, search_best(&self->fit, solver->x));
}

bool refit_from(refit *self, position start) {
    position_copy(start, fitter_position(&self->fit, self->solver.x));
    search_keep_sizes(&self->fit);
    return converge(self);
}

bool refit_afresh(refit *self) {
    failure ignored;
    return linear_start(&self->fit, self->solver.x, &ignored) == STATUS_OK && converge(self);
}

/* The fitter's own arrays, the optimiser's, and the rows or their QR factor. */
double refit_bytes(const fitter *like, size_t rows) {
    const size_t m = like->data.units;
    pool untouched = {0};
    create_solver(like->job->ranks, NULL, position_x_length(like->plan.most), &untouched);
    const double bytes = untouched.bytes;
    pool_free(&untouched);
    const size_t kept = recordings_reducible((double)rows, (double)m) ? 4 * m : rows;
    return bytes + like->work_bytes + (double)(sizeof(double) * 2 * m * kept);
}
