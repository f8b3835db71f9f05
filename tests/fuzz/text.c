/* Both passes of the text reader, plain and transposed. What the first counts, the second must
 * deliver. */
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "io/formats/text_rows.h"

static status read_through(const table_request *request, record_reader *reader, pool *memory,
                           failure *error) {
    text_layout layout;
    row_stream stream;
    TRY(layout_find(request, reader, &layout, memory, error));
    TRY(rows_begin(&layout, reader, &stream, error));
    text_piece piece = piece_take(layout.shape, request->transpose, memory);
    TRY(pool_check(memory, error));
    uint64_t rows = 0;
    do {
        TRY(rows_convert(&stream, &piece, error));
        rows += piece.holds.rows;
        for (size_t i = 0; i < piece.holds.rows * layout.shape.columns; i++)
            assert(!isinf(piece.values[i]));
    } while (piece.holds.rows > 0 || piece.holds.is_label_row);
    assert(rows == layout.shape.rows);
    return STATUS_OK;
}

static bool says_changed(const failure *error, const char *path) {
    return strcmp(error->message + strlen(path), " changed while it was being read") == 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const int file = memfd_create("table", 0);
    const ssize_t written = write(file, data, size);
    assert(written == (ssize_t)size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    for (int transpose = 0; transpose < 2; transpose++) {
        const table_request request = {.source = path, .path = path, .transpose = transpose};
        record_reader *reader = NULL;
        pool memory = {0};
        failure error;
        status result = records_open(path, &reader, &error);
        if (result == STATUS_OK)
            result = read_through(&request, reader, &memory, &error);
        assert(result == STATUS_OK || (result == STATUS_BAD_INPUT && !says_changed(&error, path)));
        records_close(reader);
        pool_free(&memory);
    }
    close(file);
    return 0;
}
