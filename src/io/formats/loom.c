/* Loom, versions 2 and 3: the dataset `matrix` and those in `layers` hold a gene a row and a cell a
 * column, which the datasets in row_attrs and col_attrs describe. */
#include <stdlib.h>

#include "base/label.h"
#include "base/numbers.h"
#include "base/utf8.h"
#include "io/formats/hdf5_convention.h"

static bool recognises(hid_t file, const char *path) {
    (void)path;
    return hdf5_has(file, "matrix") && hdf5_has(file, "row_attrs") && hdf5_has(file, "col_attrs");
}

static bool holds_genes_by_cells(const char *name) {
    return strcmp(name, "matrix") == 0 || starts_with(name, "layers/");
}

/* Whoever names the dataset and adds --transpose describes how it is stored, and wants cells too.
 */
static const char *describe(const hdf5_place *place, hdf5_matrix *matrix) {
    const char *fault = hdf5_describe_dense(place->object, matrix);
    const bool turned_by_user = place->request->name && place->request->transpose;
    matrix->by_column = holds_genes_by_cells(place->name) && !turned_by_user && !matrix->has_trials;
    return fault;
}

static bool offers(const hdf5_place *place) {
    return holds_genes_by_cells(place->name);
}

static bool is_frame(hid_t file, const char *name) {
    (void)file;
    return strcmp(name, "col_attrs") == 0 || strcmp(name, "row_attrs") == 0;
}

/* The format prescribes no column of names. These are what loompy, velocyto, scanpy and Seurat use.
 */
static const char *usual_index(hid_t frame, bool of_cells) {
    static const char *const usual[2][6] = {
        {"Gene", "var_names", "gene_names", "GeneName", "gene_name", "Accession"},
        {"CellID", "obs_names", "cell_names", "CellName", "cell_id", "Barcode"}};
    for (size_t i = 0; i < COUNT_OF(usual[0]); i++)
        if (hdf5_has(frame, usual[of_cells][i]))
            return usual[of_cells][i];
    return NULL;
}

typedef struct {
    hdf5_word name, written;
} index_search;

static bool holds_names(hid_t frame, const char *name) {
    pool memory = {0};
    text_list texts;
    failure unread; /* it is then no index */
    uint64_t hashes[LABELS_SAMPLED];
    const bool is_read =
        hdf5_column_load(frame, name, LABELS_SAMPLED, &memory, &texts, "", &unread) == STATUS_OK;
    for (size_t i = 0; is_read && i < texts.count; i++)
        hashes[i] = text_hash(text_at(&texts, i));
    pool_free(&memory);
    return is_read && labels_are_names(hashes, texts.count);
}

static herr_t try_as_index(hid_t frame, const char *name, const H5L_info_t *link, void *context) {
    (void)link;
    index_search *best = context;
    const hid_t column = H5Oopen(frame, name, H5P_DEFAULT);
    const hdf5_word written = hdf5_text_attribute(column, "last_modified");
    if (hdf5_class(column) == H5T_STRING &&
        (!*best->name.text || strcmp(written.text, best->written.text) > 0) &&
        holds_names(frame, name))
        *best = (index_search){hdf5_format("%s", name), written};
    H5Oclose(column);
    return 0;
}

/* anndata stores a named index under its own name, after the other columns, and loompy dates each.
 * So failing the usual ones, it is the latest column of texts that hardly repeat. */
static hdf5_word find_index(hid_t file, bool of_cells) {
    const hid_t frame = H5Oopen(file, of_cells ? "col_attrs" : "row_attrs", H5P_DEFAULT);
    const char *usual = usual_index(frame, of_cells);
    index_search best = {.name = hdf5_format("%s", usual ? usual : "")};
    if (!usual)
        H5Literate(frame, H5_INDEX_NAME, H5_ITER_INC, NULL, try_as_index, &best);
    H5Oclose(frame);
    return best.name;
}

/* Loom has no categories, so clusters and batches are whole numbers. */
static bool is_label(hdf5_column column) {
    const H5T_class_t class = hdf5_class(column.texts);
    return hdf5_column_length(column) >= 0 &&
           (class == H5T_STRING || class == H5T_INTEGER || class == H5T_ENUM);
}

static void name_axis(hid_t file, hdf5_names *names, int axis, bool of_cells) {
    names->frames[axis] = hdf5_format("%s", of_cells ? "col_attrs" : "row_attrs");
    names->indexes[axis] = find_index(file, of_cells);
    names->is_label = is_label;
    const hid_t frame = H5Oopen(file, names->frames[axis].text, H5P_DEFAULT);
    names->is_headed[axis] = !usual_index(frame, of_cells);
    H5Oclose(frame);
}

static void locate_names(const hdf5_place *place, const hdf5_matrix *matrix, hdf5_names *names) {
    if (holds_genes_by_cells(place->name)) {
        name_axis(place->file, names, 0, matrix->by_column);
        name_axis(place->file, names, 1, !matrix->by_column);
    } else if (starts_with(place->name, "col_attrs/") || starts_with(place->name, "row_attrs/")) {
        name_axis(place->file, names, 0, starts_with(place->name, "col_attrs/"));
    }
}

/* Version 2 stores ASCII, and writes other characters as &#945;, which is longer than their UTF-8.
 */
static void restore_characters(char *text) {
    for (char *at = text; (at = strstr(at, "&#")); at++) {
        char *end;
        const long code = strtol(at + 2, &end, 10);
        if (*end != ';' || code <= 0x7F || code > 0x10FFFF)
            continue;
        const size_t bytes = wcrtomb(at, (wchar_t)code, &(mbstate_t){0}), rest = strlen(end + 1);
        if (bytes == (size_t)-1)
            continue;
        memmove(at + bytes, end + 1, rest);
        memset(at + bytes + rest, 0, (size_t)(end + 1 - at) - bytes);
    }
}

static void finish(const hdf5_place *place, const hdf5_matrix *matrix, table *out) {
    const table_request *request = place->request;
    if (matrix->by_column)
        log_cells_as_rows(request, "a loom file");
    else if (holds_genes_by_cells(place->name))
        log_note(request->log, "%s is read a cell a row, with or without --transpose",
                 request->source);
    locale_t kept = utf8_enter();
    const text_list lists[] = {out->row_names, out->column_names, out->labels};
    for (const text_list *list = lists; list < lists + COUNT_OF(lists); list++)
        for (size_t i = 0; list->width && i < list->count; i++)
            restore_characters(text_at(list, i));
    uselocale(kept);
}

const hdf5_convention LOOM_CONVENTION = {.recognises = recognises,
                                         .main_table = "matrix",
                                         .offers = offers,
                                         .describe = describe,
                                         .is_frame = is_frame,
                                         .locate_names = locate_names,
                                         .finish = finish};
