/* A variable of a MATLAB v5 file (save -v6 or -v7). Each rank reads its own cells of a dense one,
 * and keeps its own of a sparse one. */
#include <matio.h>
#include <string.h>

#include "base/numbers.h"
#include "io/formats/catalogue.h"
#include "io/formats/format.h"
#include "io/formats/mat5_check.h"
#include "io/formats/raw_number.h"

typedef struct {
    const table_request *request;
    mat_t *file;
    matvar_t *variable;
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

/* The nameless variable is where MATLAB keeps the insides of its objects. */
static const char *why_no_table(const matvar_t *variable) {
    if (variable->class_type == MAT_C_CHAR)
        return "is text";
    if (variable->class_type == MAT_C_CELL)
        return "is a cell array";
    if (variable->class_type == MAT_C_STRUCT)
        return "is a struct";
    if (variable->class_type < MAT_C_SPARSE || variable->class_type > MAT_C_UINT64 ||
        !variable->name || !*variable->name)
        return "is an object";
    if (variable->isComplex)
        return "is complex";
    return variable->rank == 2 ? NULL : "has more than two dimensions";
}

/* Keeps the named variable, or else the only table. As in HDF5, a scalar is not counted. */
static status choose_variable(mat_reading *reading, failure *error) {
    const table_request *request = reading->request;
    catalogue tables = {0};
    for (matvar_t *next; (next = Mat_VarReadNextInfo(reading->file));) {
        const bool is_table = !why_no_table(next) && next->dims[0] * next->dims[1] > 1;
        if (is_table)
            catalogue_add(&tables, next->name, next->dims[0], next->dims[1]);
        const bool wanted =
            request->name ? next->name && strcmp(next->name, request->name) == 0 : is_table;
        if (wanted && !reading->variable)
            reading->variable = next;
        else
            Mat_VarFree(next);
    }
    if (!request->name && reading->variable)
        return catalogue_expect_one(&tables, request->path, error);
    if (request->name && !reading->variable) {
        catalogue_describe_absent(&tables, request->path, request->name, error);
        return STATUS_BAD_INPUT;
    }
    const char *fault = request->name ? why_no_table(reading->variable) : NULL;
    if (request->name && !fault)
        return STATUS_OK;
    if (fault)
        failure_describe(error, "%s %s, not a matrix of real numbers", request->source, fault);
    else
        failure_describe(error, "%s holds no matrix of real numbers", request->path);
    failure_hint(
        error, "save a plain matrix: Y = table2array(T), or Y = s.field; then save('y.mat', 'Y')");
    return STATUS_BAD_INPUT;
}

static status open_variable(mat_reading *reading, failure *error) {
    const table_request *request = reading->request;
    Mat_LogInitFunc("ardent", stay_silent);
    reading->file = Mat_Open(request->path, MAT_ACC_RDONLY);
    if (!reading->file || Mat_GetVersion(reading->file) != MAT_FT_MAT5)
        return REFUSE(error, "%s is a damaged MATLAB file", request->path);
    TRY(choose_variable(reading, error));
    const matvar_t *variable = reading->variable;
    const double cells = (double)variable->dims[0] * (double)variable->dims[1];
    if (variable->class_type != MAT_C_SPARSE &&
        cells * (double)Mat_SizeOfClass((int)variable->class_type) > LIMIT_MAT5_BYTES)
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

/* Asked for whole columns of an uncompressed variable, Mat_VarReadData ignores where they start. */
static bool read_columns(const mat_reading *reading, const window *mine, size_t first, size_t count,
                         void *cells) {
    const size_t rows = mine->count[0];
    if (rows == reading->variable->dims[0])
        return Mat_VarReadDataLinear(reading->file, reading->variable, cells, (int)(first * rows),
                                     1, (int)(count * rows)) == 0;
    int start[] = {(int)mine->first[0], (int)first}, stride[] = {1, 1},
        edge[] = {(int)rows, (int)count};
    return Mat_VarReadData(reading->file, reading->variable, cells, start, stride, edge) == 0;
}

/* Every call inflates the variable from its start, so the window is read in a few large parts. */
enum { DENSE_PARTS = 8 };

static bool read_dense(const mat_reading *reading, const window *mine, pool *scratch) {
    const enum matio_classes class = reading->variable->class_type;
    const raw_type type = native_type(class == MAT_C_DOUBLE || class == MAT_C_SINGLE,
                                      class == MAT_C_INT8 || class == MAT_C_INT16 ||
                                          class == MAT_C_INT32 || class == MAT_C_INT64,
                                      Mat_SizeOfClass((int)class));
    const size_t rows = mine->count[0], part = (mine->count[1] + DENSE_PARTS - 1) / DENSE_PARTS;
    void *cells = pool_take(scratch, rows * part, type.bytes); /* column by column */
    for (size_t done = 0; cells && rows > 0 && done < mine->count[1]; done += part) {
        const size_t columns = min_size(part, mine->count[1] - done);
        if (!read_columns(reading, mine, mine->first[1] + done, columns, cells))
            return false;
        for (size_t i = 0; i < rows; i++)
            for (size_t j = 0; j < columns; j++)
                *window_cell(mine, mine->first[0] + i, mine->first[1] + done + j) =
                    raw_value(type, cells, j * rows + i);
    }
    return true;
}

static bool read_sparse(const mat_reading *reading, const window *mine) {
    matvar_t *variable = reading->variable;
    if (Mat_VarReadDataAll(reading->file, variable) != 0 || !variable->data)
        return false;
    const mat_sparse_t *matrix = variable->data;
    const enum matio_types stored = variable->data_type;
    const raw_type type = native_type(stored == MAT_T_DOUBLE || stored == MAT_T_SINGLE,
                                      stored == MAT_T_INT8 || stored == MAT_T_INT16 ||
                                          stored == MAT_T_INT32 || stored == MAT_T_INT64,
                                      Mat_SizeOf(stored));
    if (matrix->njc != variable->dims[1] + 1 || !matrix->jc || matrix->jc[0] != 0 ||
        type.bytes == 0)
        return false;
    for (size_t j = 0; j < variable->dims[1]; j++) {
        const size_t end = matrix->jc[j + 1];
        if (end < matrix->jc[j] || end > matrix->nir || end > matrix->ndata)
            return false;
        for (size_t k = matrix->jc[j]; k < end; k++) {
            if (matrix->ir[k] >= variable->dims[0])
                return false;
            if (window_holds(mine, 0, matrix->ir[k]) && window_holds(mine, 1, j))
                *window_cell(mine, matrix->ir[k], j) += raw_value(type, matrix->data, k);
        }
    }
    return true;
}

static status read_variable(mat_reading *reading, pool *scratch, table *out, failure *error) {
    const table_request *request = reading->request;
    const comm *ranks = request->ranks;
    uint64_t largest = 0;
    TRY(comm_agree(ranks,
                   comm_is_root(ranks) ? mat5_check(request->path, &largest, error) : STATUS_OK,
                   error));
    comm_broadcast(ranks, &largest, sizeof largest);
    TRY(comm_agree(ranks, open_variable(reading, error), error));

    const bool sparse = reading->variable->class_type == MAT_C_SPARSE;
    stored_shape shape = {.rows = reading->variable->dims[0],
                          .columns = reading->variable->dims[1]};
    shape.scratch_bytes = (double)largest / (sparse ? 1 : DENSE_PARTS * ranks->size);
    window mine;
    TRY(table_allocate(request, shape, out, &mine, error));
    const bool read = sparse ? read_sparse(reading, &mine) : read_dense(reading, &mine, scratch);
    status result = pool_check(scratch, error);
    if (!read)
        result = REFUSE(error, "%s is a damaged MATLAB file: '%s' cannot be read", request->path,
                        reading->variable->name);
    return comm_agree(ranks, result, error);
}

status read_mat5(const table_request *request, table *out, failure *error) {
    mat_reading reading = {.request = request};
    pool scratch = {0};
    const status result = read_variable(&reading, &scratch, out, error);
    pool_free(&scratch);
    Mat_VarFree(reading.variable);
    if (reading.file)
        Mat_Close(reading.file);
    return result;
}
