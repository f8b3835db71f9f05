/* No command replaces a file that ardent did not write. A path says nothing once a run has moved,
 * so files are known by what they hold. Local. */
#pragma once

#include "io/files.h"

/* Whether replacing it could lose anything: it is an ordinary file, and not empty. */
bool file_has_contents(const char *path);

/* Refuses such a file, unless it `is_own`. */
status file_check_replaceable(const char *path, bool is_own, failure *error);

/* Whether it is an HDF5 file of ours, with that dataset or group unless `holding` is null. */
bool file_is_store(const char *path, const char *holding);

/* file_check_replaceable, for a file in a folder that is our own if it is such a store. */
status folder_check_store(const char *folder, const char *name, const char *holding,
                          failure *error);

/* Whether its text starts with `opening`, and has `mark` in its first kilobytes. */
bool file_has_marks(const char *path, const char *opening, const char *mark);

bool files_are_equal(const char *one, const char *other);

/* A CSV file has no room for a mark, so a hidden list in its folder has the checksum of each one
 * that was written there. Add a file while it is a draft. A list that cannot be written is no
 * error: the file then counts as the user's. */
void ledger_add_draft(const char *path);
bool ledger_lists(const char *path);
