/* A text file that appears whole or not at all: write to `stream`, then commit. Local. */
#pragma once

#include <stdio.h>

#include "io/files.h"

typedef struct {
    FILE *stream;
    file_path path;
} file_writer;

/* After a success, end with writer_commit or writer_discard. */
status writer_open(file_writer *out, const char *path, failure *error);

/* Brings the draft up to date. Fails if any write did, and the writer is then still to be ended. */
status writer_flush(file_writer *out, failure *error);

/* Fails if any write to the stream did; `path` then keeps what it held. */
status writer_commit(file_writer *out, failure *error);
void writer_discard(file_writer *out);
