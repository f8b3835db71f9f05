/* Goes through all that a file holds. */
#include "io/store.h"

#include <stdio.h>

#include "io/hdf5_access.h"

typedef struct {
    const store_file *file;
    store_visitor *visit;
    void *context;
    failure *error;
    status result;
} tour;

/* Any result but 0 ends HDF5's loop. */
static herr_t stop_at(tour *it, const char *mark, const char *name) {
    char marked[ARRAY_NAME_BYTES];
    if (snprintf(marked, sizeof marked, "%s%s", mark, name) < ARRAY_NAME_BYTES)
        it->result = it->visit(it->context, marked, it->error);
    else
        it->result = REFUSE(it->error, "%s: the name %s... is too long", it->file->path, marked);
    return it->result != STATUS_OK;
}

static herr_t at_attribute(hid_t root, const char *name, const H5A_info_t *about, void *it) {
    (void)root;
    (void)about;
    return stop_at(it, "@", name);
}

static herr_t at_link(hid_t root, const char *name, const H5L_info_t *about, void *it) {
    (void)about;
    const hid_t group = H5Gopen2(root, name, H5P_DEFAULT);
    return group < 0 ? stop_at(it, "", name) : H5Gclose(group);
}

/* In the file's own order: HDF5 1.10 crashes when it sorts the names of a damaged group. */
status store_visit(const store_file *file, store_visitor *visit, void *context, failure *error) {
    const hdf5_silence kept = hdf5_hush();
    tour it = {file, visit, context, error, STATUS_OK};
    herr_t end = H5Aiterate2(file->id, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, at_attribute, &it);
    if (end == 0)
        end = H5Lvisit(file->id, H5_INDEX_NAME, H5_ITER_NATIVE, at_link, &it);
    hdf5_unhush(kept);
    if (end >= 0)
        return it.result;
    return hdf5_true_cause(
        REFUSE(error, "%s is damaged: its datasets cannot be listed", file->path), file->path,
        error);
}
