#include "io/formats/hdf5_lzf.h"

#include <errno.h>
#include <hdf5.h>
#include <limits.h>
#include <lzf.h>

enum { LZF_FILTER = 32000, CHUNK_BYTES_SETTING = 2 };

/* Replaces the buffer with the unpacked chunk and gives its length, or 0. The size of a chunk is
 * only a first guess: it is not always recorded, and filters before this one may change it. */
static size_t unpack(unsigned flags, size_t setting_count, const unsigned settings[], size_t bytes,
                     size_t *buffer_bytes, void **buffer) {
    const bool recorded = setting_count > CHUNK_BYTES_SETTING && settings[CHUNK_BYTES_SETTING] > 0;
    if (!(flags & H5Z_FLAG_REVERSE) || bytes == 0 || bytes > UINT_MAX)
        return 0;
    for (size_t room = recorded ? settings[CHUNK_BYTES_SETTING] : bytes; room <= UINT_MAX;
         room *= 2) {
        void *chunk = H5allocate_memory(room, false);
        if (!chunk)
            return 0;
        errno = 0;
        const size_t length = lzf_decompress(*buffer, (unsigned)bytes, chunk, (unsigned)room);
        const bool too_small = errno == E2BIG;
        H5free_memory(length ? *buffer : chunk);
        if (length) {
            *buffer = chunk;
            *buffer_bytes = room;
        }
        if (length || !too_small)
            return length;
    }
    return 0;
}

void hdf5_register_lzf(void) {
    static const H5Z_class2_t filter = {.version = H5Z_CLASS_T_VERS,
                                        .id = LZF_FILTER,
                                        .decoder_present = 1,
                                        .name = "lzf",
                                        .filter = unpack};
    if (H5Zfilter_avail(LZF_FILTER) <= 0)
        H5Zregister(&filter);
}
