#include "models/gp/latents/time/links.h"

enum { TIME, SEQUENCE, STAMP };

void links_trade_ends(const links *self, double *padded, size_t width) {
    comm_trade_ends(self->ranks, self->beside, width * sizeof *padded, padded + width,
                    padded + self->rows * width, padded, padded + (self->rows + 1) * width);
}

static void measure_gaps(links *self) {
    enum { COUNT, LOGARITHMS, SPAN, SUMS };
    double sums[SUMS] = {0};
    for (size_t n = 0; n < self->rows; n++)
        if (isfinite(self->gap[n])) {
            sums[COUNT]++;
            sums[LOGARITHMS] += log(self->gap[n]);
            sums[SPAN] += self->gap[n];
        }
    comm_sum(self->ranks, sums, SUMS);
    self->count = sums[COUNT];
    self->step = exp(sums[LOGARITHMS] / fmax(1, sums[COUNT]));
    self->span = sums[SPAN];
}

status links_open(const problem *job, pool *memory, links *out, failure *error) {
    const table *time = problem_table(job, TABLE_TIME),
                *sequence = problem_table(job, TABLE_SEQUENCE);
    const size_t rows = time->rows.count;
    *out = (links){.ranks = job->ranks,
                   .beside = comm_neighbours(job->ranks, rows > 0),
                   .rows = rows,
                   .gap = pool_doubles(memory, rows + 1, 1)};
    double *stamps = pool_doubles(memory, rows + 2, STAMP);
    TRY(comm_check_pool(job->ranks, memory, error));
    stamps[SEQUENCE] = stamps[(rows + 1) * STAMP + SEQUENCE] = NAN;
    for (size_t n = 0; n < rows; n++) {
        stamps[(n + 1) * STAMP + TIME] = time->values[n];
        stamps[(n + 1) * STAMP + SEQUENCE] = sequence->values[n];
    }
    links_trade_ends(out, stamps, STAMP);
    for (size_t n = 0; n <= rows; n++) {
        const double *before = stamps + n * STAMP, *here = before + STAMP;
        out->gap[n] = here[SEQUENCE] == before[SEQUENCE] ? here[TIME] - before[TIME] : INFINITY;
    }
    pool_give_back(memory, stamps);
    measure_gaps(out);
    return STATUS_OK;
}
