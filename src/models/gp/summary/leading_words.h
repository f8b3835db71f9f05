/* The summary's lines on the leading columns of each dimension or input in use. Local. */
#pragma once

#include "models/model.h"

/* After slopes/, of those that are `active` [Q]. `heading` is "dimension" or "input", and `names`
 * may be empty. */
void leading_describe(const problem *job, const char *heading, const text_list *names,
                      const int64_t *active, bundle *out);
