/* The caller's rows, checked and added to a job's tables. Collective. A null table, on all ranks,
 * adds nothing. */
#pragma once

#include "ardent.h"
#include "fit/dataset.h"

/* The entries stay the caller's. `view` names a further view, or is empty. */
status tables_borrow(const comm *ranks, const ardent_table *given, table_role role,
                     const char *view, dataset *tables, failure *error);

/* The data, copied into the form that a sparse file is read into. */
status tables_copy_sparse(const comm *ranks, const ardent_sparse_table *given, dataset *tables,
                          failure *error);
