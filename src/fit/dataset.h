/* The tables that the settings name, read and checked for a model. */
#pragma once

#include "models/model.h"

typedef struct {
    table data, inputs;
    wild_cells wild_data, wild_inputs;
    pool memory;
} dataset; /* starts as {0} */

typedef enum { FOR_FITTING, FOR_PREDICTING } dataset_use;

/* Refuses a source that the use needs and lacks, or that the model has no use for. Local. */
status dataset_check_sources(const model_kind *kind, dataset_use use, bool has_data,
                             bool has_inputs, failure *error);

/* Reads the sources and points the job at them. Collective. Free the tables whatever the status. */
status dataset_read(const model_kind *kind, dataset_use use, problem *job, dataset *tables,
                    failure *error);
void dataset_free(dataset *tables);

/* Before a fit or a sweep: finds the wild cells of the job's tables, warns of them, and points the
 * job at them. Collective. */
status dataset_screen(const model_kind *kind, problem *job, dataset *tables, failure *error);

/* The table's text columns, if it has any, under names/. The bundle borrows them. */
void dataset_put_labels(const table *rows, bundle *out);

/* What dataset_screen warned of, under summary/. Local. */
void dataset_put_warnings(const problem *job, bundle *out);
