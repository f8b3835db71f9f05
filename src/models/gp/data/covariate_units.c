#include "models/gp/data/covariate_units.h"

#include "models/moments.h"

status covariates_measure(const problem *job, pool *memory, covariate_units *out, failure *error) {
    const table *given = problem_table(job, TABLE_COVARIATES);
    *out = (covariate_units){0};
    if (!given)
        return *job->settings->codes ? REFUSE(error, "--codes goes with --covariates") : STATUS_OK;
    const moments found = moments_create(given->columns, memory);
    TRY(comm_check_pool(job->ranks, memory, error));
    moments_measure(job->ranks, given, &found);
    *out = (covariate_units){found.mean, found.spread};
    for (size_t j = 0; j < given->columns; j++)
        out->unit[j] = problem_variables(job)->is_level[j] != 0 ? 1 : out->unit[j];
    return STATUS_OK;
}

void covariates_standardize(const problem *job, const covariate_units *units, matrix known) {
    const table *given = problem_table(job, TABLE_COVARIATES);
    for (size_t n = 0, i = 0; given && n < known.rows; n++)
        for (size_t j = 0; j < given->columns; j++, i++)
            known.at[n * known.stride + j] =
                units->unit[j] > 0 ? (given->values[i] - units->offset[j]) / units->unit[j] : 0;
}
