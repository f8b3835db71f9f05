/* What a dataset's stored numbers mean: some mark missing cells, and the rest may be packed. These
 * are the conventions of netCDF and of R. */
#pragma once

#include "io/formats/format.h"
#include "io/formats/hdf5_parts.h"

enum { MOST_MARKS = 24 };

typedef struct {
    double value;
    const char *origin; /* "_FillValue" */
    bool guessed;       /* nothing in the file says that it is a mark */
} missing_mark;

typedef struct {
    size_t count;
    missing_mark missing[MOST_MARKS];
    uint64_t met[MOST_MARKS]; /* cells on this rank */
    bool packed;              /* value = stored * scale + offset */
    double scale, offset;
    double wrap; /* added to negative numbers, where unsigned ones are stored as signed */
} hdf5_marks;    /* {0}: every number is itself */

/* Warns of an attribute that it cannot use. Local. */
hdf5_marks hdf5_marks_of(hid_t dataset, const table_request *request);

/* From stored numbers to values, in place. Local. */
void hdf5_marks_apply(hdf5_marks *marks, double *cells, size_t count);

/* Says what was done. Collective. */
void hdf5_marks_log(hdf5_marks *marks, const table_request *request);
