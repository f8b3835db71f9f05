/* Which reader a file needs, told by its first bytes. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/numbers.h"
#include "base/read_failure.h"
#include "io/formats/format.h"
#include "io/formats/tenx.h"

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
#define TO_NETCDF4 "convert it with nccopy -k nc4"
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
    {AT(0, "%%MatrixMarket"), "a Matrix Market file", read_matrix_market, NULL},
    {AT(0, "\xef\xbb\xbf%%MatrixMarket"), "a Matrix Market file", read_matrix_market, NULL},
    {AT(0, "CDF\1"), "a classic netCDF file", NULL, TO_NETCDF4},
    {AT(0, "CDF\2"), "a classic netCDF file", NULL, TO_NETCDF4},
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
    {AT(0, "version https://git-lfs"), "a Git LFS pointer", NULL, "fetch it with git lfs pull"},
    {AT(4, "1AY&SY"), "compressed with bzip2", NULL, UNPACK},
    {AT(0, "\xfd\x37zXZ"), "compressed with xz", NULL, UNPACK},
    {AT(0, "\x28\xb5\x2f\xfd"), "compressed with zstd", NULL, UNPACK},
    {AT(257, "ustar\0"), "a tar archive", NULL, "unpack it"},
    {AT(257, "ustar  \0"), "a tar archive", NULL, "unpack it"},
};

/* Every rank runs the same program, so the root can name a reader by its place here. Those before
 * TEXT_READERS read text, plain or in gzip, on the root alone. */
static table_reader *const readers[] = {read_text, read_matrix_market, read_tenx_folder, read_npy,
                                        read_mat5, read_mat73,         read_hdf5};
enum { TEXT_READERS = 3 };

static size_t place_of(table_reader *reader) {
    size_t place = 0;
    while (place + 1 < COUNT_OF(readers) && readers[place] != reader)
        place++;
    return place;
}

typedef struct {
    char bytes[512]; /* after any gzip is undone */
    size_t length;
    bool gzipped;
} file_head;

static status read_head(const char *path, file_head *head, failure *error) {
    errno = 0;
    gzFile file = gzopen(path, "rb");
    if (!file)
        return read_failure(path, errno, error);
    const int length = gzread(file, head->bytes, sizeof head->bytes);
    const status result = unless_machine_failed(STATUS_OK, path, error);
    head->length = length > 0 ? (size_t)length : 0; /* the text reader reports a broken gzip */
    head->gzipped = !gzdirect(file);
    gzclose(file);
    return result;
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

/* An HDF5 file may start with a user block, of any content and of 512 bytes times a power of 2. */
static status find_hdf5_after_user_block(const char *path, bool *found, failure *error) {
    errno = 0;
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return read_failure(path, errno, error);
    char magic[sizeof HDF5_MAGIC - 1];
    for (off_t at = 512; !*found && pread(file, magic, sizeof magic, at) == sizeof magic; at *= 2)
        *found = memcmp(magic, HDF5_MAGIC, sizeof magic) == 0;
    const status result = unless_machine_failed(STATUS_OK, path, error);
    close(file);
    return result;
}

static status recognise_file(const char *path, table_reader **reader, failure *error) {
    file_head head;
    TRY(read_head(path, &head, error));
    const signature *known = find_signature(&head);
    bool is_hdf5 = false;
    if (!known || !known->reader)
        TRY(find_hdf5_after_user_block(path, &is_hdf5, error));
    *reader = is_hdf5 ? read_hdf5 : known ? known->reader : read_text;
    if (is_hdf5 || !known)
        return STATUS_OK;
    if (!known->reader)
        return REFUSE(error, "%s is %s, which cannot be read: %s", path, known->what,
                      known->advice);
    if (head.gzipped && place_of(known->reader) >= TEXT_READERS)
        return REFUSE(error, "%s is %s inside gzip: unpack it with gunzip", path, known->what);
    return STATUS_OK;
}

static status recognise(const char *path, table_reader **reader, failure *error) {
    struct stat about;
    if (stat(path, &about) != 0)
        return read_failure(path, errno, error);
    if (S_ISDIR(about.st_mode)) {
        *reader = read_tenx_folder;
        return STATUS_OK;
    }
    if (!S_ISREG(about.st_mode))
        return REFUSE(error, "%s is a pipe or a device: save the table to a file first", path);
    if (about.st_size == 0)
        return REFUSE(error, "%s is empty", path);
    TRY(recognise_file(path, reader, error));
    if (*reader == read_matrix_market && tenx_has_names_beside(path))
        *reader = read_tenx_folder;
    return STATUS_OK;
}

static status check_visible(const table_request *request, failure *error) {
    if (access(request->path, R_OK) == 0)
        return STATUS_OK;
    if (blames_machine(errno))
        return read_failure(request->path, errno, error);
    return REFUSE(error,
                  "rank %d cannot read %s (%s): it must be on a file system that all nodes share",
                  request->ranks->rank, request->path, strerror(errno));
}

status format_choose(const table_request *request, table_reader **reader, failure *error) {
    const comm *ranks = request->ranks;
    TRY(comm_agree(ranks, comm_is_root(ranks) ? recognise(request->path, reader, error) : STATUS_OK,
                   error));
    size_t place = comm_is_root(ranks) ? place_of(*reader) : 0;
    comm_broadcast(ranks, &place, sizeof place);
    *reader = readers[place];
    return place < TEXT_READERS ? STATUS_OK
                                : comm_agree(ranks, check_visible(request, error), error);
}
