/* Neurodata Without Borders. A series stores `data` as it was digitised: in its unit, a value is
 * data * conversion * channel_conversion + offset. */
#include "io/formats/hdf5_convention.h"

static bool recognises(hid_t file, const char *path) {
    (void)path;
    return H5Aexists(file, "nwb_version") > 0 || hdf5_has(file, "nwb_version");
}

static const char *describe(const hdf5_place *place, hdf5_matrix *matrix) {
    return hdf5_describe_matrix(place->object, matrix);
}

static status read_factors(hid_t factors, const hdf5_place *place, const hdf5_matrix *matrix,
                           hdf5_marks *marks, pool *memory, failure *error) {
    const uint64_t channels = matrix->extents[1];
    if (matrix->has_trials || hdf5_length(factors) != (int64_t)channels)
        return REFUSE(error,
                      "%s cannot be put in its unit: it needs two axes, and one "
                      "channel_conversion for each column",
                      place->request->source);
    double *of_channel = pool_doubles(memory, channels, 1);
    TRY(pool_check(memory, error));
    marks->column_scales = of_channel;
    return hdf5_read_run(factors, H5T_NATIVE_DOUBLE, 0, channels, of_channel)
               ? STATUS_OK
               : hdf5_refuse_unreadable(factors, place->request->path, error);
}

static status add_marks(const hdf5_place *place, const hdf5_matrix *matrix, hdf5_marks *marks,
                        pool *memory, failure *error) {
    hdf5_marks_add_packing(marks, place->object, "conversion", "offset", place->request);
    const hid_t factors = hdf5_open_beside(place->file, place->name, "data", "channel_conversion");
    const status result =
        factors < 0 ? STATUS_OK : read_factors(factors, place, matrix, marks, memory, error);
    H5Oclose(factors);
    return result;
}

const hdf5_convention NWB_CONVENTION = {
    .recognises = recognises, .describe = describe, .add_marks = add_marks};
