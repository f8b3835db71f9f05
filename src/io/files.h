/* Folders, locks, and files that appear whole or not at all. Everything here is local. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "base/log.h"

typedef struct {
    char text[PATH_MAX];
} file_path;

/* "folder/name". A result that does not fit is empty, and so names no file. */
file_path path_join(const char *folder, const char *name);
file_path path_copy(const char *path);
file_path path_absolute(const char *path);
bool path_exists(const char *path);
bool folder_holds(const char *folder, const char *name);
bool path_is_folder(const char *path);

/* Whether FILE or FILE:NAME names any existing file, or the file `path` under any spelling. */
bool source_exists(const char *source);
bool source_is_file(const char *source, const char *path);

/* Makes the folder and its parents; refuses one that cannot be written in. */
status folder_make(const char *folder, failure *error);

typedef enum { LOCK_ALONE, LOCK_SHARED } lock_mode;

/* Refuses a folder that another process holds. The lock dies with its process, so a kill leaves
 * nothing to clean up. `*lock` is negative unless it is held. */
status folder_lock(const char *folder, lock_mode mode, const logger *log, int *lock,
                   failure *error);
void folder_unlock(int lock);

/* Refuses a path at which no file can be put, making its parent folders. Call it before the work.
 */
status file_check_target(const char *path, failure *error);

/* Write at file_draft(path), then commit: the draft is synced and renamed, and the folder synced.
 * With `keep_as`, what was at `path` moves there. A failure removes the draft. */
file_path file_draft(const char *path);
status file_commit(const char *path, const char *keep_as, failure *error);

/* Renames a file or a folder within one file system, durably. */
status path_move(const char *from, const char *to, failure *error);
