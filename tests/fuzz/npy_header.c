/* A .npy header that is accepted describes exactly the bytes that follow it. */
#include <assert.h>

#include "io/formats/npy_header.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    npy_header header;
    failure error;
    if (npy_parse_header("array.npy", data, size, size, &header, &error) != STATUS_OK)
        return 0;
    const size_t entries = header.shape[0] * header.shape[1] * header.shape[2];
    assert((double)header.shape[0] * (double)header.shape[1] * (double)header.shape[2] <=
           (double)size);
    assert(header.data_offset + entries * header.type.bytes == size);
    assert(header.type.bytes <= sizeof(double)); /* they are converted in place */
    return 0;
}
