/* How every HDF5 file is opened. Private to io/. */
#pragma once

#include <hdf5.h>

/* The caller's error handler, kept while ours (silence) is in place. */
typedef struct {
    H5E_auto2_t handler;
    void *context;
} hdf5_silence;

/* Brackets all use of HDF5: its error stack is never shown, and a host program keeps its own. */
hdf5_silence hdf5_hush(void);
void hdf5_unhush(hdf5_silence kept);

/* The default driver without HDF5's locks, which fail on many cluster file systems. */
hid_t hdf5_access_list(void);

/* Read-only; negative when it fails. */
hid_t hdf5_open(const char *path);
