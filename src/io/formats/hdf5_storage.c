#include "io/formats/hdf5_storage.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/read_failure.h"
#include "io/files.h"

enum { DEEPEST_NESTING = 8 }; /* of virtual datasets, which may name each other in a circle */

typedef struct {
    const table_request *request;
    const hdf5_marks *marks;
    int depth;
    failure *error;
} storage_check;

static status check_dataset(storage_check check, hid_t dataset);

static void warn_of_fill(storage_check check, hid_t dataset, hid_t creation, const char *why) {
    double stored = 0;
    H5Pget_fill_value(creation, H5T_NATIVE_DOUBLE, &stored);
    hdf5_marks marks = *check.marks;
    double value = stored;
    hdf5_marks_apply(&marks, &value, 1);
    if (!isnan(value))
        log_warning(check.request->log, "%s: parts of %s %s, and were read as %g",
                    check.request->path, hdf5_name(dataset).text, why, value);
}

static void check_chunks(storage_check check, hid_t dataset, hid_t creation) {
    hsize_t shape[H5S_MAX_RANK], chunk[H5S_MAX_RANK], written = 0;
    const int dims = hdf5_shape(dataset, shape);
    if (H5Pget_chunk(creation, H5S_MAX_RANK, chunk) != dims)
        return;
    double chunks = 1;
    for (int axis = 0; axis < dims; axis++)
        chunks *= ceil((double)shape[axis] / (double)chunk[axis]);
    const hid_t space = H5Dget_space(dataset);
    if (H5Dget_num_chunks(dataset, space, &written) >= 0 && (double)written < chunks)
        warn_of_fill(check, dataset, creation, "were never written");
    H5Sclose(space);
}

/* Raw entries in a series of other files. */
static status check_external(storage_check check, hid_t dataset, hid_t creation) {
    file_path folder = {{0}};
    const hid_t access = H5Dget_access_plist(dataset), type = H5Dget_type(dataset);
    H5Pget_efile_prefix(access, folder.text, sizeof folder.text);
    double left = hdf5_elements(dataset) * (double)H5Tget_size(type);
    H5Tclose(type);
    H5Pclose(access);
    for (int i = 0; left > 0 && i < H5Pget_external_count(creation); i++) {
        file_path name = {{0}};
        off_t offset = 0;
        hsize_t room = 0;
        H5Pget_external(creation, (unsigned)i, sizeof name.text - 1, name.text, &offset, &room);
        if (*folder.text && *name.text != '/')
            name = path_join(folder.text, name.text);
        struct stat about;
        const bool present = stat(name.text, &about) == 0;
        if (!present && blames_machine(errno))
            return read_failure(name.text, errno, check.error);
        const double needed = fmin(left, (double)room);
        if (!present || (double)(about.st_size - offset) < needed)
            return REFUSE(check.error, "%s: %s keeps its entries in the file %s, which is %s",
                          check.request->path, hdf5_name(dataset).text, name.text,
                          present ? "too short" : "absent");
        left -= needed;
    }
    return STATUS_OK;
}

static hid_t open_in(const char *folder, const char *name) {
    return *folder ? hdf5_open(path_join(folder, name).text) : H5I_INVALID_HID;
}

/* HDF5 does not tell where it found a source, so this looks where it does, and in its order. */
static hid_t open_source_file(hid_t dataset, const char *name) {
    if (strcmp(name, ".") == 0)
        return H5Iget_file_id(dataset);
    hid_t file = *name == '/' ? hdf5_open(name) : H5I_INVALID_HID;
    if (*name == '/')
        name = strrchr(name, '/') + 1;
    const char *variable = getenv("HDF5_VDS_PREFIX");
    file_path listed = path_copy(variable ? variable : ""), prefix = {{0}}, own = {{0}},
              real = {{0}};
    for (char *rest = listed.text; file < 0 && rest;)
        file = open_in(strsep(&rest, ":"), name);
    const hid_t access = H5Dget_access_plist(dataset);
    H5Pget_virtual_prefix(access, prefix.text, sizeof prefix.text);
    H5Pclose(access);
    H5Fget_name(dataset, own.text, sizeof own.text);
    const char *behind_links = realpath(own.text, real.text) ? dirname(real.text) : "";
    const char *const folders[] = {prefix.text, dirname(own.text), ".", behind_links};
    for (size_t i = 0; file < 0 && i < COUNT_OF(folders); i++)
        file = open_in(folders[i], name);
    return file;
}

/* Undoes the doubling of %. False for a pattern, with %b, whose sources are whichever exist. */
static bool make_plain(char *name) {
    for (char *at = name; (at = strchr(at, '%')); at++) {
        if (at[1] != '%')
            return false;
        memmove(at, at + 1, strlen(at));
    }
    return true;
}

/* NOLINTBEGIN(misc-no-recursion): a source may be virtual too, down to DEEPEST_NESTING. */
static status check_source(storage_check check, hid_t dataset, hid_t creation, size_t mapping) {
    file_path path = {{0}};
    hdf5_word name = {{0}};
    H5Pget_virtual_filename(creation, mapping, path.text, sizeof path.text - 1);
    H5Pget_virtual_dsetname(creation, mapping, name.text, sizeof name.text - 1);
    if (!make_plain(path.text) || !make_plain(name.text))
        return STATUS_OK;
    const hid_t file = open_source_file(dataset, path.text);
    const hid_t source = H5Dopen2(file, name.text, H5P_DEFAULT);
    check.depth++;
    status result = STATUS_BAD_INPUT;
    if (source >= 0 && check.depth <= DEEPEST_NESTING)
        result = check_dataset(check, source);
    else
        failure_describe(check.error, "%s: %s is a virtual dataset, and its source %s:%s %s",
                         check.request->path, hdf5_name(dataset).text, path.text, name.text,
                         source < 0 ? "is absent or cannot be opened" : "leads round in a circle");
    H5Dclose(source);
    H5Fclose(file);
    return result;
}

static status check_virtual(storage_check check, hid_t dataset, hid_t creation) {
    size_t mappings = 0;
    double mapped = 0;
    H5Pget_virtual_count(creation, &mappings);
    for (size_t i = 0; i < mappings; i++) {
        TRY(check_source(check, dataset, creation, i));
        const hid_t part = H5Pget_virtual_vspace(creation, i);
        const hssize_t entries = H5Sget_select_npoints(part); /* negative where it has no end */
        mapped += entries < 0 ? INFINITY : (double)entries;
        H5Sclose(part);
    }
    if (mapped < hdf5_elements(dataset))
        warn_of_fill(check, dataset, creation, "have no source");
    return STATUS_OK;
}

static status check_dataset(storage_check check, hid_t dataset) {
    const hid_t creation = H5Dget_create_plist(dataset);
    const H5D_layout_t layout = H5Pget_layout(creation);
    H5D_space_status_t space;
    status result = STATUS_OK;
    if (layout == H5D_VIRTUAL)
        result = check_virtual(check, dataset, creation);
    else if (H5Pget_external_count(creation) > 0)
        result = check_external(check, dataset, creation);
    else if (hdf5_elements(dataset) > 0 && H5Dget_space_status(dataset, &space) >= 0 &&
             space == H5D_SPACE_STATUS_NOT_ALLOCATED)
        result =
            REFUSE(check.error, "%s: the dataset %s was created, but nothing was written to it",
                   check.request->path, hdf5_name(dataset).text);
    else if (layout == H5D_CHUNKED && comm_is_root(check.request->ranks))
        check_chunks(check, dataset, creation);
    H5Pclose(creation);
    return result;
}
/* NOLINTEND(misc-no-recursion) */

status hdf5_check_storage(hid_t dataset, const hdf5_marks *marks, const table_request *request,
                          failure *error) {
    return check_dataset((storage_check){.request = request, .marks = marks, .error = error},
                         dataset);
}
