/* The header is a Python literal: {'descr': '<f8', 'fortran_order': False, 'shape': (30, 4), } */
#include "io/formats/npy_header.h"

#include <inttypes.h>
#include <string.h>

#include "io/formats/shape.h"

enum { VERSION_OFFSET = 6, LENGTH_OFFSET = 8, WORD_BYTES = 32 };

typedef struct {
    const char *at, *end;
} scanner;

typedef struct {
    char descr[WORD_BYTES];
    bool has_fields, has_order, has_shape, fortran_order;
    size_t dims;
    uint64_t shape[3];
} literal;

static bool accept(scanner *text, const char *token) {
    while (text->at < text->end && *text->at == ' ')
        text->at++;
    const size_t length = strlen(token);
    if ((size_t)(text->end - text->at) < length || memcmp(text->at, token, length) != 0)
        return false;
    text->at += length;
    return true;
}

static bool scan_string(scanner *text, char word[WORD_BYTES]) {
    if (!accept(text, "'") && !accept(text, "\""))
        return false;
    const char *close = memchr(text->at, text->at[-1], (size_t)(text->end - text->at));
    if (!close || close - text->at >= WORD_BYTES)
        return false;
    memset(word, 0, WORD_BYTES);
    memcpy(word, text->at, (size_t)(close - text->at));
    text->at = close + 1;
    return true;
}

static bool scan_extent(scanner *text, uint64_t *extent) {
    const char *start = text->at;
    for (*extent = 0; text->at < text->end && *text->at >= '0' && *text->at <= '9'; text->at++)
        if (__builtin_mul_overflow(*extent, 10, extent) ||
            __builtin_add_overflow(*extent, *text->at - '0', extent))
            return false;
    if (text->at == start)
        return false;
    accept(text, "L"); /* Python 2 */
    return true;
}

static bool scan_shape(scanner *text, literal *found) {
    found->has_shape = accept(text, "(");
    for (found->dims = 0; !accept(text, ")"); found->dims++) {
        uint64_t extent;
        if (!scan_extent(text, &extent))
            return false;
        if (found->dims < COUNT_OF(found->shape))
            found->shape[found->dims] = extent;
        accept(text, ",");
    }
    return found->has_shape;
}

static bool scan_entry(scanner *text, literal *found) {
    char key[WORD_BYTES];
    if (!scan_string(text, key) || !accept(text, ":"))
        return false;
    if (strcmp(key, "shape") == 0)
        return scan_shape(text, found);
    if (strcmp(key, "descr") == 0) {
        found->has_fields = accept(text, "[");
        return !found->has_fields && scan_string(text, found->descr);
    }
    found->fortran_order = accept(text, "True");
    found->has_order = found->fortran_order || accept(text, "False");
    return found->has_order && strcmp(key, "fortran_order") == 0;
}

static bool scan_literal(scanner text, literal *found) {
    if (!accept(&text, "{"))
        return false;
    while (!accept(&text, "}")) {
        if (!scan_entry(&text, found))
            return false;
        accept(&text, ",");
    }
    return found->descr[0] && found->has_order && found->has_shape;
}

/* Byte order, kind and size: "<f8", "|b1". */
static bool parse_type(const char *descr, raw_type *type) {
    if (strlen(descr) != 3 || !strchr("<>|", descr[0]) || !strchr("fiub", descr[1]) ||
        !strchr("1248", descr[2]))
        return false;
    *type = (raw_type){.kind = descr[1] == 'f'   ? RAW_FLOAT
                               : descr[1] == 'i' ? RAW_SIGNED
                                                 : RAW_UNSIGNED,
                       .bytes = (size_t)(descr[2] - '0'),
                       .big_endian = descr[0] == '>'};
    return type->bytes == 1 ? type->kind != RAW_FLOAT : descr[0] != '|';
}

static status check_size(const char *path, const npy_header *header, uint64_t held,
                         failure *error) {
    uint64_t needed = header->type.bytes;
    bool enormous = false;
    for (int axis = 0; axis < header->axes; axis++)
        enormous |= __builtin_mul_overflow(needed, header->shape[axis], &needed);
    if (!enormous && needed == held)
        return STATUS_OK;
    return REFUSE(
        error, "%s %s: its header says %s numbers of %zu bytes, and %" PRIu64 " bytes follow", path,
        enormous || needed > held ? "is truncated" : "holds more than one array, or is damaged",
        shape_phrase(header->shape, header->axes, false).text, header->type.bytes, held);
}

status npy_parse_header(const char *path, const unsigned char *start, size_t length,
                        uint64_t file_bytes, npy_header *header, failure *error) {
    if (length < LENGTH_OFFSET + 4)
        return REFUSE(error, "%s is truncated inside its .npy header", path);
    const int version = start[VERSION_OFFSET];
    if (version < 1 || version > 3)
        return REFUSE(error, "%s has .npy version %d; versions 1 to 3 can be read", path, version);
    const size_t length_bytes = version == 1 ? 2 : 4, text_offset = LENGTH_OFFSET + length_bytes;
    const size_t data_offset = text_offset + raw_bits(start + LENGTH_OFFSET, length_bytes, false);
    if (data_offset > file_bytes)
        return REFUSE(error, "%s is truncated inside its .npy header", path);

    literal found = {0};
    const char *text = (const char *)start;
    const scanner all = {text + text_offset, text + (data_offset < length ? data_offset : length)};
    if (!scan_literal(all, &found) && !found.has_fields)
        return REFUSE(error, "%s has a damaged .npy header", path);
    if (found.has_fields || !parse_type(found.descr, &header->type)) {
        failure_describe(error, "%s holds the NumPy type '%s', not real numbers of up to 64 bits",
                         path, found.has_fields ? "record" : found.descr);
        failure_hint(error, "save a plain array: numpy.save(file, numpy.asarray(table, float))");
        return STATUS_BAD_INPUT;
    }
    if (found.dims < 1 || found.dims > COUNT_OF(found.shape))
        return REFUSE(error, "%s has %zu dimensions; a table has one or two, and trials have three",
                      path, found.dims);
    header->fortran_order = found.fortran_order;
    header->axes = (int)max_size(found.dims, 2);
    for (size_t axis = 0; axis < COUNT_OF(found.shape); axis++)
        header->shape[axis] = axis < found.dims ? found.shape[axis] : 1;
    header->data_offset = data_offset;
    return check_size(path, header, file_bytes - data_offset, error);
}
