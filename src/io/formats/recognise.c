/* Which reader a file needs, told by its first bytes. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/numbers.h"
#include "io/formats/format.h"

typedef struct {
    size_t offset, length;
    const char *magic;
    const char *what;
    table_reader *reader; /* null for a format that is refused, with `advice` */
    const char *advice;
} signature;

#define AT(offset, magic) (offset), sizeof(magic) - 1, (magic)
#define HDF5_MAGIC "\x89HDF\r\n\x1a\n"
#define FROM_SHEET "save the sheet as \"CSV UTF-8\""
#define FROM_R "export it from R with write.csv(x, \"table.csv\")"
#define AS_UTF8 "save it as UTF-8 (in Excel, \"CSV UTF-8\")"
#define UNPACK "unpack it, or compress it with gzip"

/* The first match counts. */
static const signature signatures[] = {
    {AT(0, "\x93NUMPY"), "a NumPy array", read_npy, NULL},
    {AT(124, "\0\1IM"), "a MATLAB file", read_mat5, NULL},
    {AT(124, "\1\0MI"), "a MATLAB file", read_mat5, NULL},
    {AT(0, "MATLAB 5.0 MAT-file"), "a MATLAB file", read_mat5, NULL},
    {AT(0, "MATLAB 7.3 MAT-file"), "a MATLAB file", read_mat73, NULL},
    {AT(124, "\0\2IM"), "a MATLAB file", read_mat73, NULL},
    {AT(0, HDF5_MAGIC), "an HDF5 file", read_hdf5, NULL},
    {AT(512, HDF5_MAGIC), "an HDF5 file", read_hdf5, NULL},
    {AT(1024, HDF5_MAGIC), "an HDF5 file", read_hdf5, NULL},
    {AT(2048, HDF5_MAGIC), "an HDF5 file", read_hdf5, NULL},
    {AT(4096, HDF5_MAGIC), "an HDF5 file", read_hdf5, NULL},
    {AT(0, "\xff\xfe\0\0"), "UTF-32 text", NULL, AS_UTF8},
    {AT(0, "\xff\xfe"), "UTF-16 text", NULL, AS_UTF8},
    {AT(0, "\xfe\xff"), "UTF-16 text", NULL, AS_UTF8},
    {AT(0, "PK\x03\x04"), "a zip archive, such as an Excel workbook (.xlsx) or a NumPy .npz", NULL,
     FROM_SHEET ", or the array with numpy.save"},
    {AT(0, "\xd0\xcf\x11\xe0"), "an Excel workbook (.xls)", NULL, FROM_SHEET},
    {AT(0, "X\n\0\0\0"), "an R data file (.rds)", NULL, FROM_R},
    {AT(0, "RDX2\n"), "an R workspace (.RData)", NULL, FROM_R},
    {AT(0, "RDX3\n"), "an R workspace (.RData)", NULL, FROM_R},
    {AT(0, "# Created by Octave"), "in Octave's text format", NULL, "save it with save -v7"},
    {AT(0, "PAR1\x15"), "a Parquet file", NULL, "export it with pandas' to_csv"},
    {AT(0, "ARROW1\0"), "a Feather file", NULL, "export it with pandas' to_csv"},
    {AT(0, "%%MatrixMarket"), "a Matrix Market file", NULL, "save it as .h5ad or .npy"},
    {AT(0, "version https://git-lfs"), "a Git LFS pointer", NULL, "fetch it with git lfs pull"},
    {AT(4, "1AY&SY"), "compressed with bzip2", NULL, UNPACK},
    {AT(0, "\xfd\x37zXZ"), "compressed with xz", NULL, UNPACK},
    {AT(0, "\x28\xb5\x2f\xfd"), "compressed with zstd", NULL, UNPACK},
    {AT(257, "ustar\0"), "a tar archive", NULL, "unpack it"},
    {AT(257, "ustar  \0"), "a tar archive", NULL, "unpack it"},
};

typedef struct {
    char bytes[4096 + 8]; /* after any gzip is undone */
    size_t length;
    bool gzipped;
} file_head;

static status read_head(const char *path, file_head *head, failure *error) {
    struct stat about;
    if (stat(path, &about) != 0)
        return REFUSE(error, "cannot read %s: %s", path, strerror(errno));
    if (S_ISDIR(about.st_mode))
        return REFUSE(error, "%s is a folder, not a file", path);
    if (!S_ISREG(about.st_mode))
        return REFUSE(error, "%s is a pipe or a device: save the table to a file first", path);
    if (about.st_size == 0)
        return REFUSE(error, "%s is empty", path);
    gzFile file = gzopen(path, "rb");
    if (!file)
        return REFUSE(error, "cannot read %s: %s", path, strerror(errno));
    const int length = gzread(file, head->bytes, sizeof head->bytes);
    head->length = length > 0 ? (size_t)length : 0; /* the text reader reports a broken gzip */
    head->gzipped = !gzdirect(file);
    gzclose(file);
    return STATUS_OK;
}

static const signature *find_signature(const file_head *head) {
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        const signature *known = &signatures[i];
        if (known->offset + known->length <= head->length &&
            memcmp(head->bytes + known->offset, known->magic, known->length) == 0)
            return known;
    }
    return NULL;
}

/* `row` is in `signatures`; one past their end means text. */
static status recognise(const char *path, size_t *row, failure *error) {
    file_head head;
    TRY(read_head(path, &head, error));
    const signature *known = find_signature(&head);
    if (known && !known->reader)
        return REFUSE(error, "%s is %s, which cannot be read: %s", path, known->what,
                      known->advice);
    if (known && head.gzipped)
        return REFUSE(error, "%s is %s inside gzip: unpack it with gunzip", path, known->what);
    *row = known ? (size_t)(known - signatures) : COUNT_OF(signatures);
    return STATUS_OK;
}

status format_choose(const table_request *request, table_reader **reader, failure *error) {
    const comm *ranks = request->ranks;
    size_t row = 0;
    TRY(comm_agree(ranks, comm_is_root(ranks) ? recognise(request->path, &row, error) : STATUS_OK,
                   error));
    comm_broadcast(ranks, &row, sizeof row);
    *reader = row < COUNT_OF(signatures) ? signatures[row].reader : read_text;
    if (*reader == read_text) /* which the root alone opens */
        return STATUS_OK;
    status seen = STATUS_OK;
    if (access(request->path, R_OK) != 0)
        seen = REFUSE(
            error, "rank %d cannot read %s (%s): it must be on a file system that all nodes share",
            ranks->rank, request->path, strerror(errno));
    return comm_agree(ranks, seen, error);
}
