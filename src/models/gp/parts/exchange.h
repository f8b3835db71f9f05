/* All that one evaluation sums over the ranks, in one array. Parts reserve slices of it, so the
 * number of collectives does not grow with the number of parts. */
#pragma once

#include "comm/comm.h"

/* In the order in which they lie. */
typedef enum {
    ZONE_SUMS,      /* over rows, going forward */
    ZONE_PATTERNS,  /* sums too, then gradients: the arrays of a run of patterns (runs.h) */
    ZONE_SOLVED,    /* by the bound; summed only where the patterns are dealt out to the ranks */
    ZONE_GRADIENTS, /* over rows, going back */
    ZONES
} zone;

typedef struct {
    struct reservation *first;
    double *begins[ZONES + 1];
} exchange; /* starts as {0} */

/* `*slice` is set by exchange_settle, so it must not move. The caller checks the pool. Local. */
void exchange_reserve(exchange *buffer, zone where, size_t count, double **slice, pool *memory);
void exchange_settle(exchange *buffer, pool *memory);
void exchange_clear(const exchange *buffer, zone first, zone last);
bool exchange_is_finite(const exchange *buffer, zone where);

/* One allreduce of the zones from `first` to `last`. Collective. */
void exchange_sum(const comm *ranks, const exchange *buffer, zone first, zone last);
