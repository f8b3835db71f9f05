#include "report/derived.h"

#include "base/numbers.h"
#include "fit/stored.h"

#define LATENTS "params/latent_mean"

enum { MOST_LATENT_BYTES = 256 << 20, PIECE_BYTES = 32 << 20 };

static const comm ALONE = {.size = 1};

/* A job with no tables, and the arrays that predict reads. */
typedef struct {
    settings values;
    dataset tables;
    problem job;
    bundle stored;
} opened_model;

/* Free `self->stored` whatever the status. */
static status open_model(const results *found, opened_model *self, failure *error) {
    *self = (opened_model){
        .job = {.ranks = &ALONE, .settings = &self->values, .tables = &self->tables}};
    settings_defaults(&self->values);
    return stored_read_for_predict(&ALONE, found->path.text, found->kind, &self->stored, error);
}

static bool can_predict(const results *found) {
    const model_array *one;
    for (size_t i = 0; (one = description_array_at(found->about, i)); i++)
        if ((one->readers & (FOR_PREDICT | OF_A_PART)) == FOR_PREDICT &&
            !store_lists(&found->file, one->name))
            return false;
    return true;
}

static status derive(results *found, opened_model *self, failure *error) {
    TRY(open_model(found, self, error));
    TRY(results_read(found, (const char *[]){LATENTS, NULL},
                     (row_range){0, 1, results_length(found, 'N')}, &self->stored, error));
    TRY(found->kind->derive(&self->job, &self->stored, &found->derived, error));
    return results_adopt_derived(found, error);
}

status derived_add(results *found, const logger *log, failure *error) {
    const double entries = (double)results_length(found, 'N') * (double)results_length(found, 'Q');
    if (!found->kind->derive || results_have(found, "slopes/rms") ||
        !results_have(found, LATENTS) || entries == 0 || !can_predict(found))
        return STATUS_OK;
    if (8 * entries > MOST_LATENT_BYTES) {
        log_note(log, "%s has no slopes; ardent resume on its folder adds them.", found->path.text);
        return STATUS_OK;
    }
    opened_model self;
    const status result = derive(found, &self, error);
    bundle_free(&self.stored);
    return result;
}

static status decode(const results *found, opened_model *self, size_t column, const double *points,
                     size_t count, double *values, failure *error) {
    const size_t D = results_length(found, 'D'), Q = results_length(found, 'Q'),
                 most = max_size(1, PIECE_BYTES / (16 * D));
    TRY(open_model(found, self, error));
    table *piece = dataset_add(&self->tables, TABLE_LATENTS);
    for (size_t first = 0; first < count; first += most) {
        *piece = (table){.source = found->path.text,
                         .rows = comm_shard(&ALONE, min_size(most, count - first)),
                         .columns = Q,
                         .values = (double *)points + first * Q};
        bundle decoded = {0};
        const status result = found->kind->decode(&self->job, &self->stored, &decoded, error);
        for (size_t n = 0; result == STATUS_OK && n < piece->rows.count; n++)
            values[first + n] = bundle_doubles(&decoded, "mean")[n * D + column];
        bundle_free(&decoded);
        TRY(result);
    }
    return STATUS_OK;
}

status derived_fitted(const results *found, size_t column, const double *points, size_t count,
                      double *values, failure *error) {
    opened_model self;
    const status result = decode(found, &self, column, points, count, values, error);
    bundle_free(&self.stored);
    return result;
}
