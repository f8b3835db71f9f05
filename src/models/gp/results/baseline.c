#include "models/gp/results/baseline.h"

#include "base/numbers.h"
#include "models/gp/data/regression.h"
#include "models/gp/results/correlation.h"
#include "models/gp/results/explained.h"
#include "models/gp/terms/gaussian/noise/noise.h"

#define LEAST_DOUBTFUL_NOISE 0.5 /* of the variance */
#define MANY_OUTLIERS 0.005      /* of the entries */

/* sums [B D, 2], by position: of each batch's weights, and of its weighted entries. */
static void sum_batches(const problem *job, const targets *Y, matrix sums) {
    const size_t D = Y->data->columns;
    for (size_t n = 0; n < Y->data->rows.count; n++) {
        double *own = sums.at + (size_t)problem_table(job, TABLE_BATCH)->values[n] * D * 2;
        const double weight = targets_weight(Y, n);
        targets_load(Y, n, 1, Y->row);
        for (size_t position = 0; position < D; position++)
            if (targets_observed(Y, n, position)) {
                own[2 * position] += weight;
                own[2 * position + 1] += sqrt(weight) * Y->row[position];
            }
    }
    comm_sum(job->ranks, sums.at, sums.rows * 2);
}

/* Adds each batch's mean of `rest`, with the prior variance `gamma` [D] times tau about the
 * column's. The targets may be centred on it already, and then the prior only costs. */
static status fit_batches(const snapshot *now, const targets *rest, const double *gamma,
                          regression *found, failure *error) {
    const problem *job = now->table->job;
    const size_t B = problem_batches(job), D = rest->data->columns;
    const matrix sums = mat(pool_doubles(now->memory, B * D, 2), B * D, 2);
    const double tau = bundle_number(now->functions->stored, "params/batch_offset_var");
    TRY(comm_check_pool(job->ranks, now->memory, error));
    sum_batches(job, rest, sums);
    for (size_t i = 0; i < B * D; i++) {
        const size_t d = rest->order[i % D];
        const double count = sums.at[2 * i], sum = sums.at[2 * i + 1],
                     seen = tau * gamma[d] * count,
                     centre =
                         rest->batch_offsets ? rest->batch_offsets[i - i % D + d] : rest->offset[d],
                     in_all = sum + count * (centre - rest->offset[d]) / rest->scale[d];
        if (count > 0)
            found->explained[i % D] += (square(sum) - square(in_all) / (1 + seen)) / count;
        found->log_det += log1p(seen) / 2;
    }
    return STATUS_OK;
}

/* The covariates and the batches' means alone, under the priors that the fit found for them. */
static status fit_known(const assembly *gp, const snapshot *now, regression *found,
                        failure *error) {
    const posterior *fit = now->functions;
    const size_t J = gp->covariates, rows = problem_data(gp->job)->rows.count;
    const double *var = bundle_doubles(fit->stored, "params/covariate_var"),
                 *offset = now->table->covariates.offset;
    double *features = pool_doubles(now->memory, rows, J),
           *gamma = pool_doubles(now->memory, fit->columns, 1);
    TRY(comm_check_pool(gp->job->ranks, now->memory, error));
    for (size_t i = 0; i < rows * J; i++)
        features[i] = (now->rows.covariates[i] - offset[i % J]) * sqrt(var[i % J]);
    for (size_t d = 0; d < fit->columns; d++)
        gamma[d] = fit->signal_var[d] / fit->noise_var[d];
    targets rest = now->table->Y;
    TRY(regression_fit(gp->job, &rest, mat(features, rows, J), gamma, now->memory, found, error));
    rest.known = mat(J > 0 ? features : NULL, rows, J);
    rest.known_effects = found->effects;
    return problem_batches(gp->job) > 0 ? fit_batches(now, &rest, gamma, found, error) : STATUS_OK;
}

/* Less the log likelihood of one column's noise, which has that sum of squares. */
static double cost_at_level(const targets *Y, size_t position, double squares, double level) {
    return (Y->inliers[position] * (LOG_TWO_PI + log(level)) + squares / level) / 2;
}

/* The same at the column's best level, but none below the fit's. */
static double cost_at_own_level(const targets *Y, const posterior *fit, size_t position,
                                double squares) {
    const double own = squares / fmax(1, Y->inliers[position]);
    return cost_at_level(Y, position, squares, fmax(own, fit->noise_var[Y->order[position]]));
}

/* Of all columns, whose squares are [D] by position. */
static double cost_of_noise(const targets *Y, const posterior *fit, const double *squares,
                            bool by_column) {
    const double pooled = vector_sum(squares, fit->columns) / vector_sum(Y->inliers, fit->columns);
    double cost = 0;
    for (size_t position = 0; position < fit->columns; position++)
        cost += by_column ? cost_at_own_level(Y, fit, position, squares[position])
                          : cost_at_level(Y, position, squares[position], pooled);
    return cost;
}

/* Of a GP-LVM that leaves most to its noise. Covariates and batches correlate the columns by
 * themselves. Other views, times and priors can show structure that correlations do not. */
static status test_ranks(const assembly *gp, const snapshot *now, baseline *out, failure *error) {
    const targets *Y = &now->table->Y;
    if (!gp->space->kind->learnt || gp->covariates > 0 || problem_batches(gp->job) > 0 ||
        comm_least(gp->job->ranks, noise_share(now->table, now->functions) < LEAST_DOUBTFUL_NOISE))
        return STATUS_OK;
    TRY(correlation_find(now, &out->is_correlated, error));
    out->has_heavy_tails =
        !out->is_correlated && gp->view_count == 1 && !problem_table(gp->job, TABLE_TIME) &&
        guide_first_free(&gp->guided) == 0 &&
        vector_sum(Y->inliers, Y->data->columns) < (1 - MANY_OUTLIERS) * Y->entries;
    return STATUS_OK;
}

status baseline_find(const assembly *gp, const snapshot *now, baseline *out, failure *error) {
    const posterior *fit = now->functions;
    const targets *Y = &now->table->Y;
    const bool by_column = now->table->term->levels > 1;
    *out = (baseline){NAN, .left = 1};
    if (!view_is_gaussian(now->table))
        return STATUS_OK;
    regression found;
    TRY(fit_known(gp, now, &found, error));
    double *squares = found.explained, left = 0, whole = 0;
    for (size_t position = 0; position < fit->columns; position++) {
        const double all = Y->squares[position], weight = by_column && all > 0 ? 1 / all : 1;
        squares[position] = fmax(NOISE_FLOOR * all, all - found.explained[position]);
        left += weight * squares[position];
        whole += weight * all;
    }
    *out = (baseline){found.log_det - Y->constant + cost_of_noise(Y, fit, squares, by_column),
                      .left = left / whole};
    return test_ranks(gp, now, out, error);
}
