/* AnnData: the matrix X, with the data frames obs and var for its rows and columns, and further
 * matrices in groups whose names tell their axes. MuData has an AnnData in each mod/NAME. */
#include "base/numbers.h"
#include "io/formats/hdf5_convention.h"

static bool is_encoded_as(hid_t file, const char *name, const char *encoding) {
    const hid_t object = H5Oopen(file, name, H5P_DEFAULT);
    const bool is = strcmp(hdf5_text_attribute(object, "encoding-type").text, encoding) == 0;
    H5Oclose(object);
    return is;
}

static bool is_mudata(hid_t file) {
    return is_encoded_as(file, ".", "MuData") ||
           (hdf5_has(file, "mod") && hdf5_has(file, "obs") && hdf5_has(file, "var"));
}

static bool recognises(hid_t file, const char *path) {
    const char *extension = strrchr(path, '.');
    const bool has_frames = hdf5_has(file, "obs") && hdf5_has(file, "var");
    return is_encoded_as(file, ".", "anndata") || is_mudata(file) ||
           (hdf5_has(file, "X") && (has_frames || (extension && strcmp(extension, ".h5ad") == 0)));
}

/* The name within its own AnnData: past any mod/NAME/. */
static const char *inner_name(const char *name) {
    const char *slash = starts_with(name, "mod/") ? strchr(name + strlen("mod/"), '/') : NULL;
    return slash ? slash + 1 : name;
}

/* A modality and a key of obsm may go without their group. */
static const char *implied_group(hid_t file, const char *name) {
    static const char *const groups[] = {"", "mod/", "obsm/"};
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        if (hdf5_has(file, hdf5_format("%s%.*s", groups[i], (int)strcspn(name, "/"), name).text))
            return groups[i];
    return "";
}

static bool offers(const hdf5_place *place) {
    static const char *const annotations[] = {"obs", "var", "uns", "raw/var", "raw.var"};
    const char *name = inner_name(place->name);
    for (size_t i = 0; i < COUNT_OF(annotations); i++)
        if (starts_with(name, annotations[i]) && strchr("/", name[strlen(annotations[i])]))
            return false;
    return name != place->name || !is_mudata(place->file);
}

static const char *describe(const hdf5_place *place, hdf5_matrix *matrix) {
    return hdf5_describe_matrix(place->object, matrix);
}

static bool is_frame(hid_t file, const char *name) {
    return strcmp(inner_name(name), "obs") == 0 || strcmp(inner_name(name), "var") == 0 ||
           is_encoded_as(file, name, "dataframe");
}

/* Strings or categories, not measurements. */
static bool is_label(hdf5_column column) {
    return column.codes >= 0 || hdf5_class(column.texts) == H5T_STRING;
}

static void locate_names(const hdf5_place *place, const hdf5_matrix *matrix, hdf5_names *names) {
    (void)matrix;
    static const struct {
        const char *name, *frames[2];
    } groups[] = {
        {"X", {"obs", "var"}},         {"layers", {"obs", "var"}}, {"raw/X", {"obs", "raw/var"}},
        {"raw.X", {"obs", "raw.var"}}, {"obsm", {"obs"}},          {"obs", {"obs"}},
        {"obsp", {"obs", "obs"}},      {"varm", {"var"}},          {"var", {"var"}},
        {"varp", {"var", "var"}}};
    const char *name = inner_name(place->name);
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        if (!starts_with(name, groups[i].name) || !strchr("/", name[strlen(groups[i].name)]))
            continue;
        names->is_label = is_label;
        for (int axis = 0; axis < 2 && groups[i].frames[axis]; axis++)
            names->frames[axis] = hdf5_format("%.*s%s", (int)(name - place->name), place->name,
                                              groups[i].frames[axis]);
    }
}

const hdf5_convention H5AD_CONVENTION = {.recognises = recognises,
                                         .main_table = "X",
                                         .implied_group = implied_group,
                                         .offers = offers,
                                         .describe = describe,
                                         .is_frame = is_frame,
                                         .locate_names = locate_names};
