#include "models/model.h"

#include <string.h>

#include "models/gp/gp.h"
#include "models/linear/linear.h"

const model_kind *const MODELS[] = {&GPLVM, &LINEAR, &SPARSE_GP, NULL};

/* Rivals are found by name too, since their fits leave files. */
status model_find(const char *name, const model_kind **kind, failure *error) {
    for (size_t i = 0; MODELS[i]; i++)
        for (size_t k = 0; k <= MOST_RIVALS; k++) {
            *kind = k == 0 ? MODELS[i] : MODELS[i]->rivals[k - 1].kind;
            if (*kind && strcmp((*kind)->name, name) == 0)
                return STATUS_OK;
        }
    return REFUSE(error, "unknown model '%.100s': --model takes %s", name,
                  option_find("model")->help);
}
