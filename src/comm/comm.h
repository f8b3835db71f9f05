/* The ranks of one job. Every function is collective unless it says otherwise. Counts are 64-bit;
 * long arrays move in bounded pieces. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "base/pool.h"
#include "base/shard.h"

typedef struct {
    int handle; /* the communicator as Fortran numbers it, which keeps <mpi.h> out of here */
    int rank, size;
} comm;

/* Local. */
static inline bool comm_is_root(const comm *ranks) {
    return ranks->rank == 0;
}

/* Local: this rank's even share of `total` rows. */
static inline shard comm_shard(const comm *ranks, global_row total) {
    return shard_even(total, ranks->rank, ranks->size);
}

/* A private copy of a communicator; ranks of one `group` in a communicator of their
 * own. Both need comm_free. */
comm comm_duplicate(int handle);
comm comm_split(const comm *ranks, int group);
void comm_free(comm *ranks);

/* In place; every rank gets the result. Integer sums wrap around. */
void comm_sum(const comm *ranks, double *values, size_t count);
void comm_max(const comm *ranks, double *values, size_t count);
void comm_sum_integers(const comm *ranks, uint64_t *values, size_t count);
uint64_t comm_least(const comm *ranks, uint64_t value);

/* From the root, or from rank `source`, to all. */
void comm_broadcast(const comm *ranks, void *data, size_t bytes);
void comm_broadcast_from(const comm *ranks, int source, void *data, size_t bytes);

/* Between two ranks only, in order. They carry no subject, so all ranks must be in the same
 * exchange, as for a collective. */
void comm_send(const comm *ranks, int target, const void *data, size_t bytes);
void comm_receive(const comm *ranks, int source, void *data, size_t bytes);

/* Local: a rank whose comm_send awaits our comm_receive. With none, waits or else gives -1.
 * It sees any message, so a conversation that runs beside other work needs its own comm_duplicate.
 */
int comm_sender(const comm *ranks, bool wait);

/* The nearest ranks on either side that have rows, or -1. A rank with no rows has neither. */
typedef struct {
    int before, after;
} neighbours;

neighbours comm_neighbours(const comm *ranks, bool has_rows);

/* Sends this rank's `first` and `last` row to those, and receives the rows that lie `before` and
 * `after` its own. Where there is no neighbour, that row stays as it is. */
void comm_trade_ends(const comm *ranks, neighbours beside, size_t bytes, const void *first,
                     const void *last, void *before, void *after);

/* The shard of a rank that holds `count` rows, the rows lying in rank order. */
shard comm_shard_of_counts(const comm *ranks, size_t count);

/* Every rank returns the status and message of the lowest rank that failed, if any did. */
status comm_first_failure(const comm *ranks, status mine, failure *error);

/* Call this after anything that can fail on one rank alone, before the next collective.
 * (Inline, so that static analysis sees that a local failure never becomes a success.) */
static inline status comm_agree(const comm *ranks, status mine, failure *error) {
    const status first = comm_first_failure(ranks, mine, error);
    return first == STATUS_OK ? mine : first;
}

/* pool_check on every rank. */
static inline status comm_check_pool(const comm *ranks, const pool *memory, failure *error) {
    return comm_agree(ranks, pool_check(memory, error), error);
}

/* Refuses, with the figure, if the ranks of some node together need more than it has. `bytes` is
 * this rank's need and `purpose` the subject of the message ("this fit"). */
status comm_check_memory(const comm *ranks, double bytes, const char *purpose, failure *error);

/* Local: seconds that this process has spent in the sums and broadcasts above. */
double comm_seconds(void);
