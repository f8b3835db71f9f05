#include "models/description.h"

#include <string.h>

const model_array COMMON_ARRAYS[] = {
    {"objective", "", HOLDS_FINITE, FOR_SHOWING | OF_ALL_VIEWS},
    {"explained", "D", HOLDS_FINITE, FOR_SHOWING},
    {"trace/evaluations", "T", HOLDS_NOT_NEGATIVE, FOR_SHOWING | OF_ALL_VIEWS},
    {"trace/objective", "T", HOLDS_FINITE, FOR_SHOWING | OF_ALL_VIEWS},
    {"trace/rows", "T", HOLDS_NOT_NEGATIVE, FOR_SHOWING | OF_ALL_VIEWS},
    {"trace/is_loose", "T", HOLDS_NOT_NEGATIVE, FOR_SHOWING | OF_ALL_VIEWS},
    {"run/fingerprint", "F", HOLDS_FINITE, FOR_SHOWING | OF_ALL_VIEWS},
    {"mean", "ND", HOLDS_ANY_NUMBER, FOR_SHOWING},
    {"var", "ND", HOLDS_ANY_NUMBER, FOR_SHOWING},
    {"log_density", "N", HOLDS_ANY_NUMBER, FOR_SHOWING | OF_ALL_VIEWS},
    {"Y", "ND", HOLDS_ANY_NUMBER, FOR_SHOWING},
    {"names/rows", "N", HOLDS_TEXT, FOR_SHOWING | OF_ALL_VIEWS},
    {"names/columns", "D", HOLDS_TEXT, FOR_SHOWING},
    {"names/label_columns", "L", HOLDS_TEXT, FOR_SHOWING | OF_ALL_VIEWS},
    {"names/labels", "NL", HOLDS_TEXT, FOR_SHOWING | OF_ALL_VIEWS},
    {VIEW_NAMES, "I", HOLDS_TEXT, FOR_SHOWING | OF_ALL_VIEWS},
    {0}};

const model_array *description_array_at(const model_description *about, size_t index) {
    for (const model_array *const *list = about->arrays; *list; list++)
        for (const model_array *one = *list; one->name; one++)
            if (index-- == 0)
                return one;
    return NULL;
}

const model_array *description_array(const model_description *about, const char *name) {
    const model_array *one;
    for (size_t i = 0; (one = description_array_at(about, i)) && strcmp(one->name, name) != 0;)
        i++;
    return one;
}

const model_axis *description_axis(const model_description *about, char letter) {
    for (const model_axis *axis = about->axes; axis->letter; axis++)
        if (axis->letter == letter)
            return axis;
    return NULL;
}

const table_use *description_table(const model_description *about, table_role role) {
    for (const table_use *use = about->tables; use->axis; use++)
        if (use->role == role)
            return use;
    return NULL;
}
