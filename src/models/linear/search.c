/* A fit is a series of L-BFGS runs. After each step of a run, this file decides whether it goes on.
 * Between runs it draws a new parametrisation, and may update the precisions or change the sizes.
 * It ends by backward elimination: a refit at one size smaller, which is undone if its score is
 * lower.
 */
#include "models/linear/search.h"

#include "base/numbers.h"
#include "models/linear/score.h"

/* Checkpoints hold these numbers. A fit without ARD stays at 0, and runs as in PHASE_FINAL. */
typedef enum {
    PHASE_LIKELIHOOD,       /* no prior yet: early ARD would prune what it should keep */
    PHASE_RELEVANCE,        /* with the prior, pruning after each run */
    PHASE_ELIMINATE_HIDDEN, /* backward elimination: refit without the weakest hidden unit, and
                             * compare the scores
                             */
    PHASE_ELIMINATE_FACTOR, /* an elimination without the weakest factor */
    PHASE_FINAL             /* the sizes stand; run to convergence */
} phase;

enum {
    RUN_STEPS = 50,      /* after so many, x has moved too far for its parametrisation to suit it */
    LIKELIHOOD_RUNS = 4, /* the most before the prior comes in */
    PHASE_RUNS = 8,      /* the most in an elimination, or with the prior at one size */
    STEPS_A_SCORE =
        5, /* a score costs an evaluation, so an elimination is not scored at every step */
    PATIENT_STEPS = 200 /* an elimination is given up if so many more at its rate would not win */
};
#define LEVEL_GAIN 1e-2  /* nats a step: a run that gains less has levelled off */
#define STEADY_SCORE 1.0 /* nats a run: a smaller change in the score ends PHASE_RELEVANCE */
#define FAR_FROM_ZERO 2  /* the inputs' mean, in units of their spread */

static void enter(fitter *self, phase next) {
    self->state.search->phase = next;
    self->state.search->runs = 0;
}

static bool in_elimination(const progress *search) {
    return search->phase == PHASE_ELIMINATE_HIDDEN || search->phase == PHASE_ELIMINATE_FACTOR;
}

static bool has_levelled_off(const lbfgs_progress *so_far) {
    return so_far->stalled || so_far->gain < LEVEL_GAIN;
}

/* Keeps the present position, makes the drop, and draws the parametrisation for the next run. If
 * that cannot be done, returns false and leaves `at` as it was. */
static bool prepare_run(fitter *self, drop wanted, position at) {
    position_copy(at, self->state.kept);
    *position_parametrisation(at).with_prior =
        self->plan.ard && self->state.search->phase != PHASE_LIKELIHOOD;
    if (reparametrise_position(self, wanted, at))
        return true;
    position_copy(self->state.kept, at);
    return false;
}

/* True if a factor or a hidden unit went. */
static bool prune(fitter *self, position at) {
    const bool fewer_factors = score_prune(self, DROP_FACTOR, at);
    const bool fewer_hidden = score_prune(self, DROP_HIDDEN_UNIT, at);
    return fewer_factors || fewer_hidden;
}

static void begin_relevance(fitter *self, position at) {
    enter(self, PHASE_RELEVANCE);
    self->state.search->earlier_score = score_position(self, at).score;
    prune(self, at);
    prepare_run(self, DROP_NOTHING, at);
}

/* An elimination with nothing to drop gives way to the next. With none left, the sizes stand. */
static review begin_elimination(fitter *self, phase next, position at) {
    self->state.search->earlier_score = score_position(self, at).score;
    if (next == PHASE_ELIMINATE_HIDDEN && !prepare_run(self, DROP_HIDDEN_UNIT, at))
        next = PHASE_ELIMINATE_FACTOR;
    if (next == PHASE_ELIMINATE_FACTOR && !prepare_run(self, DROP_FACTOR, at))
        next = PHASE_FINAL;
    if (next == PHASE_FINAL)
        return REVIEW_DONE;
    enter(self, next);
    return REVIEW_RESTART;
}

/* The eliminations begin once nothing can be pruned and the score is steady. */
static review end_relevance_run(fitter *self, position at) {
    progress *search = self->state.search;
    const double score = score_position(self, at).score;
    const bool steady =
        fabs(score - search->earlier_score) < STEADY_SCORE || search->runs >= PHASE_RUNS;
    search->earlier_score = score;
    const bool pruned = prune(self, at);
    if (pruned)
        enter(self, PHASE_RELEVANCE);
    if (steady && !pruned)
        return begin_elimination(self, PHASE_ELIMINATE_HIDDEN, at);
    prepare_run(self, DROP_NOTHING, at);
    return REVIEW_RESTART;
}

/* With inputs far from 0 and no offsets, a run can crawl for a long time and then leap. Its rate
 * then says nothing of where it will end, and an elimination is given up only when it levels off.
 */
static bool is_hopeless(const fitter *self, const lbfgs_progress *so_far, double deficit) {
    const recordings *data = &self->data;
    const bool rate_is_telling =
        self->net.has.offsets ||
        recordings_squared_input_mean(data) < square(FAR_FROM_ZERO) * (double)data->units;
    const bool could_catch_up = deficit < PATIENT_STEPS * so_far->gain;
    return has_levelled_off(so_far) || (rate_is_telling && !could_catch_up);
}

/* Goes back to the larger network, and on to the next phase. */
static review undo_elimination(fitter *self, position at) {
    const bool was_hidden = self->state.search->phase == PHASE_ELIMINATE_HIDDEN;
    position_copy(self->state.kept, at);
    return begin_elimination(self, was_hidden ? PHASE_ELIMINATE_FACTOR : PHASE_FINAL, at);
}

/* An elimination wins as soon as its score passes that of the kept position. */
static review review_elimination(fitter *self, position at, const lbfgs_progress *so_far) {
    progress *search = self->state.search;
    if (!has_levelled_off(so_far) && so_far->steps % STEPS_A_SCORE != 0)
        return REVIEW_CONTINUE;
    const double deficit = search->earlier_score - score_position(self, at).score;
    if (deficit < 0) {
        begin_relevance(self, at);
        return REVIEW_RESTART;
    }
    if (is_hopeless(self, so_far, deficit))
        return undo_elimination(self, at);
    if (so_far->steps < RUN_STEPS)
        return REVIEW_CONTINUE;
    search->runs++;
    if (search->runs >= PHASE_RUNS || !reparametrise_position(self, DROP_NOTHING, at))
        return undo_elimination(self, at);
    return REVIEW_RESTART;
}

/* Counts the run if it is over. */
static bool ends_run(fitter *self, const lbfgs_progress *so_far) {
    const bool ends = has_levelled_off(so_far) || so_far->steps >= RUN_STEPS;
    self->state.search->runs += ends;
    return ends;
}

static review review_likelihood(void *context, double *x, const lbfgs_progress *so_far) {
    fitter *self = context;
    if (!ends_run(self, so_far))
        return REVIEW_CONTINUE;
    if (has_levelled_off(so_far) || self->state.search->runs >= LIKELIHOOD_RUNS)
        return REVIEW_DONE;
    prepare_run(self, DROP_NOTHING, fitter_position(self, x));
    return REVIEW_RESTART;
}

static void enter_sizing(void *context, double *x) {
    begin_relevance(context, fitter_position(context, x));
}

static review review_sizing(void *context, double *x, const lbfgs_progress *so_far) {
    fitter *self = context;
    const position at = fitter_position(self, x);
    if (in_elimination(self->state.search))
        return review_elimination(self, at, so_far);
    return ends_run(self, so_far) ? end_relevance_run(self, at) : REVIEW_CONTINUE;
}

static void enter_final(void *context, double *x) {
    prepare_run(context, DROP_NOTHING, fitter_position(context, x));
    enter(context, PHASE_FINAL);
}

/* A new parametrisation costs the optimiser its history, so one is drawn only while the run is
 * steep. */
static review review_final(void *context, double *x, const lbfgs_progress *so_far) {
    if (so_far->settled || so_far->stalled)
        return REVIEW_DONE;
    const bool is_stale = so_far->steps >= RUN_STEPS && so_far->gain > LEVEL_GAIN;
    return is_stale && prepare_run(context, DROP_NOTHING, fitter_position(context, x))
               ? REVIEW_RESTART
               : REVIEW_CONTINUE;
}

enum { STAGE_LIKELIHOOD, STAGE_SIZING, STAGE_FINAL };

const model_stage LINEAR_STAGES[] = {[STAGE_LIKELIHOOD] = {"likelihood", NULL, review_likelihood},
                                     [STAGE_SIZING] = {"sizing", enter_sizing, review_sizing},
                                     [STAGE_FINAL] = {"final", enter_final, review_final},
                                     {0}};

bool search_has_settled(const fitter *self) {
    return !self->plan.ard || self->state.search->phase == PHASE_FINAL;
}

void search_keep_sizes(fitter *self) {
    enter(self, PHASE_FINAL);
}

size_t linear_stage_of(const void *context) {
    const fitter *self = context;
    if (search_has_settled(self))
        return STAGE_FINAL;
    return self->state.search->phase == PHASE_LIKELIHOOD ? STAGE_LIKELIHOOD : STAGE_SIZING;
}

position search_best(const fitter *self, const double *x) {
    return in_elimination(self->state.search) ? self->state.kept : fitter_position(self, x);
}
