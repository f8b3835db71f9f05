#include "io/store.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/version.h"
#include "io/files.h"
#include "io/hdf5_access.h"
#include "io/hdf5_types.h"

/* Small arrays live in their object header, whose checksum covers them; the rest are chunked. */
enum { COMPACT_BYTES = 32 << 10, CHUNK_BYTES = 512 << 10 };

typedef struct {
    const comm *ranks;
    store_watch watch; /* may be empty */
    hid_t file, links;
    int descriptor;
    int cause; /* errno of the first failure; after it, rows are received but not written */
    unsigned char *piece; /* one chunk */
} writer;

void store_skip_library_exit(void) {
    H5dont_atexit();
    H5open(); /* opened after MPI_Init, it would clean up in MPI_Finalize instead */
}

static void note(writer *out, bool succeeded) {
    if (!succeeded && !out->cause)
        out->cause = errno ? errno : EIO;
    errno = 0;
}

static size_t row_bytes(const array *item) {
    return array_row_length(item) * item->width;
}

static size_t total_rows(const array *item) {
    return item->dims ? item->shape[0] : 1;
}

static bool is_chunked(const array *item) {
    return item->dims > 0 && total_rows(item) * row_bytes(item) > COMPACT_BYTES;
}

/* Equal chunks, so that the last one wastes next to nothing. */
static size_t chunk_rows(const array *item) {
    const size_t most = max_size(1, CHUNK_BYTES / max_size(1, row_bytes(item)));
    const size_t rows = max_size(1, total_rows(item)), chunks = (rows + most - 1) / most;
    return (rows + chunks - 1) / chunks;
}

/* Rows from `row` to the end of its chunk, or to `end`. */
static size_t rows_in_piece(const array *item, global_row row, global_row end) {
    return min_size(chunk_rows(item) - row % chunk_rows(item), end - row);
}

static hid_t create_dataset(writer *out, const array *item) {
    if (out->cause)
        return H5I_INVALID_HID;
    const hid_t layout = H5Pcreate(H5P_DATASET_CREATE), access = H5Pcreate(H5P_DATASET_ACCESS);
    const size_t bytes = total_rows(item) * row_bytes(item);
    H5Pset_obj_track_times(layout, false);
    if (is_chunked(item)) {
        const hsize_t chunk[ARRAY_MAX_DIMS] = {chunk_rows(item), item->shape[1], item->shape[2]};
        H5Pset_chunk(layout, (int)item->dims, chunk);
        H5Pset_fletcher32(layout);
        H5Pset_fill_time(layout, H5D_FILL_TIME_NEVER);
        H5Pset_chunk_cache(access, 0, 0, 1); /* a chunk that cannot be written must not linger */
    } else if (bytes > 0 && bytes <= COMPACT_BYTES) {
        H5Pset_layout(layout, H5D_COMPACT);
    }
    const hid_t type = hdf5_type_of(item), space = hdf5_space_of(item, item->shape[0]);
    const hid_t dataset =
        H5Dcreate2(out->file, item->name, type, space, out->links, layout, access);
    note(out, dataset >= 0);
    H5Sclose(space);
    H5Tclose(type);
    H5Pclose(access);
    H5Pclose(layout);
    return dataset;
}

/* The piece holds `rows` rows from `first` on: one chunk, or all of an array that has none. */
static void write_piece(writer *out, hid_t dataset, const array *item, global_row first,
                        size_t rows) {
    if (out->cause || rows * row_bytes(item) == 0)
        return;
    if (out->watch.says_stop &&
        out->watch.says_stop(out->watch.context, (double)first / (double)total_rows(item))) {
        out->cause = ECANCELED;
        return;
    }
    const hid_t type = hdf5_type_of(item), piece = hdf5_space_of(item, rows);
    const hid_t place = hdf5_rows_of(item, first, 1, rows);
    note(out, H5Dwrite(dataset, type, piece, place, H5P_DEFAULT, out->piece) >= 0);
    H5Sclose(place);
    H5Sclose(piece);
    H5Tclose(type);
    if (is_chunked(item))
        sync_file_range(out->descriptor, 0, 0,
                        SYNC_FILE_RANGE_WRITE); /* the disk works meanwhile */
}

static void write_rows(writer *out, hid_t dataset, const array *item) {
    const size_t bytes = row_bytes(item);
    global_row row = 0;
    for (int source = 0; source < (item->sharded ? out->ranks->size : 1); source++) {
        size_t count = item->sharded ? item->rows.count : total_rows(item);
        if (source > 0)
            comm_receive(out->ranks, source, &count, sizeof count);
        for (const global_row end = row + count; row < end;) {
            const size_t rows = rows_in_piece(item, row, end), filled = row % chunk_rows(item);
            if (source > 0)
                comm_receive(out->ranks, source, out->piece + filled * bytes, rows * bytes);
            else if (bytes > 0)
                memcpy(out->piece + filled * bytes, (char *)item->data + row * bytes, rows * bytes);
            row += rows;
            if (filled + rows == chunk_rows(item) || row == total_rows(item))
                write_piece(out, dataset, item, row - rows - filled, filled + rows);
        }
    }
}

static void send_rows(const comm *ranks, const array *item) {
    const size_t bytes = row_bytes(item);
    comm_send(ranks, 0, &item->rows.count, sizeof item->rows.count);
    for (size_t done = 0, rows; done < item->rows.count; done += rows) {
        rows = rows_in_piece(item, item->rows.first + done, item->rows.first + item->rows.count);
        comm_send(ranks, 0, (char *)item->data + done * bytes, rows * bytes);
    }
}

static void write_attribute(writer *out, const array *item) {
    if (out->cause)
        return;
    const hid_t type = hdf5_type_of(item), space = hdf5_space_of(item, item->shape[0]);
    const hid_t attribute =
        H5Acreate2(out->file, item->name + 1, type, space, H5P_DEFAULT, H5P_DEFAULT);
    note(out, attribute >= 0 && H5Awrite(attribute, type, item->data) >= 0);
    note(out, H5Aclose(attribute) >= 0);
    H5Sclose(space);
    H5Tclose(type);
}

static void write_dataset(writer *out, const array *item) {
    const hid_t dataset = create_dataset(out, item);
    write_rows(out, dataset, item);
    if (dataset >= 0)
        note(out, H5Dclose(dataset) >= 0);
}

static void begin_file(writer *out, const char *path) {
    const hid_t access = hdf5_access_list();
    H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110); /* checksums on all metadata */
    H5Pset_fapl_sec2(access);
    /* HDF5 cannot let go of a file whose first write failed, so try that write ourselves. */
    const int trial = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    note(out, trial >= 0 && write(trial, "", 1) == 1);
    if (trial >= 0)
        close(trial);
    if (!out->cause)
        out->file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    int *descriptor = NULL;
    note(out, out->file >= 0 && H5Fget_vfd_handle(out->file, access, (void **)&descriptor) >= 0);
    out->descriptor = descriptor ? *descriptor : -1;
    H5Pclose(access);
    out->links = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(out->links, true);
}

static void end_file(writer *out) {
    H5Pclose(out->links);
    if (out->file < 0)
        return;
    if (!out->cause)
        note(out, H5Fflush(out->file, H5F_SCOPE_LOCAL) >= 0);
    if (out->cause) { /* a failed H5Fclose crashes HDF5 at exit: give it somewhere to write */
        const int nowhere = memfd_create("discarded", MFD_CLOEXEC);
        if (nowhere >= 0) {
            dup2(nowhere, out->descriptor);
            close(nowhere);
        }
    }
    note(out, H5Fclose(out->file) >= 0);
}

static status write_at_root(writer *out, const char *path, const char *keep_as,
                            const bundle *arrays, failure *error) {
    const hdf5_silence kept = hdf5_hush();
    int64_t version = FORMAT_PLAIN;
    begin_file(out, file_draft(path).text);
    if (!bundle_find(arrays, "@format_version"))
        write_attribute(
            out, &(array){.name = "@format_version", .type = ELEMENT_INTEGER, .data = &version});
    for (const array *item = arrays->first; item; item = item->next)
        (item->name[0] == '@' ? write_attribute : write_dataset)(out, item);
    end_file(out);
    hdf5_unhush(kept);
    if (!out->cause)
        return file_commit(path, keep_as, error);
    unlink(file_draft(path).text);
    return FAIL(error, "cannot write %s: %s", path, strerror(out->cause));
}

static status write_file(const comm *ranks, const char *path, const char *keep_as,
                         store_watch watch, const bundle *arrays, failure *error) {
    size_t largest = 0;
    for (const array *item = arrays->first; item && comm_is_root(ranks); item = item->next)
        largest = max_size(largest, chunk_rows(item) * row_bytes(item));
    pool memory = {0};
    writer out = {.ranks = ranks,
                  .watch = watch,
                  .file = H5I_INVALID_HID,
                  .piece = pool_take(&memory, largest, 1)};
    status result =
        comm_check_pool(ranks, arrays->memory.failed ? &arrays->memory : &memory, error);
    if (result == STATUS_OK && comm_is_root(ranks))
        result = write_at_root(&out, path, keep_as, arrays, error);
    else if (result == STATUS_OK)
        for (const array *item = arrays->first; item; item = item->next)
            if (item->sharded)
                send_rows(ranks, item);
    pool_free(&memory);
    return comm_agree(ranks, result, error);
}

status store_write(const comm *ranks, const char *path, const char *keep_as, const bundle *arrays,
                   failure *error) {
    return write_file(ranks, path, keep_as, (store_watch){0}, arrays, error);
}

status store_write_watched(const comm *ranks, const char *path, store_watch watch,
                           const bundle *arrays, failure *error) {
    return write_file(ranks, path, NULL, watch, arrays, error);
}
