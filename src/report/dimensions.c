#include "report/dimensions.h"

#include <string.h>

#include "base/numbers.h"
#include "models/shown.h"

bool dimension_is_guided(const results *fit, size_t dim) {
    return dim < max_size(bundle_extent(&fit->arrays, "names/prior_mean", 0),
                          bundle_extent(&fit->arrays, "params/prior_sd", 0));
}

bool timescale_is_unresolved(const results *fit, size_t dim) {
    const double *timescale = results_numbers(fit, "params/timescale");
    return timescale && !dimension_is_guided(fit, dim) &&
           timescale[dim] < UNRESOLVED_STEPS * bundle_number(&fit->arrays, "time/step");
}

/* rank [Q]: higher for an earlier column of /embedding, and 0 for the rest. Files that older
 * releases wrote do not hold their dimensions in that order. */
static const double *rank_in_embedding(page *sheet, const results *fit) {
    const size_t Q = results_length(fit, 'Q'), count = results_length(fit, 'E');
    const double *dims = results_numbers(fit, "embedding_dims");
    double *rank = pool_doubles(&sheet->memory, Q, 1);
    for (size_t j = 0; rank && j < count; j++)
        if (dims[j] < (double)Q)
            rank[(size_t)dims[j]] = (double)(count - j);
    return rank;
}

dimension_list dimensions_in_use(page *sheet, const results *fit) {
    const size_t Q = results_length(fit, 'Q');
    const double *active = results_numbers(fit, "active"),
                 *sensitivity = results_numbers(fit, "sensitivity"),
                 *strength = sensitivity ? sensitivity : embedding_weights(&fit->arrays);
    if (strength && results_length(fit, 'E') > 0 && results_have(fit, "embedding_dims"))
        strength = rank_in_embedding(sheet, fit);
    dimension_list list = {.all = strength ? page_ranking(sheet, strength, Q) : NULL};
    list.in_use = list.all ? pool_take(&sheet->memory, Q, sizeof(size_t)) : NULL;
    for (size_t i = 0; list.in_use && i < Q; i++)
        if (!active || active[list.all[i]] != 0)
            list.in_use[list.count++] = list.all[i];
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
