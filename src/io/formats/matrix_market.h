/* A Matrix Market file, plain or in gzip, which the root alone reads. */
#pragma once

#include "io/formats/format.h"
#include "io/formats/text_records.h"

typedef struct {
    uint64_t rows, columns, entries;
    bool coordinates; /* each entry has its row and column; else they run down the columns */
    bool pattern;     /* entries have no value, and stand for 1 */
    int mirror;       /* 1 or -1: an entry stands for its mirror image too, times this; or 0 */
} market_header;

typedef struct {
    const comm *ranks;
    const char *path;      /* borrowed; needed on the root */
    record_reader *reader; /* on the root */
    market_header header;
} market_file;

/* Of all the entries, with their mirror images. Local. */
static inline double market_entries(const market_header *header) {
    return (double)header->entries * (header->mirror ? 2 : 1);
}

/* Both collective. Call market_close whatever the status. */
status market_open(const comm *ranks, const char *path, market_file *file, failure *error);
status market_read(const market_file *file, const window *mine, failure *error);
void market_close(market_file *file);
