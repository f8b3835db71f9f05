/* Text tables in a published format, which says what would otherwise be judged. One file each. */
#pragma once

#include "io/formats/text_dialect.h"

/* If the file is in the format, sets the reader's rules and the dialect, with its `format`. Local.
 */
typedef status published_format(record_reader *reader, text_dialect *dialect, failure *error);

published_format dialect_of_geo, dialect_of_gct;
