#include "io/formats/mat5_choose.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "io/formats/catalogue.h"
#include "io/formats/mat5_check.h"
#include "io/formats/trials.h"

typedef struct {
    catalogue all;       /* fields among the tables */
    catalogue variables; /* fields among what is passed over */
} contents;

double mat5_entries(const matvar_t *item) {
    double entries = item->rank > 0 && item->dims;
    for (int axis = 0; item->dims && axis < item->rank; axis++)
        entries *= (double)item->dims[axis];
    return entries;
}

static bool is_one_struct(const matvar_t *item) {
    return item->class_type == MAT_C_STRUCT && mat5_entries(item) == 1 && item->data;
}

static const char *why_no_table(const matvar_t *item) {
    if (item->class_type == MAT_C_EMPTY)
        return "is empty";
    if (item->class_type == MAT_C_CHAR)
        return "is text";
    if (item->class_type == MAT_C_CELL)
        return "is a cell array";
    if (item->class_type == MAT_C_STRUCT)
        return mat5_entries(item) > 1 ? "is a struct array" : "is a struct";
    if (item->class_type < MAT_C_SPARSE || item->class_type > MAT_C_UINT64)
        return "is an object";
    if (item->isComplex)
        return "is complex";
    if (item->rank > AXES)
        return "has more than three dimensions";
    const bool has_shape =
        item->rank == 2 || (item->rank == AXES && item->class_type != MAT_C_SPARSE);
    return has_shape && item->dims ? NULL : "has no valid shape";
}

/* NOLINTBEGIN(misc-no-recursion): structs and cell arrays nest, down to MAT5_DEEPEST_FIELD. */
static double numbers_in(const matvar_t *item, int depth) {
    if (!item || item->class_type == MAT_C_EMPTY || item->class_type == MAT_C_CHAR)
        return 0;
    if (item->class_type >= MAT_C_SPARSE && item->class_type <= MAT_C_UINT64)
        return mat5_entries(item);
    if ((item->class_type != MAT_C_CELL && item->class_type != MAT_C_STRUCT) ||
        depth == MAT5_DEEPEST_FIELD)
        return INFINITY;
    double numbers = 0;
    for (size_t i = 0; item->data && i < item->nbytes / sizeof(matvar_t *); i++)
        numbers += numbers_in(((matvar_t **)item->data)[i], depth + 1);
    return numbers;
}

/* As in HDF5, scalars and text are not counted. */
static void list_item(contents *found, matvar_t *item, const char *name, int depth) {
    const double numbers = numbers_in(item, depth);
    if (numbers <= 1)
        return;
    const char *why = why_no_table(item);
    if (is_one_struct(item) && depth < MAT5_DEEPEST_FIELD) {
        char *const *fields = Mat_VarGetStructFieldnames(item);
        for (size_t i = 0; fields && i < Mat_VarGetNumberOfFields(item); i++) {
            char inner[LIMIT_NAME_BYTES + 1];
            snprintf(inner, sizeof inner, "%.900s/%.90s", name, fields[i] ? fields[i] : "");
            list_item(found, Mat_VarGetStructFieldByIndex(item, i, 0), inner, depth + 1);
        }
    } else if (why) {
        catalogue_pass_over(&found->all, name, why, numbers);
        catalogue_pass_over(&found->variables, name, why, numbers);
    } else if (item->rank == AXES) {
        const uint64_t extents[] = {item->dims[0], item->dims[1], item->dims[2]};
        catalogue_add_trials(&found->all, name, extents, false);
        catalogue_add_trials(&found->variables, name, extents, false);
    } else {
        catalogue_add(&found->all, name, item->dims[0], item->dims[1]);
        if (depth == 0)
            catalogue_add(&found->variables, name, item->dims[0], item->dims[1]);
        else
            catalogue_pass_over(&found->variables, name, "is a field of a struct", numbers);
    }
}
/* NOLINTEND(misc-no-recursion) */

/* The nameless variable is where MATLAB keeps the insides of its objects; matio may not learn the
 * name of an object itself. */
static void list_contents(mat_t *file, contents *found) {
    Mat_Rewind(file);
    for (matvar_t *next; (next = Mat_VarReadNextInfo(file)); Mat_VarFree(next)) {
        const bool named = next->name && *next->name;
        if (named || why_no_table(next))
            list_item(found, next, named ? next->name : "a variable", 0);
    }
}

/* Follows "/inner/Y" as far as it leads through single structs; `rest` is what is left of it. */
static matvar_t *follow(matvar_t *item, const char **rest) {
    for (int depth = 0; item && **rest && is_one_struct(item) && depth < MAT5_DEEPEST_FIELD;
         depth++) {
        char field[LIMIT_NAME_BYTES + 1];
        const size_t length = strcspn(*rest + 1, "/");
        snprintf(field, sizeof field, "%.*s", (int)length, *rest + 1);
        item = Mat_VarGetStructFieldByName(item, field, 0);
        *rest += 1 + length;
    }
    return item;
}

/* Gives the length of the part of `name` that `choice->matrix` stands for, if there is one. */
static size_t find_named(mat_t *file, const char *name, mat5_choice *choice) {
    Mat_Rewind(file);
    for (matvar_t *next; (next = Mat_VarReadNextInfo(file)); Mat_VarFree(next)) {
        const size_t length = next->name ? strlen(next->name) : 0;
        if (length > 0 && strncmp(name, next->name, length) == 0 && strchr("/", name[length])) {
            const char *rest = name + length;
            *choice = (mat5_choice){next, follow(next, &rest)};
            return (size_t)(rest - name);
        }
    }
    return 0;
}

static status advise(status result, const contents *found, failure *error) {
    const catalogue *all = &found->all;
    if (all->tables.count + all->trials.count == 0 ||
        all->others.most_entries > fmax(all->tables.most_entries, all->trials.most_entries))
        failure_hint(error, "save a plain matrix, such as Y = table2array(T), Y = cell2mat(C) or "
                            "Y = vertcat(s.field); then save('y.mat', 'Y')");
    return result;
}

status mat5_choose(const table_request *request, mat_t *file, mat5_choice *choice, failure *error) {
    contents found = {0};
    const char *name = request->name ? request->name + strspn(request->name, "/") : NULL;
    if (!name) {
        list_contents(file, &found);
        const catalogue *among = found.variables.tables.count == 1 ? &found.variables : &found.all;
        const status result = catalogue_choose_only(among, request, error);
        if (result != STATUS_OK)
            return advise(result, &found, error);
        name = among->largest;
    }
    char reached[LIMIT_NAME_BYTES + 1];
    const size_t length = find_named(file, name, choice);
    const char *why = choice->matrix ? why_no_table(choice->matrix) : NULL;
    if (choice->matrix && !why && name[length] == '\0')
        return STATUS_OK;
    snprintf(reached, sizeof reached, "%.*s", (int)(why ? length : strlen(name)), name);
    found = (contents){0};
    list_contents(file, &found);
    return advise(catalogue_refuse_name(&found.all, request->path, reached, why, error), &found,
                  error);
}
