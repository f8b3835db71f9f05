/* Which matrix of a MATLAB v5 file a source means: a variable, or a field such as s/inner/Y. Local.
 */
#pragma once

#include <matio.h>

#include "io/formats/format.h"

typedef struct {
    matvar_t *variable; /* the caller frees it, whatever the status */
    matvar_t *matrix;   /* the variable, or a field within it */
} mat5_choice;

double mat5_entries(const matvar_t *item);

/* The named matrix, or else the only one. Fields count only where no variable is a table. */
status mat5_choose(const table_request *request, mat_t *file, mat5_choice *choice, failure *error);
