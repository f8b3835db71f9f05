/* A NumPy array. Each rank reads its own cells. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/numbers.h"
#include "io/formats/format.h"
#include "io/formats/npy_header.h"

enum { RUN_CELLS = 4096 };

static status open_array(const table_request *request, FILE **file, npy_header *header,
                         failure *error) {
    if (request->name)
        return REFUSE(error, "%s holds one array: leave out ':%s'", request->path, request->name);
    struct stat about;
    *file = fopen(request->path, "rb");
    if (!*file || fstat(fileno(*file), &about) != 0)
        return REFUSE(error, "cannot read %s: %s", request->path, strerror(errno));
    unsigned char start[NPY_HEADER_BYTES];
    const size_t length = fread(start, 1, min_size(sizeof start, (size_t)about.st_size), *file);
    return npy_parse_header(request->path, start, length, (uint64_t)about.st_size, header, error);
}

/* The file is a sequence of lines of `line_cells`, which are axis 0 of the window. */
static bool read_window(FILE *file, const npy_header *header, uint64_t line_cells, window mine) {
    const size_t bytes = header->type.bytes;
    unsigned char run[RUN_CELLS * sizeof(double)];
    for (size_t i = 0; i < mine.count[0] && mine.count[1] > 0; i++) {
        const uint64_t line = mine.first[0] + i;
        const uint64_t offset = header->data_offset + (line * line_cells + mine.first[1]) * bytes;
        const bool follows_on = i > 0 && mine.count[1] == line_cells;
        if (!follows_on && fseeko(file, (off_t)offset, SEEK_SET) != 0)
            return false;
        for (size_t done = 0; done < mine.count[1]; done += RUN_CELLS) {
            const size_t count = min_size(mine.count[1] - done, RUN_CELLS);
            if (fread(run, bytes, count, file) != count)
                return false;
            for (size_t k = 0; k < count; k++)
                *window_cell(&mine, line, mine.first[1] + done + k) =
                    raw_value(header->type, run, k);
        }
    }
    return true;
}

static status read_array(const table_request *request, FILE **file, table *out, failure *error) {
    npy_header header;
    TRY(comm_agree(request->ranks, open_array(request, file, &header, error), error));
    window mine;
    TRY(table_allocate(request, (stored_shape){.rows = header.rows, .columns = header.columns}, out,
                       &mine, error));
    const bool read = header.fortran_order
                          ? read_window(*file, &header, header.rows, window_flipped(mine))
                          : read_window(*file, &header, header.columns, mine);
    return comm_agree(request->ranks,
                      read ? STATUS_OK : REFUSE(error, "cannot read %s to its end", request->path),
                      error);
}

status read_npy(const table_request *request, table *out, failure *error) {
    FILE *file = NULL;
    const status result = read_array(request, &file, out, error);
    if (file)
        fclose(file);
    return result;
}
