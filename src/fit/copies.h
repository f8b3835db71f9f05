/* What a resume needs is kept twice, so that one damaged file loses nothing. */
#pragma once

#include "fit/record.h"

typedef struct {
    const char *newest, *previous; /* names within a folder */
} copies;

extern const copies CHECKPOINTS, SWEEP_RECORDS;

/* Local: whether the folder has either copy, sound or not. */
bool copies_exist(const copies *names, const char *folder);

/* Reads one copy. It sets `*not_ours` with a failure that the other would share. */
typedef status (*copy_reader)(void *context, const char *path, bool *not_ours, failure *error);

/* The newest that is sound, with a warning if that is the previous one. Collective if `read` is. */
status copies_read(const copies *names, const char *folder, copy_reader read, void *context,
                   const logger *log, bool *fell_back, failure *error);

/* For a folder of several fits, which keep their state in folders of their own: both copies hold
 * just the record. Refuses a folder that was started with other data or another model. Collective.
 */
status copies_keep_record(const copies *names, const problem *job, const fingerprint *print,
                          failure *error);

/* The job's fingerprint, of the kind that the record in its folder has, if there is one.
 * Collective. */
fingerprint copies_fingerprint(const copies *names, const problem *job);

/* The settings in the folder's record. False if it has none that can be read. Collective. */
bool copies_settings(const copies *names, const comm *ranks, const char *folder, settings *values);

/* The settings that the run or sweep in `folder` was started with, overridden by those that the
 * user gave in `values`. Collective. */
status fit_recall_settings(const comm *ranks, const char *folder, settings *values, failure *error);

/* Local. */
bool folder_holds_sweep(const char *folder);
