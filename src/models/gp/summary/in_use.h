/* Which dimensions or inputs count as in use, and what the summary says of their number. Local. */
#pragma once

#include "models/gp/results/baseline.h"

/* A latent dimension is in use when q(x) is this much narrower than the prior: -1/2 mean log S, in
 * nats. Its ARD weight alone would mislead, as a large signal variance makes up for a small one. */
#define LEAST_INFORMATION 0.05

/* A dimension that serves one column is that column's noise. Sets its `information` [Q] to 0, and
 * gives the count of such. use [V, Q] and leading [Q] are as in slopes_find_use. */
size_t discount_single_columns(const assembly *gp, const double *use, const double *leading,
                               double *information);

/* What chance could gain. For each view: BIC's price of the signal variance and of each weight in
 * use, and half a nat for each further column with a signal of its own. */
double chance_gain(const assembly *gp, size_t used);

/* The whole fit's, from those of the views. */
double gain_of_fit(const assembly *gp, const baseline *by_view, const bundle *out);

/* Puts `active`, where `measure` [Q] passes `least`, and gives their count. None is in use if
 * together they gain no more than chance and leave nearly all the variance to the noise of
 * uncorrelated columns, or if they only fit the noise's tails. */
size_t put_active(const assembly *gp, const snapshot *now, const baseline *by_view,
                  const double *measure, double least, bundle *out);

/* After that: "yes" or "no". */
const char *use_of(const bundle *out, size_t q);

/* `thing` is "latent dimension" or "input". */
void describe_use(const assembly *gp, double gain, size_t used, const char *thing, bundle *out);

/* With a noise for each column, k + 1 dimensions can be told from k only if
 * (D - k - 1)^2 >= D + k + 1 (Ledermann 1937). */
bool lacks_columns(const assembly *gp, size_t used);

/* As describe_use for a GP-LVM, whose size may lie at a limit. `single` counts the dimensions that
 * serve one column. */
void describe_size(const assembly *gp, const baseline *by_view, size_t used, size_t single,
                   bundle *out);
