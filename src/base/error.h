/* Failures are returned with a message; nothing below cli/ prints or exits. */
#pragma once

#include <stdbool.h>

typedef enum { STATUS_OK = 0, STATUS_FAILED = 1, STATUS_BAD_INPUT = 2 } status;

enum { MESSAGE_BYTES = 8192, HINT_BYTES = 1024 };

typedef struct {
    char message[MESSAGE_BYTES]; /* one line that names the cause */
    char hint[HINT_BYTES];       /* what to do about it; may be empty */
    bool is_breakdown; /* of one fit's arithmetic: another seed or size may well succeed */
} failure;

#define PRINTF_LIKE(position) __attribute__((format(printf, (position), (position) + 1)))

/* Replaces the message and clears the hint. The old message may be an argument. */
void failure_describe(failure *error, const char *format, ...) PRINTF_LIKE(2);
void failure_hint(failure *error, const char *format, ...) PRINTF_LIKE(2);

/* `return REFUSE(...)` when the user's input is at fault, `return FAIL(...)` for anything else. */
#define REFUSE(error, ...) (failure_describe((error), __VA_ARGS__), STATUS_BAD_INPUT)
#define FAIL(error, ...) (failure_describe((error), __VA_ARGS__), STATUS_FAILED)

/* A FAIL that restarts and sweeps may record and go past. They stop at every other failure. */
#define BREAK_DOWN(error, ...) \
    (failure_describe((error), __VA_ARGS__), (error)->is_breakdown = true, STATUS_FAILED)

#define TRY(call)                    \
    do {                             \
        const status tried = (call); \
        if (tried != STATUS_OK)      \
            return tried;            \
    } while (0)
