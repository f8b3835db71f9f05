/* The options that a further view has to itself. */
#pragma once

#include "config/settings.h"
#include "config/view_list.h"

/* Refuses --view-likelihood and the like where they name no view, or no value. */
status settings_check_views(const settings *values, failure *error);

/* Gives checked settings the own options of the further view of that name. */
void settings_narrow_to_view(settings *values, const char *name);

/* The reverse: adds to the lists of own options what it takes for that view to get those of `own`.
 */
status settings_keep_for_view(settings *values, const char *name, const settings *own,
                              failure *error);
