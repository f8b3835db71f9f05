/* The likelihood's terms for a network with input noise. With P = Sigma^-1, w = P r and a = F1 w,
 * the true inputs are inferred as their prior mean plus D a, and count as known in the derivatives
 * of the distance (likelihood.c). Those of -n/2 log|Sigma| are
 *
 *     d sy = -n/2 diag P      d D = -n/2 diag(F1 P F1)      d F1 = -n P F1 D      d F0 = -n sl P F0
 */
#pragma once

#include "models/linear/likelihood_sums.h"

/* The first adds the rows just explained to the
 * sums. The second completes the derivatives, and returns the sum of the distances. Local. */
void likelihood_add_noisy_rows(likelihood *self, const network *net, size_t rows, double weight);
double likelihood_finish_noisy(likelihood *self, const network *net, scratch room);
