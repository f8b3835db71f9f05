/* After a header, the file is a sequence of elements: a tag (type, bytes), then the bytes. A
 * variable is a matrix element, or a compressed element that holds one. */
#include "io/formats/mat5_check.h"

#include <errno.h>
#include <matio.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/numbers.h"
#include "io/formats/raw_number.h"

enum { HEADER_BYTES = 128, TAG_BYTES = 8, START_BYTES = 8192, BLOCK_BYTES = 1 << 15 };

/* A matrix element, from its tag on. */
typedef struct {
    unsigned char start[START_BYTES];
    uint64_t bytes;
    bool big_endian;
} variable;

typedef struct {
    uint64_t type, bytes, data, next; /* the last two are offsets */
} element;

static uint64_t word_at(const variable *item, uint64_t offset) {
    return offset + 4 <= START_BYTES ? raw_bits(item->start + offset, 4, item->big_endian) : 0;
}

static element element_at(const variable *item, uint64_t offset) {
    const uint64_t first = word_at(item, offset), bytes = word_at(item, offset + 4);
    if (first >> 16) /* up to four bytes, packed into the tag */
        return (element){first & 0xFFFF, first >> 16, offset + 4, offset + TAG_BYTES};
    return (element){first, bytes, offset + TAG_BYTES, offset + TAG_BYTES + round_up(bytes, 8)};
}

/* A matrix holds its flags, extents and name, and then its numbers or members. */
static bool is_consistent(const variable *item) {
    const element matrix = element_at(item, 0), flags = element_at(item, TAG_BYTES);
    const uint64_t class = word_at(item, flags.data) & 0xFF;
    if (matrix.type != MAT_T_MATRIX)
        return false;
    if (matrix.bytes == 0 || class > MAT_C_UINT64)
        return true;
    const element extents = element_at(item, flags.next), name = element_at(item, extents.next);
    if (name.next > item->bytes || extents.next > START_BYTES || extents.bytes < 8)
        return false;
    double cells = 1;
    for (uint64_t at = extents.data; at < extents.data + extents.bytes; at += 4)
        cells *= (double)word_at(item, at);
    if (class == MAT_C_CELL)
        return cells * TAG_BYTES <= (double)item->bytes;
    if (class < MAT_C_SPARSE)
        return true;
    const element numbers = element_at(item, name.next);
    const size_t size =
        numbers.type < MAT_T_MATRIX ? Mat_SizeOf((enum matio_types)numbers.type) : 0;
    return numbers.data + numbers.bytes <= item->bytes && size > 0 &&
           (class == MAT_C_SPARSE || cells * (double)size == (double)numbers.bytes);
}

/* To its end, where zlib tests the checksum. */
static bool inflate_variable(FILE *file, uint64_t packed_bytes, variable *item) {
    unsigned char packed[BLOCK_BYTES], dropped[BLOCK_BYTES];
    z_stream stream = {.next_out = item->start, .avail_out = START_BYTES};
    int code = inflateInit(&stream);
    while (code == Z_OK) {
        if (stream.avail_in == 0 && packed_bytes > 0) {
            stream.next_in = packed;
            stream.avail_in = (uInt)fread(packed, 1, min_size(packed_bytes, BLOCK_BYTES), file);
            packed_bytes -= stream.avail_in;
        }
        if (stream.avail_out == 0) {
            stream.next_out = dropped;
            stream.avail_out = BLOCK_BYTES;
        }
        code = inflate(&stream, Z_NO_FLUSH);
    }
    item->bytes = stream.total_out;
    inflateEnd(&stream);
    return code == Z_STREAM_END;
}

static status check_variables(const char *path, FILE *file, uint64_t file_bytes, uint64_t *largest,
                              failure *error) {
    char header[HEADER_BYTES];
    if (fread(header, HEADER_BYTES, 1, file) != 1)
        return REFUSE(error, "%s is a truncated MATLAB file", path);
    for (uint64_t offset = HEADER_BYTES, number = 1; offset < file_bytes; number++) {
        variable item = {.big_endian = header[HEADER_BYTES - 2] == 'M'};
        const bool tagged = fseeko(file, (off_t)offset, SEEK_SET) == 0 &&
                            fread(item.start, TAG_BYTES, 1, file) == 1;
        const uint64_t type = word_at(&item, 0), bytes = word_at(&item, 4);
        item.bytes = TAG_BYTES + bytes;
        offset += item.bytes;
        if (!tagged || offset > file_bytes)
            return REFUSE(error, "%s is a truncated MATLAB file", path);
        const size_t wanted = min_size(bytes, START_BYTES - TAG_BYTES);
        const bool read = type == MAT_T_COMPRESSED
                              ? inflate_variable(file, bytes, &item)
                              : fread(item.start + TAG_BYTES, 1, wanted, file) == wanted;
        if (!read || !is_consistent(&item))
            return REFUSE(error, "%s is a damaged MATLAB file: variable %zu %s", path,
                          (size_t)number,
                          read ? "does not hold what its header says" : "cannot be unpacked");
        *largest = max_size(*largest, item.bytes);
    }
    return STATUS_OK;
}

status mat5_check(const char *path, uint64_t *largest, failure *error) {
    struct stat about;
    FILE *file = stat(path, &about) == 0 ? fopen(path, "rb") : NULL;
    if (!file)
        return REFUSE(error, "cannot read %s: %s", path, strerror(errno));
    *largest = 0;
    const status result = check_variables(path, file, (uint64_t)about.st_size, largest, error);
    fclose(file);
    return result;
}
