#include "fit/contents.h"

#include "io/store.h"
#include "models/views.h"

typedef struct {
    const comm *ranks;
    store_file file;
    const model_description *about;
    const bundle *stored;
    bundle *arrays;
    const array *first_sharded; /* the others must have as many rows */
} reading;

static bool is_per_row(const reading *it, const char *name) {
    const model_array *known;
    for (size_t i = 0; (known = description_array_at(it->about, i)); i++)
        for (size_t v = 0; known->axes[0] == 'N' && v < bundle_view_count(it->stored); v++)
            if (strcmp(view_path(bundle_view_name(it->stored, v), known->name).text, name) == 0)
                return true;
    return false;
}

static status read_shard(reading *it, const char *name, size_t total, failure *error) {
    const array *first = it->first_sharded;
    if (first && first->shape[0] != total)
        return REFUSE(error, "%s: /%s has N = %zu, but /%s has N = %zu", it->file.path, name, total,
                      first->name, first->shape[0]);
    const shard mine = comm_shard(it->ranks, total);
    TRY(store_read(&it->file, name, &(row_range){mine.first, 1, mine.count}, it->arrays, error));
    array item = *bundle_find(it->arrays, name);
    item.sharded = item.dims > 0; /* a lone text of variable length is read as a scalar */
    item.rows = mine;
    bundle_put(it->arrays, name, item);
    if (!first && item.sharded)
        it->first_sharded = bundle_find(it->arrays, name);
    return STATUS_OK;
}

static status read_one(void *context, const char *name, failure *error) {
    reading *it = context;
    const array *already_read = bundle_find(it->stored, name);
    if (already_read) {
        bundle_put(it->arrays, name, *already_read);
        return pool_check(&it->arrays->memory, error);
    }
    array shape;
    if (is_per_row(it, name) && store_describe(&it->file, name, &shape) && shape.dims > 0)
        return read_shard(it, name, shape.shape[0], error);
    return store_read(&it->file, name, NULL, it->arrays, error);
}

status contents_read(const comm *ranks, const char *path, const model_kind *kind,
                     const bundle *stored, bundle *arrays, failure *error) {
    reading it = {.ranks = ranks, .about = kind->about, .stored = stored, .arrays = arrays};
    status result = store_open(path, &it.file, NULL, error);
    if (result == STATUS_OK)
        result = store_visit(&it.file, read_one, &it, error);
    store_close(&it.file);
    return comm_agree(ranks, result, error);
}
