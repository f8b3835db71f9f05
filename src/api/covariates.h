/* The caller's covariates are nameless numbers, but those of a stored model may have had names and
 * text. */
#pragma once

#include "api/handles.h"

/* For such a model the table must have a column for each entry of names/covariates, with 0 or 1 for
 * a level, and it gets those names. For any other it stays as it is. Local. */
status covariates_name_as_fitted(const ardent_result *model, table *given, failure *error);
