/* The collapsed term, put together from a noise, the passes over rows and the bound. */
#pragma once

#include "models/gp/terms/term.h"

term_opener collapsed_open;
