/* Whether a MATLAB v5 file is whole. matio trusts the sizes in a file, and reads a truncated or
 * damaged one without complaint. Local. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Checks every variable's length, checksum and shape; `largest` gets the most bytes that one takes
 * when uncompressed. */
status mat5_check(const char *path, uint64_t *largest, failure *error);
