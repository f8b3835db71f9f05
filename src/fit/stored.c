#include "fit/stored.h"

#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "fit/fit.h"
#include "io/columns.h"
#include "io/store.h"

status stored_locate(const char *source, file_path *path, failure *error) {
    *path = path_copy(source);
    if (!path_is_folder(source))
        return STATUS_OK;
    const bool is_sweep = folder_holds_sweep(source);
    *path = path_join(source, is_sweep ? BEST_FOLDER "/" MODEL_FILE : MODEL_FILE);
    if (is_sweep && !(path_exists(path->text) && folder_holds(source, RANKING_FILE))) {
        failure_describe(error, "the sweep in %s has not been collected yet", source);
        failure_hint(error, "ardent resume on that folder does what is left, and collects it");
        return STATUS_BAD_INPUT;
    }
    if (path_exists(path->text))
        return STATUS_OK;
    failure_describe(error, "%s holds no results: it has no %s", source, MODEL_FILE);
    if (folder_holds(source, CHECKPOINT_FILE))
        failure_hint(error, "it has a checkpoint; ardent resume on that folder goes on");
    return STATUS_BAD_INPUT;
}

status stored_read_kind(const store_file *file, const model_kind **kind, failure *error) {
    bundle header = {0};
    status result = store_read(file, "@model", NULL, &header, error);
    if (result == STATUS_OK && model_find(bundle_text(&header, "@model"), kind, error) != STATUS_OK)
        result = REFUSE(error, "%s: %s", file->path, error->message);
    bundle_free(&header);
    return result;
}

status stored_kind(const comm *ranks, const char *path, const model_kind **kind, failure *error) {
    store_file file;
    status result = store_open(path, &file, NULL, error);
    if (result == STATUS_OK)
        result = stored_read_kind(&file, kind, error);
    store_close(&file);
    return comm_agree(ranks, result, error);
}

/* The length that each axis letter has been seen to have, and where. */
typedef struct {
    size_t length[26];
    const char *origin[26];
} axis_lengths;

static void bind(axis_lengths *axes, char letter, size_t length, const char *origin) {
    axes->length[letter - 'A'] = length;
    axes->origin[letter - 'A'] = origin;
}

static status check_shape(const store_file *file, const model_array *wanted, axis_lengths *axes,
                          failure *error) {
    array shape;
    if (!store_describe(file, wanted->name, &shape) || shape.type == ELEMENT_TEXT)
        return REFUSE(error, "%s: /%s is missing, damaged or not numeric", file->path,
                      wanted->name);
    const size_t dims = strlen(wanted->axes);
    if (dims == 0 ? array_length(&shape) != 1 : shape.dims != dims)
        return REFUSE(error, "%s: /%s should be %s", file->path, wanted->name,
                      dims == 0   ? "one number"
                      : dims == 1 ? "a vector"
                      : dims == 2 ? "a matrix"
                                  : "a stack of matrices");
    for (size_t axis = 0; axis < dims; axis++) {
        const int letter = wanted->axes[axis] - 'A';
        if (!axes->origin[letter])
            bind(axes, wanted->axes[axis], shape.shape[axis], wanted->name);
        if (axes->length[letter] != shape.shape[axis])
            return REFUSE(error, "%s: /%s has %c = %zu, but %s has %c = %zu", file->path,
                          wanted->name, wanted->axes[axis], shape.shape[axis], axes->origin[letter],
                          wanted->axes[axis], axes->length[letter]);
    }
    return STATUS_OK;
}

static status check_values(const char *path, const model_array *wanted, const array *item,
                           failure *error) {
    const double *values = item->data;
    for (size_t i = 0, count = array_length(item); i < count; i++) {
        const char *rule = !isfinite(values[i])                                   ? "finite"
                           : wanted->holds == HOLDS_POSITIVE && values[i] <= 0    ? "positive"
                           : wanted->holds == HOLDS_NOT_NEGATIVE && values[i] < 0 ? "at least 0"
                                                                                  : NULL;
        if (rule)
            return REFUSE(error, "%s: /%s holds %g, and must be %s", path, wanted->name, values[i],
                          rule);
    }
    return STATUS_OK;
}

/* Names are used only if there is one for each column. */
static status read_names(const store_file *file, const char *name, size_t count, bundle *arrays,
                         failure *error) {
    array shape;
    if (store_describe(file, name, &shape) && shape.dims == 1 && shape.shape[0] == count)
        return store_read(file, name, NULL, arrays, error);
    return STATUS_OK;
}

/* For eval `data` gives the rows; for predict it is null. */
static status read_arrays(const store_file *file, const model_kind *kind, const table *data,
                          bundle *arrays, failure *error) {
    axis_lengths axes = {0};
    if (data)
        bind(&axes, 'N', data->rows.total, data->source);
    const model_array *wanted;
    for (size_t i = 0; (wanted = description_array_at(kind->about, i)); i++) {
        const bool per_row = wanted->axes[0] == 'N';
        if (!(wanted->readers & (data ? FOR_EVAL : FOR_PREDICT)) ||
            (wanted->readers & OF_A_PART && !store_lists(file, wanted->name)))
            continue;
        TRY(check_shape(file, wanted, &axes, error));
        const row_range mine =
            data ? (row_range){data->rows.first, 1, data->rows.count} : (row_range){0};
        TRY(store_read(file, wanted->name, per_row ? &mine : NULL, arrays, error));
        TRY(check_values(file->path, wanted, bundle_find(arrays, wanted->name), error));
    }
    for (const table_use *use = kind->about->tables; use->axis; use++)
        TRY(read_names(file, ROLES[use->role].column_names, axes.length[use->axis - 'A'], arrays,
                       error));
    return STATUS_OK;
}

static status read_file(const comm *ranks, const char *path, const model_kind *kind,
                        const table *data, bundle *arrays, failure *error) {
    store_file file;
    status result = store_open(path, &file, NULL, error);
    if (result == STATUS_OK)
        result = read_arrays(&file, kind, data, arrays, error);
    store_close(&file);
    return comm_agree(ranks, result, error);
}

status stored_read_preparation(const comm *ranks, const char *path, bundle *arrays,
                               failure *error) {
    store_file file;
    status result = store_open(path, &file, NULL, error);
    if (result == STATUS_OK)
        result = store_read_group(&file, "preparation", arrays, error);
    for (table_role role = 0; role < TABLE_ROLES && result == STATUS_OK; role++)
        if (ROLES[role].column_names && store_lists(&file, ROLES[role].column_names))
            result = store_read(&file, ROLES[role].column_names, NULL, arrays, error);
    store_close(&file);
    return comm_agree(ranks, result, error);
}

status stored_read_for_predict(const comm *ranks, const char *path, const model_kind *kind,
                               bundle *arrays, failure *error) {
    return read_file(ranks, path, kind, NULL, arrays, error);
}

static size_t axis_length(const model_kind *kind, const bundle *arrays, char letter) {
    const model_array *wanted;
    for (size_t i = 0; (wanted = description_array_at(kind->about, i)); i++) {
        const char *axis = strchr(wanted->axes, letter);
        if (axis && wanted->readers & FOR_EVAL && bundle_find(arrays, wanted->name))
            return bundle_extent(arrays, wanted->name, (size_t)(axis - wanted->axes));
    }
    return 0;
}

/* An optional table is given if, and only if, the model was fitted with one. */
static status check_optional_tables(const problem *job, const model_kind *kind,
                                    const bundle *arrays, dataset_use use, failure *error) {
    for (const table_use *one = kind->about->tables; one->axis; one++) {
        const char *option = ROLES[one->role].option;
        const bool is_in_model = axis_length(kind, arrays, one->axis) > 0,
                   is_given = problem_table(job, one->role);
        if (one->is_optional && is_given && !is_in_model)
            return REFUSE(error, "the model was fitted without --%s, so it takes none", option);
        if (one->is_optional && is_in_model && !is_given &&
            (use == TO_FIT || one->is_needed_to_predict))
            return REFUSE(
                error, "the model was fitted with --%s, and needs them for these rows too", option);
    }
    return STATUS_OK;
}

status stored_read_for_eval(const problem *job, const char *path, const model_kind *kind,
                            bundle *arrays, failure *error) {
    TRY(read_file(job->ranks, path, kind, problem_data(job), arrays, error));
    return check_optional_tables(job, kind, arrays, TO_FIT, error);
}

/* A file that was written by hand names no levels, and takes them as a fit would. */
static status expand_covariates(const problem *job, const bundle *arrays, dataset *tables,
                                failure *error) {
    const text_list names = bundle_names(arrays, ROLES[TABLE_COVARIATES].column_names);
    for (job_table *one = tables->of; one < tables->of + tables->count; one++)
        if (one->role == TABLE_COVARIATES && (names.width || one->rows.label_names.count))
            TRY(names.width ? variables_expand_as(job->ranks, &one->rows, names, job->log, error)
                            : variables_expand(job->ranks, &one->rows, "", job->log,
                                               &one->variables, error));
    return STATUS_OK;
}

status stored_match_tables(const problem *job, const model_kind *kind, const bundle *arrays,
                           dataset *tables, failure *error) {
    TRY(check_optional_tables(job, kind, arrays, TO_PREDICT, error));
    TRY(expand_covariates(job, arrays, tables, error));
    status result = STATUS_OK;
    for (job_table *one = tables->of; one < tables->of + tables->count && result == STATUS_OK;
         one++)
        result = columns_match(
            &one->rows, axis_length(kind, arrays, description_table(kind->about, one->role)->axis),
            bundle_names(arrays, ROLES[one->role].column_names), job->log, error);
    TRY(comm_agree(job->ranks, result, error));
    return model_check_tables(kind, job, error);
}
