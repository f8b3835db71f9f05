/* Whether a dataset's entries are really there. HDF5 makes up a fill value, without a word, for
 * chunks that were never written and for other files that are absent or too short. Local. */
#pragma once

#include "io/formats/hdf5_marks.h"

/* Refuses a dataset that is unwritten or lacks a file that it needs. Warns if parts of it hold a
 * fill value that `marks` does not make missing. */
status hdf5_check_storage(hid_t dataset, const hdf5_marks *marks, const table_request *request,
                          failure *error);
