/* Whether the first record of a text table names the columns, and its first column the rows. Local.
 */
#pragma once

#include "base/log.h"
#include "io/formats/text_survey.h"

typedef enum {
    HEADER_NONE,     /* it is the first row */
    HEADER_TITLE,    /* it is neither a header nor a row */
    HEADER_PLAIN,    /* a name for each column */
    HEADER_CORNERED, /* the first name is empty, so the first column names the rows */
    HEADER_SHORT,    /* likewise, but the first name is left out */
} header_kind;

/* Where either reading is plausible, this warns of the one it took, or refuses. */
status header_judge(const text_survey *survey, const logger *log, header_kind *kind,
                    failure *error);

/* Whether a first column of numbers holds names; warns likewise. `name` is its header token. */
bool header_judge_first_column(const text_survey *survey, const token *name, const logger *log);
