/* The quadrature term, put together from its parts. */
#pragma once

#include "models/gp/likelihoods/likelihood.h"
#include "models/gp/terms/term.h"

/* As a term_opener, for that likelihood. */
status quadrature_open(const build_context *build, const likelihood *family, struct view *table,
                       const struct view *whole, bool is_relaxed, failure *error);
