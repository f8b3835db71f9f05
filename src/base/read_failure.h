/* Whose fault a failed read is: the input's (status 2) or the machine's (status 1). */
#pragma once

#include <errno.h>
#include <string.h>

#include "base/error.h"
#include "base/numbers.h"

/* Whether this errno tells of a disk, a file server or a node in trouble, whatever the file. */
static inline bool blames_machine(int cause) {
    static const int causes[] = {EIO,        ESTALE,    EREMOTEIO,    ENXIO,     ENODEV,  EBADMSG,
                                 EUCLEAN,    ETIMEDOUT, ENOTCONN,     ESHUTDOWN, ENOLINK, EHOSTDOWN,
                                 ECONNRESET, ENOMEM,    ECONNABORTED, EMFILE,    ENFILE};
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (cause == causes[i])
            return true;
    return false;
}

/* `cause` is an errno. */
static inline status read_failure(const char *path, int cause, failure *error) {
    failure_describe(error, "cannot read %s: %s", path, strerror(cause));
    return blames_machine(cause) ? STATUS_FAILED : STATUS_BAD_INPUT;
}

/* For reads that do not say why they came up short: set errno to 0, read, and pass on the result.
 */
static inline status unless_machine_failed(status result, const char *path, failure *error) {
    const bool allocator_recovered = result == STATUS_OK && errno == ENOMEM;
    return blames_machine(errno) && !allocator_recovered ? read_failure(path, errno, error)
                                                         : result;
}
