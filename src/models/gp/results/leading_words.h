/* The summary's lines on the leading columns of each dimension or input in use. Local. */
#pragma once

#include "models/model.h"

/* After `active` and slopes/. `heading` is "dimension" or "input", and `names` may be empty. */
void leading_describe(const problem *job, const char *heading, const text_list *names, bundle *out);
