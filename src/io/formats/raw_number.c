#include "io/formats/raw_number.h"

#include <string.h>

#include "io/hdf5_access.h"

/* In this machine's byte order. */
static hid_t native_type(raw_type type) {
    if (type.kind != RAW_FLOAT) {
        const hid_t integer = H5Tcopy(H5T_NATIVE_INT8);
        H5Tset_precision(integer, 8 * type.bytes);
        H5Tset_sign(integer, type.kind == RAW_SIGNED ? H5T_SGN_2 : H5T_SGN_NONE);
        return integer;
    }
    const hid_t real = H5Tcopy(type.bytes == sizeof(double) ? H5T_NATIVE_DOUBLE : H5T_NATIVE_FLOAT);
    if (type.bytes == 2) { /* IEEE half: a sign, 5 bits of exponent and 10 of fraction */
        H5Tset_fields(real, 15, 10, 5, 0, 10);
        H5Tset_size(real, 2);
        H5Tset_ebias(real, 15);
    }
    return real;
}

void raw_keep_low_bits(double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        values[i] = (uint32_t)bits;
    }
}

/* In two steps, because HDF5 converts bit by bit unless only the order or only the type differs. */
bool raw_to_doubles(raw_type type, double *values, size_t count) {
    const hdf5_silence kept = hdf5_hush();
    const hid_t native = native_type(type), stored = H5Tcopy(native);
    const bool keeps_low_bits =
        type.wants_low_bits && type.kind != RAW_FLOAT && type.bytes == sizeof(uint64_t);
    const bool converted =
        H5Tset_order(stored, type.big_endian ? H5T_ORDER_BE : H5T_ORDER_LE) >= 0 &&
        H5Tconvert(stored, native, count, values, NULL, H5P_DEFAULT) >= 0 &&
        (keeps_low_bits ||
         H5Tconvert(native, H5T_NATIVE_DOUBLE, count, values, NULL, H5P_DEFAULT) >= 0);
    if (keeps_low_bits)
        raw_keep_low_bits(values, count);
    H5Tclose(stored);
    H5Tclose(native);
    hdf5_unhush(kept);
    return converted;
}
