/* What the two forms of 10x Genomics' count matrices share. Local. */
#pragma once

#include "io/formats/format.h"

/* Whether a Matrix Market file is PREFIXmatrix.mtx, with PREFIXbarcodes.tsv and features beside it.
 */
bool tenx_has_names_beside(const char *path);

/* Antibodies, guides and peaks are counted in the same matrix as genes, on other scales. */
static inline void tenx_warn_of_feature_types(const table_request *request, const char *first,
                                              const char *other) {
    log_warning(request->log,
                "%s holds features of several types, such as %s and %s; all were read",
                request->path, quote_text(first).text, quote_text(other).text);
}
