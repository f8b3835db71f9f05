#include "io/formats/hdf5_convention.h"

const char *convention_implied_group(const hdf5_convention *convention, hid_t file,
                                     const char *name) {
    return convention->implied_group ? convention->implied_group(file, name) : "";
}

hdf5_word convention_table_name(const hdf5_convention *convention, hid_t file, const char *name) {
    const char *main_table = convention->main_table;
    if (!name)
        return hdf5_format("%s", main_table && hdf5_has(file, main_table) ? main_table : "");
    name += name[strspn(name, "/")] ? strspn(name, "/") : 0;
    const hdf5_word full =
        hdf5_format("%s%s", convention_implied_group(convention, file, name), name);
    const hdf5_word within =
        hdf5_format("%s%s%s", full.text, strrchr(full.text, '\0')[-1] == '/' ? "" : "/",
                    main_table ? main_table : "");
    return main_table && *name != '/' && hdf5_has(file, within.text) ? within : full;
}
