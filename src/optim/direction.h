/* The L-BFGS direction. Private to optim/. */
#pragma once

#include "optim/lbfgs_state.h"

/* Sets solver->direction and returns the slope along it. Three sums over ranks. */
double direction_find(lbfgs *solver);

/* Stores the move from x to the trial point as the newest pair. Local. */
void direction_remember(lbfgs *solver);
