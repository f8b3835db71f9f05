/* The tables behind a job's sources, each read once. Private to io/choose/. */
#pragma once

#include "io/choose/choose.h"
#include "io/choose/fields.h"

typedef enum {
    ORIGIN_ARRAY, /* taken whole; its labels only come with it */
    ORIGIN_TEXT,
    ORIGIN_FRAME /* the annotations of a container, such as obs */
} origin_kind;

typedef struct {
    origin_kind kind;
    const char *path;
    const char *frame; /* its name */
    table whole;
} origin;

typedef struct {
    origin *from;
    const char *names;         /* of its columns, between commas; null for all */
    const origin *annotations; /* of the rows of an array, or null */
} source_use;

typedef struct {
    origin origins[2 * MOST_CHOICES];
    size_t count;
    source_use uses[MOST_CHOICES];
    pool memory;
} sources; /* starts as {0} */

/* Collective. Call sources_free whatever the status. */
status sources_read(const choosing *how, const table_choice *choices, size_t count, sources *out,
                    failure *error);
void sources_free(sources *read);

/* The fields that a use names, in that order: [field_count] at most. Local. */
status source_find_named(const source_use *use, const char *option, size_t *fields, size_t *count,
                         failure *error);
