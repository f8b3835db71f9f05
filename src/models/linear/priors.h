/* The log priors that a climb adds to the likelihood, less their constants. That of mu0 is in
 * means.h. All is local. */
#pragma once

#include "models/linear/network.h"
#include "models/linear/relevance.h"

/* ARD's prior on A1' = T'U and A0' = T^-1 B, for a lower triangular T. Adds it to `log_prior`, its
 * derivatives in U and B to `slope`, and that in T to `T_slope`. False if U has lost its rank. */
bool priors_add_relevance(relevance prior, const network *net, matrix T, scratch room,
                          double *log_prior, network *slope, matrix T_slope);

/* With few rows a factor can fit one unit exactly, and that unit's own noise would vanish. So each
 * unit gets some imagined rows whose variance is the harmonic mean of all the noises. Adds this
 * prior to `log_prior`, and its derivatives to `slope`. */
void priors_add_noises(const network *net, size_t imagined_rows, double *log_prior, network *slope);
