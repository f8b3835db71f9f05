#include "fit/copies.h"

#include <stdio.h>

#include "fit/file_names.h"
#include "io/files.h"

const copies CHECKPOINTS = {CHECKPOINT_FILE, PREVIOUS_CHECKPOINT_FILE};
const copies SWEEP_RECORDS = {SWEEP_FILE, "sweep.prev.h5"};

bool copies_exist(const copies *names, const char *folder) {
    return folder_holds(folder, names->newest) || folder_holds(folder, names->previous);
}

status copies_read(const copies *names, const char *folder, copy_reader read, void *context,
                   const logger *log, bool *fell_back, failure *error) {
    const file_path previous = path_join(folder, names->previous);
    bool not_ours = false;
    status result = read(context, path_join(folder, names->newest).text, &not_ours, error);
    *fell_back = result != STATUS_OK && !not_ours;
    if (!*fell_back)
        return result;
    const failure first = *error;
    result = read(context, previous.text, &not_ours, error);
    if (result == STATUS_OK) {
        log_warning(log, "%s; going on from %s", first.message, previous.text);
    } else if (!not_ours) {
        failure_describe(error, "no usable checkpoint: %s; %s", first.message, error->message);
        failure_hint(error, "restore one from a copy, or fit again with another --out");
    }
    return result;
}

typedef struct {
    settings values;
    fingerprint print;
} record;

/* A copy_reader, and local. */
static status read_record(void *context, const char *path, bool *not_ours, failure *error) {
    record *found = context;
    store_file file;
    status result = store_open(path, &file, not_ours, error);
    if (result == STATUS_OK)
        result = record_read(&file, &found->values, &found->print, error);
    store_close(&file);
    return result;
}

/* At the root. A record that cannot be read is refused later, by whatever compares it. */
static bool peek(const copies *names, const comm *ranks, const char *folder, record *found) {
    failure ignored;
    bool fell_back;
    return comm_is_root(ranks) && *folder && copies_exist(names, folder) &&
           copies_read(names, folder, read_record, found, NULL, &fell_back, &ignored) == STATUS_OK;
}

fingerprint copies_fingerprint(const copies *names, const problem *job) {
    record found = {0};
    (void)peek(names, job->ranks, job->settings->out, &found);
    comm_broadcast(job->ranks, &found.print, sizeof found.print);
    return fingerprint_of(job, &found.print);
}

bool copies_settings(const copies *names, const comm *ranks, const char *folder, settings *values) {
    record found = {0};
    bool exists = peek(names, ranks, folder, &found);
    comm_broadcast(ranks, &exists, sizeof exists);
    comm_broadcast(ranks, &found.values, sizeof found.values);
    *values = found.values;
    return exists;
}

static status compare_record(const copies *names, const problem *job, const fingerprint *print,
                             failure *error) {
    record found = {0};
    bool fell_back;
    TRY(copies_read(names, job->settings->out, read_record, &found, job->log, &fell_back, error));
    return record_compare(job, print, &found.values, &found.print, names == &SWEEP_RECORDS, error);
}

/* Where there are no locks, shares may write at once, so each drafts under a name of its own. */
static status write_copy(const problem *job, const char *name, const bundle *arrays,
                         failure *error) {
    char own_name[64];
    snprintf(own_name, sizeof own_name, "%s.%zu", name, job->settings->task.index);
    const file_path own = path_join(job->settings->out, own_name),
                    path = path_join(job->settings->out, name);
    TRY(store_write(job->ranks, own.text, NULL, arrays, error));
    return comm_agree(job->ranks,
                      comm_is_root(job->ranks) ? path_move(own.text, path.text, error) : STATUS_OK,
                      error);
}

static status compare_and_write(const copies *names, const problem *job, const fingerprint *print,
                                failure *error) {
    const bool compares = comm_is_root(job->ranks) && copies_exist(names, job->settings->out);
    TRY(comm_agree(job->ranks, compares ? compare_record(names, job, print, error) : STATUS_OK,
                   error));
    bundle arrays = {0};
    record_put(job, names == &SWEEP_RECORDS ? COMMAND_SWEEP : COMMAND_FIT, print, &arrays);
    status result = write_copy(job, names->newest, &arrays, error);
    if (result == STATUS_OK)
        result = write_copy(job, names->previous, &arrays, error);
    bundle_free(&arrays);
    return result;
}

/* In turn, or two shares that start at once would each find no record to differ from. */
status copies_keep_record(const copies *names, const problem *job, const fingerprint *print,
                          failure *error) {
    const bool waits = comm_is_root(job->ranks) && job->settings->task.count > 0;
    folder_hold turn = {0};
    status result = comm_agree(
        job->ranks, waits ? folder_take_turn(job->settings->out, &turn, error) : STATUS_OK, error);
    if (result == STATUS_OK)
        result = compare_and_write(names, job, print, error);
    folder_unlock(&turn);
    return result;
}

bool folder_holds_sweep(const char *folder) {
    return copies_exist(&SWEEP_RECORDS, folder);
}

static status recall_at_root(const char *folder, record *found, failure *error) {
    const copies *names = folder_holds_sweep(folder) ? &SWEEP_RECORDS : &CHECKPOINTS;
    if (!copies_exist(names, folder)) {
        failure_describe(error, "%s holds no checkpoint to resume", folder);
        failure_hint(error, "name the --out folder of a fit or a sweep; ardent fit starts one");
        return STATUS_BAD_INPUT;
    }
    bool fell_back; /* in silence: the fit itself will warn */
    return copies_read(names, folder, read_record, found, NULL, &fell_back, error);
}

status fit_recall_settings(const comm *ranks, const char *folder, settings *values,
                           failure *error) {
    record found = {0};
    TRY(comm_agree(ranks, comm_is_root(ranks) ? recall_at_root(folder, &found, error) : STATUS_OK,
                   error));
    settings recorded = found.values;
    comm_broadcast(ranks, &recorded, sizeof recorded);
    for (const option *entry = OPTIONS; entry < OPTIONS + OPTION_TOTAL; entry++) {
        char text[VALUE_BYTES];
        if (settings_given(values, entry)) {
            settings_format(values, entry, text);
            TRY(settings_set(&recorded, entry, text, error));
        }
    }
    recorded.resume = true;
    TRY(settings_set(&recorded, option_find("out"), folder, error));
    *values = recorded;
    return STATUS_OK;
}
