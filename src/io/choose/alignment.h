/* Brings a job's sources into the order of the first one's rows. Private to io/choose/. Collective.
 */
#pragma once

#include "io/choose/sources.h"

/* A use whose source lies otherwise gets a copy of it in the right order, and a sheet with a row
 * for each trial one with a row for each bin. A further view stays as it is, and gets its `places`.
 */
status sources_align(const choosing *how, const table_choice *choices, size_t count, sources *read,
                     failure *error);
