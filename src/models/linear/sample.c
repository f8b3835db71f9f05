#include "models/linear/sample.h"

#include <string.h>

#include "base/label.h"
#include "base/numbers.h"

enum { MOST_ROWS = 20000, MOST_ENTRIES = 1 << 22, LEAST_ROWS = 100 };

size_t sample_rows(const problem *job) {
    const table *data = problem_data(job);
    const size_t most = min_size(MOST_ROWS, max_size(MOST_ENTRIES / data->columns, LEAST_ROWS));
    return data->rows.total <= most ? data->rows.total : most / SAMPLE_RUNS * SAMPLE_RUNS;
}

static bool names_stimuli(const char *heading, const char *asked) {
    static const char *const usual[] = {"stimulus", "odor", "odour", "odorant"};
    for (size_t k = 0; k < COUNT_OF(usual) && !*asked; k++)
        if (labels_look_alike(heading, usual[k]))
            return true;
    return *asked && strcmp(heading, asked) == 0;
}

/* A file's first column of words was read as its row names. */
stimulus_column sample_stimulus_column(const problem *job) {
    const char *asked = job->settings->stimulus;
    const table *tables[] = {problem_data(job), problem_inputs(job)};
    for (size_t t = 0; t < COUNT_OF(tables); t++) {
        const table *one = tables[t];
        for (size_t i = 0; i < one->label_names.count; i++)
            if (names_stimuli(text_at(&one->label_names, i), asked))
                return (stimulus_column){&one->labels, i, one->label_names.count};
        if (one->row_heading && names_stimuli(one->row_heading, asked))
            return (stimulus_column){&one->row_names, 0, 1};
    }
    return (stimulus_column){0};
}

/* Of a row among all, in a sample of `taken`; or `taken` if it is not in the sample. */
static size_t index_in_sample(global_row row, global_row total, size_t taken) {
    if (taken == total)
        return row;
    const size_t run = taken / SAMPLE_RUNS, spacing = total / SAMPLE_RUNS;
    return row % spacing < run ? min_size(row / spacing * run + row % spacing, taken) : taken;
}

/* Of a local row's label. Never 0, which stands for none. */
static uint64_t hash_stimulus(const problem *job, stimulus_column column, size_t row) {
    const char *label = text_at(column.texts, row * column.stride + column.first);
    const bool is_extreme =
        extremes_in_row(problem_extremes(job, TABLE_DATA), problem_data(job), row) ||
        extremes_in_row(problem_extremes(job, TABLE_INPUTS), problem_inputs(job), row);
    return *label && !is_extreme ? text_hash(label) | 1 : 0;
}

/* In the order in which they first occur. */
static void number_stimuli(const uint64_t *hashes, uint64_t *seen, paired_sample *out) {
    for (size_t row = 0; row < out->X.rows; row++) {
        size_t found = 0;
        while (found < out->stimuli && seen[found] != hashes[row])
            found++;
        if (hashes[row] && found == out->stimuli)
            seen[out->stimuli++] = hashes[row];
        out->stimulus[row] = hashes[row] ? found : NO_STIMULUS;
    }
}

status sample_gather(const problem *job, const recordings *data, pool *memory, paired_sample *out,
                     failure *error) {
    const size_t m = data->units, n = sample_rows(job);
    const shard mine = problem_data(job)->rows;
    const stimulus_column column = sample_stimulus_column(job);
    *out = (paired_sample){.X = mat(pool_doubles(memory, n, m), n, m),
                           .Y = mat(pool_doubles(memory, n, m), n, m),
                           .stimulus = pool_take(memory, n, sizeof(size_t))};
    uint64_t *hashes = pool_take(memory, 2 * n, sizeof *hashes);
    TRY(comm_check_pool(job->ranks, memory, error));
    for (size_t row = 0; row < mine.count; row++) {
        const size_t index = index_in_sample(mine.first + row, mine.total, n);
        if (index == n)
            continue;
        matrix_copy_scaled(1 / data->x.scale, mat(problem_inputs(job)->values + row * m, 1, m),
                           matrix_rows(out->X, index, 1));
        matrix_copy_scaled(1 / data->y.scale, mat(problem_data(job)->values + row * m, 1, m),
                           matrix_rows(out->Y, index, 1));
        hashes[index] = column.texts ? hash_stimulus(job, column, row) : 0;
    }
    comm_sum(job->ranks, out->X.at, n * m);
    comm_sum(job->ranks, out->Y.at, n * m);
    comm_sum_integers(job->ranks, hashes, n);
    number_stimuli(hashes, hashes + n, out);
    return STATUS_OK;
}
