#include "fit/training_rows.h"

#include <string.h>

#include "base/numbers.h"
#include "fit/dataset.h"

/* Both files hold these. They differ between fits to other data, or of other parameters. */
static const char *const STAMPS[] = {"run/fingerprint", "objective"};

static bool is_shown(const array *item) {
    return starts_with(item->name, SHOWN_GROUP "/");
}

static bool is_fitted_column(const problem *job, const char *name) {
    for (const job_table *one = job->tables->of; one < job->tables->of + job->tables->count; one++)
        if (*name && !role_describes_rows(one->role) &&
            text_find(&one->rows.column_names, name) < one->rows.column_names.count)
            return true;
    return false;
}

/* Of texts [rows, labels], the columns of those labels that are not fitted. */
static text_list without_fitted(const text_list *texts, const bool *is_fitted, size_t labels,
                                pool *memory) {
    text_list kept = {pool_take(memory, texts->count, texts->width), 0, texts->width};
    for (size_t i = 0; kept.entries && i < texts->count; i++)
        if (!is_fitted[i % labels])
            memcpy(text_at(&kept, kept.count++), text_at(texts, i), texts->width);
    return kept;
}

void training_rows_put_labels(const problem *job, bundle *out) {
    table data = *problem_data(job); /* borrowed */
    const size_t labels = data.label_names.count;
    bool *is_fitted = pool_take(&out->memory, labels, sizeof *is_fitted), any = false;
    for (size_t j = 0; is_fitted && j < labels; j++)
        any |= is_fitted[j] = is_fitted_column(job, text_at(&data.label_names, j));
    if (any) {
        bundle_put_names(out, SHOWN_GROUP "/names/label_columns", data.label_names);
        bundle_put_row_names(out, SHOWN_GROUP "/names/labels", data.labels, data.rows, labels);
        data.label_names = without_fitted(&data.label_names, is_fitted, labels, &out->memory);
        data.labels = without_fitted(&data.labels, is_fitted, labels, &out->memory);
    }
    dataset_put_labels(&data, out);
}

/* The rows go first: should the run end between the two, it has no new model, and goes on. */
status training_rows_write_apart(const problem *job, store_watch watch, const bundle *model,
                                 failure *error) {
    const char *folder = job->settings->out;
    TRY(comm_check_pool(job->ranks, &model->memory, error));
    bundle rows = {0}, rest = {0};
    for (const array *item = model->first; item; item = item->next)
        bundle_put(is_shown(item) ? &rows : &rest, item->name, *item);
    const bool has_rows = !comm_least(job->ranks, !rows.first) && !job->is_only_scored;
    bundle_put_text(&rows, "@model", bundle_text(model, "@model"));
    for (size_t i = 0; i < COUNT_OF(STAMPS); i++)
        bundle_put(&rows, STAMPS[i], *bundle_find(model, STAMPS[i]));
    status result = STATUS_OK;
    if (has_rows)
        result =
            store_write_watched(job->ranks, path_join(folder, ROWS_FILE).text, watch, &rows, error);
    if (result == STATUS_OK)
        result = store_write_watched(job->ranks, path_join(folder, MODEL_FILE).text, watch, &rest,
                                     error);
    bundle_free(&rows);
    bundle_free(&rest);
    return result;
}

void training_rows_drop(bundle *model) {
    for (array **link = &model->first; *link;)
        if (is_shown(*link))
            *link = (*link)->next;
        else
            link = &(*link)->next;
}

static bool hold_the_same(const store_file *one, const store_file *other, const char *name) {
    bundle a = {0}, b = {0};
    failure ignored;
    bool same = store_read(one, name, NULL, &a, &ignored) == STATUS_OK &&
                store_read(other, name, NULL, &b, &ignored) == STATUS_OK;
    if (same) {
        const size_t bytes = array_length(a.first) * a.first->width;
        same = bytes == array_length(b.first) * b.first->width &&
               memcmp(a.first->data, b.first->data, bytes) == 0;
    }
    bundle_free(&a);
    bundle_free(&b);
    return same;
}

bool training_rows_open(const store_file *model, file_path *path, store_file *rows) {
    failure ignored;
    *path = path_join(path_parent(model->path).text, ROWS_FILE);
    bool belongs = store_open(path->text, rows, NULL, &ignored) == STATUS_OK;
    for (size_t i = 0; belongs && i < COUNT_OF(STAMPS); i++)
        belongs = hold_the_same(model, rows, STAMPS[i]);
    if (!belongs)
        store_close(rows);
    return belongs;
}
