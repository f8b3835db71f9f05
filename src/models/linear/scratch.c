#include "models/linear/scratch.h"

#include <assert.h>

#include "base/numbers.h"

/* The most that any sequence of calls holds at once. This does not depend on the data or the sizes.
 */
enum { SMALL_SLOTS = 6, WIDE_SLOTS = 2, LIST_SLOTS = 3 };

static double **create_slots(size_t count, size_t rows, size_t columns, pool *memory) {
    double **slots = pool_take(memory, count + 1, sizeof(double *));
    for (size_t i = 0; slots && i < count; i++)
        slots[i] = pool_doubles(memory, rows, columns);
    return slots;
}

scratch scratch_create(size_t units, size_t factors, size_t hidden, pool *memory) {
    const size_t larger = max_size(factors, hidden);
    return (scratch){.small = create_slots(SMALL_SLOTS, larger, larger + 1, memory),
                     .wide = create_slots(WIDE_SLOTS, factors, units, memory),
                     .list = create_slots(LIST_SLOTS, units + larger, 1, memory)};
}

scratch scratch_create_small(size_t entries, pool *memory) {
    return (scratch){.small = create_slots(SMALL_SLOTS, entries, 1, memory)};
}

static double *take_slot(double ***slots) {
    double *slot = *(*slots)++;
    assert(slot && "raise the count of slots");
    return slot;
}

matrix scratch_small(scratch *room, size_t rows, size_t columns) {
    return mat(take_slot(&room->small), rows, columns);
}

matrix scratch_wide(scratch *room, size_t rows, size_t columns) {
    return mat(take_slot(&room->wide), rows, columns);
}

double *scratch_list(scratch *room) {
    return take_slot(&room->list);
}
