/* A ranking as ranking.h5 and sweep.csv, and in words. */
#pragma once

#include "sweep/ranking.h"

/* Puts the lines under summary/. Local. */
void results_describe(const sweep_plan *plan, const ranking *table, bundle *out);

/* Refuses a folder in which either name is taken by a file of the user's. Local. */
status results_check_folder(const char *folder, failure *error);

/* Fills `out`, and writes both files. Collective. */
status results_write(const sweep_plan *plan, const comm *ranks, const ranking *table, bundle *out,
                     failure *error);

/* Adds what the fit in best/ found, and what it warns of. Local. */
void results_add_best_findings(const sweep_plan *plan, bundle *out);
