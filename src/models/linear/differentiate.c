#include "models/linear/differentiate.h"

#include "models/linear/likelihood.h"
#include "models/linear/stored.h"

/* A unit's noise is noise_var times its column_noise, if there is one. Uses up the gradients. */
static void put_noise_gradient(const bundle *stored, const network *grad, bundle *out) {
    const double *factors = bundle_doubles(stored, "params/column_noise");
    bundle_put_number(out, "grad/noise_var",
                      factors ? vector_dot(factors, grad->noise, grad->units) : grad->noise[0]);
    if (!factors)
        return;
    matrix_scale(bundle_number(stored, "params/noise_var"), mat(grad->noise, 1, grad->units));
    bundle_put_vector(out, "grad/column_noise", grad->noise, grad->units);
}

/* The share of noise is input_noise / observed_var. Uses up the gradients. */
static void put_input_noise_gradient(const network *net, const network *grad, bundle *out) {
    for (size_t i = 0; i < net->units; i++) {
        grad->noise_share[i] /= net->observed_var[i];
        grad->observed_var[i] -= grad->noise_share[i] * net->noise_share[i];
    }
    bundle_put_vector(out, "grad/input_noise", grad->noise_share, net->units);
    bundle_put_vector(out, "grad/observed_var", grad->observed_var, net->units);
}

/* All memory is the bundle's, since the derivatives stay where they were summed. */
status linear_differentiate(const problem *job, const bundle *stored, bundle *out, failure *error) {
    network net;
    recordings data;
    TRY(stored_network(job, stored, &out->memory, &net, error));
    const size_t m = net.units, K = net.factors, H = net.hidden;
    const scratch room = scratch_create(m, K, H, &out->memory);
    likelihood likely = likelihood_create(&data, &net, &out->memory);
    double *grad_A = pool_doubles(&out->memory, m + H, K);
    TRY(recordings_gather(job, SCALE_AS_GIVEN, &out->memory, &data, error)); /* checks the pool */

    const network *grad = &likely.grad;
    if (!likelihood_evaluate(&likely, &net, room))
        return stored_refuse_singular(error);
    network_to_loadings(grad, mat(grad_A, m + H, K));
    bundle_put_number(out, "objective", likely.whole);
    bundle_put_matrix(out, "grad/A", grad_A, m + H, K);
    bundle_put_vector(out, "grad/observed_mean", grad->observed_mean, m);
    bundle_put_number(out, "grad/diagonal", grad->diagonal);
    bundle_put_number(out, "grad/input_var", grad->input_var);
    if (stored_is_rival(stored)) {
        bundle_put_vector(out, "grad/offset", grad->offset, m);
        bundle_put_vector(out, "grad/noise_var", grad->noise, m);
    } else {
        bundle_put_vector(out, "grad/hidden_mean", grad->hidden_mean, H);
        if (net.has.offsets)
            bundle_put_vector(out, "grad/output_offset", grad->offset, m);
        put_noise_gradient(stored, grad, out);
    }
    if (net.has.input_noise)
        put_input_noise_gradient(&net, grad, out);
    return comm_check_pool(job->ranks, &out->memory, error);
}
