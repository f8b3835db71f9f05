/* The checksum of HDF5's fletcher32 filter. HDF5's own loop takes longer than a fast disk does. */
#pragma once

#include <stddef.h>

enum { FLETCHER_BYTES = 4 };

/* Puts the checksum of `bytes` bytes after them, as the filter would. */
void fletcher_append(unsigned char *data, size_t bytes);
