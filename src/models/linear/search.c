/* A fit is a series of climbs. After each step of a climb, this file decides whether it goes on.
 * Between climbs it draws a new chart, and may update the precisions or change the sizes. */
#include "models/linear/search.h"

#include "base/numbers.h"
#include "models/linear/linear.h"
#include "models/linear/score.h"

/* Checkpoints hold these numbers. A fit without ARD stays at 0, and climbs as in PHASE_FINAL. */
typedef enum {
    PHASE_LIKELIHOOD, /* no prior yet: early ARD would prune what it should keep */
    PHASE_RELEVANCE,  /* with the prior, pruning after each climb */
    PHASE_TRY_HIDDEN, /* a trial: refit without the weakest hidden unit, and compare the scores */
    PHASE_TRY_FACTOR, /* a trial without the weakest factor */
    PHASE_FINAL       /* the sizes stand; climb to convergence */
} phase;

enum {
    CLIMB_STEPS = 50,      /* after so many, x has moved too far for its chart to suit it */
    LIKELIHOOD_CLIMBS = 4, /* the most before the prior comes in */
    PHASE_CLIMBS = 8,      /* the most in a trial, or with the prior at one size */
    STEPS_A_SCORE = 5,     /* a score costs an evaluation, so a trial is not scored at every step */
    PATIENT_STEPS = 200    /* a trial is given up if so many more at its pace would not win */
};
#define LEVEL_GAIN 1e-2  /* nats a step: a climb that gains less has levelled off */
#define STEADY_SCORE 1.0 /* nats a climb: a smaller change in the score ends PHASE_RELEVANCE */
#define FAR_FROM_ZERO 2  /* the inputs' mean, in units of their spread */

static void enter(fitter *self, phase next) {
    self->state.search->phase = next;
    self->state.search->climbs = 0;
}

static bool in_trial(const progress *search) {
    return search->phase == PHASE_TRY_HIDDEN || search->phase == PHASE_TRY_FACTOR;
}

static bool has_levelled_off(const climb *so_far) {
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

/* Begins a trial or the final climb. A trial with nothing to drop gives way to the next phase. */
static void begin_from(fitter *self, phase next, position at) {
    self->state.search->earlier_score = score_position(self, at).score;
    if (next == PHASE_TRY_HIDDEN && !prepare_climb(self, DROP_HIDDEN_UNIT, at))
        next = PHASE_TRY_FACTOR;
    if (next == PHASE_TRY_FACTOR && !prepare_climb(self, DROP_FACTOR, at))
        next = PHASE_FINAL;
    if (next == PHASE_FINAL)
        prepare_climb(self, DROP_NOTHING, at);
    enter(self, next);
}

static void end_likelihood_climb(fitter *self, position at, const climb *so_far) {
    if (has_levelled_off(so_far) || self->state.search->climbs >= LIKELIHOOD_CLIMBS)
        begin_relevance(self, at);
    else
        prepare_climb(self, DROP_NOTHING, at);
}

/* The trials begin once nothing can be pruned and the score is steady. */
static void end_relevance_climb(fitter *self, position at) {
    progress *search = self->state.search;
    const double score = score_position(self, at).score;
    const bool steady =
        fabs(score - search->earlier_score) < STEADY_SCORE || search->climbs >= PHASE_CLIMBS;
    search->earlier_score = score;
    const bool pruned = prune(self, at);
    if (pruned)
        enter(self, PHASE_RELEVANCE);
    if (steady && !pruned)
        begin_from(self, PHASE_TRY_HIDDEN, at);
    else
        prepare_climb(self, DROP_NOTHING, at);
}

/* With inputs far from 0, a climb can crawl for a long time and then leap. Its pace then says
 * nothing of where it will end, and a trial is given up only when it levels off. */
static bool is_hopeless(const recordings *data, const climb *so_far, double deficit) {
    const bool pace_is_telling =
        recordings_squared_input_mean(data) < square(FAR_FROM_ZERO) * (double)data->units;
    const bool could_catch_up = deficit < PATIENT_STEPS * so_far->gain;
    return has_levelled_off(so_far) || (pace_is_telling && !could_catch_up);
}

/* Goes back to the larger network, and on to the next phase. */
static void give_up_trial(fitter *self, position at) {
    const bool was_hidden = self->state.search->phase == PHASE_TRY_HIDDEN;
    position_copy(self->state.kept, at);
    begin_from(self, was_hidden ? PHASE_TRY_FACTOR : PHASE_FINAL, at);
}

/* A trial wins as soon as its score passes that of the kept position. */
static review review_trial(fitter *self, position at, const climb *so_far) {
    progress *search = self->state.search;
    if (!has_levelled_off(so_far) && so_far->steps % STEPS_A_SCORE != 0)
        return REVIEW_CONTINUE;
    const double deficit = search->earlier_score - score_position(self, at).score;
    if (deficit < 0) {
        begin_relevance(self, at);
        return REVIEW_RESTART;
    }
    if (is_hopeless(&self->data, so_far, deficit)) {
        give_up_trial(self, at);
        return REVIEW_RESTART;
    }
    if (so_far->steps < CLIMB_STEPS)
        return REVIEW_CONTINUE;
    search->climbs++;
    if (search->climbs >= PHASE_CLIMBS || !reshape_position(self, DROP_NOTHING, at))
        give_up_trial(self, at);
    return REVIEW_RESTART;
}

/* A new chart costs the optimiser its history, so one is drawn only while the climb is steep. */
static review review_final(fitter *self, position at, const climb *so_far) {
    if (so_far->settled || so_far->stalled)
        return REVIEW_DONE;
    const bool needs_chart = so_far->steps >= CLIMB_STEPS && so_far->gain > LEVEL_GAIN;
    return needs_chart && prepare_climb(self, DROP_NOTHING, at) ? REVIEW_RESTART : REVIEW_CONTINUE;
}

bool search_has_settled(const fitter *self) {
    return !self->plan.ard || self->state.search->phase == PHASE_FINAL;
}

review linear_review(void *context, double *x, const climb *so_far) {
    fitter *self = context;
    progress *search = self->state.search;
    const position at = fitter_position(self, x);
    if (search_has_settled(self))
        return review_final(self, at, so_far);
    if (in_trial(search))
        return review_trial(self, at, so_far);
    if (!has_levelled_off(so_far) && so_far->steps < CLIMB_STEPS)
        return REVIEW_CONTINUE;
    search->climbs++;
    if (search->phase == PHASE_RELEVANCE)
        end_relevance_climb(self, at);
    else
        end_likelihood_climb(self, at, so_far);
    return REVIEW_RESTART;
}

position search_best(const fitter *self, const double *x) {
    return in_trial(self->state.search) ? self->state.kept : fitter_position(self, x);
}
