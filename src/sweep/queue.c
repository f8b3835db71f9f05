#include "sweep/queue.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/machine.h"

#define NO_TICKET SIZE_MAX

/* What a group's leader tells the root when it asks for the next ticket. */
typedef struct {
    size_t ticket;
    trial_outcome outcome;
    stop_reason wish; /* to begin no further fit */
    bool gives_up;    /* after a failure that is no breakdown */
    char cause[256];
} receipt;

typedef struct {
    const sweep_plan *plan;
    const comm *world; /* the queue's own: the root listens on it in the midst of its fits */
    const logger *log;
    const monitor *watcher;
    const trial *trials;
    size_t count;
    size_t next, finished, working; /* at the root; `working` counts groups */
    bool closed;                    /* no more tickets */
    stop_reason reason;
    progress last;  /* of this group */
    bool has_moved; /* this group has taken a step or finished a fit */
} desk;

static void announce(desk *front, const receipt *done) {
    const trial fit = front->trials[done->ticket];
    char lead[3 * sizeof(phrase)];
    const int used = snprintf(lead, sizeof lead, "[%zu/%zu] %s", ++front->finished, front->count,
                              plan_describe(front->plan, fit.candidate).text);
    if (fit.fold != ALL_ROWS)
        snprintf(lead + used, sizeof lead - (size_t)used, ", fold %zu", fit.fold + 1);
    if (done->outcome.result != STATUS_OK)
        log_warning(front->log, "%s failed: %s", lead, done->cause);
    else
        log_note(front->log, "%s: %s after %" PRId64 " evaluations", lead,
                 stop_reason_name(done->outcome.reason), done->outcome.evaluations);
}

static size_t answer(desk *front, const receipt *done) {
    const bool early = done->outcome.result == STATUS_OK && stopped_early(done->outcome.reason);
    const stop_reason stop = early                        ? done->outcome.reason
                             : front->next < front->count ? done->wish
                                                          : STOP_NONE;
    front->reason = stop > front->reason ? stop : front->reason;
    front->closed |= stop != STOP_NONE || done->gives_up;
    if (!early && !done->gives_up)
        announce(front, done);
    if (!front->closed && front->next < front->count)
        return front->next++;
    front->working--;
    return NO_TICKET;
}

/* Answers those who are waiting; with `to_the_end`, all groups until they are done. */
static void serve(desk *front, bool to_the_end) {
    if (!comm_is_root(front->world))
        return;
    for (int leader; front->working > 0 && (leader = comm_sender(front->world, to_the_end)) >= 0;) {
        receipt done;
        comm_receive(front->world, leader, &done, sizeof done);
        const size_t ticket = answer(front, &done);
        comm_send(front->world, leader, &ticket, sizeof ticket);
    }
}

/* A fit allows for --max-time itself; this also covers scoring and the time between fits. Until the
 * group has moved on, time does not stop it, or a job that requeues itself might never get on. */
static stop_reason serve_and_poll(void *context, const progress *now) {
    desk *front = context;
    const monitor *watcher = front->watcher;
    const double max_time = front->plan->values->max_time;
    front->has_moved |= front->last.evaluations > 0 && now->evaluations > front->last.evaluations;
    front->last = *now;
    serve(front, false);
    stop_reason own = watcher->poll ? watcher->poll(watcher->context, now) : STOP_NONE;
    if (own == STOP_NONE && front->has_moved && max_time != SECONDS_UNSET &&
        machine_seconds() - watcher->began >= max_time)
        own = STOP_MAX_TIME;
    return own > front->reason ? own : front->reason;
}

static void pass_warnings(void *context, log_level level, const char *line) {
    const desk *front = context;
    if (level == LOG_WARNING)
        log_warning(front->log, "%s", line);
}

static size_t next_ticket(desk *front, const comm *group, const receipt *done) {
    size_t ticket = NO_TICKET;
    if (comm_is_root(front->world)) {
        serve(front, false);
        ticket = answer(front, done);
    } else if (comm_is_root(group)) {
        comm_send(front->world, 0, done, sizeof *done);
        comm_receive(front->world, 0, &ticket, sizeof ticket);
    }
    comm_broadcast(group, &ticket, sizeof ticket);
    return ticket;
}

status queue_run(const sweep_plan *plan, const comm *world, const problem *job, const trial *trials,
                 size_t count, const monitor *watcher, stop_reason *reason, failure *error) {
    const size_t groups = (size_t)(world->size / job->ranks->size);
    comm tickets = comm_duplicate(world->handle);
    desk front = {plan, &tickets, job->log, watcher, trials, count, .reason = STOP_NONE};
    front.next = front.working = groups < count ? groups : count;
    problem quiet = *job;
    quiet.log = &(logger){pass_warnings, &front};
    const monitor serving = {.poll = serve_and_poll, .context = &front, .began = watcher->began};
    status result = STATUS_OK;
    for (size_t ticket = (size_t)(world->rank / job->ranks->size); ticket < count;) {
        receipt done = {.ticket = ticket};
        result = trial_run(plan, &quiet, trials[ticket], &serving, &done.outcome, error);
        front.has_moved = true;
        double wish = serve_and_poll(&front, &front.last);
        comm_max(job->ranks, &wish, 1);
        done.wish = (stop_reason)wish;
        done.gives_up = result != STATUS_OK;
        snprintf(done.cause, sizeof done.cause, "%.*s", (int)sizeof done.cause - 1, error->message);
        ticket = next_ticket(&front, job->ranks, &done);
    }
    serve(&front, true);
    comm_free(&tickets);
    *reason = front.reason;
    comm_broadcast(world, reason, sizeof *reason);
    return comm_agree(world, result, error);
}
