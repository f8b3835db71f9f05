/* One view of several, made to look like the only one: as a job whose data it is, and as a bundle
 * whose arrays have their plain names. Most code then need not know of views. All is local unless
 * it says so. The first view's name is empty. */
#pragma once

#include "models/description.h"

/* A job's views are its data, and then its further ones. */
size_t problem_view_count(const problem *job);
const job_table *problem_view(const problem *job, size_t index);

static inline const char *view_title(const char *name) {
    return *name ? name : FIRST_VIEW_TITLE;
}

/* Borrows the tables of the whole job, which must outlive it. It must not move. */
typedef struct {
    problem job;
    dataset tables;
    settings values;
} view_job;

/* The job of one of `whole`'s views: for the first, `whole` itself. */
const problem *view_job_open(const problem *whole, const job_table *view, view_job *room);

/* Whether any view of a fit has a likelihood of counts. */
bool problem_has_counts(const problem *job);

/* Where a file keeps a view's array: params/views/NAME/ard, views/NAME/posterior/weights. */
phrase view_path(const char *view, const char *name);

/* Whether the views have it in common. `about` may be null. */
bool view_shares(const model_description *about, const char *name);

/* The views that a model's bundle lists, at least 1, and the name of each. */
size_t bundle_view_count(const bundle *model);
const char *bundle_view_name(const bundle *model, size_t index);

/* Lends `own`, which starts as {0}, a view's arrays and the common ones. Check its pool. */
void view_borrow(const model_description *about, const bundle *whole, const char *view,
                 bundle *own);

/* The same as a bundle that is only read, and lies in `memory`. Collective. */
status view_lend(const problem *job, const model_description *about, const bundle *whole,
                 const char *view, pool *memory, const bundle **lent, failure *error);

/* Gives `whole` the arrays and the memory of `own`. Its summary's lines are added, and with a
 * `title` they say which view they are about. */
void view_file(const model_description *about, bundle *own, const char *view, const char *title,
               bundle *whole);
