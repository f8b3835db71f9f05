#include "sweep/queue.h"

#include <inttypes.h>
#include <stdio.h>

#define NO_TICKET SIZE_MAX

/* What a group's leader tells the root when it asks for the next ticket. */
typedef struct {
    size_t ticket;
    trial_outcome outcome;
    bool gives_up; /* its results cannot be written */
    char cause[256];
} receipt;

typedef struct {
    const sweep_plan *plan;
    const comm *world;
    const logger *log;
    const monitor *watcher;
    const trial *trials;
    size_t count;
    size_t next, finished, working; /* at the root; `working` counts groups */
    bool closed;                    /* no more tickets */
    stop_reason reason;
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
    if (early && done->outcome.reason > front->reason)
        front->reason = done->outcome.reason;
    front->closed |= early || done->gives_up;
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

static stop_reason serve_after_step(void *context, const progress *now) {
    desk *front = context;
    serve(front, false);
    const monitor *watcher = front->watcher;
    const stop_reason own = watcher->poll ? watcher->poll(watcher->context, now) : STOP_NONE;
    return own > front->reason ? own : front->reason;
}

static void serve_while_scoring(void *context, double fraction_done) {
    (void)fraction_done;
    serve(context, false);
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
    desk front = {plan, world, job->log, watcher, trials, count, .reason = STOP_NONE};
    front.next = front.working = groups < count ? groups : count;
    problem quiet = *job;
    quiet.log = NULL;
    quiet.tick = serve_while_scoring;
    quiet.tick_context = &front;
    const monitor serving = {serve_after_step, &front, watcher->began};
    status result = STATUS_OK;
    for (size_t ticket = (size_t)(world->rank / job->ranks->size); ticket < count;) {
        receipt done = {.ticket = ticket};
        result = trial_run(plan, &quiet, trials[ticket], &serving, &done.outcome, error);
        done.gives_up = result != STATUS_OK;
        snprintf(done.cause, sizeof done.cause, "%.*s", (int)sizeof done.cause - 1, error->message);
        ticket = next_ticket(&front, job->ranks, &done);
    }
    serve(&front, true);
    *reason = front.reason;
    comm_broadcast(world, reason, sizeof *reason);
    return comm_agree(world, result, error);
}
