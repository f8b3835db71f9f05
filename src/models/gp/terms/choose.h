/* A view's term, from its likelihood. */
#pragma once

#include "models/gp/terms/term.h"

/* The collapsed term wherever it applies, and else the quadrature term. */
term_opener term_open;
