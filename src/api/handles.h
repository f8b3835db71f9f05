/* What lies behind the public handles. */
#pragma once

#include <locale.h>

#include "ardent.h"
#include "models/model.h"

struct ardent_context {
    comm ranks;
    settings values;
    struct {
        bool is_set;
        ardent_table rows;
    } tables[TABLE_ROLES];              /* from ardent_set_table */
    ardent_table views[MOST_VIEWS - 1]; /* in the order of values.view */
    ardent_progress callback;
    void *user;
    locale_t plain; /* numbers are read and written with a point, whatever the caller's locale */
    failure error;
};

struct ardent_result {
    const model_kind *fitted; /* null for a prediction */
    bundle arrays;
    /* A loaded model predicts from these alone, which were checked as the command checks them. */
    bool is_loaded;
    bundle preparation, stored;
};

static inline const bundle *result_preparation(const ardent_result *model) {
    return model->is_loaded ? &model->preparation : &model->arrays;
}

static inline const bundle *result_stored(const ardent_result *model) {
    return model->is_loaded ? &model->stored : &model->arrays;
}

/* Makes every number a double, as ardent_numbers hands them out. The caller checks the pool. */
void result_widen_numbers(ardent_result *result);
