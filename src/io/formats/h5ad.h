/* What an AnnData file adds to a matrix: names for both axes, and labels for the observations. */
#pragma once

#include "io/formats/format.h"
#include "io/hdf5_access.h"

/* Local. */
bool h5ad_is_anndata(hid_t file, const char *path);

/* table_allocate for the matrix `name`, with its names and labels filled in. Collective. */
status h5ad_allocate(const table_request *request, hid_t file, const char *name, stored_shape shape,
                     table *out, window *mine, failure *error);
