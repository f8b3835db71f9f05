/* The tables in a container, for choosing one or listing them. Local. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "base/limits.h"

typedef struct {
    size_t count, listed;
    char first[LIMIT_NAME_BYTES + 1];
    char list[2048]; /* "Y (30 x 4), X (30 x 2)" */
} catalogue;         /* starts as {0} */

void catalogue_add(catalogue *tables, const char *name, uint64_t rows, uint64_t columns);

/* Refuses, with the list, unless there is exactly one table. */
status catalogue_expect_one(const catalogue *tables, const char *path, failure *error);

/* The message, with the list, for a name that is not in the file. */
void catalogue_describe_absent(const catalogue *tables, const char *path, const char *name,
                               failure *error);
