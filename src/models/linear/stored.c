/* What is computed from stored parameters: the likelihood's derivatives, and predictions. */
#include "base/numbers.h"
#include "models/linear/likelihood.h"
#include "models/linear/linear.h"

static status read_network(const problem *job, const bundle *stored, pool *memory, network *net,
                           failure *error) {
    const size_t m = job->inputs->columns, rows = bundle_extent(stored, "params/A", 0);
    const bool per_unit = bundle_find(stored, "params/noise_var")->dims > 0;
    const size_t H = per_unit ? 0 : bundle_extent(stored, "params/hidden_mean", 0);
    if (rows != m + H)
        return REFUSE(error,
                      "params/A has %zu rows, but there are %zu recorded units and %zu hidden ones "
                      "in params/hidden_mean",
                      rows, m, H);
    *net = network_create((network){.units = m,
                                    .factors = bundle_extent(stored, "params/A", 1),
                                    .hidden = H,
                                    .per_unit = per_unit,
                                    .diagonal = bundle_number(stored, "params/diagonal"),
                                    .input_var = bundle_number(stored, "params/input_var")},
                          memory);
    TRY(comm_check_pool(job->ranks, memory, error));
    network_from_loadings(net, bundle_doubles(stored, "params/A"));
    net->noise = (double *)bundle_doubles(stored, "params/noise_var");
    if (per_unit)
        net->offset = (double *)bundle_doubles(stored, "params/offset");
    else
        net->hidden_mean = (double *)bundle_doubles(stored, "params/hidden_mean");
    return STATUS_OK;
}

static status refuse_singular(failure *error) {
    return REFUSE(error, "the likelihood is not finite at these parameters: params/A is too large, "
                         "or params/noise_var too small");
}

/* All memory is the bundle's, since the derivatives stay where they were summed. */
status linear_differentiate(const problem *job, const bundle *stored, bundle *out, failure *error) {
    network net;
    recordings data;
    TRY(read_network(job, stored, &out->memory, &net, error));
    const size_t m = net.units, K = net.factors, H = net.hidden;
    likelihood likely = likelihood_create(&data, &net, &out->memory);
    double *A_slope = pool_doubles(&out->memory, m + H, K);
    double *mean_slope = pool_doubles(&out->memory, m, 1);
    TRY(recordings_gather(job, UNITS_AS_GIVEN, &out->memory, &data, error)); /* checks the pool */

    network *slope = &likely.slope;
    double value = likelihood_of_outputs(&likely, &net);
    value += likelihood_of_inputs(&data, bundle_doubles(stored, "params/observed_mean"),
                                  net.input_var, mean_slope, &slope->input_var);
    if (!isfinite(value))
        return refuse_singular(error);
    network_to_loadings(slope, mat(A_slope, m + H, K));
    bundle_put_number(out, "objective", value);
    bundle_put_matrix(out, "grad/A", A_slope, m + H, K);
    bundle_put_vector(out, "grad/observed_mean", mean_slope, m);
    bundle_put_number(out, "grad/diagonal", slope->diagonal);
    bundle_put_number(out, "grad/input_var", slope->input_var);
    if (net.per_unit) {
        bundle_put_vector(out, "grad/offset", slope->offset, m);
        bundle_put_vector(out, "grad/noise_var", slope->noise, m);
    } else {
        bundle_put_vector(out, "grad/hidden_mean", slope->hidden_mean, H);
        bundle_put_number(out, "grad/noise_var", slope->noise[0]);
    }
    return comm_check_pool(job->ranks, &out->memory, error);
}

typedef struct {
    network net;
    inference work;
    double *baseline;                             /* offset + F0 mu0 [m] */
    double *mean, *var, *density, *hidden_inputs; /* the results for this rank's rows */
} predictor;

static void predict_mean(predictor *self, matrix inputs, size_t first) {
    const network *net = &self->net;
    const size_t m = net->units;
    const matrix mean = mat(self->mean + first * m, inputs.rows, m), U = network_basis(net);
    const matrix projected = mat(self->work.projected, inputs.rows, net->factors);
    for (size_t cell = 0; cell < inputs.rows * m; cell++) {
        mean.at[cell] = net->diagonal * inputs.at[cell] + self->baseline[cell % m];
        self->var[first * m + cell] = self->var[cell % m];
    }
    matrix_multiply(1, inputs, transposed(U), 0, projected);
    matrix_multiply(1, projected, U, 1, mean);
}

static void score_rows(predictor *self, matrix inputs, matrix outputs, size_t first) {
    const network *net = &self->net;
    const size_t H = net->hidden;
    const double constant = (double)net->units * LOG_TWO_PI + self->work.log_det;
    inference_explain(&self->work, net, inputs, outputs, 1);
    for (size_t row = 0; row < inputs.rows; row++) {
        self->density[first + row] = -(constant + inference_distance(&self->work, net, row)) / 2;
        for (size_t h = 0; h < H; h++)
            self->hidden_inputs[(first + row) * H + h] =
                net->hidden_mean[h] + self->work.surprise[row * H + h];
    }
}

/* What all rows share: the baseline, and the variances, which go in the first row of `var`. */
static void predict_constants(predictor *self) {
    const network *net = &self->net;
    const matrix drive = mat(self->work.scores, 1, net->factors);
    network_hidden_variance(net, self->work.surprise, self->var);
    for (size_t i = 0; i < net->units; i++) {
        self->var[i] += network_noise(net, i);
        self->baseline[i] = net->offset[i];
    }
    matrix_multiply(1, mat(net->hidden_mean, 1, net->hidden), transposed(network_coupling(net)), 0,
                    drive);
    matrix_multiply(1, drive, network_basis(net), 1, mat(self->baseline, 1, net->units));
}

status linear_predict(const problem *job, const bundle *stored, bundle *out, failure *error) {
    const shard rows = job->inputs->rows;
    const size_t m = job->inputs->columns, scored = job->data ? rows.count : 0;
    predictor self;
    TRY(read_network(job, stored, &out->memory, &self.net, error));
    const size_t H = self.net.hidden;
    self.work = inference_create(&self.net, &out->memory);
    self.baseline = pool_doubles(&out->memory, m, 1);
    self.mean = pool_doubles(&out->memory, rows.count, m);
    self.var = pool_doubles(&out->memory, max_size(rows.count, 1), m);
    self.density = pool_doubles(&out->memory, scored, 1);
    self.hidden_inputs = pool_doubles(&out->memory, scored, H);
    TRY(comm_check_memory(job->ranks, out->memory.bytes, "this prediction", error));
    TRY(comm_check_pool(job->ranks, &out->memory, error));
    const bool factored = inference_prepare(&self.work, &self.net);
    TRY(comm_agree(job->ranks, factored ? STATUS_OK : refuse_singular(error), error));

    predict_constants(&self);
    for (size_t first = 0; first < rows.count; first += self.work.block) {
        const size_t count = min_size(self.work.block, rows.count - first);
        const matrix inputs = mat(job->inputs->values + first * m, count, m);
        predict_mean(&self, inputs, first);
        if (job->data)
            score_rows(&self, inputs, mat(job->data->values + first * m, count, m), first);
        if (job->tick)
            job->tick(job->tick_context, (double)(first + count) / (double)rows.count);
    }
    bundle_put_rows(out, "mean", self.mean, rows, m);
    bundle_put_rows(out, "var", self.var, rows, m);
    if (job->data) {
        bundle_put_rows(out, "log_density", self.density, rows, 0);
        /* Spelled out, since H may be 0. */
        bundle_put(out, "hidden_inputs",
                   (array){.dims = 2,
                           .shape = {rows.total, H},
                           .sharded = true,
                           .rows = rows,
                           .data = self.hidden_inputs});
    }
    return comm_check_pool(job->ranks, &out->memory, error);
}
