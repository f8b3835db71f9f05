/* The latent dimensions, or the inputs, as figures order and name them. */
#pragma once

#include "report/page.h"

typedef struct {
    size_t *all, *in_use; /* [Q] and [count]. Null without memory or `params/ard` */
    size_t count;
} dimension_list;

/* In the order of /embedding, and without one by falling strength. */
dimension_list dimensions_in_use(page *sheet, const results *fit);

/* Whether it lies in time, but does not carry over from one row to the next. */
bool timescale_is_unresolved(const results *fit, size_t dim);

/* Whether --prior-mean gave it the user's units. */
bool dimension_is_guided(const results *fit, size_t dim);

/* The user's name for it, or one made up in `spare`. */
const char *dimension_title(const results *fit, size_t dim, phrase *spare);
