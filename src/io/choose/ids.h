/* Whole numbers above 2^53 that stand for groups, such as batches and trials. A double would merge
 * them, so they become labels. Private to io/choose/. */
#pragma once

#include "io/choose/origin.h"
#include "io/formats/format.h"

/* For a table that `reader` gave, or with a null one frame_read. Reads it again for the lower bits
 * if it has such a column that the request `keeps_text` of. Collective. */
status ids_keep_exact(table_reader *reader, table_request request, origin *from, failure *error);
