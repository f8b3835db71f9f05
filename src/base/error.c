#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/controls.h"

void failure_describe(failure *error, const char *format, ...) {
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    text_blank_controls(message);
    memcpy(error->message, message, strlen(message) + 1);
    error->hint[0] = '\0';
    error->is_breakdown = false;
}

void failure_hint(failure *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->hint, sizeof error->hint, format, arguments);
    va_end(arguments);
    text_blank_controls(error->hint);
}
