/* Settings as a command that a user can paste into a shell. */
#pragma once

#include "config/settings.h"

typedef struct {
    char text[MESSAGE_BYTES * 3 / 4]; /* leaves room for a sentence around it */
} command_line;

/* "ardent NAME", then the sources and whatever else defines the fit and is not at its default, and
 * last --out with `suffix` added. Empty if the rows came from no file, or if it would not fit. */
command_line command_line_of(const char *name, const settings *values, const char *suffix);
