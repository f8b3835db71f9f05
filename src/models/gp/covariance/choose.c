#include "models/gp/covariance/choose.h"

#include <string.h>

#include "base/numbers.h"

static const covariance_family FAMILIES[] = {{"rbf", rbf_covariance}};

status covariance_choose(const bundle *stored, const covariance_family **chosen, failure *error) {
    const char *name = stored && bundle_find(stored, "covariance_function")
                           ? bundle_text(stored, "covariance_function")
                           : FAMILIES[0].name;
    for (*chosen = FAMILIES; *chosen < FAMILIES + COUNT_OF(FAMILIES); ++*chosen)
        if (strcmp((*chosen)->name, name) == 0)
            return STATUS_OK;
    return REFUSE(error, "/covariance_function is '%.100s', which this version does not know",
                  name);
}
