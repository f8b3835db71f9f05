#pragma once

#define ARDENT_RELEASE "0.1.0"

/* Of model.h5 and checkpoints. A file has the earliest version whose readers would not mistake it,
 * and those after FORMAT_VERSION are refused. */
enum {
    FORMAT_PLAIN = 1,
    FORMAT_WITH_PARTS = 2,
    FORMAT_WITH_NEW_PARTS = 3,
    FORMAT_VERSION = FORMAT_WITH_NEW_PARTS
};
