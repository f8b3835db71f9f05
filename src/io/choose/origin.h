/* A whole table as it was read, before any option has taken from it. Private to io/choose/. */
#pragma once

#include "io/table.h"

typedef enum {
    ORIGIN_ARRAY, /* taken whole; its labels only come with it */
    ORIGIN_TEXT,
    ORIGIN_FRAME /* the annotations of a container, such as obs */
} origin_kind;

typedef struct origin {
    origin_kind kind;
    const char *path;
    const char *frame; /* its name */
    table whole;
    bool is_paired;
    struct origin *aligned, *original; /* a copy in the first choice's order, and its way back */
} origin;
