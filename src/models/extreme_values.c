/* Each column is peeled: its furthest entries are set aside for as long as they are few and hold
 * much of what variance is left. They are extreme values if a wide gap then parts them from the
 * rest. A long tail has no such gap. */
#include "models/extreme_values.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/numbers.h"
#include "models/moments.h"

enum { MOST_LAYERS = 4, LEAST_UNCODED = 10 /* entries beside a code */ };

#define TWO_ENDS 0.5

#define MOST_EXTREME 0.1  /* of a column's entries */
#define LEAST_SPREADS 3.0 /* from the mean, for an entry to be set aside */
#define LEAST_SHARE \
    0.25 /* of a column's variance in a layer, and of the table's in its extreme values */
#define LEAST_GAP 3.0    /* an extreme value lies so many times further out than any of the rest */
#define GLARING_GAP 30.0 /* with such a gap it counts even in a column that matters little */

typedef struct {
    const comm *ranks;
    const table *rows;
    moments whole, kept;     /* of all entries, and of those within the limits */
    double *variance;        /* [D]: before the last layer was set aside */
    double *nearness;        /* [D]: 1 / the distance of the nearest entry outside the limits */
    double *gap;             /* [D]: of the deepest layer that had one; else 0 */
    bool *is_peeling;        /* [D] */
    trimmed_column *columns; /* [D] */
} peeling;

static double furthest(const moments *of, size_t d) {
    return fmax(of->most[d] - of->mean[d], of->mean[d] - of->least[d]);
}

/* False if no column has a layer to lose. */
static bool narrow_limits(const peeling *it, const moments *now) {
    bool any = false;
    for (size_t d = 0; d < it->rows->columns; d++) {
        const double limit = fmax(LEAST_SPREADS * now->spread[d], furthest(now, d) / LEAST_GAP);
        it->is_peeling[d] &= now->spread[d] > 0 && furthest(now, d) > limit;
        it->variance[d] = square(now->spread[d]);
        if (it->is_peeling[d]) {
            it->kept.low[d] = fmax(it->kept.low[d], now->mean[d] - limit);
            it->kept.high[d] = fmin(it->kept.high[d], now->mean[d] + limit);
            any = true;
        }
    }
    return any;
}

static void add_nearness(const peeling *it, size_t d, double entry) {
    if (entry < it->kept.low[d] || entry > it->kept.high[d])
        it->nearness[d] = fmax(it->nearness[d], 1 / fabs(entry - it->kept.mean[d]));
}

static void measure_nearness(const peeling *it) {
    const size_t D = it->rows->columns;
    for (size_t d = 0; d < D; d++) {
        it->nearness[d] = 0;
        if (it->whole.absent[d] > 0)
            add_nearness(it, d, 0);
    }
    for (size_t n = 0; n < it->rows->rows.count; n++) {
        const held_entries row = table_held_entries(it->rows, n);
        for (size_t i = 0; i < row.count; i++)
            add_nearness(it, held_column(row, i), row.values[i]);
    }
    comm_max(it->ranks, it->nearness, D);
}

static void classify_layer(const peeling *it) {
    const moments *kept = &it->kept;
    bool any = false;
    for (size_t d = 0; d < it->rows->columns; d++) {
        it->is_peeling[d] &= kept->spread[d] > 0 &&
                             kept->count[d] >= (1 - MOST_EXTREME) * it->whole.count[d] &&
                             square(kept->spread[d]) <= (1 - LEAST_SHARE) * it->variance[d];
        any |= it->is_peeling[d];
    }
    if (!any)
        return;
    measure_nearness(it);
    for (size_t d = 0; d < it->rows->columns; d++) {
        const double gap = it->is_peeling[d] ? 1 / (it->nearness[d] * furthest(kept, d)) : 0;
        if (gap >= LEAST_GAP) {
            it->gap[d] = fmax(it->gap[d], gap);
            it->columns[d] =
                (trimmed_column){kept->least[d], kept->most[d], kept->mean[d], kept->spread[d]};
        }
    }
}

static trimmed_column all_of(const moments *whole, size_t d) {
    return (trimmed_column){-INFINITY, INFINITY, whole->mean[d], whole->spread[d]};
}

/* Only then can a code dwarf the rest: the variance is nearly the most that the range allows. */
static bool has_two_ends(const moments *of, size_t d) {
    return square(of->spread[d]) >
           TWO_ENDS * (of->most[d] - of->mean[d]) * (of->mean[d] - of->least[d]);
}

/* A code can fill too much of a column to be peeled. It is one value, at the far end, and its gap
 * is glaring. */
static void find_codes(const peeling *it) {
    const moments *whole = &it->whole, *kept = &it->kept;
    bool any = false;
    for (size_t d = 0; d < it->rows->columns; d++) {
        const bool is_low = whole->mean[d] - whole->least[d] > whole->most[d] - whole->mean[d];
        any |= it->is_peeling[d] = it->gap[d] == 0 && has_two_ends(whole, d);
        kept->low[d] = is_low ? nextafter(whole->least[d], INFINITY) : -INFINITY;
        kept->high[d] = is_low ? INFINITY : nextafter(whole->most[d], -INFINITY);
    }
    if (!any)
        return;
    moments_measure(it->ranks, it->rows, kept);
    for (size_t d = 0; d < it->rows->columns; d++) {
        const double code = isinf(kept->low[d]) ? whole->most[d] : whole->least[d],
                     gap = fabs(code - kept->mean[d]) / furthest(kept, d);
        if (it->is_peeling[d] && kept->spread[d] > 0 && kept->count[d] >= LEAST_UNCODED &&
            gap >= GLARING_GAP) {
            it->gap[d] = gap;
            it->columns[d] =
                (trimmed_column){kept->least[d], kept->most[d], kept->mean[d], kept->spread[d]};
        }
    }
}

static void peel(const peeling *it) {
    moments_measure(it->ranks, it->rows, &it->whole);
    for (size_t d = 0; d < it->rows->columns; d++) {
        it->is_peeling[d] = true;
        it->columns[d] = all_of(&it->whole, d);
    }
    for (int layer = 0; layer < MOST_LAYERS && narrow_limits(it, layer ? &it->kept : &it->whole);
         layer++) {
        moments_measure(it->ranks, it->rows, &it->kept);
        classify_layer(it);
    }
    find_codes(it);
}

/* In a wide table of counts some rare column always has a gap by chance, and does no harm. So
 * unless the gap is glaring, the extreme values must matter to the table as a whole. False if none
 * is left. */
static bool keep_harmful(const peeling *it, column_weighing weighing) {
    double extremes = 0, total = 0;
    for (size_t d = 0; d < it->rows->columns; d++) {
        const double variance = square(it->whole.spread[d]),
                     weight = weighing == WEIGH_AS_THEY_ARE || variance == 0 ? 1 : 1 / variance;
        extremes += weight * (variance - square(it->columns[d].spread));
        total += weight * variance;
    }
    const bool matter = weighing == WEIGH_EACH_ALONE || extremes >= LEAST_SHARE * total;
    bool any = false;
    for (size_t d = 0; d < it->rows->columns; d++)
        if (it->gap[d] >= (matter ? LEAST_GAP : GLARING_GAP))
            any = true;
        else
            it->columns[d] = all_of(&it->whole, d);
    return any;
}

/* The row whose extreme values lie furthest out, in spreads of the rest. */
typedef struct {
    double distance, value;
    size_t column, entries;
    phrase name;
} extreme_row;

static void classify_entry(const extreme_values *found, size_t d, double entry, extreme_row *row) {
    if (!extremes_include(found, d, entry))
        return;
    const double distance = fabs(entry - found->columns[d].mean) / found->columns[d].spread;
    row->entries++;
    if (distance > row->distance)
        *row = (extreme_row){
            .distance = distance, .value = entry, .column = d, .entries = row->entries};
}

/* A sparse table holds no zeros, but one can be extreme in a column that is otherwise full. */
static extreme_row classifier_find_outliers(const table *rows, const extreme_values *found,
                                            size_t n) {
    const held_entries held = table_held_entries(rows, n);
    extreme_row row = {0};
    for (size_t i = 0; i < held.count; i++)
        classify_entry(found, held_column(held, i), held.values[i], &row);
    for (size_t i = 0; table_is_sparse(rows) && i < found->extreme_zero_count; i++)
        if (table_entry(rows, n, found->extreme_zeros[i]) == 0)
            classify_entry(found, found->extreme_zeros[i], 0, &row);
    return row;
}

bool extremes_in_row(const extreme_values *found, const table *rows, size_t row) {
    return extremes_any(found) && classifier_find_outliers(rows, found, row).entries > 0;
}

static void describe(const comm *ranks, const table *rows, extreme_values *found) {
    enum { ENTRIES, ROWS, COUNTS };
    uint64_t counts[COUNTS] = {0};
    extreme_row worst = {0};
    for (size_t n = 0; n < rows->rows.count; n++) {
        const extreme_row row = classifier_find_outliers(rows, found, n);
        counts[ENTRIES] += row.entries;
        counts[ROWS] += row.entries > 0;
        if (row.distance > worst.distance) {
            worst = row;
            worst.name = table_row_name(rows, n);
        }
    }
    double distance = worst.distance;
    comm_max(ranks, &distance, 1);
    comm_sum_integers(ranks, counts, COUNTS);
    const uint64_t owner =
        comm_least(ranks, worst.distance == distance ? (uint64_t)ranks->rank : UINT64_MAX);
    comm_broadcast_from(ranks, (int)owner, &worst, sizeof worst);
    char others[128] = "";
    if (counts[ENTRIES] > 1)
        snprintf(others, sizeof others,
                 " It is the worst of %" PRIu64 " such entries, in %" PRIu64 " row%s.",
                 counts[ENTRIES], counts[ROWS], text_plural(counts[ROWS]));
    snprintf(found->warning, sizeof found->warning,
             "%.400s: row %s, column %s is %.6g, but the column's other entries lie from %.6g to "
             "%.6g.%s "
             "An extreme value can rule the fit: if it is wrong, or a code for a missing one, "
             "correct it or "
             "leave it out.",
             rows->source, worst.name.text,
             text_name_or_number(&rows->column_names, worst.column).text, worst.value,
             found->columns[worst.column].least, found->columns[worst.column].most, others);
}

status extremes_find(const comm *ranks, const table *rows, column_weighing weighing, pool *memory,
                     extreme_values *out, failure *error) {
    const size_t D = rows->columns;
    pool scratch = {0};
    const peeling it = {.ranks = ranks,
                        .rows = rows,
                        .whole = moments_create(D, &scratch),
                        .kept = moments_create(D, &scratch),
                        .variance = pool_doubles(&scratch, D, 1),
                        .nearness = pool_doubles(&scratch, D, 1),
                        .gap = pool_doubles(&scratch, D, 1),
                        .is_peeling = pool_take(&scratch, D, sizeof(bool)),
                        .columns = pool_take(memory, D, sizeof(trimmed_column))};
    *out = (extreme_values){.extreme_zeros = pool_take(memory, D, sizeof(size_t))};
    const status result = comm_check_pool(ranks, memory->failed ? memory : &scratch, error);
    if (result == STATUS_OK) {
        peel(&it);
        out->columns = keep_harmful(&it, weighing) ? it.columns : NULL;
        for (size_t d = 0; d < D; d++)
            if (extremes_include(out, d, 0))
                out->extreme_zeros[out->extreme_zero_count++] = d;
    }
    if (extremes_any(out))
        describe(ranks, rows, out);
    pool_free(&scratch);
    return result;
}
