/* The further views that --view lists: NAME=SOURCE, one a line. */
#pragma once

#include <limits.h>
#include <stddef.h>

#include "base/error.h"

enum { MOST_VIEWS = 16 /* with --data */, VIEW_NAME_BYTES = 32 };

/* What people see --data called among the views. In files and in the code its name is empty. */
#define FIRST_VIEW_TITLE "data"

typedef struct {
    char name[VIEW_NAME_BYTES], source[PATH_MAX];
} view_source;

/* Takes NAME=VALUE, up to one of `ends`. Spaces around either are dropped. Gives the name's whole
 * length. */
size_t view_take_pair(const char **list, const char *ends, view_source *out);

/* Appends NAME=VALUE. False if that is too long. */
bool view_add_pair(char list[PATH_MAX], const char *between, const char *name, const char *value);

/* Takes the next view from a list, which moves past it. False at the end. */
bool view_list_next(const char **list, view_source *out);

bool view_list_has(const char *list, const char *name);

/* Adds one to a list. False if that is too long. */
bool view_list_add(char list[PATH_MAX], const char *name, const char *source);

/* Refuses a list that is malformed or too long, or that has a name twice. */
status view_list_check(const char *list, failure *error);

/* A name becomes part of paths in HDF5 and of file names. */
status view_name_check(const char *name, size_t length, failure *error);

/* Whether two lists have the same names in the same order. */
bool view_lists_agree(const char *first, const char *second);
