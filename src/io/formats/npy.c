/* A NumPy array. Each rank reads its own cells. */
#include <stdio.h>
#include <sys/stat.h>

#include "base/numbers.h"
#include "base/read_failure.h"
#include "io/formats/format.h"
#include "io/formats/npy_header.h"

enum { RUN_CELLS = 1 << 14 };

static status open_array(const table_request *request, FILE **file, npy_header *header,
                         failure *error) {
    if (request->name)
        return refuse_name_of_only_table(request, error);
    struct stat about;
    *file = fopen(request->path, "rb");
    if (!*file || fstat(fileno(*file), &about) != 0)
        return read_failure(request->path, errno, error);
    unsigned char start[NPY_HEADER_BYTES];
    errno = 0;
    const size_t length = fread(start, 1, min_size(sizeof start, (size_t)about.st_size), *file);
    TRY(unless_machine_failed(STATUS_OK, request->path, error));
    return npy_parse_header(request->path, start, length, (uint64_t)about.st_size, header, error);
}

/* The file is a sequence of lines of `line_cells`, which are axis 0 of the window. A run is several
 * whole lines, or else part of one. */
static bool read_window(FILE *file, const npy_header *header, uint64_t line_cells, window mine) {
    const size_t bytes = header->type.bytes, width = min_size(mine.count[1], RUN_CELLS);
    const size_t height = width == line_cells ? RUN_CELLS / width : 1;
    double run[RUN_CELLS];
    for (size_t i = 0; i < mine.count[0]; i += height) {
        for (size_t j = 0; j < mine.count[1]; j += width) {
            const uint64_t line = mine.first[0] + i, column = mine.first[1] + j;
            const size_t lines = min_size(height, mine.count[0] - i);
            const size_t cells = min_size(width, mine.count[1] - j);
            if (fseeko(file, (off_t)(header->data_offset + (line * line_cells + column) * bytes),
                       SEEK_SET) != 0 ||
                fread(run, bytes, lines * cells, file) != lines * cells ||
                !raw_to_doubles(header->type, run, lines * cells))
                return false;
            for (size_t a = 0; a < lines; a++)
                for (size_t b = 0; b < cells; b++)
                    *window_cell(&mine, line + a, column + b) = run[a * cells + b];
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
    errno = 0;
    const bool read = header.fortran_order
                          ? read_window(*file, &header, header.rows, window_flipped(mine))
                          : read_window(*file, &header, header.columns, mine);
    const status result =
        read ? STATUS_OK : REFUSE(error, "cannot read %s to its end", request->path);
    return comm_agree(request->ranks, unless_machine_failed(result, request->path, error), error);
}

status read_npy(const table_request *request, table *out, failure *error) {
    FILE *file = NULL;
    const status result = read_array(request, &file, out, error);
    if (file)
        fclose(file);
    return result;
}
