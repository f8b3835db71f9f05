#include "io/formats/entries.h"

#include <sys/mman.h>

#include "base/machine.h"
#include "base/numbers.h"
#include "io/sparse.h"

enum { LEAST_BAND_BITS = 8, WORD_BITS = 64 };

void entries_open(entry_store *store, size_t rows, size_t columns) {
    *store = (entry_store){.rows = rows,
                           .columns = columns,
                           .band_bits = LEAST_BAND_BITS,
                           .most_bytes = machine_memory(),
                           .is_open = true};
    while (rows >> store->band_bits >= MOST_BANDS)
        store->band_bits++;
}

/* Chunks are mapped, because malloc may keep freed memory from the system. */
entry_chunk *entries_extend(entry_store *store, size_t band) {
    if (store->failed)
        return NULL;
    store->bytes += sizeof(entry_chunk);
    entry_chunk *chunk =
        store->bytes > store->most_bytes
            ? MAP_FAILED
            : mmap(NULL, sizeof *chunk, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    store->failed = chunk == MAP_FAILED;
    if (store->failed)
        return NULL;
    *(store->last[band] ? &store->last[band]->next : &store->first[band]) = chunk;
    return store->last[band] = chunk;
}

static void drop_first_chunk(entry_store *store, size_t band) {
    entry_chunk *chunk = store->first[band];
    store->first[band] = chunk->next;
    munmap(chunk, sizeof *chunk);
}

void entries_free(entry_store *store) {
    for (size_t band = 0; band < MOST_BANDS; band++)
        while (store->first[band])
            drop_first_chunk(store, band);
    *store = (entry_store){0};
}

/* One row, spread out. All of it is 0 between rows. */
typedef struct {
    double *values;    /* [columns] */
    uint64_t *touched; /* a bit for each entry */
    uint64_t *groups;  /* a bit for each word of `touched` */
    size_t group_words;
} spread_row;

static size_t words_for(size_t bits) {
    return (bits + WORD_BITS - 1) / WORD_BITS;
}

static void set_bit(uint64_t *words, size_t bit) {
    words[bit / WORD_BITS] |= (uint64_t)1 << bit % WORD_BITS;
}

static size_t take_lowest_bit(uint64_t *words, size_t word) {
    const size_t bit = (size_t)__builtin_ctzll(words[word]);
    words[word] &= words[word] - 1;
    return word * WORD_BITS + bit;
}

/* Rewrites the entries [begin, end) in order from `kept` <= begin, and gives their new end. */
static size_t tidy_row(const spread_row *row, const sparse_storage *out, size_t begin, size_t end,
                       size_t kept) {
    for (size_t i = begin; i < end; i++) {
        row->values[out->columns[i]] += out->values[i];
        set_bit(row->touched, out->columns[i]);
        set_bit(row->groups, out->columns[i] / WORD_BITS);
    }
    for (size_t group = 0; begin < end && group < row->group_words; group++)
        while (row->groups[group]) {
            const size_t word = take_lowest_bit(row->groups, group);
            while (row->touched[word]) {
                const size_t column = take_lowest_bit(row->touched, word);
                out->columns[kept] = (uint32_t)column;
                out->values[kept] = row->values[column];
                kept += row->values[column] != 0;
                row->values[column] = 0;
            }
        }
    return kept;
}

/* A counting sort by row, which goes on from where the band before ended. */
static void sort_band(entry_store *store, size_t band, const spread_row *row,
                      const sparse_storage *out) {
    const size_t first = band << store->band_bits,
                 rows = min_size((size_t)1 << store->band_bits, store->rows - first);
    const size_t origin = out->starts[first];
    size_t *ends = out->starts + first + 1;
    for (const entry_chunk *chunk = store->first[band]; chunk; chunk = chunk->next)
        for (size_t i = 0; i < chunk->count; i++)
            ends[chunk->entries[i].row]++;
    for (size_t n = 0, begin = origin; n < rows; n++) {
        const size_t count = ends[n];
        ends[n] = begin;
        begin += count;
    }
    for (; store->first[band]; drop_first_chunk(store, band))
        for (size_t i = 0; i < store->first[band]->count; i++) {
            const waiting_entry entry = store->first[band]->entries[i];
            const size_t at = ends[entry.row]++;
            out->columns[at] = entry.column;
            out->values[at] = entry.value;
        }
    for (size_t n = 0, begin = origin, kept = origin; n < rows; n++) {
        const size_t end = ends[n];
        ends[n] = kept = tidy_row(row, out, begin, end, kept);
        begin = end;
    }
}

static status sort_bands(entry_store *store, pool *scratch, table *out, failure *error) {
    size_t count = 0;
    for (size_t band = 0; band < MOST_BANDS; band++)
        for (const entry_chunk *chunk = store->first[band]; chunk; chunk = chunk->next)
            count += chunk->count;
    const size_t words = words_for(store->columns);
    const spread_row row = {.values = pool_doubles(scratch, store->columns, 1),
                            .touched = pool_take(scratch, words, sizeof(uint64_t)),
                            .groups = pool_take(scratch, words_for(words), sizeof(uint64_t)),
                            .group_words = words_for(words)};
    out->stored = sparse_storage_take(&out->memory, store->rows, count);
    TRY(pool_check(scratch, error));
    TRY(pool_check(&out->memory, error));
    for (size_t band = 0; band << store->band_bits < store->rows; band++)
        sort_band(store, band, &row, &out->stored);
    return STATUS_OK;
}

status entries_finish(entry_store *store, table *out, failure *error) {
    if (store->failed)
        return FAIL(error, "out of memory: the entries of %s need more than %s on one rank",
                    out->source, text_bytes(store->bytes).text);
    pool scratch = {0};
    const status result = sort_bands(store, &scratch, out, error);
    pool_free(&scratch);
    return result;
}
