/* The header of a NumPy .npy file, versions 1 to 3. */
#pragma once

#include "base/error.h"
#include "io/formats/raw_number.h"

enum { NPY_HEADER_BYTES = 1 << 16 /* far more than that of any plain array */ };

typedef struct {
    raw_type type;
    bool fortran_order;
    int axes;          /* 2 or 3; a vector is one column */
    uint64_t shape[3]; /* as NumPy shows it, and then 1 */
    size_t data_offset;
} npy_header;

/* From the first `length` bytes of a file of `file_bytes`, whose size must suit the shape. */
status npy_parse_header(const char *path, const unsigned char *start, size_t length,
                        uint64_t file_bytes, npy_header *header, failure *error);
