/* What happens between climbs: ARD updates, pruning, and trials of smaller sizes. */
#include <string.h>

#include "base/numbers.h"
#include "models/linear/fitter.h"

typedef enum {
    PHASE_LIKELIHOOD, /* no prior yet: early ARD would prune what it should keep */
    PHASE_RELEVANCE,  /* precisions and A in turn, dropping what no longer pays its way */
    PHASE_TRY_HIDDEN, /* a refit without the weakest hidden unit */
    PHASE_TRY_FACTOR, /* a refit without the weakest factor */
    PHASE_FINAL       /* the sizes stand; all of a fit without ARD */
} phase;

enum {
    LAP_STEPS = 50, /* then the chart is drawn again, since it goes stale as x moves */
    FIRST_LAPS = 4, /* at most, before the prior comes in */
    MOST_LAPS = 8,  /* in each later phase, but for the last */
    PATIENCE = 200  /* a trial is given up if so many steps at its pace would not win */
};
#define FAR_FROM_ZERO 2  /* spreads */
#define LEVEL_GAIN 1e-2  /* nats a step */
#define STEADY_SCORE 1.0 /* nats a lap */

double search_parameters(const network *net) {
    const double m = (double)net->units, K = (double)net->factors, H = (double)net->hidden;
    const double gain = m * K - K * (K - 1) / 2, hidden = K * H - H * (H - 1) / 2 + H;
    return gain + hidden + 1 + (net->per_unit ? 2 * m : 1);
}

/* With m > n, the factors can be bent to mimic hidden input at little cost, and the likelihood
 * gains by the variance that vanishes. This is the volume of A that such bending gives up:
 *     (n - K)/2 sum_k log(1 + (m/n - 1) sy / c_k)
 * for the residual variances c_k along the factors: those of P, and sy for the other K - H. */
static double bending_cost(fitter *self) {
    const network *net = &self->net;
    const size_t K = net->factors, H = net->hidden;
    const double n = self->data.rows, excess = fmax((double)net->units / n - 1, 0);
    const matrix root = mat(self->likely.work.precision, H, H), wider = mat(self->squares[0], H, H);
    matrix_multiply(1, root, transposed(root), 0, wider);
    matrix_add_to_diagonal(excess * net->noise[0], wider);
    if (!matrix_cholesky(wider))
        return NAN;
    return (n - (double)K) *
           (matrix_log_trace(wider) - matrix_log_trace(root) + (double)(K - H) * log1p(excess) / 2);
}

/* Schwarz's criterion (docs/linear.md, eq. 8). The count of parameters p becomes what fitting them
 * to noise gains, -N log(1 - p/N) for N cells, which is far more when rows are few. */
static rating rate(fitter *self, double *x) {
    coordinates_unpack(self, (position){x, self->frame});
    const double n = self->data.rows, cells = n * (double)self->data.units;
    const double share = search_parameters(&self->net) / cells, most = 0.9;
    const double overfit = -log1p(-fmin(share, most)) + fmax(share - most, 0) / (1 - most);
    const double value = likelihood_of_outputs(&self->likely, &self->net);
    rating result = {value, value - cells * overfit * fmax(log(n), 2) / 2 - bending_cost(self)};
    comm_broadcast(self->data.ranks, &result, sizeof result);
    return result;
}

static double score(fitter *self, double *x) {
    return rate(self, x).score;
}

void position_copy(const fitter *self, position from, position to) {
    memcpy(to.x, from.x, self->length * sizeof(double));
    memcpy(to.frame.numbers, from.frame.numbers, self->chart_length * sizeof(double));
}

static void go_back(fitter *self, double *x) {
    position_copy(self, self->kept, (position){x, self->frame});
}

static void keep(fitter *self, double *x) {
    position_copy(self, (position){x, self->frame}, self->kept);
}

/* After false, only the kept position is usable. */
static bool make_move(fitter *self, move change, double *x) {
    const chart_sizes *sizes = self->frame.sizes;
    if ((change == MOVE_DROP_HIDDEN && sizes->hidden == 0) ||
        (change == MOVE_DROP_FACTOR && sizes->factors == 0))
        return false;
    coordinates_unpack(self, (position){x, self->frame});
    return reshape(self, change, x);
}

/* Keeps the present position and makes the move. False, with nothing changed, if it cannot. */
static bool propose(fitter *self, move change, double *x) {
    keep(self, x);
    self->frame.sizes->with_prior = self->ard && self->search->phase != PHASE_LIKELIHOOD;
    if (make_move(self, change, x))
        return true;
    go_back(self, x);
    return false;
}

/* Drops one after another, with no refit, and stays at the best score. It goes on past a worse one
 * while the likelihood alone could still win: a network that fills the space can fit the noise so
 * well that only several drops together pay. True if anything went; the prior is then off. */
static bool prune_by(fitter *self, move drop, double *x) {
    rating now = rate(self, x);
    double best = now.score;
    bool pruned = false;
    keep(self, x);
    self->frame.sizes->with_prior = 0;
    while (now.likelihood > best && make_move(self, drop, x)) {
        now = rate(self, x);
        if (now.score > best) {
            best = now.score;
            pruned = true;
            keep(self, x);
        }
    }
    go_back(self, x);
    return pruned;
}

static bool prune(fitter *self, double *x) {
    const bool fewer_factors = prune_by(self, MOVE_DROP_FACTOR, x);
    return prune_by(self, MOVE_DROP_HIDDEN, x) || fewer_factors;
}

rating search_prune_factors(fitter *self, double *x) {
    prune_by(self, MOVE_DROP_FACTOR, x);
    return rate(self, x);
}

static void enter(fitter *self, phase next) {
    self->search->phase = next;
    self->search->laps = 0;
}

/* Begins the first trial from `next` on that can be made, or else the final climb. */
static void try_from(fitter *self, phase next, double *x) {
    self->search->mark = score(self, x);
    if (next == PHASE_TRY_HIDDEN && !propose(self, MOVE_DROP_HIDDEN, x))
        next = PHASE_TRY_FACTOR;
    if (next == PHASE_TRY_FACTOR && !propose(self, MOVE_DROP_FACTOR, x))
        next = PHASE_FINAL;
    if (next == PHASE_FINAL)
        propose(self, MOVE_NONE, x);
    enter(self, next);
}

static void begin_relevance(fitter *self, double *x) {
    enter(self, PHASE_RELEVANCE);
    self->search->mark = score(self, x);
    prune(self, x);
    propose(self, MOVE_NONE, x);
}

static void end_relevance_lap(fitter *self, double *x) {
    const double before = self->search->mark;
    self->search->mark = score(self, x);
    const bool steady =
        fabs(self->search->mark - before) < STEADY_SCORE || self->search->laps >= MOST_LAPS;
    if (prune(self, x)) {
        enter(self, PHASE_RELEVANCE);
    } else if (steady) {
        try_from(self, PHASE_TRY_HIDDEN, x);
        return;
    }
    propose(self, MOVE_NONE, x);
}

/* Inputs far from 0 make the mean output a stiff constraint: a climb then crawls, and then leaps.
 */
static bool pace_is_steady(const fitter *self) {
    const recordings *data = &self->data;
    return vector_dot(data->input_mean, data->input_mean, data->units) <
           square(FAR_FROM_ZERO) * (double)data->units;
}

static review review_trial(fitter *self, double *x, const climb *so_far, bool level) {
    enum { LOOK_EVERY = 5 };
    if (!level && so_far->steps % LOOK_EVERY != 0)
        return REVIEW_CONTINUE;
    const double deficit = self->search->mark - score(self, x);
    if (deficit < 0) {
        begin_relevance(self, x);
        return REVIEW_RESTART;
    }
    const bool hopeless = level || (pace_is_steady(self) && !(deficit < PATIENCE * so_far->gain));
    if (!hopeless && so_far->steps < LAP_STEPS)
        return REVIEW_CONTINUE;
    if (hopeless || ++self->search->laps >= MOST_LAPS || !make_move(self, MOVE_NONE, x)) {
        go_back(self, x);
        try_from(self, self->search->phase == PHASE_TRY_HIDDEN ? PHASE_TRY_FACTOR : PHASE_FINAL, x);
    }
    return REVIEW_RESTART;
}

static bool in_trial(const fitter *self) {
    return self->search->phase == PHASE_TRY_HIDDEN || self->search->phase == PHASE_TRY_FACTOR;
}

review linear_review(void *context, double *x, const climb *so_far) {
    fitter *self = context;
    progress *search = self->search;
    if (!self->ard || search->phase == PHASE_FINAL) {
        if (so_far->settled || so_far->stalled)
            return REVIEW_DONE;
        const bool stale = so_far->steps >= LAP_STEPS && so_far->gain > LEVEL_GAIN;
        return stale && propose(self, MOVE_NONE, x) ? REVIEW_RESTART : REVIEW_CONTINUE;
    }
    const bool level = so_far->stalled || so_far->gain < LEVEL_GAIN;
    if (in_trial(self))
        return review_trial(self, x, so_far, level);
    if (!level && so_far->steps < LAP_STEPS)
        return REVIEW_CONTINUE;
    search->laps++;
    if (search->phase == PHASE_RELEVANCE)
        end_relevance_lap(self, x);
    else if (level || search->laps >= FIRST_LAPS)
        begin_relevance(self, x);
    else
        propose(self, MOVE_NONE, x);
    return REVIEW_RESTART;
}

position search_best(const fitter *self, const double *x) {
    return in_trial(self) ? self->kept : (position){(double *)x, self->frame};
}
