/* The further views that --view lists, and the options that a view has to itself. */
#pragma once

#include "config/settings.h"

enum { MOST_VIEWS = 16 /* with --data */, VIEW_NAME_BYTES = 32 };

/* What people see --data called among the views. In files and in the code its name is empty. */
#define FIRST_VIEW_TITLE "data"

typedef struct {
    char name[VIEW_NAME_BYTES], source[VALUE_BYTES];
} view_source;

/* Takes the next view from a list, which moves past it. False at the end. */
bool view_list_next(const char **list, view_source *out);

/* Adds one to a list. False if that is too long. */
bool view_list_add(char list[VALUE_BYTES], const char *name, const char *source);

/* Refuses a list that is malformed or too long, or that has a name twice. */
status view_list_check(const char *list, failure *error);

/* A name becomes part of paths in HDF5 and of file names. */
status view_name_check(const char *name, size_t length, failure *error);

/* Whether two lists have the same names in the same order. */
bool view_lists_agree(const char *first, const char *second);

/* Refuses --view-preprocess and --view-top-columns where they name no view, or no value. */
status settings_check_views(const settings *values, failure *error);

/* Gives checked settings the own options of the further view of that name. */
void settings_narrow_to_view(settings *values, const char *name);
