#include "models/gp/predict/cells.h"

#include <string.h>

#include "base/numbers.h"

predicted_cells cells_create(const joint *all, pool *memory) {
    predicted_cells made = {.y = pool_doubles(memory, all->columns, 1),
                            .joint_var = pool_doubles(memory, all->columns, 1),
                            .point_var = pool_doubles(memory, all->columns, 1),
                            .spread = pool_doubles(memory, all->dims, 1)};
    for (size_t v = 0; v < all->view_count; v++) {
        made.mean[v] = pool_doubles(memory, all->row_count, all->views[v].fit->columns);
        made.var[v] = pool_doubles(memory, all->row_count, all->views[v].fit->columns);
    }
    return made;
}

/* One view's part of one row. */
typedef struct {
    const joint_view *view;
    size_t row;
    double *mean, *var;
} cell_run;

static cell_run run_of(const joint *all, const predicted_cells *out, size_t v, size_t row) {
    const size_t first = row * all->views[v].fit->columns;
    return (cell_run){&all->views[v], row, out->mean[v] + first, out->var[v] + first};
}

/* The law says how noisy such a row is. One that the model fits worse than it expects to will be
 * predicted worse too, whatever the law: its variances grow at least by its mean squared standard
 * residual, with a few cells' worth of pull towards 1. Gives that factor, or 0 if it has no cell.
 */
static double misfit_of(cell_run run, const double *y) {
    enum { PRIOR_CELLS = 4 };
    const posterior *fit = run.view->fit;
    double squares = 0, cells = 0;
    for (size_t d = 0; d < fit->columns; d++)
        if (!isnan(y[d])) {
            squares += square(y[d] - run.mean[d]) / run.var[d];
            cells++;
        }
    const double least = squares > cells ? (PRIOR_CELLS + squares) / (PRIOR_CELLS + cells) : 0;
    return cells > 0 ? fmax(least, law_widening(&fit->law, cells, squares)) : 0;
}

static matrix slopes_of(const joint *all, const joint_view *one) {
    const size_t Q = all->dims;
    return mat_strided(all->plane + one->first * (1 + Q) + 1, one->fit->columns, Q, 1 + Q);
}

/* var += diag(J P^-1 J'), for P = L L'. The variances of q(x) ignore correlations, and would be far
 * too narrow. Uses the plane up. */
static void add_latent_doubt(const joint *all, cell_run run, matrix L) {
    const matrix J = slopes_of(all, run.view);
    matrix_triangular_solve(FROM_RIGHT, transposed(L), J);
    for (size_t d = 0; d < J.rows; d++)
        run.var[d] += vector_dot(J.at + d * J.stride, J.at + d * J.stride, J.columns);
}

/* Nothing pins the row down in the dimensions that are this view's own, and over such a spread the
 * tangent is no guide. So the moments are exact for S = 1 / diag P, and the tangent adds only what
 * the correlations do. */
static bool average_over_place(joint *all, cell_run run, const double *point, matrix L,
                               const predicted_cells *scratch) {
    const size_t Q = all->dims, D = run.view->fit->columns;
    const matrix J = slopes_of(all, run.view);
    joint_find_plane(all, run.view, run.row, point);
    row_moments row = row_moments_from(all->rows, run.row);
    row.mean = point;
    row.var = scratch->spread;
    for (size_t q = 0; q < Q; q++)
        scratch->spread[q] =
            square(joint_prior(all, run.row, q).sd) / vector_dot(L.at + q * Q, L.at + q * Q, q + 1);
    memcpy(scratch->point_var, run.var, D * sizeof(double));
    if (!posterior_averaged(run.view->fit, row, run.mean, run.var))
        return false;
    for (size_t d = 0; d < D; d++)
        scratch->point_var[d] = fmin(scratch->point_var[d], run.var[d]);
    for (size_t q = 0; q < Q; q++) {
        const double S = scratch->spread[q] / square(joint_prior(all, run.row, q).sd);
        for (size_t d = 0; d < D; d++)
            run.var[d] -= S * square(J.at[d * J.stride + q]);
    }
    add_latent_doubt(all, run, L);
    for (size_t d = 0; d < D; d++)
        run.var[d] = fmax(run.var[d], scratch->point_var[d]);
    return true;
}

/* The runs hold the moments at the row's mean. A row on a path is seldom pinned down by its own
 * cells either, and the path's curvature knows nothing of its misfit. False if memory ran out. */
static bool finish_row(placement *placed, smoothing *path, size_t row, const predicted_cells *out) {
    joint *all = placed->all;
    const double *point = placed->mean + row * all->dims;
    double misfit[MOST_VIEWS] = {0};
    for (size_t v = 0; v < all->view_count; v++) {
        const cell_run run = run_of(all, out, v, row);
        const size_t D = run.view->fit->columns;
        misfit[v] = misfit_of(run, out->y + run.view->first);
        matrix_copy_scaled(misfit[v], mat(run.var, 1, D),
                           mat(out->joint_var + run.view->first, 1, D));
    }
    const matrix L = path ? smoothing_curvature(path, row)
                          : placement_curvature(placed, row, point, out->y, out->joint_var);
    for (size_t v = 0; v < all->view_count; v++) {
        const cell_run run = run_of(all, out, v, row);
        const bool is_averaged = path || misfit[v] == 0;
        if (is_averaged && !average_over_place(all, run, point, L, out))
            return false;
        if (misfit[v] > 0)
            matrix_scale(misfit[v], mat(run.var, 1, run.view->fit->columns));
        if (!is_averaged)
            add_latent_doubt(all, run, L);
    }
    return true;
}

static void copy_row(const joint *all, size_t from, size_t to, const predicted_cells *out) {
    for (size_t v = 0; v < all->view_count; v++) {
        const cell_run source = run_of(all, out, v, from), target = run_of(all, out, v, to);
        memcpy(target.mean, source.mean, source.view->fit->columns * sizeof(double));
        memcpy(target.var, source.var, source.view->fit->columns * sizeof(double));
    }
}

status cells_fill(placement *placed, smoothing *path, const predicted_cells *out, failure *error) {
    const joint *all = placed->all;
    const problem *job = all->views->job;

    const size_t rows = all->row_count;
    const bool priors_are_alike = !all->rows.covariates && !all->rows.given && !path;
    for (size_t v = 0; v < all->view_count; v++)
        posterior_at_points(all->views[v].fit, rows_of_job(job, rows_at(placed->mean, all->dims)),
                            rows, out->mean[v], out->var[v]);
    for (size_t n = 0, last_empty = rows; n < rows; n++) {
        const bool is_empty = joint_load_row(all, n, out->y, out->joint_var) == 0;
        if (is_empty && last_empty < n && priors_are_alike)
            copy_row(all, last_empty, n, out);
        else if (!finish_row(placed, path, n, out))
            return FAIL(error, "out of memory for the prediction of missing rows");
        last_empty = is_empty ? n : last_empty;
    }
    for (size_t v = 0; v < all->view_count; v++)
        posterior_restore_units(all->views[v].fit, rows, out->mean[v], out->var[v]);
    return STATUS_OK;
}
