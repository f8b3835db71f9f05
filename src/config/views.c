#include "config/views.h"

#include <stdio.h>
#include <string.h>

#include "base/numbers.h"

/* Each has an option view-NAME. */
static const char *const OWN_OPTIONS[] = {"preprocess", "top-columns"};

/* Sets `own` by the entries for the view `name`, or with a null name by all. */
static status apply_own_options(const settings *values, const char *name, settings *own,
                                failure *error) {
    for (size_t i = 0; i < COUNT_OF(OWN_OPTIONS); i++) {
        phrase by_view;
        snprintf(by_view.text, sizeof by_view.text, "view-%s", OWN_OPTIONS[i]);
        for (const char *list = settings_path(values, by_view.text); *list;) {
            view_source one;
            view_take_pair(&list, ",", &one);
            if (!view_list_has(values->view, one.name))
                return REFUSE(error, "--%s takes %s, and no --view is named '%s'", by_view.text,
                              option_find(by_view.text)->argument, one.name);
            if ((!name || strcmp(name, one.name) == 0) &&
                settings_set(own, option_find(OWN_OPTIONS[i]), one.source, error) != STATUS_OK)
                return REFUSE(error, "--%s, for view %s: %s", by_view.text, one.name,
                              error->message);
        }
    }
    return STATUS_OK;
}

status settings_check_views(const settings *values, failure *error) {
    settings checked = *values;
    return apply_own_options(values, NULL, &checked, error);
}

void settings_narrow_to_view(settings *values, const char *name) {
    failure ignored;
    apply_own_options(values, name, values, &ignored);
    values->depth_covariate = false; /* that of --data serves all views */
}
