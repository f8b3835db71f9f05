#include "models/linear/stored.h"

status stored_network(const problem *job, const bundle *stored, pool *memory, network *net,
                      failure *error) {
    const size_t m = problem_inputs(job)->columns, rows = bundle_extent(stored, "params/A", 0);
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
    net->observed_mean = (double *)bundle_doubles(stored, "params/observed_mean");
    net->noise = (double *)bundle_doubles(stored, "params/noise_var");
    if (per_unit)
        net->offset = (double *)bundle_doubles(stored, "params/offset");
    else
        net->hidden_mean = (double *)bundle_doubles(stored, "params/hidden_mean");
    return STATUS_OK;
}
