#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/machine.h"
#include "base/version.h"
#include "cli/arguments.h"
#include "cli/console.h"
#include "cli/signals.h"
#include "comm/launch.h"
#include "io/store.h"
#include "linalg/threads.h"

enum { EXIT_STOPPED_EARLY = 75 };

static status run_command(int count, char **words, invocation *call, failure *error) {
    const command *chosen = NULL;
    wish wanted = WISH_RUN;
    TRY(comm_agree(call->ranks, arguments_parse(count, words, &chosen, &wanted, call, error),
                   error));
    if (wanted == WISH_HELP && comm_is_root(call->ranks))
        help_print(chosen);
    if (wanted == WISH_VERSION && comm_is_root(call->ranks))
        printf("ardent %s (file format %d)\n", ARDENT_RELEASE, FORMAT_VERSION);
    if (wanted == WISH_OPTIONS && comm_is_root(call->ranks))
        help_print_options();
    if (wanted != WISH_RUN)
        return STATUS_OK;
    if (!(chosen->id & (COMMAND_FIT | COMMAND_RESUME | COMMAND_SWEEP)))
        signals_release();
    console_begin(comm_is_root(call->ranks), &call->values);
    return chosen->run(call, error);
}

/* A launcher's own status can be 0 when its ranks were killed, so job scripts ask for ours. */
static void record_exit_status(int exit_status, const logger *log) {
    const char *path = getenv("ARDENT_STATUS_FILE");
    if (!path || !*path)
        return;
    FILE *file = fopen(path, "w");
    if (file)
        fprintf(file, "%d\n", exit_status);
    if (!file || fclose(file) != 0)
        log_warning(log, "cannot write the exit status to %s: %s", path, strerror(errno));
}

int main(int count, char **words) {
    signals_catch();
    comm world;
    failure error = {0};
    invocation call = {.ranks = &world, .log = console_logger(), .began = machine_seconds()};
    linalg_limit_threads();
    store_skip_library_exit();
    status result = launch_begin(&world, &error);
    console_begin(comm_is_root(&world), NULL);
    if (result == STATUS_OK)
        result = run_command(count, words, &call, &error);
    if (result != STATUS_OK)
        console_error(&error);
    const int exit_status =
        result == STATUS_OK && call.stopped_early ? EXIT_STOPPED_EARLY : (int)result;
    if (comm_is_root(&world))
        record_exit_status(exit_status, call.log);
    fflush(stdout);
    launch_end(&world);
    return exit_status;
}
