#include "report/dimensions.h"

#include <string.h>

#include "base/numbers.h"
#include "models/shown.h"

bool dimension_is_guided(const results *fit, size_t dim) {
    return dim < max_size(bundle_extent(&fit->arrays, "names/prior_mean", 0),
                          bundle_extent(&fit->arrays, "params/prior_sd", 0));
}

bool dimension_is_fleeting(const results *fit, size_t dim) {
    const double *timescale = results_numbers(fit, "params/timescale");
    return timescale && !dimension_is_guided(fit, dim) &&
           timescale[dim] < FLEETING_STEPS * bundle_number(&fit->arrays, "time/step");
}

dimension_list dimensions_in_use(page *sheet, const results *fit) {
    const size_t Q = results_length(fit, 'Q');
    const double *active = results_numbers(fit, "active"),
                 *sensitivity = results_numbers(fit, "sensitivity"),
                 *strength = sensitivity ? sensitivity : embedding_weights(&fit->arrays);
    const size_t *order = strength ? page_ranking(sheet, strength, Q) : NULL;
    dimension_list list = {.in_use = order ? pool_take(&sheet->memory, Q, sizeof(size_t)) : NULL};
    enum { GUIDED, FREE, FLEETING, IDLE, KINDS };
    for (size_t kind = 0, listed = 0; list.in_use && kind < KINDS; kind++)
        for (size_t i = 0; i < Q; i++) {
            const size_t q = kind == GUIDED ? i : order[i];
            if (kind != (active && active[q] == 0        ? IDLE
                         : dimension_is_guided(fit, q)   ? GUIDED
                         : dimension_is_fleeting(fit, q) ? FLEETING
                                                         : FREE))
                continue;
            list.in_use[listed++] = q;
            list.count += kind != IDLE;
        }
    return list;
}

const char *dimension_title(const results *fit, size_t dim, phrase *spare) {
    const text_list guides = bundle_names(&fit->arrays, "names/prior_mean");
    if (dim < guides.count && *text_at(&guides, dim))
        return text_at(&guides, dim);
    if (!results_have(fit, "params/latent_mean"))
        return results_name(fit, 'Q', dim, ' ', spare);
    snprintf(spare->text, sizeof spare->text, "latent dimension %zu", dim + 1);
    return spare->text;
}
