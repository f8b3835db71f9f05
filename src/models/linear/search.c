/* A fit is a series of climbs. After each step of a climb, this file decides whether it goes on.
 * Between climbs it draws a new chart, and may update the precisions or change the sizes. */
#include "models/linear/search.h"

#include "base/numbers.h"
#include "models/linear/score.h"

/* Checkpoints hold these numbers. A fit without ARD stays at 0, and climbs as in PHASE_FINAL. */
typedef enum {
    PHASE_LIKELIHOOD, /* no prior yet: early ARD would prune what it should keep */
    PHASE_RELEVANCE,  /* with the prior, pruning after each climb */
    PHASE_TRY_HIDDEN, /* an attempt: refit without the weakest hidden unit, and compare the scores
                       */
    PHASE_TRY_FACTOR, /* an attempt without the weakest factor */
    PHASE_FINAL       /* the sizes stand; climb to convergence */
} phase;

enum {
    CLIMB_STEPS = 50,      /* after so many, x has moved too far for its chart to suit it */
    LIKELIHOOD_CLIMBS = 4, /* the most before the prior comes in */
    PHASE_CLIMBS = 8,      /* the most in an attempt, or with the prior at one size */
    STEPS_A_SCORE = 5,  /* a score costs an evaluation, so an attempt is not scored at every step */
    PATIENT_STEPS = 200 /* an attempt is given up if so many more at its pace would not win */
};
#define LEVEL_GAIN 1e-2  /* nats a step: a climb that gains less has levelled off */
#define STEADY_SCORE 1.0 /* nats a climb: a smaller change in the score ends PHASE_RELEVANCE */
#define FAR_FROM_ZERO 2  /* the inputs' mean, in units of their spread */

static void enter(fitter *self, phase next) {
    self->state.search->phase = next;
    self->state.search->climbs = 0;
}

static bool in_attempt(const progress *search) {
    return search->phase == PHASE_TRY_HIDDEN || search->phase == PHASE_TRY_FACTOR;
}

static bool has_levelled_off(const lbfgs_progress *so_far) {
    return so_far->stalled || so_far->gain < LEVEL_GAIN;
}

/* Keeps the present position, makes the drop, and draws the chart for the next climb. If that
 * cannot be done, returns false and leaves `at` as it was. */
static bool prepare_climb(fitter *self, drop wanted, position at) {
    position_copy(at, self->state.kept);
    *position_chart(at).with_prior =
        self->plan.ard && self->state.search->phase != PHASE_LIKELIHOOD;
    if (reshape_position(self, wanted, at))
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
    prepare_climb(self, DROP_NOTHING, at);
}

/* An attempt with nothing to drop gives way to the next. With none left, the sizes stand. */
static review begin_attempt(fitter *self, phase next, position at) {
    self->state.search->earlier_score = score_position(self, at).score;
    if (next == PHASE_TRY_HIDDEN && !prepare_climb(self, DROP_HIDDEN_UNIT, at))
        next = PHASE_TRY_FACTOR;
    if (next == PHASE_TRY_FACTOR && !prepare_climb(self, DROP_FACTOR, at))
        next = PHASE_FINAL;
    if (next == PHASE_FINAL)
        return REVIEW_DONE;
    enter(self, next);
    return REVIEW_RESTART;
}

/* The attempts begin once nothing can be pruned and the score is steady. */
static review end_relevance_climb(fitter *self, position at) {
    progress *search = self->state.search;
    const double score = score_position(self, at).score;
    const bool steady =
        fabs(score - search->earlier_score) < STEADY_SCORE || search->climbs >= PHASE_CLIMBS;
    search->earlier_score = score;
    const bool pruned = prune(self, at);
    if (pruned)
        enter(self, PHASE_RELEVANCE);
    if (steady && !pruned)
        return begin_attempt(self, PHASE_TRY_HIDDEN, at);
    prepare_climb(self, DROP_NOTHING, at);
    return REVIEW_RESTART;
}

/* With inputs far from 0 and no offsets, a climb can crawl for a long time and then leap. Its pace
 * then says nothing of where it will end, and an attempt is given up only when it levels off. */
static bool is_hopeless(const fitter *self, const lbfgs_progress *so_far, double deficit) {
    const recordings *data = &self->data;
    const bool pace_is_telling =
        self->net.has.offsets ||
        recordings_squared_input_mean(data) < square(FAR_FROM_ZERO) * (double)data->units;
    const bool could_catch_up = deficit < PATIENT_STEPS * so_far->gain;
    return has_levelled_off(so_far) || (pace_is_telling && !could_catch_up);
}

/* Goes back to the larger network, and on to the next phase. */
static review give_up_attempt(fitter *self, position at) {
    const bool was_hidden = self->state.search->phase == PHASE_TRY_HIDDEN;
    position_copy(self->state.kept, at);
    return begin_attempt(self, was_hidden ? PHASE_TRY_FACTOR : PHASE_FINAL, at);
}

/* An attempt wins as soon as its score passes that of the kept position. */
static review review_attempt(fitter *self, position at, const lbfgs_progress *so_far) {
    progress *search = self->state.search;
    if (!has_levelled_off(so_far) && so_far->steps % STEPS_A_SCORE != 0)
        return REVIEW_CONTINUE;
    const double deficit = search->earlier_score - score_position(self, at).score;
    if (deficit < 0) {
        begin_relevance(self, at);
        return REVIEW_RESTART;
    }
    if (is_hopeless(self, so_far, deficit))
        return give_up_attempt(self, at);
    if (so_far->steps < CLIMB_STEPS)
        return REVIEW_CONTINUE;
    search->climbs++;
    if (search->climbs >= PHASE_CLIMBS || !reshape_position(self, DROP_NOTHING, at))
        return give_up_attempt(self, at);
    return REVIEW_RESTART;
}

/* Counts the climb if it is over. */
static bool ends_climb(fitter *self, const lbfgs_progress *so_far) {
    const bool ends = has_levelled_off(so_far) || so_far->steps >= CLIMB_STEPS;
    self->state.search->climbs += ends;
    return ends;
}

static review review_likelihood(void *context, double *x, const lbfgs_progress *so_far) {
    fitter *self = context;
    if (!ends_climb(self, so_far))
        return REVIEW_CONTINUE;
    if (has_levelled_off(so_far) || self->state.search->climbs >= LIKELIHOOD_CLIMBS)
        return REVIEW_DONE;
    prepare_climb(self, DROP_NOTHING, fitter_position(self, x));
    return REVIEW_RESTART;
}

static void enter_sizing(void *context, double *x) {
    begin_relevance(context, fitter_position(context, x));
}

static review review_sizing(void *context, double *x, const lbfgs_progress *so_far) {
    fitter *self = context;
    const position at = fitter_position(self, x);
    if (in_attempt(self->state.search))
        return review_attempt(self, at, so_far);
    return ends_climb(self, so_far) ? end_relevance_climb(self, at) : REVIEW_CONTINUE;
}

static void enter_final(void *context, double *x) {
    prepare_climb(context, DROP_NOTHING, fitter_position(context, x));
    enter(context, PHASE_FINAL);
}

/* A new chart costs the optimiser its history, so one is drawn only while the climb is steep. */
static review review_final(void *context, double *x, const lbfgs_progress *so_far) {
    if (so_far->settled || so_far->stalled)
        return REVIEW_DONE;
    const bool needs_chart = so_far->steps >= CLIMB_STEPS && so_far->gain > LEVEL_GAIN;
    return needs_chart && prepare_climb(context, DROP_NOTHING, fitter_position(context, x))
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
    return in_attempt(self->state.search) ? self->state.kept : fitter_position(self, x);
}
