/* AnnData: the matrix X, with the data frames obs and var for its rows and columns, and further
 * matrices in groups whose names tell their axes. */
#include "base/numbers.h"
#include "io/formats/hdf5_convention.h"

static bool recognises(hid_t file, const char *path) {
    const char *extension = strrchr(path, '.');
    const bool has_frames = hdf5_has(file, "obs") && hdf5_has(file, "var");
    return strcmp(hdf5_text_attribute(file, "encoding-type").text, "anndata") == 0 ||
           (hdf5_has(file, "X") && (has_frames || (extension && strcmp(extension, ".h5ad") == 0)));
}

static bool offers(const char *name) {
    static const char *const annotations[] = {"obs", "var", "uns", "raw/var", "raw.var"};
    for (size_t i = 0; i < COUNT_OF(annotations); i++)
        if (starts_with(name, annotations[i]) && strchr("/", name[strlen(annotations[i])]))
            return false;
    return true;
}

static const char *describe(const hdf5_place *place, hdf5_matrix *matrix) {
    return hdf5_describe_matrix(place->object, matrix);
}

/* Strings or categories, not measurements. */
static bool is_label(hdf5_column column) {
    return column.codes >= 0 || hdf5_class(column.texts) == H5T_STRING;
}

static void locate_names(const hdf5_place *place, const hdf5_matrix *matrix, hdf5_names *names) {
    (void)matrix;
    static const struct {
        const char *prefix, *rows, *columns;
    } groups[] = {
        {"layers/", "obs", "var"}, {"raw/X", "obs", "raw/var"}, {"raw.X", "obs", "raw.var"},
        {"obsm/", "obs", NULL},    {"obs/", "obs", NULL},       {"obsp/", "obs", "obs"},
        {"varm/", "var", NULL},    {"var/", "var", NULL},       {"varp/", "var", "var"}};
    if (strcmp(place->name, "X") == 0)
        *names = (hdf5_names){.frames = {"obs", "var"}, .is_label = is_label};
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        if (starts_with(place->name, groups[i].prefix))
            *names =
                (hdf5_names){.frames = {groups[i].rows, groups[i].columns}, .is_label = is_label};
}

const hdf5_convention H5AD_CONVENTION = {.recognises = recognises,
                                         .main_table = "X",
                                         .offers = offers,
                                         .describe = describe,
                                         .locate_names = locate_names};
