/* A true extreme can be taken for an outlier before the functions have reached it, and once it is
 * left out they never will. So a robust fit also tries with its extremes in. */
#pragma once

#include "models/gp/objective/assembly.h"

/* Takes back the outliers that lie beyond an expected value which is itself far out, and the rows
 * that are far out and count for little. False if there are none. Collective. */
bool extremes_readmit(assembly *gp);
