#include "config/views.h"

#include <stdio.h>
#include <string.h>

#include "base/numbers.h"

/* Each has an option view-NAME. */
static const char *const OWN_OPTIONS[] = {"likelihood", "row-totals", "preprocess", "top-columns"};

static const option *by_view(const char *own_option) {
    phrase name;
    snprintf(name.text, sizeof name.text, "view-%s", own_option);
    return option_find(name.text);
}

/* Sets `own` by the entries for the view `name`, or with a null name by all. */
static status apply_own_options(const settings *values, const char *name, settings *own,
                                failure *error) {
    for (size_t i = 0; i < COUNT_OF(OWN_OPTIONS); i++) {
        const option *entry = by_view(OWN_OPTIONS[i]);
        for (const char *list = settings_path(values, entry->name); *list;) {
            view_source one;
            view_take_pair(&list, ",", &one);
            if (!view_list_has(values->view, one.name))
                return REFUSE(error, "--%s takes %s, and no --view is named '%s'", entry->name,
                              entry->argument, one.name);
            if ((!name || strcmp(name, one.name) == 0) &&
                settings_set(own, option_find(OWN_OPTIONS[i]), one.source, error) != STATUS_OK)
                return REFUSE(error, "--%s, for view %s: %s", entry->name, one.name,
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

/* A later entry of a list overrides an earlier one. */
status settings_keep_for_view(settings *values, const char *name, const settings *own,
                              failure *error) {
    settings so_far = *values;
    settings_narrow_to_view(&so_far, name);
    for (size_t i = 0; i < COUNT_OF(OWN_OPTIONS); i++) {
        const option *entry = by_view(OWN_OPTIONS[i]);
        char now[VALUE_BYTES], wanted[VALUE_BYTES];
        settings_format(&so_far, option_find(OWN_OPTIONS[i]), now);
        settings_format(own, option_find(OWN_OPTIONS[i]), wanted);
        if (strcmp(now, wanted) != 0 &&
            !view_add_pair((char *)values + entry->offset, ",", name, wanted))
            return REFUSE(error, "--%s is too long", entry->name);
    }
    return STATUS_OK;
}
