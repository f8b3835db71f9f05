/* Folders, locks, and files that appear whole or not at all. Local, unless it says otherwise. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "base/log.h"
#include "comm/comm.h"

typedef struct {
    char text[PATH_MAX];
} file_path;

/* "folder/name". A result that does not fit is empty, and so names no file. */
file_path path_join(const char *folder, const char *name);
file_path path_copy(const char *path);
file_path path_parent(const char *path);
file_path path_absolute(const char *path);
bool path_exists(const char *path);
bool folder_holds(const char *folder, const char *name);
bool path_is_folder(const char *path);

/* Whether FILE or FILE:NAME names any existing file, or the file `path` under any spelling. */
bool source_exists(const char *source);
bool source_is_file(const char *source, const char *path);

/* Makes the folder and its parents; refuses one that cannot be written in. */
status folder_make(const char *folder, failure *error);

typedef enum {
    LOCK_ALONE,  /* refused if another process holds the folder */
    LOCK_SHARED, /* refused if another holds it alone */
    LOCK_NONE    /* for a helper of the process that holds it */
} lock_mode;

/* A hold on a folder, through a file in it. The lock dies with its process, so a kill leaves
 * nothing to clean up. */
typedef struct {
    bool held;
    int file;
    file_path folder;
} folder_hold; /* starts as {0} */

status folder_lock(const char *folder, lock_mode mode, const logger *log, folder_hold *hold,
                   failure *error);
void folder_unlock(folder_hold *hold);

/* Fails if the path now names another folder, or none. Call it before every write into one. */
status folder_check(const folder_hold *hold, failure *error);

/* The same, and collective: any rank may have a hold. */
static inline status folder_check_all(const comm *ranks, const folder_hold *hold, failure *error) {
    return comm_agree(ranks, folder_check(hold, error), error);
}

/* Collective, for the agreed result of work in a folder inside the held one. If it failed and the
 * held folder has gone, that is the cause to name. */
static inline status folder_blame(const comm *ranks, const folder_hold *hold, status result,
                                  failure *error) {
    if (result != STATUS_OK)
        TRY(folder_check_all(ranks, hold, error));
    return result;
}

/* Among processes that share a folder, waits for a turn at a brief task. End it with
 * folder_unlock. */
status folder_take_turn(const char *folder, folder_hold *turn, failure *error);

/* Refuses a path at which no file can be put, making its parent folders. Call it before the work.
 */
status file_check_target(const char *path, failure *error);

/* Write at file_draft(path), then commit: the draft is synced and renamed, and the folder synced.
 * With `keep_as`, what was at `path` moves there. A failure removes the draft. */
file_path file_draft(const char *path);
status file_commit(const char *path, const char *keep_as, failure *error);

/* Renames a file or a folder within one file system, durably. */
status path_move(const char *from, const char *to, failure *error);

/* Succeeds too where there is no such file. */
status file_remove(const char *path, failure *error);
