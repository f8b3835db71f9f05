#include "models/linear/stored.h"

static status take_input_noise(const bundle *stored, network *net, failure *error) {
    const double *noise = bundle_doubles(stored, "params/input_noise");
    net->observed_var = (double *)bundle_doubles(stored, "params/observed_var");
    if (!net->observed_var || !net->has.unit_noises)
        return REFUSE(error,
                      "params/input_noise needs params/observed_var and params/column_noise");
    if (net->components > 0) {
        net->component_loadings = (double *)bundle_doubles(stored, "params/activity_loadings");
        net->component_weights = (double *)bundle_doubles(stored, "params/activity_weights");
        if (!net->component_weights)
            return REFUSE(error, "params/activity_loadings needs params/activity_weights");
    }
    network_find_own_weights(net);
    for (size_t i = 0; i < net->units; i++) {
        net->noise_share[i] = noise[i] / net->observed_var[i];
        if (net->noise_share[i] > 1)
            return REFUSE(error, "params/input_noise is above params/observed_var for unit %zu",
                          i + 1);
    }
    return STATUS_OK;
}

status stored_network(const problem *job, const bundle *stored, pool *memory, network *net,
                      failure *error) {
    const size_t m = problem_inputs(job)->columns, rows = bundle_extent(stored, "params/A", 0);
    const bool is_rival = stored_is_rival(stored);
    const double *offset =
        bundle_doubles(stored, is_rival ? "params/offset" : "params/output_offset");
    const double *factors =
        bundle_doubles(stored, is_rival ? "params/noise_var" : "params/column_noise");
    const size_t H = bundle_extent(stored, "params/hidden_mean", 0);
    if (rows != m + H)
        return REFUSE(error,
                      "params/A has %zu rows, but there are %zu recorded units and %zu hidden ones "
                      "in params/hidden_mean",
                      rows, m, H);
    *net = network_create(
        (network){.units = m,
                  .factors = bundle_extent(stored, "params/A", 1),
                  .hidden = H,
                  .components = bundle_extent(stored, "params/activity_loadings", 0),
                  .has = {.offsets = offset != NULL,
                          .unit_noises = factors != NULL,
                          .input_noise = bundle_find(stored, "params/input_noise") != NULL},
                  .diagonal = bundle_number(stored, "params/diagonal"),
                  .input_var = bundle_number(stored, "params/input_var")},
        memory);
    TRY(comm_check_pool(job->ranks, memory, error));
    network_from_loadings(net, bundle_doubles(stored, "params/A"));
    net->observed_mean = (double *)bundle_doubles(stored, "params/observed_mean");
    for (size_t i = 0; i < network_noises(net); i++)
        net->noise[i] =
            (is_rival ? 1 : bundle_number(stored, "params/noise_var")) * (factors ? factors[i] : 1);
    if (offset)
        net->offset = (double *)offset;
    if (!is_rival)
        net->hidden_mean = (double *)bundle_doubles(stored, "params/hidden_mean");
    return net->has.input_noise ? take_input_noise(stored, net, error) : STATUS_OK;
}
