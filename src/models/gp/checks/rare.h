/* A fit can hide wrong cells whole, by dimensions that only their rows use. */
#pragma once

#include "models/gp/revise/reviser.h"

/* A dimension serves (sum mu^2)^2 / sum mu^4 rows, which is a third of them if mu is Gaussian. It
 * is rare if it serves under half of that. */
typedef struct {
    size_t dimension; /* the rarest one in use */
    double rows;      /* that it serves; infinite if none is rare */
    /* Of what the rare dimensions add to a row that is far out in them: the mean share, over the
     * noise, that goes to the row's leading cell. 0 if there is no such row. */
    double in_one_cell;
} rare_use;

/* active: [Q]. Collective. */
status rare_measure(const problem *job, const snapshot *now, const int64_t *active, rare_use *out,
                    failure *error);
