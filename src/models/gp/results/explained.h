/* What a fit's shares are shares of: a Gaussian view's variance, or the deviance of counts about
 * their columns' means at each row's depth. `own` has the view's arrays. Local. */
#pragma once

#include "models/gp/objective/assembly.h"

static inline bool view_is_gaussian(const view *table) {
    return table->term->kind->has_residuals;
}

static inline const char *explained_word(const view *table) {
    return view_is_gaussian(table) ? "variance" : "deviance";
}

/* The share that the fit explains. For Gaussian columns with a noise each, the mean of theirs. */
double explained_share(const view *table, const bundle *own);

/* Of the data's variance; with a noise for each column, the mean of the columns' shares. */
double noise_share(const view *table, const posterior *fit);
double noise_share_of_column(const view *table, const posterior *fit, size_t d);

/* The variance, or the deviance, of an average entry. */
double explained_unit(const view *table, const bundle *own);

/* What a squared change in a column's function adds to that: for counts, the curvature of the
 * deviance at the column's mean. */
static inline double explained_curvature(const snapshot *now, size_t column) {
    return view_is_gaussian(now->table) ? 1 : 1 / now->functions->noise_var[column];
}
