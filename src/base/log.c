#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/controls.h"

void log_line(const logger *log, log_level level, const char *format, ...) {
    if (!log || !log->write)
        return;
    char line[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    text_blank_controls(line);
    log->write(log->context, level, line);
}
