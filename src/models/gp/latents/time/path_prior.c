#include "models/gp/latents/time/path_prior.h"

#define UNLIKE_STEPS 3.0 /* a factor between the usual steps of these rows and of the fit's */

status path_prior_open(const problem *job, const bundle *stored, size_t dims, size_t first,
                       size_t end, pool *memory, path_prior *out, failure *error) {
    *out = (path_prior){.dims = dims, .timescale = pool_doubles(memory, dims, 1)};
    TRY(links_open(job, memory, &out->chain, error));
    for (size_t q = first; q < end; q++)
        out->timescale[q] = bundle_doubles(stored, "params/timescale")[q];
    const double step = bundle_number(stored, "time/step");
    if (out->chain.count > 0 && fabs(log(out->chain.step / step)) > log(UNLIKE_STEPS))
        log_warning(job->log,
                    "these rows are about %.3g apart in time, but the fit's were %.3g: the times "
                    "must be in the same units",
                    out->chain.step, step);
    return STATUS_OK;
}

smoother path_prior_smoother(const path_prior *self, pool *memory) {
    return smoother_create(&self->chain, self->dims, self->timescale, memory);
}

viterbi path_prior_viterbi(const path_prior *self, pool *memory) {
    return viterbi_create(&self->chain, self->dims, self->timescale, memory);
}

double path_prior_kl(const path_prior *self, size_t row, const double *here, const double *before) {
    const size_t Q = self->dims;
    double kl = 0;
    for (size_t q = 0; q < Q; q++)
        kl -= link_bound(decay_over(self->chain.gap[row], self->timescale[q]), here[q], here[Q + q],
                         before[q], before[Q + q]);
    return kl;
}
