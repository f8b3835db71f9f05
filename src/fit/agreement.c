#include "fit/agreement.h"

#include <inttypes.h>
#include <string.h>

static agreement compare_one(const comm *ranks, const table *first, size_t i, const table *other,
                             size_t j, failure *what) {
    uint64_t difference = 0;
    status found = STATUS_OK;
    for (size_t n = 0; n < first->rows.count; n++) {
        const char *a = text_at(&first->labels, n * first->label_names.count + i),
                   *b = text_at(&other->labels, n * other->label_names.count + j);
        if (!*a || !*b || strcmp(a, b) == 0)
            continue;
        difference += text_hash(a) - text_hash(b);
        if (found == STATUS_OK)
            found =
                REFUSE(what, "in row %" PRIu64 ", %s is '%.60s' in %s but '%.60s' in %s",
                       first->rows.first + n + 1, text_name_or_number(&first->label_names, i).text,
                       a, first->source, b, other->source);
    }
    comm_sum_integers(ranks, &difference, 1);
    return comm_agree(ranks, found, what) == STATUS_OK ? LABELS_AGREE
           : difference == 0                           ? LABELS_SHUFFLED
                                                       : LABELS_DIFFER;
}

agreement labels_compare(const comm *ranks, const table *first, const table *other, failure *what) {
    agreement worst = LABELS_AGREE;
    for (size_t j = 0; j < other->label_names.count; j++) {
        const size_t i = text_find(&first->label_names, text_at(&other->label_names, j));
        failure found;
        const agreement verdict = i < first->label_names.count
                                      ? compare_one(ranks, first, i, other, j, &found)
                                      : LABELS_AGREE;
        if (verdict > worst) {
            worst = verdict;
            *what = found;
        }
    }
    return worst;
}
