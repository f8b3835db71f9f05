#include "io/formats/hdf5_marks.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/numbers.h"

enum { MOST_IN_ATTRIBUTE = 8 };

static double with_true_sign(const hdf5_marks *marks, double stored) {
    const bool wraps = marks->wrap > 0 ? stored < 0 : stored >= -marks->wrap / 2;
    return wraps ? stored + marks->wrap : stored;
}

static void add_mark(hdf5_marks *marks, double value, const char *origin, bool guessed) {
    if (marks->count < MOST_MARKS && !isnan(value))
        marks->missing[marks->count++] = (missing_mark){value, origin, guessed};
}

static int read_numbers(hid_t dataset, const char *name, int most, double *numbers,
                        const table_request *request) {
    const int count = hdf5_numbers_attribute(dataset, name, most, numbers);
    if (count < 0)
        log_warning(request->log, "%s: the attribute %s is not a number, and was ignored",
                    request->source, name);
    return count;
}

/* A number of an attribute as the entries have it: -999.9 may be given as a double above entries of
 * floats, and 255 as -1 above unsigned ones. */
static double as_stored(const hdf5_marks *marks, hid_t type, double number) {
    if (H5Tget_class(type) == H5T_FLOAT)
        return H5Tget_size(type) == sizeof(float) ? (double)(float)number : number;
    return with_true_sign(marks, number);
}

static void add_declared_marks(hdf5_marks *marks, hid_t dataset, hid_t type,
                               const table_request *request) {
    static const char *const names[] = {"_FillValue", "missing_value"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        double values[MOST_IN_ATTRIBUTE];
        const int count = read_numbers(dataset, names[i], MOST_IN_ATTRIBUTE, values, request);
        for (int k = 0; k < count; k++)
            add_mark(marks, as_stored(marks, type, values[k]), names[i], false);
    }
}

/* netCDF has a fill value for each type but bytes, which it records in no attribute. */
static void add_mark_of_netcdf(hdf5_marks *marks, hid_t dataset, hid_t type) {
    const hid_t file = H5Iget_file_id(dataset), creation = H5Dget_create_plist(dataset);
    double fill = 0;
    if (H5Tget_class(type) == H5T_FLOAT)
        fill = 0x1.ep122;
    else if (H5Tget_size(type) > 1 && H5Aexists(file, "_NCProperties") > 0)
        H5Pget_fill_value(creation, H5T_NATIVE_DOUBLE, &fill);
    if (fill != 0)
        add_mark(marks, with_true_sign(marks, fill), "netCDF's fill value", false);
    H5Pclose(creation);
    H5Fclose(file);
}

/* R's NA is the least integer of 32 or 64 bits; among logicals rhdf5 uses that of 8 bits, and hdf5r
 * a third member of the enumeration. */
static void add_marks_of_r(hdf5_marks *marks, hid_t dataset, hid_t type) {
    const size_t bytes = H5Tget_size(type);
    if (H5Tget_class(type) == H5T_INTEGER && H5Tget_sign(type) == H5T_SGN_2) {
        const bool logical =
            strcmp(hdf5_text_attribute(dataset, "storage.mode").text, "logical") == 0;
        if (bytes >= 4 || logical)
            add_mark(marks, -ldexp(1, 8 * (int)bytes - 1), "R's NA",
                     !logical && H5Aexists(dataset, "rhdf5-NA.OK") <= 0);
    }
    double member = 0;
    if (H5Tget_class(type) == H5T_ENUM && bytes <= sizeof member &&
        H5Tenum_valueof(type, "NA", &member) >= 0) {
        const hid_t base = H5Tget_super(type);
        if (H5Tconvert(base, H5T_NATIVE_DOUBLE, 1, &member, NULL, H5P_DEFAULT) >= 0)
            add_mark(marks, member, "R's NA", false);
        H5Tclose(base);
    }
}

static bool is_real_attribute(hid_t dataset, const char *name) {
    const hid_t attribute = H5Aopen(dataset, name, H5P_DEFAULT), type = H5Aget_type(attribute);
    const bool is_real = H5Tget_class(type) == H5T_FLOAT;
    H5Tclose(type);
    H5Aclose(attribute);
    return is_real;
}

/* CF gives limits as stored numbers. Reals above packed integers can only mean unpacked values. */
static void add_range(hdf5_marks *marks, hid_t dataset, hid_t type, const table_request *request) {
    double limits[2] = {-INFINITY, INFINITY};
    const char *names[2] = {"valid_range", "valid_range"};
    if (read_numbers(dataset, names[0], 2, limits, request) != 2) {
        for (int end = 0; end < 2; end++) {
            names[end] = end ? "valid_max" : "valid_min";
            limits[end] = end ? INFINITY : -INFINITY;
            read_numbers(dataset, names[end], 1, &limits[end], request);
        }
    }
    const bool is_packed = marks->packed && H5Tget_class(type) == H5T_INTEGER;
    const bool are_unpacked =
        is_packed && (is_real_attribute(dataset, names[0]) || is_real_attribute(dataset, names[1]));
    for (int end = 0; end < 2; end++) {
        marks->has_range |= isfinite(limits[end]) != 0;
        marks->valid[are_unpacked && marks->scale < 0 ? !end : end] =
            are_unpacked         ? round((limits[end] - marks->offset) / marks->scale)
            : isinf(limits[end]) ? limits[end]
                                 : as_stored(marks, type, limits[end]);
    }
}

void hdf5_marks_add_packing(hdf5_marks *marks, hid_t dataset, const char *scale, const char *offset,
                            const table_request *request) {
    if (marks->packed)
        return;
    read_numbers(dataset, marks->scale_name = scale, 1, &marks->scale, request);
    read_numbers(dataset, marks->offset_name = offset, 1, &marks->offset, request);
    marks->packed = marks->scale != 1 || marks->offset != 0;
}

hdf5_marks hdf5_marks_of(hid_t dataset, const table_request *request) {
    hdf5_marks marks = {.scale = 1};
    const hid_t type = H5Dget_type(dataset);
    const bool is_signed = H5Tget_sign(type) == H5T_SGN_2;
    if (H5Tget_class(type) == H5T_INTEGER &&
        strcasecmp(hdf5_text_attribute(dataset, "_Unsigned").text, is_signed ? "true" : "false") ==
            0)
        marks.wrap = ldexp(is_signed ? 1 : -1, 8 * (int)H5Tget_size(type));
    add_declared_marks(&marks, dataset, type, request);
    if (marks.wrap == 0)
        add_marks_of_r(&marks, dataset, type);
    add_mark_of_netcdf(&marks, dataset, type);
    hdf5_marks_add_packing(&marks, dataset, "scale_factor", "add_offset", request);
    add_range(&marks, dataset, type, request);
    H5Tclose(type);
    return marks;
}

void hdf5_marks_add_encoding(hdf5_marks *marks, hid_t file, const char *name) {
    const hid_t mask = hdf5_open_beside(file, name, "values", "mask"),
                categories = hdf5_open_beside(file, name, "codes", "categories");
    if (hdf5_class(mask) == H5T_ENUM)
        marks->mask = hdf5_name(mask);
    if (categories >= 0)
        add_mark(marks, -1, "no category", false);
    H5Oclose(mask);
    H5Oclose(categories);
}

void hdf5_marks_apply(hdf5_marks *marks, double *values, size_t count) {
    for (size_t i = 0; marks->wrap != 0 && i < count; i++)
        values[i] = with_true_sign(marks, values[i]);
    for (size_t k = 0; k < marks->count; k++) {
        const double mark = marks->missing[k].value;
        for (size_t i = 0; i < count; i++) {
            if (values[i] == mark) {
                values[i] = NAN;
                marks->met[k]++;
            }
        }
    }
    for (size_t i = 0; marks->has_range && i < count; i++) {
        if (values[i] < marks->valid[0] || values[i] > marks->valid[1]) {
            values[i] = NAN;
            marks->invalid++;
        }
    }
    for (size_t i = 0; marks->packed && i < count; i++)
        values[i] = values[i] * marks->scale + marks->offset;
}

void hdf5_marks_scale_columns(const hdf5_marks *marks, double *values, uint64_t first,
                              size_t count) {
    for (size_t j = 0; marks->column_scales && j < count; j++)
        values[j] = (values[j] - marks->offset) * marks->column_scales[first + j] + marks->offset;
}

void hdf5_marks_log(hdf5_marks *marks, const table_request *request) {
    comm_sum_integers(request->ranks, marks->met, MOST_MARKS);
    for (size_t k = 0; k < marks->count; k++) {
        const missing_mark *mark = &marks->missing[k];
        if (marks->met[k] > 0)
            log_line(request->log, mark->guessed ? LOG_WARNING : LOG_NOTE,
                     "%s: %" PRIu64 " %s of %.10g (%s) read as missing", request->source,
                     marks->met[k], text_entries(marks->met[k]), mark->value, mark->origin);
    }
    comm_sum_integers(request->ranks, &marks->invalid, 1);
    if (marks->invalid > 0)
        log_note(request->log, "%s: %" PRIu64 " %s outside the valid range read as missing",
                 request->source, marks->invalid, text_entries(marks->invalid));
    if (marks->packed)
        log_note(request->log, "%s: unpacked with %s %g and %s %g", request->source,
                 marks->scale_name, marks->scale, marks->offset_name, marks->offset);
    if (marks->column_scales)
        log_note(request->log, "%s: each column is scaled by its own factor", request->source);
}
