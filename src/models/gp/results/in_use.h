/* Which dimensions or inputs count as in use, and what the summary says of their number. Local. */
#pragma once

#include "models/gp/results/baseline.h"

/* What chance could gain. For each view: BIC's price of the signal variance and of each weight in
 * use, and half a nat for each further column with a signal of its own. */
double chance_gain(const assembly *gp, size_t used);

/* The whole fit's, from those of the views. */
baseline gains_of_fit(const assembly *gp, const baseline *by_view, const bundle *out);

/* Puts `active`, where `measure` [Q] passes `least`, and gives their count. None is in use if
 * together they gain no more than chance and leave nearly all the variance to the noise. */
size_t put_active(const assembly *gp, const snapshot *now, const baseline *by_view,
                  const double *measure, double least, bundle *out);

/* After that: "yes" or "no". */
const char *use_of(const bundle *out, size_t q);

/* `thing` is "latent dimension" or "input". */
void describe_use(const assembly *gp, double gain, size_t used, bool is_doubted, const char *thing,
                  bundle *out);
