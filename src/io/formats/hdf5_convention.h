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
    /* The group, with its slash, that a name was given without; or "". */
    const char *(*implied_group)(hid_t file, const char *name);
    /* False for annotations and the like, which are neither chosen nor listed, but can be named. */
    bool (*offers)(const hdf5_place *place);
    /* As hdf5_describe_matrix. */
    const char *(*describe)(const hdf5_place *place, hdf5_matrix *matrix);
    bool (*is_frame)(hid_t file, const char *name); /* if it is a group: see hdf5_frame.h */
    /* For a sparse matrix of which not every column is read. A source may then name `types` of
     * column in place of its table; else that is null. */
    status (*choose_columns)(const hdf5_place *place, const char *types, pool *memory,
                             column_subset *kept, failure *error);
    /* What its stored numbers mean, beyond hdf5_marks_of. */
    status (*add_marks)(const hdf5_place *place, const hdf5_matrix *matrix, hdf5_marks *marks,
                        pool *memory, failure *error);
    void (*locate_names)(const hdf5_place *place, const hdf5_matrix *matrix, hdf5_names *names);
    /* After the table is read: last touches, and notices. */
    void (*finish)(const hdf5_place *place, const hdf5_matrix *matrix, table *out);
    bool ignores_marks; /* every stored number is a value (hdf5_marks.h) */
} hdf5_convention;

extern const hdf5_convention H5AD_CONVENTION, LOOM_CONVENTION, TENX_CONVENTION, NWB_CONVENTION,
    MAT73_CONVENTION;

const char *convention_implied_group(const hdf5_convention *convention, hid_t file,
                                     const char *name);

/* The path that FILE:NAME stands for. A group with a main table, and a null `name`, stand for that
 * table. Empty if there is no name and no main table. */
hdf5_word convention_table_name(const hdf5_convention *convention, hid_t file, const char *name);
