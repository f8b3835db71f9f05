/* What a dataset's stored numbers mean: some mark missing entries, and the rest may be packed.
 * These are the conventions of netCDF (CF, sections 2.5.1 and 8.1), of R and of AnnData. */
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
    uint64_t met[MOST_MARKS]; /* entries on this rank */
    bool has_range;           /* stored numbers outside `valid` are missing */
    double valid[2];
    uint64_t invalid; /* entries on this rank */
    bool packed;      /* value = stored * scale + offset */
    double scale, offset;
    const char *scale_name, *offset_name;
    double wrap; /* added to numbers of the other sign, where the stored type has the wrong one */
    /* The rest are for a dense table with one or two axes, whose reader sees to them. */
    const double *column_scales; /* further factors of `scale`; or null */
    hdf5_word mask;              /* the path of a dataset that is true where an entry is missing */
} hdf5_marks;                    /* {0}: every number is itself */

/* Warns of an attribute that it cannot use. Local. */
hdf5_marks hdf5_marks_of(hid_t dataset, const table_request *request);

/* Takes a scale and an offset from these attributes. Local. */
void hdf5_marks_add_packing(hdf5_marks *marks, hid_t dataset, const char *scale, const char *offset,
                            const table_request *request);

/* For the `values` or the `codes` of one of AnnData's columns, named as an array. Local. */
void hdf5_marks_add_encoding(hdf5_marks *marks, hid_t file, const char *name);

/* From stored numbers to values, in place. Local. */
void hdf5_marks_apply(hdf5_marks *marks, double *values, size_t count);

/* Then for a run of one row, which starts in column `first`. Local. */
void hdf5_marks_scale_columns(const hdf5_marks *marks, double *values, uint64_t first,
                              size_t count);

/* Says what was done. Collective. */
void hdf5_marks_log(hdf5_marks *marks, const table_request *request);
