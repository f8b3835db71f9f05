/* The options that a further view has to itself. */
#pragma once

#include "config/settings.h"
#include "config/view_list.h"

/* Refuses --view-preprocess and --view-top-columns where they name no view, or no value. */
status settings_check_views(const settings *values, failure *error);

/* Gives checked settings the own options of the further view of that name. */
void settings_narrow_to_view(settings *values, const char *name);
