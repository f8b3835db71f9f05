/* Lines for the user, handed to whoever owns the terminal. */
#pragma once

#include "base/error.h"

typedef enum { LOG_NOTE, LOG_WARNING } log_level;

/* Only the root's logger is heard. A null logger, or a null `write`, is silent. */
typedef struct {
    void (*write)(void *context, log_level level, const char *line);
    void *context;
} logger;

void log_line(const logger *log, log_level level, const char *format, ...) PRINTF_LIKE(3);

#define log_note(log, ...) log_line((log), LOG_NOTE, __VA_ARGS__)
#define log_warning(log, ...) log_line((log), LOG_WARNING, __VA_ARGS__)
