#include "io/store.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/read_failure.h"
#include "base/version.h"
#include "io/hdf5_access.h"
#include "io/hdf5_types.h"

/* A dataset or a root attribute. */
typedef struct {
    hid_t id;
    bool is_attribute, variable_length;
    H5T_cset_t charset;
    array shape;
} stored;

static void close_stored(const stored *item) {
    if (item->id >= 0)
        (item->is_attribute ? H5Aclose : H5Dclose)(item->id);
}

/* False unless it is numbers or text of at most ARRAY_MAX_DIMS axes. Close it either way. */
static bool open_stored(const store_file *file, const char *name, stored *item) {
    *item = (stored){.is_attribute = name[0] == '@'};
    item->id = item->is_attribute ? H5Aopen(file->id, name + 1, H5P_DEFAULT)
                                  : H5Dopen2(file->id, name, H5P_DEFAULT);
    if (item->id < 0)
        return false;
    const hid_t type = (item->is_attribute ? H5Aget_type : H5Dget_type)(item->id);
    const hid_t space = (item->is_attribute ? H5Aget_space : H5Dget_space)(item->id);
    const H5T_class_t kind = H5Tget_class(type);
    hsize_t shape[H5S_MAX_RANK] = {0};
    const int dims = H5Sget_simple_extent_dims(space, shape, NULL);
    const bool usable = dims >= 0 && dims <= ARRAY_MAX_DIMS &&
                        H5Sget_simple_extent_type(space) != H5S_NULL &&
                        (kind == H5T_STRING || kind == H5T_FLOAT || kind == H5T_INTEGER);
    item->shape = (array){
        .dims = (size_t)dims, .shape = {shape[0], shape[1], shape[2]}, .width = sizeof(double)};
    if (kind == H5T_STRING) {
        item->variable_length = H5Tis_variable_str(type) > 0;
        item->charset = H5Tget_cset(type);
        item->shape.type = ELEMENT_TEXT;
        item->shape.width = H5Tget_size(type) + 1;
    }
    H5Sclose(space);
    H5Tclose(type);
    return usable;
}

static bool read_rows(const stored *item, hid_t type, row_range rows, void *data) {
    if (item->is_attribute)
        return H5Aread(item->id, type, data) >= 0;
    if (rows.count * array_row_length(&item->shape) == 0)
        return true;
    const hid_t piece = hdf5_space_of(&item->shape, rows.count);
    const hid_t place = hdf5_rows_of(&item->shape, rows.first, rows.step, rows.count);
    const bool done = H5Dread(item->id, type, piece, place, H5P_DEFAULT, data) >= 0;
    H5Sclose(place);
    H5Sclose(piece);
    return done;
}

static row_range all_rows(const array *shape) {
    return (row_range){0, 1, shape->dims ? shape->shape[0] : 1};
}

/* Other programs write such strings; we read them where there is just one. */
static bool read_variable_text(const stored *item, hid_t type, const char *name, bundle *arrays) {
    char *text = NULL;
    H5Tset_size(type, H5T_VARIABLE);
    const bool done =
        array_length(&item->shape) == 1 && read_rows(item, type, all_rows(&item->shape), &text);
    if (done)
        bundle_put_text(arrays, name, text ? text : "");
    H5free_memory(text);
    return done;
}

static bool read_stored(const stored *item, const char *name, row_range rows, bundle *arrays) {
    array copy = item->shape;
    const hid_t type = hdf5_type_of(&copy);
    if (copy.type == ELEMENT_TEXT)
        H5Tset_cset(type, item->charset);
    bool done;
    if (item->variable_length) {
        done = read_variable_text(item, type, name, arrays);
    } else {
        const double row_bytes = (double)copy.width * (copy.dims > 1 ? (double)copy.shape[1] : 1) *
                                 (copy.dims > 2 ? (double)copy.shape[2] : 1);
        copy.shape[0] = rows.count;
        copy.data = pool_take(&arrays->memory, rows.count, (size_t)fmin(row_bytes, 0x1p62));
        done = copy.data && read_rows(item, type, rows, copy.data);
        if (done)
            bundle_put(arrays, name, copy);
    }
    H5Tclose(type);
    return done;
}

static status refuse_unreadable(const store_file *file, const char *name, failure *error) {
    failure_describe(error, "%s: %s%s is missing or damaged", file->path,
                     name[0] == '@' ? "the attribute " : "/", name + (name[0] == '@'));
    return hdf5_true_cause(STATUS_BAD_INPUT, file->path, error);
}

status store_read(const store_file *file, const char *name, const row_range *rows, bundle *arrays,
                  failure *error) {
    const hdf5_silence kept = hdf5_hush();
    stored item;
    const bool done =
        open_stored(file, name, &item) &&
        read_stored(&item, name,
                    rows && item.shape.dims && !item.is_attribute ? *rows : all_rows(&item.shape),
                    arrays);
    close_stored(&item);
    hdf5_unhush(kept);
    if (arrays->memory.failed)
        return REFUSE(error, "%s: /%s is too large for this node's memory", file->path, name);
    return done ? STATUS_OK : refuse_unreadable(file, name, error);
}

bool store_lists(const store_file *file, const char *name) {
    const hdf5_silence kept = hdf5_hush();
    char path[ARRAY_NAME_BYTES];
    bool listed = true; /* a group that cannot be searched may hold it: reading will then fail */
    for (size_t end = 0; listed && end < sizeof path && (end == 0 || name[end - 1]); end++) {
        path[end] = '\0';
        if (name[end] == '/' || name[end] == '\0')
            listed = H5Lexists(file->id, path, H5P_DEFAULT) != 0;
        path[end] = name[end];
    }
    hdf5_unhush(kept);
    return listed;
}

bool store_describe(const store_file *file, const char *name, array *shape) {
    const hdf5_silence kept = hdf5_hush();
    stored item;
    const bool found = open_stored(file, name, &item);
    *shape = item.shape;
    close_stored(&item);
    hdf5_unhush(kept);
    return found;
}

static herr_t pass_link(hid_t group, const char *name, const H5L_info_t *about, void *context) {
    (void)group;
    (void)name;
    (void)about;
    (void)context;
    return 0;
}

/* HDF5 1.10 crashes when it sorts the names of a damaged group, so they are first read unsorted. */
static bool count_members(const store_file *file, const char *group, H5G_info_t *about) {
    return H5Literate_by_name(file->id, group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, pass_link, NULL,
                              H5P_DEFAULT) >= 0 &&
           H5Gget_info_by_name(file->id, group, about, H5P_DEFAULT) >= 0;
}

status store_read_group(const store_file *file, const char *group, bundle *arrays, failure *error) {
    const hdf5_silence kept = hdf5_hush();
    const char *place = *group ? group : "/";
    H5G_info_t about = {0};
    status result = STATUS_OK;
    if ((!*group || store_lists(file, group)) && !count_members(file, place, &about))
        result = refuse_unreadable(file, group, error);
    for (hsize_t i = 0; i < about.nlinks && result == STATUS_OK; i++) {
        char name[2 * ARRAY_NAME_BYTES];
        const int lead = snprintf(name, ARRAY_NAME_BYTES, *group ? "%s/" : "%s", group);
        array shape;
        if (H5Lget_name_by_idx(file->id, place, H5_INDEX_NAME, H5_ITER_INC, i, name + lead,
                               ARRAY_NAME_BYTES, H5P_DEFAULT) < 0)
            result = refuse_unreadable(file, group, error);
        else if (store_describe(file, name, &shape))
            result = store_read(file, name, NULL, arrays, error);
    }
    hdf5_unhush(kept);
    return hdf5_true_cause(result, file->path, error);
}

status store_read_members(const store_file *file, const char *group, const char *lead,
                          const char *name, bundle *arrays, failure *error) {
    if (!store_lists(file, group))
        return STATUS_OK;
    const hdf5_silence kept = hdf5_hush();
    H5G_info_t about = {0};
    bool is_read = count_members(file, group, &about);
    const text_list names = {pool_take(&arrays->memory, 1 + about.nlinks, ARRAY_NAME_BYTES),
                             1 + about.nlinks, ARRAY_NAME_BYTES};
    for (hsize_t i = 0; names.entries && is_read && i < about.nlinks; i++)
        is_read = H5Lget_name_by_idx(file->id, group, H5_INDEX_NAME, H5_ITER_INC, i,
                                     text_at(&names, 1 + i), ARRAY_NAME_BYTES, H5P_DEFAULT) >= 0;
    const status result =
        is_read ? pool_check(&arrays->memory, error) : refuse_unreadable(file, group, error);
    hdf5_unhush(kept);
    TRY(result);
    snprintf(names.entries, names.width, "%s", lead);
    bundle_put_names(arrays, name, names);
    return STATUS_OK;
}

static bool same_shape(const array *a, const array *b) {
    return a->dims == b->dims && memcmp(a->shape, b->shape, a->dims * sizeof a->shape[0]) == 0;
}

status store_fill(const store_file *file, const bundle *arrays, failure *error) {
    const hdf5_silence kept = hdf5_hush();
    status result = STATUS_OK;
    for (const array *wanted = arrays->first; wanted && result == STATUS_OK;
         wanted = wanted->next) {
        const row_range rows = wanted->sharded
                                   ? (row_range){wanted->rows.first, 1, wanted->rows.count}
                                   : all_rows(wanted);
        const hid_t type = hdf5_type_of(wanted);
        stored item;
        if (!open_stored(file, wanted->name, &item) || !same_shape(&item.shape, wanted) ||
            !read_rows(&item, type, rows, wanted->data))
            result = refuse_unreadable(file, wanted->name, error);
        close_stored(&item);
        H5Tclose(type);
    }
    hdf5_unhush(kept);
    return result;
}

status store_open(const char *path, store_file *file, bool *too_new, failure *error) {
    *file = (store_file){.id = H5I_INVALID_HID, .path = path};
    if (access(path, R_OK) != 0)
        return read_failure(path, errno, error);
    const hdf5_silence kept = hdf5_hush();
    file->id = hdf5_open(path);
    hdf5_unhush(kept);
    if (file->id < 0)
        return hdf5_true_cause(REFUSE(error, "%s is damaged, or is not an HDF5 file", path), path,
                               error);
    bundle header = {0};
    const status result = store_read(file, "@format_version", NULL, &header, error);
    const double version = bundle_number(&header, "@format_version");
    bundle_free(&header);
    TRY(result);
    if (too_new)
        *too_new = version > FORMAT_VERSION;
    if (version > FORMAT_VERSION) {
        failure_describe(error, "%s has format version %g; ardent %s reads up to version %d", path,
                         version, ARDENT_RELEASE, FORMAT_VERSION);
        failure_hint(error, "use a later ardent, such as the one that wrote it");
        return STATUS_BAD_INPUT;
    }
    return version >= 1 ? STATUS_OK : refuse_unreadable(file, "@format_version", error);
}

void store_close(store_file *file) {
    if (file->id >= 0)
        H5Fclose(file->id);
    file->id = H5I_INVALID_HID;
}
