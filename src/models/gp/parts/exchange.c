#include "models/gp/parts/exchange.h"

#include <string.h>

#include "base/numbers.h"

struct reservation {
    zone where;
    size_t count;
    double **slice;
    struct reservation *next;
};

void exchange_reserve(exchange *buffer, zone where, size_t count, double **slice, pool *memory) {
    struct reservation **end = &buffer->first;
    while (*end)
        end = &(*end)->next;
    *end = pool_take(memory, 1, sizeof **end);
    if (*end)
        **end = (struct reservation){where, count, slice, NULL};
}

void exchange_settle(exchange *buffer, pool *memory) {
    size_t length = 0;
    for (const struct reservation *one = buffer->first; one; one = one->next)
        length += one->count;
    double *next = pool_doubles(memory, length, 1);
    if (!next)
        return;
    for (zone where = 0; where < ZONES; where++) {
        buffer->begins[where] = next;
        for (const struct reservation *one = buffer->first; one; one = one->next)
            if (one->where == where) {
                *one->slice = next;
                next += one->count;
            }
    }
    buffer->begins[ZONES] = next;
}

static size_t length_of(const exchange *buffer, zone first, zone last) {
    return (size_t)(buffer->begins[last + 1] - buffer->begins[first]);
}

void exchange_clear(const exchange *buffer, zone first, zone last) {
    memset(buffer->begins[first], 0, length_of(buffer, first, last) * sizeof(double));
}

bool exchange_is_finite(const exchange *buffer, zone where) {
    return all_finite(buffer->begins[where], length_of(buffer, where, where));
}

void exchange_sum(const comm *ranks, const exchange *buffer, zone first, zone last) {
    comm_sum(ranks, buffer->begins[first], length_of(buffer, first, last));
}
