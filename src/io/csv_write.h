/* A CSV file (RFC 4180, decimal points) that appears whole or not at all. Local. */
#pragma once

#include "io/writer.h"

typedef struct {
    file_writer out;
    bool inside_row;
} csv_file;

/* After a success, end with csv_commit or csv_discard. */
status csv_open(csv_file *file, const char *path, failure *error);

/* Quoted. Text that a spreadsheet would run as a formula gets a leading apostrophe. */
void csv_text(csv_file *file, const char *text);

/* The text without the apostrophe that csv_text would have put before it. */
const char *csv_unguarded(const char *text);

/* Reads back as the same double. NaN is an empty entry. */
void csv_number(csv_file *file, double value);

void csv_end_row(csv_file *file);

/* Fails if any write did; `path` then keeps what it held. */
status csv_commit(csv_file *file, failure *error);
void csv_discard(csv_file *file);
