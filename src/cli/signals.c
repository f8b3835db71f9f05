#include "cli/signals.h"

#include <signal.h>

#include "base/machine.h"
#include "base/numbers.h"

static volatile sig_atomic_t received = STOP_NONE;

/* Ctrl-C pressed again. Tools such as timeout send one signal twice, but within a moment. */
static bool is_insisting(void) {
    static double first_at; /* the handlers' alone */
    const double now = machine_seconds();
    if (first_at == 0)
        first_at = now;
    return now - first_at > 0.5;
}

static void note_signal(int number) {
    if (number == SIGINT && is_insisting()) {
        signal(SIGINT, SIG_DFL);
        raise(SIGINT);
    }
    if (received != STOP_TERMINATED)
        received = number == SIGTERM ? STOP_TERMINATED : STOP_REQUESTED;
}

void signals_catch(void) {
    static const int numbers[] = {SIGUSR1, SIGINT, SIGTERM};
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&action.sa_mask, numbers[i]);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaction(numbers[i], &action, NULL);
    sigprocmask(SIG_UNBLOCK, &action.sa_mask, NULL); /* a job script may block them for mpirun */
    signal(SIGXFSZ, SIG_IGN);                        /* a file size limit is a failed write */
    signal(SIGPIPE, SIG_IGN);                        /* a closed log does not end a fit */
}

void signals_release(void) {
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    if (received != STOP_NONE)
        raise(SIGTERM);
}

stop_reason signals_received(void) {
    return (stop_reason)received;
}
