/* One dataset of an HDF5 file. */
#include "io/formats/format.h"
#include "io/hdf5_access.h"

static status read_dataset(const table_request *request, hid_t dataset, table *out,
                           failure *error) {
    const hid_t space = H5Dget_space(dataset);
    const int dims = H5Sget_simple_extent_ndims(space);
    hsize_t shape[H5S_MAX_RANK] = {1, 1};
    H5Sget_simple_extent_dims(space, shape, NULL);
    status result =
        dims == 1 || dims == 2 ? STATUS_OK : REFUSE(error, "%s is not a table", request->source);
    window mine;
    result = comm_agree(request->ranks, result, error);
    if (!result)
        result = table_allocate(request, (stored_shape){.rows = shape[0], .columns = shape[1]}, out,
                                &mine, error);
    for (size_t i = 0; !result && i < (request->transpose ? out->rows.count : out->rows.count > 0);
         i++) {
        const hsize_t first[2] = {mine.first[0], mine.first[1] + i};
        const hsize_t count[2] = {mine.count[0], request->transpose ? 1 : mine.count[1]};
        const hid_t target = H5Screate_simple(dims, count, NULL);
        H5Sselect_hyperslab(space, H5S_SELECT_SET, first, NULL, count, NULL);
        if (H5Dread(dataset, H5T_NATIVE_DOUBLE, target, space, H5P_DEFAULT,
                    out->values + i * out->columns) < 0)
            result = REFUSE(error, "cannot read numbers from %s", request->source);
        H5Sclose(target);
    }
    H5Sclose(space);
    return comm_agree(request->ranks, result, error);
}

status read_hdf5(const table_request *request, table *out, failure *error) {
    const hdf5_silence kept = hdf5_hush();
    const hid_t file = hdf5_open(request->path);
    const hid_t dataset = H5Dopen2(file, request->name ? request->name : "Y", H5P_DEFAULT);
    const status result = read_dataset(request, dataset, out, error);
    H5Dclose(dataset);
    H5Fclose(file);
    hdf5_unhush(kept);
    return result;
}
