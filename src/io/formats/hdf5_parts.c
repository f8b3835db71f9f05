#include "io/formats/hdf5_parts.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/numbers.h"
#include "io/formats/raw_number.h"

hdf5_word hdf5_format(const char *format, ...) {
    hdf5_word word;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(word.text, sizeof word.text, format, arguments);
    va_end(arguments);
    return word;
}

static hssize_t attribute_length(hid_t attribute) {
    const hid_t space = H5Aget_space(attribute);
    const hssize_t length = H5Sget_simple_extent_npoints(space);
    H5Sclose(space);
    return length;
}

hdf5_word hdf5_text_attribute(hid_t object, const char *name) {
    hdf5_word word = {{0}};
    const hid_t attribute = H5Aopen(object, name, H5P_DEFAULT), type = H5Aget_type(attribute);
    if (H5Tget_class(type) == H5T_STRING && attribute_length(attribute) == 1) {
        char *text = NULL;
        if (H5Tis_variable_str(type) <= 0) {
            H5Tset_size(type, sizeof word.text - 1);
            H5Tset_strpad(type, H5T_STR_NULLPAD);
            H5Aread(attribute, type, word.text);
        } else if (H5Aread(attribute, type, &text) >= 0 && text) {
            snprintf(word.text, sizeof word.text, "%s", text);
            H5free_memory(text);
        }
    }
    H5Tclose(type);
    H5Aclose(attribute);
    return word;
}

text_list hdf5_texts_attribute(hid_t object, const char *name, pool *memory) {
    const hid_t attribute = H5Aopen(object, name, H5P_DEFAULT), type = H5Aget_type(attribute);
    const bool is_list = H5Tget_class(type) == H5T_STRING && H5Tis_variable_str(type) > 0 &&
                         attribute_length(attribute) > 0;
    size_t count = is_list ? (size_t)attribute_length(attribute) : 0, width = 0;
    char **texts = (char **)pool_take(memory, count, sizeof *texts);
    if (!texts || (count && H5Aread(attribute, type, (void *)texts) < 0))
        count = 0;
    for (size_t i = 0; i < count; i++)
        width = max_size(width, 1 + (texts[i] ? strnlen(texts[i], LIMIT_NAME_BYTES) : 0));
    const text_list list = {pool_take(memory, count, width), count, width};
    for (size_t i = 0; i < count; i++) {
        if (list.entries && texts[i])
            snprintf(text_at(&list, i), width, "%s", texts[i]);
        H5free_memory(texts[i]);
    }
    H5Tclose(type);
    H5Aclose(attribute);
    return list;
}

bool hdf5_extents_attribute(hid_t object, const char *name, size_t count, uint64_t *extents) {
    const hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    bool read = attribute_length(attribute) == (hssize_t)count &&
                H5Aread(attribute, H5T_NATIVE_INT64, extents) >= 0;
    H5Aclose(attribute);
    for (size_t i = 0; read && i < count; i++)
        read = extents[i] <= INT64_MAX;
    return read;
}

int hdf5_numbers_attribute(hid_t object, const char *name, int most, double *numbers) {
    if (H5Aexists(object, name) <= 0)
        return 0;
    const hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    const hssize_t count = attribute_length(attribute);
    const bool read = count <= most && H5Aread(attribute, H5T_NATIVE_DOUBLE, numbers) >= 0;
    H5Aclose(attribute);
    return read ? (int)count : -1;
}

hid_t hdf5_open_beside(hid_t file, const char *name, const char *own, const char *other) {
    const char *slash = strrchr(name, '/'), *last = slash ? slash + 1 : name;
    return strcmp(last, own) == 0
               ? H5Oopen(file, hdf5_format("%.*s%s", (int)(last - name), name, other).text,
                         H5P_DEFAULT)
               : H5I_INVALID_HID;
}

hdf5_word hdf5_name(hid_t object) {
    hdf5_word name = {{0}};
    H5Iget_name(object, name.text, sizeof name.text);
    return name;
}

bool hdf5_is_group(hid_t object) {
    return H5Iget_type(object) == H5I_GROUP;
}

H5T_class_t hdf5_class(hid_t dataset) {
    const hid_t type = H5Dget_type(dataset);
    const H5T_class_t class = H5Tget_class(type);
    H5Tclose(type);
    return class;
}

int hdf5_shape(hid_t dataset, hsize_t shape[H5S_MAX_RANK]) {
    const hid_t space = H5Dget_space(dataset);
    const int dims = H5Sget_simple_extent_dims(space, shape, NULL);
    H5Sclose(space);
    return dims;
}

double hdf5_elements(hid_t dataset) {
    const hid_t space = H5Dget_space(dataset);
    const hssize_t count = H5Sget_simple_extent_npoints(space);
    H5Sclose(space);
    return count > 0 ? (double)count : 0;
}

int64_t hdf5_length(hid_t dataset) {
    hsize_t shape[H5S_MAX_RANK];
    return hdf5_shape(dataset, shape) == 1 && shape[0] <= INT64_MAX ? (int64_t)shape[0] : -1;
}

bool hdf5_read_block(hid_t dataset, hid_t type, const hsize_t *first, const hsize_t *count,
                     void *target) {
    const hid_t stored = H5Dget_space(dataset);
    const int dims = H5Sget_simple_extent_ndims(stored);
    const hid_t wanted = dims >= 1 && dims <= 3 ? H5Screate_simple(dims, count, NULL) : -1;
    const bool read = wanted >= 0 &&
                      H5Sselect_hyperslab(stored, H5S_SELECT_SET, first, NULL, count, NULL) >= 0 &&
                      H5Dread(dataset, type, wanted, stored, H5P_DEFAULT, target) >= 0;
    H5Sclose(wanted);
    H5Sclose(stored);
    return read;
}

bool hdf5_read_numbers(hid_t dataset, bool low_bits, const hsize_t *first, const hsize_t *count,
                       double *values) {
    if (!low_bits || hdf5_class(dataset) != H5T_INTEGER)
        return hdf5_read_block(dataset, H5T_NATIVE_DOUBLE, first, count, values);
    const hid_t type = H5Dget_type(dataset);
    const bool is_signed = H5Tget_sign(type) == H5T_SGN_2;
    H5Tclose(type);
    if (!hdf5_read_block(dataset, is_signed ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64, first, count,
                         values))
        return false;
    raw_keep_low_bits(values, count[0] * count[1]);
    return true;
}

status hdf5_refuse_unreadable(hid_t dataset, const char *path, failure *error) {
    hdf5_word name = hdf5_name(dataset), filter = {{0}};
    failure_describe(error, "%s is damaged: %s cannot be read", path, name.text);
    const hid_t creation = H5Dget_create_plist(dataset);
    for (int i = 0; i < H5Pget_nfilters(creation); i++) {
        const H5Z_filter_t id = H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL,
                                               sizeof filter.text, filter.text, NULL);
        if (id < 0 || H5Zfilter_avail(id) > 0)
            continue;
        failure_describe(error, "%s: %s needs the HDF5 filter '%s' (%d), which is not installed",
                         path, name.text, filter.text, id);
        failure_hint(error, "save it with gzip compression, or set HDF5_PLUGIN_PATH");
    }
    H5Pclose(creation);
    return STATUS_BAD_INPUT;
}
