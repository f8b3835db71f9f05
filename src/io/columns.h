/* Lining up a table's columns with those that a model was fitted to. */
#pragma once

#include "io/table.h"

/* By name where both sides have names (repeated names in their order), else by position. Refuses
 * another number of columns, and names the ones that are missing. Local. */
status columns_match(table *rows, size_t count, text_list names, const logger *log, failure *error);
