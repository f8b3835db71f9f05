#include "cli/console.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/machine.h"
#include "base/numbers.h"
#include "cli/signals.h"

static struct {
    bool speaks, quiet, live, line_open;
    double began, shown_at, pause;
} console;

static void close_live_line(void) {
    if (console.line_open)
        fputs("\r\033[K", stdout);
    console.line_open = false;
    fflush(stdout);
}

static void write_line(void *unused, log_level level, const char *line) {
    (void)unused;
    if (!console.speaks || (console.quiet && level == LOG_NOTE))
        return;
    close_live_line();
    if (level == LOG_WARNING)
        fprintf(stderr, "ardent: warning: %s\n", line);
    else
        puts(line);
    fflush(stdout);
}

/* Under mpirun a rank's output is always a pseudo-terminal, so ask what mpirun's own is. */
static bool reaches_terminal(void) {
    char link[64], target[64] = "";
    snprintf(link, sizeof link, "/proc/%d/fd/1", (int)getppid());
    if (!isatty(STDOUT_FILENO) || !getenv("OMPI_COMM_WORLD_SIZE"))
        return isatty(STDOUT_FILENO);
    return readlink(link, target, sizeof target - 1) > 0 &&
           (strncmp(target, "/dev/pts/", 9) == 0 || strncmp(target, "/dev/tty", 8) == 0);
}

void console_begin(bool is_root, const settings *values) {
    console.speaks = is_root;
    console.quiet = values && values->quiet;
    console.pause = values ? values->progress_every : SECONDS_UNSET;
    console.live = reaches_terminal();
    console.began = console.shown_at = machine_seconds();
}

const logger *console_logger(void) {
    static const logger log = {.write = write_line};
    return &log;
}

/* In a log the lines grow rarer as the run grows longer. */
static bool progress_is_due(void) {
    const double now = machine_seconds();
    const double usual = console.live ? 0.1 : fmin(300, fmax(2, (now - console.began) / 5));
    const double pause = console.pause == SECONDS_UNSET ? usual : console.pause;
    if (!console.speaks || console.quiet || now - console.shown_at < pause)
        return false;
    console.shown_at = now;
    return true;
}

static void show_progress(const char *text) {
    printf(console.live ? "\r\033[K%10s  %s" : "%10s  %s\n",
           text_seconds(console.shown_at - console.began).text, text);
    console.line_open = console.live;
    fflush(stdout);
}

stop_reason console_poll(void *unused, const progress *now) {
    (void)unused;
    if (progress_is_due()) {
        char text[512], gain[48] = "";
        if (isfinite(now->gain))
            snprintf(gain, sizeof gain, "  gain a step %.2g", now->gain);
        snprintf(text, sizeof text, "evaluation %" PRId64 "  objective %.2f%s  (%s)",
                 now->evaluations, now->objective, gain, now->stage.text);
        show_progress(now->evaluations > 0 ? text : "starting");
    }
    return signals_received();
}

bool console_tick(void *unused, double fraction_done) {
    (void)unused;
    char text[32];
    snprintf(text, sizeof text, "%.0f%% of the rows", 100 * fraction_done);
    if (progress_is_due())
        show_progress(text);
    return false;
}

static void print_lines(const char *lines, log_level level, const char *lead) {
    while (*lines) {
        const size_t length = strcspn(lines, "\n");
        log_line(console_logger(), level, "%s%.*s", lead, (int)length, lines);
        lines += length + (lines[length] != '\0');
    }
}

void console_summary(const bundle *result) {
    static const char *const parts[] = {"summary/verdict", "summary/stop", "summary/table",
                                        "summary/findings"};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (*bundle_text(result, parts[i]))
            write_line(NULL, LOG_NOTE, "");
        print_lines(bundle_text(result, parts[i]), LOG_NOTE, "");
    }
    print_lines(bundle_text(result, "summary/warnings"), LOG_WARNING, "");
    print_lines(bundle_text(result, "summary/advice"), LOG_NOTE, "Next: ");
}

void console_error(const failure *error) {
    if (!console.speaks || !error->message[0])
        return;
    close_live_line();
    fprintf(stderr, "ardent: error: %s\n", error->message);
    if (error->hint[0])
        fprintf(stderr, "  hint: %s\n", error->hint);
}
