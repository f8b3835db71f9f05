/* The tables that the settings name, read and checked for a model. */
#pragma once

#include "models/model.h"

typedef enum { TO_FIT, TO_PREDICT } dataset_use;

/* Refuses a table that the use needs and lacks, or that the model has no use for. Local. */
status dataset_check_roles(const model_kind *kind, dataset_use use, const bool given[TABLE_ROLES],
                           failure *error);

/* For a fit's tables that are filled in: prepares and settles them, and resolves the options in
 * `values`, which are the job's, that depend on them. Collective. */
status dataset_make_ready(const model_kind *kind, const problem *job, settings *values,
                          dataset *tables, failure *error);

/* Reads a fit's sources, points the job at them and makes them ready. Collective. Free the tables
 * whatever the status. */
status dataset_read(const model_kind *kind, problem *job, settings *values, dataset *tables,
                    failure *error);

/* The same for eval and predict: the sources are treated as the fit treated its own. `fitted` has
 * the model's preparation/ and names/. The caller settles them. */
status dataset_read_for_model(const model_kind *kind, dataset_use use, const bundle *fitted,
                              problem *job, dataset *tables, failure *error);

/* Adds a further view's table. Where --data is not given, the first one stands in for it until
 * new_tables_match. Local. */
table *dataset_add_named(dataset *tables, const char *view);

/* For tables that are filled in: prepares each view, as `fitted` did unless that is null, gives
 * them the same rows, and checks the times. Collective. */
status dataset_prepare(const model_kind *kind, const bundle *fitted, const problem *job,
                       dataset *tables, failure *error);

/* Goes through the sources that the settings name. False past the last. Local. */
bool dataset_source_at(const settings *values, size_t index, view_source *out);

/* Gives each table the form, dense or sparse, that suits its entries and the model. Collective. */
status dataset_settle(const model_kind *kind, const problem *job, bool needs_all_entries,
                      dataset *tables, failure *error);

/* Turns a fit's covariates into columns of numbers. Collective. */
status dataset_expand(const problem *job, dataset *tables, failure *error);

/* Before a fit or a sweep: model_check_tables and dataset_expand; then finds each table's extreme
 * values, and warns of them. Collective. */
status dataset_screen(const model_kind *kind, const problem *job, dataset *tables, failure *error);

/* The rest are local. What preparing and screening warned of, under summary/. */
void dataset_put_warnings(const dataset *tables, bundle *out);

/* Copies what a model file keeps under preparation/, and says in the summary what was done. */
void dataset_put_preparation(const dataset *tables, bundle *out);

/* The table's text columns, if it has any, under names/. The bundle borrows them. */
void dataset_put_labels(const table *rows, bundle *out);
