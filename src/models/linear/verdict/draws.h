/* From simulated draws to a p-value and to what a test can detect. All is local. */
#pragma once

#include <stdbool.h>

/* Of NULL_DRAWS draws of a statistic: the p-value of `observed`, and the least that is a finding.
 * The second sorts the draws. */
double draws_p_value(const double *draws, double observed);
double draws_critical_value(double *draws);

/* A hidden input's strength is the variance that it adds, over that which the outputs have.
 * This is the least at which `is_found` holds. */
double draws_least_strength(bool (*is_found)(void *context, double strength), void *context);

/* From POWER_DRAWS such strengths, which it sorts: the share of all variance that is detectable. */
double draws_detectable_share(double *strengths);
