/* Whether a MATLAB v5 file is whole. This cannot be left to matio, which trusts the sizes in a file
 * and skips the checksums: it reads a truncated or damaged file as other numbers, without a word.
 * Local. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

enum { MAT5_DEEPEST_FIELD = 32 }; /* of structs within structs; nothing deeper is checked or read */

typedef struct {
    uint64_t largest;  /* the most bytes that a variable takes when uncompressed */
    bool fields_sound; /* of all structs; the other variables can be read without that */
} mat5_findings;

/* Checks every variable's length, checksum and shape. */
status mat5_check(const char *path, mat5_findings *found, failure *error);
