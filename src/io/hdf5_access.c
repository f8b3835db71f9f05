#include "io/hdf5_access.h"

#include <stdlib.h>

#include "base/read_failure.h"

static _Thread_local struct {
    int machine_cause; /* an errno, or 0 */
    bool later_format;
} met;

/* HDF5 gives both causes in words alone. */
static herr_t note_cause(unsigned depth, const H5E_error2_t *entry, void *context) {
    (void)depth;
    (void)context;
    static const char marker[] = "errno = ";
    const char *text = entry->desc ? entry->desc : "", *number = strstr(text, marker);
    const int cause = number ? (int)strtol(number + strlen(marker), NULL, 10) : 0;
    if (blames_machine(cause))
        met.machine_cause = cause;
    met.later_format |= strstr(text, "bad version number for layout") ||
                        strstr(text, "bad version number for datatype") ||
                        strstr(text, "bad superblock version");
    return 0;
}

static herr_t note_causes(hid_t stack, void *context) {
    return H5Ewalk2(stack, H5E_WALK_UPWARD, note_cause, context);
}

hdf5_silence hdf5_hush(void) {
    hdf5_silence kept = {0};
    H5Eget_auto2(H5E_DEFAULT, &kept.handler, &kept.context);
    if (kept.handler != note_causes)
        memset(&met, 0, sizeof met);
    H5Eset_auto2(H5E_DEFAULT, note_causes, NULL);
    return kept;
}

void hdf5_unhush(hdf5_silence kept) {
    H5Eset_auto2(H5E_DEFAULT, kept.handler, kept.context);
}

status hdf5_true_cause(status result, const char *path, failure *error) {
    if (met.machine_cause)
        return read_failure(path, met.machine_cause, error);
    if (!met.later_format)
        return result;
    failure_describe(error, "%s is in the format of a later HDF5 than this ardent's %d.%d.%d", path,
                     H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE);
    failure_hint(
        error,
        "save it in an earlier format (in h5py, leave out libver), or build ardent with that HDF5");
    return STATUS_BAD_INPUT;
}

hid_t hdf5_access_list(void) {
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false, true);
    return access;
}

hid_t hdf5_open(const char *path) {
    const hid_t access = hdf5_access_list();
    const hid_t file = H5Fopen(path, H5F_ACC_RDONLY, access);
    H5Pclose(access);
    return file;
}
