#include <stdio.h>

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
    if (wanted != WISH_RUN)
        return STATUS_OK;
    if (!(chosen->id & (COMMAND_FIT | COMMAND_RESUME | COMMAND_SWEEP)))
        signals_release();
    console_begin(comm_is_root(call->ranks), call->values.quiet);
    return chosen->run(call, error);
}

int main(int count, char **words) {
    signals_catch();
    comm world;
    failure error = {0};
    invocation call = {.ranks = &world, .log = console_logger(), .began = machine_seconds()};
    linalg_limit_threads();
    store_skip_library_exit();
    status result = launch_begin(&world, &error);
    console_begin(comm_is_root(&world), false);
    if (result == STATUS_OK)
        result = run_command(count, words, &call, &error);
    if (result != STATUS_OK)
        console_error(&error);
    fflush(stdout);
    launch_end(&world);
    return result == STATUS_OK && call.stopped_early ? EXIT_STOPPED_EARLY : (int)result;
}
