#include "models/gp/likelihoods/tally.h"

#include <stdlib.h>

enum { BINS = 64 }; /* smaller counts go into a histogram; the others are sorted */

static int by_column_and_count(const void *left, const void *right) {
    const tally_item *a = left, *b = right;
    if (a->column != b->column)
        return a->column < b->column ? -1 : 1;
    return (a->y > b->y) - (a->y < b->y);
}

/* Adds to `histogram` [D, BINS], or lists the counts beyond it. Gives the number of those. */
static size_t pass_over(const table *data, double *histogram, tally_item *large) {
    size_t count = 0;
    for (size_t n = 0; n < data->rows.count; n++) {
        const held_entries row = table_held_entries(data, n);
        for (size_t i = 0; i < row.count; i++) {
            const double y = row.values[i];
            if (histogram && y >= 1 && y < BINS)
                histogram[held_column(row, i) * BINS + (size_t)y]++;
            if (large && y >= BINS)
                large[count] = (tally_item){held_column(row, i), y, 1};
            count += y >= BINS;
        }
    }
    return count;
}

/* Gives how many are left. */
static size_t merge_equal(tally_item *items, size_t count) {
    size_t kept = 0;
    qsort(items, count, sizeof *items, by_column_and_count);
    for (size_t i = 0; i < count; i++)
        if (kept > 0 && by_column_and_count(&items[kept - 1], &items[i]) == 0)
            items[kept - 1].times++;
        else
            items[kept++] = items[i];
    return kept;
}

tally tally_create(const table *data, pool *memory) {
    double *histogram = pool_doubles(memory, data->columns, BINS);
    if (!histogram)
        return (tally){0};
    size_t room = pass_over(data, histogram, NULL);
    for (size_t i = 0; i < data->columns * BINS; i++)
        room += histogram[i] > 0;
    tally made = {.items = pool_take(memory, room, sizeof(tally_item))};
    if (!made.items)
        return made;
    made.count = merge_equal(made.items, pass_over(data, NULL, made.items));
    for (size_t i = 0; i < data->columns * BINS; i++)
        if (histogram[i] > 0)
            made.items[made.count++] = (tally_item){i / BINS, (double)(i % BINS), histogram[i]};
    pool_give_back(memory, histogram);
    return made;
}

double tally_normaliser(const tally *self, const likelihood *model, const double *parameter,
                        double *grad_log_parameter) {
    double sum = 0;
    for (size_t i = 0; i < self->count; i++) {
        const tally_item *item = &self->items[i];
        const with_gradient one =
            model->normaliser(item->y, parameter ? parameter[item->column] : 0);
        sum += item->times * one.value;
        if (grad_log_parameter)
            grad_log_parameter[item->column] += item->times * one.grad_log_parameter;
    }
    return sum;
}
