/* What the two forms of 10x Genomics' count matrices share. Local. */
#pragma once

#include "io/formats/format.h"

/* Whether a Matrix Market file is PREFIXmatrix.mtx, with PREFIXbarcodes.tsv and features beside it.
 */
bool tenx_has_names_beside(const char *path);

/* Antibodies, guides and peaks are counted in the same matrix as genes, on other scales. This keeps
 * the features of the `wanted` types, which stand between commas, or the genes if that is null. The
 * names are made unique among all features, as scanpy makes them. `types` may have no width. */
status tenx_choose_features(const table_request *request, const char *wanted, text_list names,
                            text_list types, pool *memory, column_subset *kept, failure *error);
