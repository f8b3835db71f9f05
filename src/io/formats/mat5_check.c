/* After a header, the file is a sequence of elements: a tag (type, bytes), then the bytes. A
 * variable is a matrix element, or a compressed element that holds one. A matrix holds elements for
 * its flags, extents and name, and then its numbers or members. */
#include "io/formats/mat5_check.h"

#include <matio.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/read_failure.h"
#include "io/formats/raw_number.h"

enum { HEADER_BYTES = 128, WORD_BYTES = 4, TAG_BYTES = 8, BLOCK_BYTES = 1 << 15 };

/* One variable, read forwards. Past its end it gives zeros. */
typedef struct {
    FILE *file;
    bool big_endian, compressed;
    uint64_t unread; /* of its bytes in the file */
    uint64_t at;     /* uncompressed bytes passed, which stops at the end */
    bool fields_sound;
    z_stream stream;
    int code;
    unsigned char packed[BLOCK_BYTES];
} variable;

typedef struct {
    uint64_t type, bytes, data, next; /* the last two are offsets */
} element;

static size_t read_stored(variable *item, void *target, size_t bytes) {
    const size_t count = fread(target, 1, min_size(bytes, item->unread), item->file);
    item->unread -= count;
    return count;
}

static size_t take(variable *item, unsigned char *target, size_t bytes) {
    z_stream *stream = &item->stream;
    stream->next_out = target;
    stream->avail_out = (uInt)bytes;
    while (item->compressed && item->code == Z_OK && stream->avail_out > 0) {
        if (stream->avail_in == 0) {
            stream->next_in = item->packed;
            stream->avail_in = (uInt)read_stored(item, item->packed, BLOCK_BYTES);
        }
        item->code = inflate(stream, Z_NO_FLUSH);
    }
    const size_t count =
        item->compressed ? bytes - stream->avail_out : read_stored(item, target, bytes);
    stream->next_out = NULL;
    item->at += count;
    return count;
}

static void skip_to(variable *item, uint64_t offset) {
    unsigned char dropped[BLOCK_BYTES];
    if (!item->compressed && offset > item->at) {
        const uint64_t bytes = min_size(offset - item->at, item->unread);
        fseeko(item->file, (off_t)bytes, SEEK_CUR);
        item->unread -= bytes;
        item->at += bytes;
    }
    while (offset > item->at && take(item, dropped, min_size(offset - item->at, BLOCK_BYTES)) > 0)
        continue;
}

static uint64_t next_word(variable *item) {
    unsigned char word[WORD_BYTES] = {0};
    take(item, word, WORD_BYTES);
    return raw_bits(word, WORD_BYTES, item->big_endian);
}

/* Reads its tag; its data come next. */
static element element_at(variable *item, uint64_t offset) {
    skip_to(item, offset);
    const uint64_t first = next_word(item);
    if (first >> 16) /* up to four bytes, packed into the tag */
        return (element){first & 0xFFFF, first >> 16, offset + WORD_BYTES, offset + TAG_BYTES};
    const uint64_t bytes = next_word(item);
    return (element){first, bytes, offset + TAG_BYTES, offset + TAG_BYTES + round_up(bytes, 8)};
}

/* NOLINTBEGIN(misc-no-recursion): structs nest, down to MAT5_DEEPEST_FIELD. */
static bool is_consistent(variable *item, element matrix, int depth, uint64_t *needed);

/* The width of a field's name, the names, and then a matrix for each. */
static bool has_sound_fields(variable *item, uint64_t offset, int depth) {
    const element width = element_at(item, offset);
    const uint64_t name_bytes = next_word(item);
    element last = element_at(item, width.next);
    for (uint64_t left = name_bytes ? last.bytes / name_bytes : 0; left > 0; left--) {
        uint64_t needed = 0;
        last = element_at(item, last.next);
        if (!is_consistent(item, last, depth + 1, &needed) || needed > last.next)
            return false;
    }
    skip_to(item, last.data + last.bytes);
    return item->at >= last.data + last.bytes;
}

/* `needed`: where the matrix's numbers, or else its name, claim to end. */
static bool is_consistent(variable *item, element matrix, int depth, uint64_t *needed) {
    if (matrix.type != MAT_T_MATRIX || matrix.bytes == 0)
        return matrix.type == MAT_T_MATRIX;
    const element flags = element_at(item, matrix.data);
    const uint64_t class = next_word(item) & 0xFF;
    if (class > MAT_C_UINT64)
        return true;
    const element extents = element_at(item, flags.next);
    if (extents.bytes < 2 * WORD_BYTES || extents.bytes > BLOCK_BYTES)
        return false;
    double entries = 1;
    for (uint64_t i = 0; i < extents.bytes / WORD_BYTES; i++)
        entries *= (double)next_word(item);
    const element name = element_at(item, extents.next);
    *needed = name.next;
    if (class == MAT_C_STRUCT && entries == 1 && depth < MAT5_DEEPEST_FIELD)
        item->fields_sound &= has_sound_fields(item, name.next, depth);
    if (class < MAT_C_SPARSE)
        return class != MAT_C_CELL || entries * TAG_BYTES <= (double)matrix.next;
    const element numbers = element_at(item, name.next);
    const size_t size =
        numbers.type < MAT_T_MATRIX ? Mat_SizeOf((enum matio_types)numbers.type) : 0;
    *needed = numbers.data + numbers.bytes;
    return size > 0 && (class == MAT_C_SPARSE || entries * (double)size == (double)numbers.bytes);
}
/* NOLINTEND(misc-no-recursion) */

/* Null, or what is wrong. It reads to the end, where zlib tests the checksum. */
static const char *check_variable(variable *item, element outer) {
    item->compressed = outer.type == MAT_T_COMPRESSED;
    item->unread = outer.bytes;
    if (item->compressed) {
        item->code = inflateInit(&item->stream);
        item->at = 0;
    }
    uint64_t needed = 0;
    const bool consistent =
        is_consistent(item, item->compressed ? element_at(item, 0) : outer, 0, &needed);
    skip_to(item, UINT64_MAX);
    inflateEnd(&item->stream);
    if (item->compressed && item->code != Z_STREAM_END)
        return "cannot be unpacked";
    return consistent && needed <= item->at ? NULL : "does not hold what its header says";
}

static status check_variables(const char *path, FILE *file, uint64_t file_bytes,
                              mat5_findings *found, failure *error) {
    char header[HEADER_BYTES];
    if (fread(header, HEADER_BYTES, 1, file) != 1)
        return REFUSE(error, "%s is a truncated MATLAB file", path);
    for (uint64_t offset = HEADER_BYTES, number = 1; offset < file_bytes; number++) {
        variable item = {.file = file,
                         .big_endian = header[HEADER_BYTES - 2] == 'M',
                         .unread = TAG_BYTES,
                         .fields_sound = true};
        fseeko(file, (off_t)offset, SEEK_SET);
        const uint64_t type = next_word(&item), bytes = next_word(&item);
        offset += TAG_BYTES + bytes;
        if (item.at < TAG_BYTES || offset > file_bytes)
            return REFUSE(error, "%s is a truncated MATLAB file", path);
        const char *fault =
            check_variable(&item, (element){type, bytes, TAG_BYTES, TAG_BYTES + bytes});
        if (fault)
            return REFUSE(error, "%s is a damaged MATLAB file: variable %zu %s", path,
                          (size_t)number, fault);
        found->largest = max_size(found->largest, item.at);
        found->fields_sound &= item.fields_sound;
    }
    return STATUS_OK;
}

status mat5_check(const char *path, mat5_findings *found, failure *error) {
    struct stat about;
    FILE *file = stat(path, &about) == 0 ? fopen(path, "rb") : NULL;
    if (!file)
        return read_failure(path, errno, error);
    *found = (mat5_findings){.fields_sound = true};
    errno = 0;
    const status checked = check_variables(path, file, (uint64_t)about.st_size, found, error);
    const status result = unless_machine_failed(checked, path, error);
    fclose(file);
    return result;
}
