#include "io/hdf5_access.h"

#include <stdbool.h>

hdf5_silence hdf5_hush(void) {
    hdf5_silence kept = {0};
    H5Eget_auto2(H5E_DEFAULT, &kept.handler, &kept.context);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    return kept;
}

void hdf5_unhush(hdf5_silence kept) {
    H5Eset_auto2(H5E_DEFAULT, kept.handler, kept.context);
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
