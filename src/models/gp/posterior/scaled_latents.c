#include "models/gp/posterior/scaled_latents.h"

#include <stdio.h>

#include "base/numbers.h"
#include "models/shown.h"

enum { HEADING_BYTES = 32 };

/* A fit's own bundle has integers where one that was read from a file has doubles. */
static double entry_of(const array *item, size_t index) {
    return item->type == ELEMENT_INTEGER ? (double)((const int64_t *)item->data)[index]
                                         : ((const double *)item->data)[index];
}

size_t dimensions_by_strength(const double *strength, const array *active, size_t total,
                              int64_t *dims) {
    size_t count = 0;
    for (size_t q = 0; q < total; q++) {
        if (active && entry_of(active, q) == 0)
            continue;
        size_t position = count++;
        for (; strength && position > 0 && strength[dims[position - 1]] < strength[q]; position--)
            dims[position] = dims[position - 1];
        dims[position] = (int64_t)q;
    }
    return count;
}

status scaled_latents_put_fitted(const comm *ranks, shard rows, bundle *fitted, failure *error) {
    const size_t Q = bundle_extent(fitted, "params/ard", 0);
    int64_t *dims = pool_take(&fitted->memory, Q, sizeof *dims);
    if (dims)
        bundle_put_integers(fitted, "embedding_dims", dims,
                            dimensions_by_strength(NULL, bundle_find(fitted, "active"), Q, dims));
    return scaled_latents_put(ranks, fitted, bundle_doubles(fitted, "params/latent_mean"), rows,
                              fitted, error);
}

/* dims: [Q] */
static status read_dims(const bundle *model, int64_t *dims, size_t *count, failure *error) {
    const size_t Q = bundle_extent(model, "params/ard", 0);
    const array *listed = bundle_find(model, "embedding_dims");
    *count = listed ? array_length(listed)
                    : dimensions_by_strength(bundle_doubles(model, "params/ard"),
                                             bundle_find(model, "active"), Q, dims);
    for (size_t j = 0; listed && j < *count; j++) {
        if (j >= Q || entry_of(listed, j) >= (double)Q)
            return REFUSE(error, "/embedding_dims does not suit the model's %zu dimensions", Q);
        dims[j] = (int64_t)entry_of(listed, j);
    }
    return STATUS_OK;
}

status scaled_latents_put(const comm *ranks, const bundle *model, const double *means, shard rows,
                          bundle *out, failure *error) {
    const size_t Q = bundle_extent(model, "params/ard", 0);

    int64_t *dims = pool_take(&out->memory, Q, sizeof *dims);
    TRY(comm_check_pool(ranks, &out->memory, error));
    size_t count = 0;
    TRY(read_dims(model, dims, &count, error));
    double *scaled = pool_doubles(&out->memory, rows.count, count);
    const text_list names = {pool_take(&out->memory, count, HEADING_BYTES), count, HEADING_BYTES};
    TRY(comm_check_pool(ranks, &out->memory, error));
    for (size_t j = 0; j < count; j++) {
        const size_t q = (size_t)dims[j];
        const double unit = sqrt(embedding_weights(model)[q]);
        snprintf(text_at(&names, j), HEADING_BYTES, "dimension_%zu", q + 1);
        for (size_t n = 0; n < rows.count; n++)
            scaled[n * count + j] = means[n * Q + q] * unit;
    }
    bundle_put(
        out, "embedding",
        (array){.dims = 2, .shape = {0, count}, .sharded = true, .rows = rows, .data = scaled});
    bundle_put_integers(out, "embedding_dims", dims, count);
    bundle_put_names(out, "names/embedding", names);
    return comm_check_pool(ranks, &out->memory, error);
}
