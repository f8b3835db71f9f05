/* h5py's lzf compression, which HDF5 itself lacks. */
#pragma once

/* Lets HDF5 read it, unless a plugin or a host program has already seen to that. Local. */
void hdf5_register_lzf(void);
