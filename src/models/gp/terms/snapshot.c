#include "models/gp/terms/snapshot.h"

void snapshot_prepare(snapshot *self) {
    const size_t D = self->functions->columns, Q = self->functions->dims;
    if (self->view_count == 1)
        return;
    self->line = pool_take(self->memory, 1, sizeof *self->line);
    if (self->line)
        *self->line = tangent_create(D, Q, self->memory);
    self->y = pool_doubles(self->memory, D, 1);
    self->effect = pool_doubles(self->memory, D, 1);
    self->held =
        (latent_gaussian){pool_doubles(self->memory, Q, 1), pool_doubles(self->memory, Q, Q)};
}

static void update_by_view(const snapshot *other, size_t n, const latent_gaussian *before,
                           const latent_gaussian *after) {
    const row_moments row = row_moments_from(other->rows, n);
    const targets *Y = &other->table->Y;
    posterior *fit = other->functions;
    tangent *line = other->line;
    targets_load_entries(Y, n, other->y);
    posterior_known_effect(fit, row, other->effect);
    posterior_tangent(fit, fit->feature_weights, row.mean, line->plane);
    for (size_t d = 0; d < fit->columns; d++) {
        other->y[d] -= other->effect[d];
        line->precision[d] = isnan(other->y[d]) || targets_is_outlier(Y, n, d)
                                 ? 0
                                 : targets_weight(Y, n) / fit->noise_var[d];
    }
    line->guidance = &fit->guided;
    line->given = row.given;
    line->held = before;
    tangent_solve(line, other->y, row.mean);
    tangent_conclude(line, row.mean, after);
}

const latent_gaussian *snapshot_cavity(const snapshot *self, size_t row) {
    const latent_gaussian *so_far = NULL;
    for (const snapshot *other = self->views; other < self->views + self->view_count; other++)
        if (other != self) {
            update_by_view(other, row, so_far, &self->held);
            so_far = &self->held;
        }
    return so_far;
}
