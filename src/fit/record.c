#include "fit/record.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "base/random.h"
#include "base/version.h"
#include "io/files.h"

/* Each row is hashed in order and keyed by its index; the rows' hashes are then added up. */
static uint64_t hash_rows(const table *rows) {
    uint64_t sum = 0;
    for (size_t n = 0; n < rows->rows.count; n++) {
        uint64_t hash = 0;
        for (size_t d = 0; d < rows->columns; d++) {
            const double cell = rows->values[n * rows->columns + d] + 0.0; /* -0 becomes 0 */
            uint64_t bits = UINT64_MAX;
            if (!isnan(cell))
                memcpy(&bits, &cell, sizeof bits);
            hash = (hash ^ bits) * 0x9E3779B97F4A7C15;
            hash ^= hash >> 29;
        }
        sum += random_bits(0, STREAM_FINGERPRINT, rows->rows.first + n, hash);
    }
    return sum;
}

fingerprint fingerprint_of(const problem *job) {
    const table *tables[] = {job->data, job->inputs};
    fingerprint print = {0};
    for (size_t i = 0; i < 2 && tables[i]; i++) {
        uint64_t hash = hash_rows(tables[i]);
        comm_sum_integers(job->ranks, &hash, 1);
        print.of[i][0] = (int64_t)tables[i]->rows.total;
        print.of[i][1] = (int64_t)tables[i]->columns;
        print.of[i][2] = (int64_t)(hash >> 1);
    }
    return print;
}

static phrase recorded_name(const option *entry) {
    phrase name;
    snprintf(name.text, sizeof name.text, "settings/%s", entry->name);
    return name;
}

void record_put(const problem *job, command_id command, const fingerprint *print, bundle *out) {
    bundle_put_text(out, "@model", job->settings->model);
    for (const option *entry = OPTIONS; entry < OPTIONS + OPTION_TOTAL; entry++) {
        if (entry->role == ROLE_TRANSIENT || !(entry->commands & command) ||
            !option_serves_model(entry, job->settings->model))
            continue;
        char text[VALUE_BYTES];
        settings_format(job->settings, entry, text);
        bundle_put_text(out, recorded_name(entry).text,
                        entry->type == OPTION_PATH ? path_absolute(text).text : text);
    }
    bundle_put_text(out, "run/version", ARDENT_RELEASE);
    bundle_put_integer(out, "run/ranks", job->ranks->size);
    fingerprint *copy = pool_take(&out->memory, 1, sizeof *copy);
    if (copy)
        bundle_put_integers(out, "run/fingerprint", memcpy(copy, print, sizeof *copy), 6);
}

static status read_into(const store_file *file, bundle *scratch, settings *values,
                        fingerprint *print, failure *error) {
    bundle_put_integers(scratch, "run/fingerprint", (int64_t *)print, 6);
    TRY(store_fill(file, scratch, error));
    TRY(store_read(file, "settings/model", NULL, scratch, error));
    for (const option *entry = OPTIONS; entry < OPTIONS + OPTION_TOTAL; entry++) {
        const phrase name = recorded_name(entry);
        if (!store_lists(file, name.text))
            continue;
        TRY(store_read(file, name.text, NULL, scratch, error));
        if (settings_set(values, entry, bundle_text(scratch, name.text), error) != STATUS_OK)
            return REFUSE(error, "%s: %s", file->path, error->message);
    }
    return STATUS_OK;
}

status record_read(const store_file *file, settings *values, fingerprint *print, failure *error) {
    bundle scratch = {0};
    settings_defaults(values);
    const status result = read_into(file, &scratch, values, print, error);
    bundle_free(&scratch);
    return result;
}

status record_compare(const problem *job, const fingerprint *print, const settings *recorded,
                      const fingerprint *recorded_print, bool sizes_may_differ, failure *error) {
    const char *folder = job->settings->out;
    for (const option *entry = OPTIONS; entry < OPTIONS + OPTION_TOTAL; entry++) {
        if (entry->role != ROLE_DEFINES || !settings_given(recorded, entry) ||
            (sizes_may_differ && entry->type == OPTION_SIZES))
            continue;
        char before[VALUE_BYTES], now[VALUE_BYTES];
        settings_format(recorded, entry, before);
        settings_format(job->settings, entry, now);
        if (strcmp(before, now) != 0) {
            failure_describe(error, "%s was started with --%s %s, not %s", folder, entry->name,
                             before, now);
            failure_hint(error, "go on with the same settings, or choose another --out");
            return STATUS_BAD_INPUT;
        }
    }
    const table *tables[] = {job->data, job->inputs};
    for (size_t i = 0; i < 2 && tables[i]; i++) {
        const int64_t *before = recorded_print->of[i], *now = print->of[i];
        if (before[0] != now[0] || before[1] != now[1])
            return REFUSE(error,
                          "the data have changed: %s is %" PRId64 " x %" PRId64
                          ", but %s was started on %" PRId64 " x %" PRId64,
                          tables[i]->source, now[0], now[1], folder, before[0], before[1]);
        if (before[2] != now[2])
            return REFUSE(error,
                          "the data have changed: %s has other values than those %s was started on",
                          tables[i]->source, folder);
    }
    return STATUS_OK;
}
