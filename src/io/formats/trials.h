/* An array of trials x time x units, in any order, as a table: row r is trial r / bins at bin
 * r % bins, and the columns are the units. A format gives only a way to read part of it. */
#pragma once

#include "io/formats/format.h"

enum { AXIS_TRIAL, AXIS_TIME, AXIS_UNIT, AXES };

typedef struct {
    uint64_t first[AXES], count[AXES];
} array_box;

/* Axes are in the file's order, where the last varies fastest. */
typedef struct {
    uint64_t extents[AXES];
    bool is_reversed;     /* its own program shows the axes the other way round */
    uint64_t chunk[AXES]; /* what the file packs together; {0} for single entries */
    size_t most_chunks;   /* in one read */
    /* One of the two. A run is `count` entries that follow each other in the file. Local. */
    bool (*read_box)(const void *context, const array_box *box, double *values);
    bool (*read_run)(const void *context, uint64_t first, size_t count, double *values);
    const void *context;
} trial_array;

typedef struct {
    trial_array array;
    int axis_of[AXES]; /* the file's axis for AXIS_TRIAL and so on */
    uint64_t tile[AXES];
    double *values; /* of one tile */
} trial_reading;

/* From the text of --axes: the place in it of AXIS_TRIAL and so on. Local. */
status trials_parse_axes(const char *text, int places[AXES], failure *error);

/* table_allocate, with `bins` set and the axes logged. Collective. */
status trials_allocate(const table_request *request, trial_array array, table *out,
                       trial_reading *reading, failure *error);

/* Reads this rank's rows. False if a read fails. Local. */
bool trials_fill(const trial_reading *reading, table *out);

static inline status trials_refuse_role(const char *source, failure *error) {
    return REFUSE(error, "%s: three axes are only for the data and views of the gplvm model",
                  source);
}
