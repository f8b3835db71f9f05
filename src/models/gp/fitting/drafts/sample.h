/* A job with a sample of another's rows, drawn by the seed alone. Each stays on its rank. */
#pragma once

#include "models/problem.h"

/* It lies in `memory`, and borrows from `whole`. Collective. */
status sample_job(const problem *whole, size_t count, pool *memory, const problem **out,
                  failure *error);
