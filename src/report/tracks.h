/* The sequences that the figures of time show. Memory is the page's. */
#pragma once

#include "report/colouring.h"

enum { MOST_TRACKS = 24 };

/* Rows of one sequence that follow each other. */
typedef struct {
    size_t count;
    const double *time, *mean, *var; /* [count], [count, Q], [count, Q] */
    double sequence;
    marker look;
} track;

typedef struct {
    track of[MOST_TRACKS];
    size_t count;
    double sequences;  /* in the file */
    bool are_cut;      /* some are too long to show whole */
    colouring colours; /* with no title unless each track has one label throughout */
} track_set;

/* Evenly spread over the file, which must have times and latents. */
status tracks_read(page *sheet, const results *fit, track_set *out, failure *error);
