/* How every HDF5 file is opened, and why HDF5 failed. Private to io/. */
#pragma once

#include <hdf5.h>

#include "base/error.h"

/* The caller's error handler, kept while ours, which prints nothing, is in place. */
typedef struct {
    H5E_auto2_t handler;
    void *context;
} hdf5_silence;

/* Brackets all use of HDF5: its error stack is never shown, and a host program keeps its own. */
hdf5_silence hdf5_hush(void);
void hdf5_unhush(hdf5_silence kept);

/* To a caller, a failing disk and a later HDF5's format both look like an absent or damaged object.
 * This gives that cause if HDF5 has met either since the outermost hush, and else `result`. */
status hdf5_true_cause(status result, const char *path, failure *error);

/* The default driver without HDF5's locks, which fail on many cluster file systems. */
hid_t hdf5_access_list(void);

/* Read-only; negative when it fails. */
hid_t hdf5_open(const char *path);
