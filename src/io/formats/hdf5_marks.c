#include "io/formats/hdf5_marks.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/numbers.h"

enum { MOST_IN_ATTRIBUTE = 8 };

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

static void add_declared_marks(hdf5_marks *marks, hid_t dataset, hid_t type,
                               const table_request *request) {
    static const char *const names[] = {"_FillValue", "missing_value"};
    const bool single = H5Tget_class(type) == H5T_FLOAT && H5Tget_size(type) == sizeof(float);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        double values[MOST_IN_ATTRIBUTE];
        const int count = read_numbers(dataset, names[i], MOST_IN_ATTRIBUTE, values, request);
        for (int k = 0; k < count; k++) /* -999.9 may be given as a double above cells of floats */
            add_mark(marks, single ? (double)(float)values[k] : values[k], names[i], false);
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
        add_mark(marks, fill, "netCDF's fill value", false);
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

hdf5_marks hdf5_marks_of(hid_t dataset, const table_request *request) {
    hdf5_marks marks = {.scale = 1};
    const hid_t type = H5Dget_type(dataset);
    add_declared_marks(&marks, dataset, type, request);
    if (H5Tget_class(type) == H5T_INTEGER &&
        strcmp(hdf5_text_attribute(dataset, "_Unsigned").text, "true") == 0)
        marks.wrap = ldexp(1, 8 * (int)H5Tget_size(type));
    else
        add_marks_of_r(&marks, dataset, type);
    add_mark_of_netcdf(&marks, dataset, type);
    H5Tclose(type);
    read_numbers(dataset, "scale_factor", 1, &marks.scale, request);
    read_numbers(dataset, "add_offset", 1, &marks.offset, request);
    marks.packed = marks.scale != 1 || marks.offset != 0;
    return marks;
}

void hdf5_marks_apply(hdf5_marks *marks, double *cells, size_t count) {
    for (size_t k = 0; k < marks->count; k++) {
        const double mark = marks->missing[k].value;
        for (size_t i = 0; i < count; i++) {
            if (cells[i] == mark) {
                cells[i] = NAN;
                marks->met[k]++;
            }
        }
    }
    for (size_t i = 0; marks->wrap > 0 && i < count; i++)
        cells[i] += cells[i] < 0 ? marks->wrap : 0;
    for (size_t i = 0; marks->packed && i < count; i++)
        cells[i] = cells[i] * marks->scale + marks->offset;
}

void hdf5_marks_log(hdf5_marks *marks, const table_request *request) {
    comm_sum_integers(request->ranks, marks->met, MOST_MARKS);
    for (size_t k = 0; k < marks->count; k++) {
        const missing_mark *mark = &marks->missing[k];
        if (marks->met[k] > 0)
            log_line(request->log, mark->guessed ? LOG_WARNING : LOG_NOTE,
                     "%s: %" PRIu64 " cell%s of %.10g (%s) read as missing", request->source,
                     marks->met[k], text_plural(marks->met[k]), mark->value, mark->origin);
    }
    if (marks->packed)
        log_note(request->log, "%s: unpacked with scale_factor %g and add_offset %g",
                 request->source, marks->scale, marks->offset);
}
