#include "io/formats/hdf5_column.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/limits.h"
#include "base/numbers.h"
#include "base/pool.h"

enum { RUN_ROWS = 1 << 14, FIXED_BYTES = LIMIT_NAME_BYTES + 2 /* enough to see one too long */ };

/* Strings that may be missing are a group, of values and a mask. */
static hid_t open_texts(hid_t parent, const char *name) {
    const hid_t object = H5Oopen(parent, name, H5P_DEFAULT);
    if (!hdf5_is_group(object))
        return object;
    const hid_t values = H5Oopen(object, "values", H5P_DEFAULT);
    H5Oclose(object);
    return values;
}

hdf5_column hdf5_column_open(hid_t frame, const char *name) {
    hdf5_column column = {H5I_INVALID_HID, H5I_INVALID_HID, H5I_INVALID_HID};
    if (!*name && hdf5_class(frame) == H5T_COMPOUND) { /* before AnnData 0.7: records */
        H5Iinc_ref(frame);
        column.texts = frame;
        return column;
    }
    const hdf5_word index = hdf5_text_attribute(frame, "_index");
    if (!*name)
        name = *index.text ? index.text : "_index";
    const hid_t object = H5Oopen(frame, name, H5P_DEFAULT);
    const hid_t shared = H5Oopen(frame, "__categories", H5P_DEFAULT); /* AnnData 0.7 */
    column.texts = open_texts(hdf5_is_group(object) ? object : shared,
                              hdf5_is_group(object) ? "categories" : name);
    if (column.texts >= 0)
        column.codes = H5Oopen(object, hdf5_is_group(object) ? "codes" : ".", H5P_DEFAULT);
    else
        column.texts = open_texts(frame, name);
    if (column.texts >= 0 && hdf5_is_group(object))
        column.mask = H5Oopen(object, "mask", H5P_DEFAULT);
    H5Oclose(shared);
    H5Oclose(object);
    return column;
}

void hdf5_column_close(hdf5_column column) {
    H5Oclose(column.texts);
    H5Oclose(column.codes);
    H5Oclose(column.mask);
}

bool hdf5_column_is_piece(hid_t frame, const char *name) {
    static const char *const pieces[] = {"categories", "codes", "values", "mask"};
    hdf5_word path;
    snprintf(path.text, sizeof path.text, "%s", name);
    for (char *slash; (slash = strrchr(path.text, '/'));) {
        *slash = '\0';
        const hdf5_column owner = hdf5_column_open(frame, path.text);
        const bool owned = owner.texts >= 0;
        hdf5_column_close(owner);
        for (size_t i = 0; owned && i < COUNT_OF(pieces); i++)
            if (strcmp(slash + 1, pieces[i]) == 0)
                return true;
    }
    return strcmp(path.text, "__categories") == 0;
}

int64_t hdf5_column_length(hdf5_column column) {
    return hdf5_length(column.codes >= 0 ? column.codes : column.texts);
}

static void sink_put(text_sink *sink, size_t row, const char *text) {
    sink->longest = max_size(sink->longest, strlen(text));
    if (sink->list.width)
        snprintf(text_at(&sink->list, row * sink->stride), sink->list.width, "%s", text);
}

/* How a dataset's elements are held in memory. Of records, only the first field is read. */
typedef enum {
    HELD_POINTER,
    HELD_FIXED,
    HELD_ENUM,
    HELD_SIGNED,
    HELD_UNSIGNED,
    HELD_FLOAT,
    HELD_DOUBLE
} held_as;

typedef struct {
    held_as as;
    hid_t type;
    size_t bytes;
} holding;

static holding hold_as(hid_t stored) {
    const H5T_class_t class = H5Tget_class(stored);
    if (class == H5T_STRING)
        return (holding){.as = H5Tis_variable_str(stored) > 0 ? HELD_POINTER : HELD_FIXED,
                         .type = H5Tcopy(stored)};
    if (class == H5T_ENUM)
        return (holding){.as = HELD_ENUM, .type = H5Tcopy(stored)};
    if (class == H5T_INTEGER && H5Tget_sign(stored) == H5T_SGN_NONE)
        return (holding){.as = HELD_UNSIGNED, .type = H5Tcopy(H5T_NATIVE_UINT64)};
    if (class == H5T_INTEGER)
        return (holding){.as = HELD_SIGNED, .type = H5Tcopy(H5T_NATIVE_INT64)};
    return (holding){.as = H5Tget_size(stored) == sizeof(float) ? HELD_FLOAT : HELD_DOUBLE,
                     .type = H5Tcopy(H5T_NATIVE_DOUBLE)};
}

static holding choose_holding(hid_t dataset) {
    const hid_t stored = H5Dget_type(dataset);
    const bool records = H5Tget_class(stored) == H5T_COMPOUND;
    const hid_t field = records ? H5Tget_member_type(stored, 0) : H5Tcopy(stored);
    holding held = hold_as(field);
    if (held.as == HELD_FIXED) {
        H5Tset_size(held.type, min_size(H5Tget_size(field) + 1, FIXED_BYTES));
        H5Tset_strpad(held.type, H5T_STR_NULLTERM);
    }
    held.bytes = held.as == HELD_POINTER ? sizeof(char *) : H5Tget_size(held.type);
    if (records) {
        char *name = H5Tget_member_name(stored, 0);
        const hid_t record = H5Tcreate(H5T_COMPOUND, held.bytes);
        H5Tinsert(record, name, 0, held.type);
        H5free_memory(name);
        H5Tclose(held.type);
        held.type = record;
    }
    H5Tclose(field);
    H5Tclose(stored);
    return held;
}

/* With enough digits that no two numbers become one label. */
static void spell_real(double value, bool single, phrase *out) {
    for (int digits = single ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(out->text, sizeof out->text, "%.*g", digits, value);
        if ((single ? strtof(out->text, NULL) : strtod(out->text, NULL)) == value)
            return;
    }
}

static phrase spell_number(holding held, const void *element) {
    phrase out = {{0}};
    if (held.as == HELD_SIGNED)
        snprintf(out.text, sizeof out.text, "%" PRId64, *(const int64_t *)element);
    else if (held.as == HELD_UNSIGNED)
        snprintf(out.text, sizeof out.text, "%" PRIu64, *(const uint64_t *)element);
    else if (held.as == HELD_ENUM)
        H5Tenum_nameof(held.type, element, out.text, sizeof out.text - 1);
    else if (!isnan(*(const double *)element))
        spell_real(*(const double *)element + 0.0, held.as == HELD_FLOAT, &out);
    return strcmp(out.text, "TRUE") == 0 ? (phrase){"True"}
           /* h5py's booleans, as pandas shows them */
           : strcmp(out.text, "FALSE") == 0 ? (phrase){"False"}
                                            : out;
}

static void put_element(holding held, void *run, size_t index, text_sink *sink, size_t row) {
    if (held.as == HELD_FIXED) {
        sink_put(sink, row, (char *)run + index * held.bytes);
    } else if (held.as == HELD_POINTER) {
        char *text = ((char **)run)[index];
        sink_put(sink, row, text ? text : "");
        H5free_memory(text);
    } else {
        sink_put(sink, row, spell_number(held, (char *)run + index * held.bytes).text);
    }
}

static status read_texts(hid_t dataset, uint64_t first, size_t count, text_sink *sink,
                         const char *path, failure *error) {
    const holding held = choose_holding(dataset);
    pool scratch = {0};
    void *run = pool_take(&scratch, min_size(count, RUN_ROWS), held.bytes);
    status result = pool_check(&scratch, error);
    for (size_t done = 0; result == STATUS_OK && done < count; done += RUN_ROWS) {
        const size_t rows = min_size(count - done, RUN_ROWS);
        if (!hdf5_read_run(dataset, held.type, first + done, rows, run))
            result = hdf5_refuse_unreadable(dataset, path, error);
        for (size_t i = 0; result == STATUS_OK && i < rows; i++)
            put_element(held, run, i, sink, done + i);
    }
    pool_free(&scratch);
    H5Tclose(held.type);
    return result;
}

/* A negative code is a missing label. */
static status read_categorical(hdf5_column column, uint64_t first, size_t count, text_sink *sink,
                               pool *scratch, const char *path, failure *error) {
    const int64_t kinds = hdf5_length(column.texts);
    if (kinds < 0 || (uint64_t)kinds > LIMIT_CATEGORIES)
        return REFUSE(error,
                      "%s has a categorical column that is not a list of at most %llu categories",
                      path, LIMIT_CATEGORIES);
    if (sink->list.width == 0)
        return read_texts(column.texts, 0, (size_t)kinds, sink, path, error);
    text_sink categories = {.list = {.count = (size_t)kinds, .width = sink->list.width},
                            .stride = 1};
    categories.list.entries = pool_take(scratch, categories.list.count, categories.list.width);
    int64_t *codes = pool_take(scratch, count, sizeof *codes);
    TRY(pool_check(scratch, error));
    TRY(read_texts(column.texts, 0, (size_t)kinds, &categories, path, error));
    if (count > 0 && !hdf5_read_run(column.codes, H5T_NATIVE_INT64, first, count, codes))
        return hdf5_refuse_unreadable(column.codes, path, error);
    for (size_t i = 0; i < count; i++) {
        if (codes[i] >= kinds)
            return REFUSE(error, "%s is damaged: a categorical column has a code with no category",
                          path);
        sink_put(sink, i, codes[i] < 0 ? "" : text_at(&categories.list, (size_t)codes[i]));
    }
    return STATUS_OK;
}

status hdf5_column_read_mask(hdf5_column column, uint64_t first, size_t count, bool *lacks,
                             const char *path, failure *error) {
    memset(lacks, 0, count * sizeof *lacks);
    return column.mask < 0 || count == 0 ||
                   hdf5_read_run(column.mask, H5T_NATIVE_HBOOL, first, count, lacks)
               ? STATUS_OK
               : hdf5_refuse_unreadable(column.mask, path, error);
}

static status read_plain(hdf5_column column, uint64_t first, size_t count, text_sink *sink,
                         pool *scratch, const char *path, failure *error) {
    TRY(read_texts(column.texts, first, count, sink, path, error));
    if (column.mask < 0 || sink->list.width == 0)
        return STATUS_OK;
    bool *lacks = pool_take(scratch, count, sizeof *lacks);
    TRY(pool_check(scratch, error));
    TRY(hdf5_column_read_mask(column, first, count, lacks, path, error));
    for (size_t i = 0; i < count; i++)
        if (lacks[i])
            memset(text_at(&sink->list, i * sink->stride), 0, sink->list.width);
    return STATUS_OK;
}

status hdf5_column_read(hdf5_column column, uint64_t first, size_t count, text_sink *sink,
                        const char *path, failure *error) {
    pool scratch = {0};
    const status result = (column.codes < 0 ? read_plain : read_categorical)(
        column, first, count, sink, &scratch, path, error);
    pool_free(&scratch);
    return result;
}

status hdf5_column_load(hid_t frame, const char *name, size_t most, pool *memory, text_list *texts,
                        const char *path, failure *error) {
    const hdf5_column column = hdf5_column_open(frame, name);
    const int64_t length = hdf5_column_length(column);
    const size_t count = length > 0 ? min_size((size_t)length, most) : 0;
    text_sink sink = {.stride = 1};
    status result = count ? hdf5_column_read(column, 0, count, &sink, path, error) : STATUS_OK;
    if (result == STATUS_OK && sink.longest > LIMIT_NAME_BYTES)
        result = REFUSE(error, "%s: a name in %s is longer than the limit of %llu bytes", path,
                        name, LIMIT_NAME_BYTES);
    if (result == STATUS_OK && count) {
        sink.list =
            (text_list){pool_take(memory, count, sink.longest + 1), count, sink.longest + 1};
        result = sink.list.entries ? hdf5_column_read(column, 0, count, &sink, path, error)
                                   : pool_check(memory, error);
    }
    *texts = sink.list;
    hdf5_column_close(column);
    return result;
}
