/* The covariance functions by name. A new one is one file and one row of the table in choose.c. */
#pragma once

#include "models/gp/covariance/covariance.h"

typedef struct {
    const char *name; /* as /covariance_function holds it */
    covariance_builder *build;
} covariance_family;

/* That which a view's `stored` arrays name. It is the RBF where they name none, and for a new fit,
 * whose `stored` is null. Local. */
status covariance_choose(const bundle *stored, const covariance_family **chosen, failure *error);
