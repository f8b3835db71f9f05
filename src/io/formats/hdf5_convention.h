/* How a program lays out its tables in an HDF5 file. One file a convention; hdf5.c lists them. */
#pragma once

#include <string.h>

#include "io/formats/hdf5_matrix.h"
#include "io/formats/hdf5_names.h"

/* An object that may be a table, and the file that it is in. The handles are borrowed. */
typedef struct {
    const table_request *request;
    hid_t file, object;
    const char *name; /* with no leading slash */
} hdf5_place;

/* All are local. Only `describe` is needed. */
typedef struct {
    bool (*recognises)(hid_t file, const char *path);
    const char *main_table; /* read when the source names none, if the file has it */
    /* False for annotations and the like, which are neither chosen nor listed, but can be named. */
    bool (*offers)(const char *name);
    /* As hdf5_describe_matrix. */
    const char *(*describe)(const hdf5_place *place, hdf5_matrix *matrix);
    void (*locate_names)(const hdf5_place *place, const hdf5_matrix *matrix, hdf5_names *names);
    /* After the table is read: last touches, and notices. */
    void (*finish)(const hdf5_place *place, const hdf5_matrix *matrix, table *out);
    bool ignores_marks; /* every stored number is a value (hdf5_marks.h) */
} hdf5_convention;

extern const hdf5_convention H5AD_CONVENTION, LOOM_CONVENTION, TENX_CONVENTION, MAT73_CONVENTION;
