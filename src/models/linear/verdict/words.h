/* The verdict in two sentences: the answer, then its limits. */
#pragma once

#include "models/linear/verdict/verdict.h"

/* Puts verdict/ and the two sentences of summary/verdict. Local. */
void verdict_put(const verdict *self, const problem *job, bundle *out);

/* A next step that holds for a sweep as for a fit. Local. */
void verdict_add_advice(const char *aim, const char *action, bundle *out);

/* Where the data cannot tell, adds what would. Local. */
void verdict_advise(const verdict *self, bundle *out);
