#include "models/gp/terms/choose.h"

#include "models/gp/terms/collapsed/term.h"
#include "models/gp/terms/quadrature/term.h"

status term_open(const build_context *build, struct view *table, const struct view *whole,
                 bool is_relaxed, failure *error) {
    const phrase asked = likelihood_word(build->job->settings->likelihood.value);
    const char *name = build->stored ? bundle_text(build->stored, "params/likelihood") : asked.text;
    const likelihood *family = likelihood_find(name);
    if (!family)
        return REFUSE(error, "there is no likelihood named %s", name);
    return family == &GAUSSIAN ? collapsed_open(build, table, whole, is_relaxed, error)
                               : quadrature_open(build, family, table, whole, is_relaxed, error);
}
