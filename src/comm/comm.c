#include "comm/comm.h"

#include <mpi.h>

#include "base/machine.h"
#include "base/numbers.h"
#include "base/text.h"

enum { PIECE_BYTES = 1 << 26, ROW_TAG = 1, NEIGHBOUR_TAG = 2, END_TAG = 3 };

static _Thread_local double seconds_in_collectives;

static MPI_Comm native(const comm *ranks) {
    return MPI_Comm_f2c(ranks->handle);
}

static comm wrap(MPI_Comm communicator) {
    comm ranks = {.handle = MPI_Comm_c2f(communicator)};
    MPI_Comm_rank(communicator, &ranks.rank);
    MPI_Comm_size(communicator, &ranks.size);
    return ranks;
}

/* Open MPI 5's `han` sums within each node first, so its rounding depends on how the ranks lie over
 * the nodes. Without it the order of a sum depends on the rank count alone. */
static comm copy_without_node_sums(MPI_Comm original) {
    MPI_Info hints;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "ompi_comm_coll_preference", "^han");
    MPI_Comm copy;
    MPI_Comm_dup_with_info(original, hints, &copy);
    MPI_Info_free(&hints);
    return wrap(copy);
}

comm comm_duplicate(int handle) {
    return copy_without_node_sums(MPI_Comm_f2c(handle));
}

comm comm_split(const comm *ranks, int group) {
    MPI_Comm part;
    MPI_Comm_split(native(ranks), group, ranks->rank, &part);
    const comm copy = copy_without_node_sums(part);
    MPI_Comm_free(&part);
    return copy;
}

void comm_free(comm *ranks) {
    MPI_Comm communicator = native(ranks);
    MPI_Comm_free(&communicator);
    *ranks = (comm){0};
}

static int piece(size_t bytes, size_t done) {
    return (int)min_size(bytes - done, PIECE_BYTES);
}

/* Of `count` values of eight bytes. */
static void reduce(const comm *ranks, void *values, size_t count, MPI_Datatype type, MPI_Op how) {
    const double began = machine_seconds();
    for (size_t done = 0; ranks->size > 1 && done < 8 * count; done += PIECE_BYTES)
        MPI_Allreduce(MPI_IN_PLACE, (char *)values + done, piece(8 * count, done) / 8, type, how,
                      native(ranks));
    seconds_in_collectives += machine_seconds() - began;
}

void comm_sum(const comm *ranks, double *values, size_t count) {
    reduce(ranks, values, count, MPI_DOUBLE, MPI_SUM);
}

void comm_max(const comm *ranks, double *values, size_t count) {
    reduce(ranks, values, count, MPI_DOUBLE, MPI_MAX);
}

void comm_sum_integers(const comm *ranks, uint64_t *values, size_t count) {
    reduce(ranks, values, count, MPI_UINT64_T, MPI_SUM);
}

uint64_t comm_least(const comm *ranks, uint64_t value) {
    reduce(ranks, &value, 1, MPI_UINT64_T, MPI_MIN);
    return value;
}

void comm_broadcast_from(const comm *ranks, int source, void *data, size_t bytes) {
    const double began = machine_seconds();
    for (size_t done = 0; ranks->size > 1 && done < bytes; done += PIECE_BYTES)
        MPI_Bcast((char *)data + done, piece(bytes, done), MPI_BYTE, source, native(ranks));
    seconds_in_collectives += machine_seconds() - began;
}

void comm_broadcast(const comm *ranks, void *data, size_t bytes) {
    comm_broadcast_from(ranks, 0, data, bytes);
}

void comm_send(const comm *ranks, int target, const void *data, size_t bytes) {
    for (size_t done = 0; done < bytes; done += PIECE_BYTES)
        MPI_Send((const char *)data + done, piece(bytes, done), MPI_BYTE, target, ROW_TAG,
                 native(ranks));
}

void comm_receive(const comm *ranks, int source, void *data, size_t bytes) {
    for (size_t done = 0; done < bytes; done += PIECE_BYTES)
        MPI_Recv((char *)data + done, piece(bytes, done), MPI_BYTE, source, ROW_TAG, native(ranks),
                 MPI_STATUS_IGNORE);
}

int comm_sender(const comm *ranks, bool wait) {
    MPI_Status about;
    int found = 1;
    if (wait)
        MPI_Probe(MPI_ANY_SOURCE, ROW_TAG, native(ranks), &about);
    else /* the first probe may only fetch the message from the network */
        for (int tries = 0; tries == 0 || (tries == 1 && !found); tries++)
            MPI_Iprobe(MPI_ANY_SOURCE, ROW_TAG, native(ranks), &found, &about);
    return found ? about.MPI_SOURCE : -1;
}

static int rank_or_none(int rank) {
    return rank < 0 ? MPI_PROC_NULL : rank;
}

/* A scan gives the one before, and each rank then tells that one of itself. */
neighbours comm_neighbours(const comm *ranks, bool has_rows) {
    neighbours beside = {-1, -1};
    if (ranks->size == 1)
        return beside;
    int mine = has_rows ? ranks->rank : -1, before = -1, last;
    MPI_Exscan(&mine, &before, 1, MPI_INT, MPI_MAX, native(ranks));
    MPI_Allreduce(&mine, &last, 1, MPI_INT, MPI_MAX, native(ranks));
    if (!has_rows)
        return beside;
    beside.before = comm_is_root(ranks) ? -1 : before;
    MPI_Sendrecv(&mine, 1, MPI_INT, rank_or_none(beside.before), NEIGHBOUR_TAG, &beside.after, 1,
                 MPI_INT, mine == last ? MPI_PROC_NULL : MPI_ANY_SOURCE, NEIGHBOUR_TAG,
                 native(ranks), MPI_STATUS_IGNORE);
    return beside;
}

void comm_trade_ends(const comm *ranks, neighbours beside, size_t bytes, const void *first,
                     const void *last, void *before, void *after) {
    if (beside.before < 0 && beside.after < 0)
        return;
    const double began = machine_seconds();
    const int lower = rank_or_none(beside.before), upper = rank_or_none(beside.after);
    MPI_Sendrecv(last, (int)bytes, MPI_BYTE, upper, END_TAG, before, (int)bytes, MPI_BYTE, lower,
                 END_TAG, native(ranks), MPI_STATUS_IGNORE);
    MPI_Sendrecv(first, (int)bytes, MPI_BYTE, lower, END_TAG, after, (int)bytes, MPI_BYTE, upper,
                 END_TAG, native(ranks), MPI_STATUS_IGNORE);
    seconds_in_collectives += machine_seconds() - began;
}

shard comm_shard_of_counts(const comm *ranks, size_t count) {
    uint64_t through_here = count, total = count;
    if (ranks->size > 1)
        MPI_Scan(MPI_IN_PLACE, &through_here, 1, MPI_UINT64_T, MPI_SUM, native(ranks));
    comm_sum_integers(ranks, &total, 1);
    return (shard){.total = total, .first = through_here - count, .count = count};
}

status comm_first_failure(const comm *ranks, status mine, failure *error) {
    const int first = (int)comm_least(ranks, (uint64_t)(mine ? ranks->rank : ranks->size));
    if (first == ranks->size)
        return STATUS_OK;
    comm_broadcast_from(ranks, first, &mine, sizeof mine);
    comm_broadcast_from(ranks, first, error, sizeof *error);
    return mine;
}

status comm_check_memory(const comm *ranks, double bytes, const char *purpose, failure *error) {
    if (ranks->size > 1) {
        MPI_Comm node;
        MPI_Comm_split_type(native(ranks), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
        MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_DOUBLE, MPI_SUM, node);
        MPI_Comm_free(&node);
    }
    const double available = machine_memory();
    status result = STATUS_OK;
    if (bytes > available) {
        result = REFUSE(error, "%s needs %s of memory on a node that has %s", purpose,
                        text_bytes(bytes).text, text_bytes(available).text);
        failure_hint(error, "use more nodes, ask for more memory, or choose smaller sizes");
    }
    return comm_agree(ranks, result, error);
}

double comm_seconds(void) {
    return seconds_in_collectives;
}
