/* What a fit keeps beside its vector, the same on every rank: one array, which checkpoints hold.
 * Parts reserve slices of it, which lie in the order of their reserving. Local. */
#pragma once

#include "models/gp/parts/exchange.h"

typedef struct {
    exchange slices; /* with one zone, and never summed */
} kept_state;        /* starts as {0} */

/* `*slice` is set by state_settle, so it must not move. The caller checks the pool. */
static inline void state_reserve(kept_state *state, size_t count, double **slice, pool *memory) {
    exchange_reserve(&state->slices, ZONE_SUMS, count, slice, memory);
}

static inline void state_settle(kept_state *state, pool *memory) {
    exchange_settle(&state->slices, memory);
}

static inline double *state_array(const kept_state *state) {
    return state->slices.begins[0];
}

static inline size_t state_length(const kept_state *state) {
    return (size_t)(state->slices.begins[ZONES] - state->slices.begins[0]);
}
