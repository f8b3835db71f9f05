/* A matrix in a MATLAB v5 file (save -v6 or -v7). Each rank reads its own entries of a dense one,
 * and keeps its own of a sparse one. */
#include <matio.h>
#include <string.h>

#include "base/limits.h"
#include "base/numbers.h"
#include "base/read_failure.h"
#include "io/formats/mat5_check.h"
#include "io/formats/mat5_choose.h"
#include "io/formats/raw_number.h"
#include "io/formats/trials.h"

typedef struct {
    const table_request *request;
    mat_t *file;
    mat5_findings findings;
    mat5_choice choice;
} mat_reading;

#if MATIO_VERSION >= 1527
typedef const char log_letter;
#else
typedef char log_letter;
#endif

static void stay_silent(int level, log_letter *message) {
    (void)level;
    (void)message;
}

static status open_variable(mat_reading *reading, failure *error) {
    const table_request *request = reading->request;
    Mat_LogInitFunc("ardent", stay_silent);
    reading->file = Mat_Open(request->path, MAT_ACC_RDONLY);
    if (!reading->file || Mat_GetVersion(reading->file) != MAT_FT_MAT5)
        return REFUSE(error, "%s is a damaged MATLAB file", request->path);
    TRY(mat5_choose(request, reading->file, &reading->choice, error));
    const matvar_t *variable = reading->choice.matrix;
    if (variable != reading->choice.variable && !reading->findings.fields_sound)
        return REFUSE(error,
                      "%s is a damaged MATLAB file: a struct does not hold what its header says",
                      request->path);
    const double entries = mat5_entries(variable);
    if (variable->class_type != MAT_C_SPARSE &&
        entries * (double)Mat_SizeOfClass((int)variable->class_type) > LIMIT_MAT5_BYTES)
        return REFUSE(error, "%s is past the limit of %s for a v5 variable: save it with -v7.3",
                      request->source, text_bytes(LIMIT_MAT5_BYTES).text);
    return STATUS_OK;
}

static raw_type native_type(bool real, bool is_signed, size_t bytes) {
    return (raw_type){.kind = real        ? RAW_FLOAT
                              : is_signed ? RAW_SIGNED
                                          : RAW_UNSIGNED,
                      .bytes = bytes,
                      .big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__};
}

static raw_type dense_type(const mat_reading *reading) {
    const enum matio_classes class = reading->choice.matrix->class_type;
    raw_type type = native_type(class == MAT_C_DOUBLE || class == MAT_C_SINGLE,
                                class == MAT_C_INT8 || class == MAT_C_INT16 ||
                                    class == MAT_C_INT32 || class == MAT_C_INT64,
                                Mat_SizeOfClass((int)class));
    type.wants_low_bits = reading->request->wants_low_bits;
    return type;
}

static bool read_run(const void *context, uint64_t first, size_t count, double *values) {
    const mat_reading *reading = context;
    matvar_t *matrix = reading->choice.matrix;
    return Mat_VarReadDataLinear(reading->file, matrix, values, (int)first, 1, (int)count) == 0 &&
           raw_to_doubles(dense_type(reading), values, count);
}

/* Asked for whole columns of an uncompressed variable, Mat_VarReadData ignores where they start. */
static bool read_columns(const mat_reading *reading, const window *mine, size_t first, size_t count,
                         double *values) {
    matvar_t *matrix = reading->choice.matrix;
    const size_t rows = mine->count[0];
    if (rows == matrix->dims[0])
        return read_run(reading, first * rows, count * rows, values);
    int start[] = {(int)mine->first[0], (int)first}, stride[] = {1, 1},
        edge[] = {(int)rows, (int)count};
    return Mat_VarReadData(reading->file, matrix, values, start, stride, edge) == 0 &&
           raw_to_doubles(dense_type(reading), values, count * rows);
}

/* Every call inflates the variable from its start, so the window is read in a few large parts. */
enum { DENSE_PARTS = 8 };

static bool read_dense(const mat_reading *reading, const window *mine, pool *scratch) {
    const size_t rows = mine->count[0], part = (mine->count[1] + DENSE_PARTS - 1) / DENSE_PARTS;
    double *values = pool_doubles(scratch, part, rows); /* column by column */
    for (size_t done = 0; values && rows > 0 && done < mine->count[1]; done += part) {
        const size_t columns = min_size(part, mine->count[1] - done);
        if (!read_columns(reading, mine, mine->first[1] + done, columns, values))
            return false;
        for (size_t i = 0; i < rows; i++)
            for (size_t j = 0; j < columns; j++)
                *window_entry(mine, mine->first[0] + i, mine->first[1] + done + j) =
                    values[j * rows + i];
    }
    return true;
}

enum { RUN_VALUES = 1 << 12 }; /* of a sparse matrix's values, converted at once */

static bool read_sparse(const mat_reading *reading, const window *mine) {
    matvar_t *variable = reading->choice.matrix;
    if (Mat_VarReadDataAll(reading->file, variable) != 0 || !variable->data)
        return false;
    const mat_sparse_t *matrix = variable->data;
    const enum matio_types stored = variable->data_type;
    const raw_type type = native_type(stored == MAT_T_DOUBLE || stored == MAT_T_SINGLE,
                                      stored == MAT_T_INT8 || stored == MAT_T_INT16 ||
                                          stored == MAT_T_INT32 || stored == MAT_T_INT64,
                                      Mat_SizeOf(stored));
    if (matrix->njc != variable->dims[1] + 1 || !matrix->jc || matrix->jc[0] != 0 ||
        type.bytes == 0 || type.bytes > sizeof(double))
        return false;
    double run[RUN_VALUES];
    for (size_t j = 0; j < variable->dims[1]; j++) {
        const size_t end = matrix->jc[j + 1];
        if (end < matrix->jc[j] || end > matrix->nir || end > matrix->ndata)
            return false;
        for (size_t k = matrix->jc[j]; k < end; k++) {
            if (k % RUN_VALUES == 0) {
                const size_t count = min_size(RUN_VALUES, matrix->ndata - k);
                memcpy(run, (const char *)matrix->data + k * type.bytes, count * type.bytes);
                if (!raw_to_doubles(type, run, count))
                    return false;
            }
            if (matrix->ir[k] >= variable->dims[0])
                return false;
            window_add_entry(mine, matrix->ir[k], j, run[k % RUN_VALUES]);
        }
    }
    return true;
}

static status agree_on_read(const mat_reading *reading, bool read, const pool *scratch,
                            failure *error) {
    const table_request *request = reading->request;
    const char *name = reading->choice.matrix->name;
    status result = pool_check(scratch, error);
    if (!read)
        result = REFUSE(error, "%s is a damaged MATLAB file: '%s' cannot be read", request->path,
                        name ? name : "");
    return comm_agree(request->ranks, unless_machine_failed(result, request->path, error), error);
}

/* A rank's entries may lie all through the variable. If that is compressed, more parts take less
 * memory and more time: a part is at most a rank's share, until there are MOST_PARTS. */
enum { MOST_PARTS = 32, PLAIN_RUN_VALUES = 1 << 14 };

static trial_array trials_in(const mat_reading *reading) {
    const matvar_t *matrix = reading->choice.matrix;
    const size_t ranks = (size_t)reading->request->ranks->size;
    const size_t parts = min_size(max_size(ranks, DENSE_PARTS), MOST_PARTS);
    const bool is_plain = reading->choice.variable->compression == MAT_COMPRESSION_NONE;
    return (trial_array){.extents = {matrix->dims[2], matrix->dims[1], matrix->dims[0]},
                         .is_reversed = true,
                         .most_chunks =
                             is_plain ? PLAIN_RUN_VALUES : (size_t)mat5_entries(matrix) / parts,
                         .read_run = read_run,
                         .context = reading};
}

static status read_variable(mat_reading *reading, pool *scratch, table *out, failure *error) {
    const table_request *request = reading->request;
    const comm *ranks = request->ranks;
    TRY(comm_agree(ranks,
                   comm_is_root(ranks) ? mat5_check(request->path, &reading->findings, error)
                                       : STATUS_OK,
                   error));
    comm_broadcast(ranks, &reading->findings, sizeof reading->findings);
    errno = 0; /* matio passes over a failed read */
    TRY(comm_agree(
        ranks, unless_machine_failed(open_variable(reading, error), request->path, error), error));

    const matvar_t *matrix = reading->choice.matrix;
    if (matrix->rank == AXES) {
        trial_reading trials;
        TRY(trials_allocate(request, trials_in(reading), out, &trials, error));
        errno = 0;
        return agree_on_read(reading, trials_fill(&trials, out), scratch, error);
    }
    const bool sparse = matrix->class_type == MAT_C_SPARSE;
    /* The header does not count the entries. Each takes an index and, as a rule, a double. */
    stored_shape shape = {.rows = matrix->dims[0],
                          .columns = matrix->dims[1],
                          .is_sparse = sparse,
                          .entries = (double)reading->findings.largest /
                                     (sizeof(uint32_t) + sizeof(double))};
    shape.scratch_bytes = sparse ? (double)reading->findings.largest
                                 : (double)shape.rows * (double)shape.columns * sizeof(double) /
                                       (DENSE_PARTS * ranks->size);
    window mine;
    TRY(table_allocate(request, shape, out, &mine, error));
    errno = 0;
    const bool read = sparse ? read_sparse(reading, &mine) : read_dense(reading, &mine, scratch);
    return agree_on_read(reading, read, scratch, error);
}

status read_mat5(const table_request *request, table *out, failure *error) {
    mat_reading reading = {.request = request};
    pool scratch = {0};
    const status result = read_variable(&reading, &scratch, out, error);
    pool_free(&scratch);
    Mat_VarFree(reading.choice.variable);
    if (reading.file)
        Mat_Close(reading.file);
    return result;
}
