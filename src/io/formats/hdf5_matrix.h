/* A matrix in an HDF5 file: a dataset, or a group that holds a compressed sparse one. Local. */
#pragma once

#include "io/formats/hdf5_marks.h"
#include "io/formats/hdf5_parts.h"
#include "io/formats/trials.h"

/* The file holds it as `lines` of `line_entries`: its rows, or its columns if `by_column`. */
typedef struct {
    hid_t object; /* borrowed */
    uint64_t lines, line_length;
    bool by_column;
    bool has_trials;     /* it is a dataset with three axes, and has no lines */
    uint64_t extents[3]; /* of a dataset, as stored */
    bool is_scalar;      /* 1 x 1, from a program that has no other way to store one number */
    const char *starts, *indices; /* names of the sparse parts beside "data"; null when dense */
} hdf5_matrix;

stored_shape hdf5_matrix_shape(const hdf5_matrix *matrix);

/* Null if the object is a matrix, dense or in SciPy's sparse forms; else what it is ("is text"). */
const char *hdf5_describe_matrix(hid_t object, hdf5_matrix *matrix);
const char *hdf5_describe_dense(hid_t object, hdf5_matrix *matrix);

/* For a matrix that `has_trials`, which must outlive the result. */
trial_array hdf5_trial_array(const hdf5_matrix *matrix);

/* Axis 0 of the window is the lines. `marks` are those of the dataset that holds the values. */
status hdf5_read_dense(const hdf5_matrix *matrix, hdf5_marks *marks, const window *mine,
                       const table_request *request, failure *error);
status hdf5_read_sparse(const hdf5_matrix *matrix, hdf5_marks *marks, const window *mine,
                        const table_request *request, failure *error);
