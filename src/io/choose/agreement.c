#include "io/choose/agreement.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/label.h"
#include "base/limits.h"
#include "io/formats/format.h"

static uint64_t standard_hash(const char *label) {
    char standard[LIMIT_NAME_BYTES + 1];
    snprintf(standard, sizeof standard, "%s", label);
    label_standardize(standard);
    return text_hash(standard);
}

agreement fields_compare(const comm *ranks, field first, field other, failure *what) {
    const bool are_numbers = field_is_numeric(first) && field_is_numeric(other);
    uint64_t difference = 0;
    status found = STATUS_OK;
    for (size_t n = 0; n < first.of->rows.count; n++) {
        if (are_numbers && field_number(first, n) == field_number(other, n))
            continue;
        phrase rooms[2];
        const char *a = field_text(first, n, &rooms[0]), *b = field_text(other, n, &rooms[1]);
        if (strcmp(a, b) == 0 || field_is_missing(first, n) || field_is_missing(other, n) ||
            labels_mean_same(a, b))
            continue;
        difference += standard_hash(a) - standard_hash(b);
        if (found == STATUS_OK)
            found =
                REFUSE(what, "in row %" PRIu64 ", %s is %s in %s but %s in %s",
                       first.of->rows.first + n + 1, quote_text(field_name(other)).text,
                       quote_text(a).text, first.of->source, quote_text(b).text, other.of->source);
    }
    comm_sum_integers(ranks, &difference, 1);
    return comm_agree(ranks, found, what) == STATUS_OK ? LABELS_AGREE
           : difference == 0                           ? LABELS_SHUFFLED
                                                       : LABELS_DIFFER;
}
