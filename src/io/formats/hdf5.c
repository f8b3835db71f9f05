/* One matrix of an HDF5 file, in whichever convention the file follows. Each rank reads its own
 * entries. */
#include <stdio.h>

#include "base/numbers.h"
#include "io/formats/catalogue.h"
#include "io/formats/hdf5_convention.h"
#include "io/formats/hdf5_lzf.h"
#include "io/formats/hdf5_storage.h"

static const char *describe_plain(const hdf5_place *place, hdf5_matrix *matrix) {
    return hdf5_describe_matrix(place->object, matrix);
}

/* netCDF stores each dimension's coordinates as such a scale. */
static bool is_no_scale(const hdf5_place *place) {
    return strcmp(hdf5_text_attribute(place->object, "CLASS").text, "DIMENSION_SCALE") != 0;
}

/* The first that recognises a file counts. */
static const hdf5_convention *const CONVENTIONS[] = {&H5AD_CONVENTION, &LOOM_CONVENTION,
                                                     &TENX_CONVENTION, &NWB_CONVENTION};
static const hdf5_convention PLAIN_CONVENTION = {.offers = is_no_scale, .describe = describe_plain};

typedef struct {
    const hdf5_convention *convention;
    hdf5_place place;
    hdf5_matrix matrix;
    hdf5_word name;
    bool took_main_table;
    const char *column_types; /* that the source names; or null */
    column_subset kept;
    hdf5_marks marks;
    pool memory;
    catalogue found;
    hdf5_word
        whole_group; /* the last sparse matrix or frame listed, and "/": its parts are not tables */
} hdf5_reading;

static const hdf5_convention *recognise(hid_t file, const char *path) {
    for (size_t i = 0; i < COUNT_OF(CONVENTIONS); i++)
        if (CONVENTIONS[i]->recognises(file, path))
            return CONVENTIONS[i];
    return &PLAIN_CONVENTION;
}

/* How many numbers may be in a dataset that is no table. Nothing tells what references lead to. */
static double numbers_in(hid_t dataset, const char *why) {
    const H5T_class_t class = hdf5_class(dataset);
    if (class == H5T_NO_CLASS || strcmp(why, "is text") == 0 || strcmp(why, "is empty") == 0)
        return 0;
    const bool is_object = strstr(why, "object");
    return class == H5T_REFERENCE || class == H5T_VLEN || is_object ? INFINITY
                                                                    : hdf5_elements(dataset);
}

static void list_frame(hdf5_reading *reading, const hdf5_place *place) {
    const hdf5_column index = hdf5_column_open(place->object, "");
    pool memory = {0};
    if (hdf5_column_length(index) >= 0)
        catalogue_add(&reading->found, place->name, (uint64_t)hdf5_column_length(index),
                      hdf5_texts_attribute(place->object, "column-order", &memory).count);
    pool_free(&memory);
    hdf5_column_close(index);
    reading->whole_group = hdf5_format("%s/", place->name);
}

static void list_object(hdf5_reading *reading, const hdf5_place *place) {
    const hdf5_convention *convention = reading->convention;
    if (convention->is_frame && hdf5_is_group(place->object) &&
        convention->is_frame(place->file, place->name)) {
        list_frame(reading, place);
        return;
    }
    hdf5_matrix matrix;
    const char *why = reading->convention->describe(place, &matrix);
    if (why) {
        const double numbers = numbers_in(place->object, why);
        if (numbers > 1)
            catalogue_pass_over(&reading->found, place->name, why, numbers);
        return;
    }
    if (matrix.has_trials) {
        catalogue_add_trials(&reading->found, place->name, matrix.extents, matrix.by_column);
        return;
    }
    const stored_shape shape = hdf5_matrix_shape(&matrix);
    const bool is_read = reading->took_main_table && strcmp(place->name, reading->place.name) == 0;
    if (!matrix.is_scalar && !is_read)
        catalogue_add(&reading->found, place->name, shape.rows, shape.columns);
    if (matrix.starts)
        reading->whole_group = hdf5_format("%s/", place->name);
}

static herr_t list_link(hid_t file, const char *name, const H5L_info_t *link, void *context) {
    hdf5_reading *reading = context;
    const char *whole_group = reading->whole_group.text;
    if (*whole_group && starts_with(name, whole_group))
        return 0;
    const bool is_hard = link->type == H5L_TYPE_HARD;
    const hdf5_place place = {reading->place.request, file,
                              is_hard ? H5Oopen(file, name, H5P_DEFAULT) : H5I_INVALID_HID, name};
    const bool is_offered = !reading->convention->offers || reading->convention->offers(&place);
    if (is_offered && link->type == H5L_TYPE_EXTERNAL)
        catalogue_pass_over(&reading->found, name, "is a link to another file", INFINITY);
    if (is_offered && place.object >= 0)
        list_object(reading, &place);
    H5Oclose(place.object);
    return is_offered && is_hard && place.object < 0 ? -1 : 0;
}

static bool list_tables(hdf5_reading *reading) {
    reading->found = (catalogue){0};
    reading->whole_group = (hdf5_word){{0}};
    return H5Lvisit(reading->place.file, H5_INDEX_NAME, H5_ITER_INC, list_link, reading) >= 0;
}

static status refuse_damaged(const hdf5_reading *reading, failure *error) {
    return REFUSE(error, "%s is a damaged HDF5 file", reading->place.request->path);
}

/* Refuses a name that cannot be opened because some part of its path links to nothing. */
static status check_links(const hdf5_place *place, failure *error) {
    hdf5_word part;
    snprintf(part.text, sizeof part.text, "%s", place->name);
    for (char *end = strchr(part.text, '\0'); end; end = strrchr(part.text, '/')) {
        *end = '\0';
        H5L_info_t link;
        char value[MESSAGE_BYTES / 2];
        if (H5Lget_info(place->file, part.text, &link, H5P_DEFAULT) < 0)
            continue;
        if (link.type == H5L_TYPE_HARD ||
            H5Oexists_by_name(place->file, part.text, H5P_DEFAULT) > 0 ||
            link.u.val_size > sizeof value ||
            H5Lget_val(place->file, part.text, value, sizeof value, H5P_DEFAULT) < 0)
            break;
        const char *file = place->request->path, *target = value;
        if (link.type == H5L_TYPE_EXTERNAL)
            H5Lunpack_elink_val(value, link.u.val_size, NULL, &file, &target);
        return REFUSE(error, "%s: %s is a link to %s:%s, which is absent or cannot be opened",
                      place->request->path, part.text, file, target);
    }
    return STATUS_OK;
}

static status choose_name(hdf5_reading *reading, failure *error) {
    hdf5_place *place = &reading->place;
    const hdf5_convention *convention = reading->convention;
    const char *name = place->request->name;
    const hdf5_word main_table = convention_table_name(convention, place->file, NULL);
    reading->name = convention_table_name(convention, place->file, name);
    if (name && convention->choose_columns && *main_table.text && !strchr(name, '/') &&
        !hdf5_has(place->file, name)) {
        reading->column_types = name;
        reading->name = main_table;
    }
    place->name = reading->name.text;
    reading->took_main_table = !name && *place->name;
    if (*place->name)
        return STATUS_OK;
    if (!list_tables(reading))
        return refuse_damaged(reading, error);
    place->name = reading->found.largest;
    return catalogue_choose_only(&reading->found, place->request, error);
}

static status open_matrix(hdf5_reading *reading, failure *error) {
    hdf5_place *place = &reading->place;
    const char *path = place->request->path;
    place->file = hdf5_open(path);
    if (!reading->convention)
        reading->convention = recognise(place->file, path);
    if (place->file < 0)
        return REFUSE(error, "%s is a truncated or damaged HDF5 file, or is still being written",
                      path);
    TRY(choose_name(reading, error));
    place->object = H5Oopen(place->file, place->name, H5P_DEFAULT);
    const char *why = reading->convention->describe(place, &reading->matrix);
    if (!why)
        return STATUS_OK;
    if (place->object < 0)
        TRY(check_links(place, error));
    hdf5_word name;
    snprintf(name.text, sizeof name.text, "%s",
             place->request->name ? place->request->name : place->name);
    TRY(hdf5_true_cause(STATUS_OK, path, error));
    if (!list_tables(reading))
        return refuse_damaged(reading, error);
    return catalogue_refuse_name(&reading->found, path, name.text, place->object < 0 ? NULL : why,
                                 error);
}

static status find_marks(hdf5_reading *reading, failure *error) {
    const hdf5_convention *convention = reading->convention;
    const hdf5_place *place = &reading->place;
    if (convention->ignores_marks || place->request->wants_low_bits)
        return STATUS_OK;
    const hid_t values =
        H5Oopen(reading->matrix.object, reading->matrix.starts ? "data" : ".", H5P_DEFAULT);
    reading->marks = hdf5_marks_of(values, place->request);
    H5Oclose(values);
    hdf5_marks_add_encoding(&reading->marks, place->file, place->name);
    return convention->add_marks ? convention->add_marks(place, &reading->matrix, &reading->marks,
                                                         &reading->memory, error)
                                 : STATUS_OK;
}

static status prepare(hdf5_reading *reading, failure *error) {
    TRY(open_matrix(reading, error));
    if (reading->convention->choose_columns)
        TRY(reading->convention->choose_columns(&reading->place, reading->column_types,
                                                &reading->memory, &reading->kept, error));
    return find_marks(reading, error);
}

static status agree(const table_request *request, status mine, failure *error) {
    return comm_agree(request->ranks, hdf5_true_cause(mine, request->path, error), error);
}

static void log_other_tables(hdf5_reading *reading) {
    const table_request *request = reading->place.request;
    if (reading->took_main_table && comm_is_root(request->ranks) && list_tables(reading) &&
        reading->found.tables.count > 0)
        log_note(request->log, "%s: chose %s; FILE:NAME would choose among %s", request->path,
                 reading->place.name, reading->found.tables.text);
}

static status read_matrix(hdf5_reading *reading, table *out, failure *error) {
    const hdf5_place *place = &reading->place;
    const table_request *request = place->request;
    const hdf5_matrix *matrix = &reading->matrix;
    hdf5_names names = {0};
    if (reading->convention->locate_names)
        reading->convention->locate_names(place, matrix, &names);
    stored_shape shape = hdf5_matrix_shape(matrix);
    if (reading->kept.places) {
        shape.columns = reading->kept.names.count;
        shape.column_name_width = reading->kept.names.width;
    }
    window mine;
    TRY(hdf5_allocate_named(request, place->file, &names, shape, out, &mine, error));
    window_take_subset(&mine, &reading->kept);
    if (matrix->by_column)
        mine = window_flipped(mine);
    hdf5_marks *marks = &reading->marks;
    TRY(agree(
        request,
        (matrix->starts ? hdf5_read_sparse : hdf5_read_dense)(matrix, marks, &mine, request, error),
        error));
    hdf5_marks_log(marks, request);
    if (reading->convention->finish)
        reading->convention->finish(place, matrix, out);
    return STATUS_OK;
}

static status read_trials(hdf5_reading *reading, table *out, failure *error) {
    const table_request *request = reading->place.request;
    const hid_t dataset = reading->matrix.object;
    trial_reading trials;
    TRY(trials_allocate(request, hdf5_trial_array(&reading->matrix), out, &trials, error));
    hdf5_marks *marks = &reading->marks;
    status result = hdf5_check_storage(dataset, marks, request, error);
    if (result == STATUS_OK && !trials_fill(&trials, out))
        result = hdf5_refuse_unreadable(dataset, request->path, error);
    TRY(agree(request, result, error));
    /* Not tile by tile, where the marks in other ranks' rows would be counted too. */
    hdf5_marks_apply(marks, out->values, out->rows.count * out->columns);
    hdf5_marks_log(marks, request);
    return STATUS_OK;
}

static status read_chosen(hdf5_reading *reading, table *out, failure *error) {
    TRY(agree(reading->place.request, prepare(reading, error), error));
    TRY((reading->matrix.has_trials ? read_trials : read_matrix)(reading, out, error));
    log_other_tables(reading);
    return STATUS_OK;
}

/* With no `convention`, the file's contents tell which. */
static status read_container(const table_request *request, const hdf5_convention *convention,
                             table *out, failure *error) {
    const hdf5_silence kept = hdf5_hush();
    hdf5_register_lzf();
    hdf5_reading reading = {.convention = convention,
                            .place = {.request = request, .object = H5I_INVALID_HID}};
    const status result = read_chosen(&reading, out, error);
    pool_free(&reading.memory);
    H5Oclose(reading.place.object);
    H5Fclose(reading.place.file);
    hdf5_unhush(kept);
    return result;
}

status read_hdf5(const table_request *request, table *out, failure *error) {
    return read_container(request, NULL, out, error);
}

status read_mat73(const table_request *request, table *out, failure *error) {
    return read_container(request, &MAT73_CONVENTION, out, error);
}
