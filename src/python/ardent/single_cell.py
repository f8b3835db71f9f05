"""The GP-LVM in the manner of scanpy's tools."""

from dataclasses import replace
from typing import Any

import numpy as np

from ardent.file_names import GIVEN_AS_VALUES
from ardent.gplvm import GPLVM
from ardent.options import OPTIONS, spell
from ardent.tables import anndata_table, is_anndata


def _mask_of(adata: Any, mask_var: Any) -> Any:
    if isinstance(mask_var, str) and mask_var not in adata.var:
        raise ValueError(f"mask_var: var has no column {mask_var!r}")
    mask = np.asarray(adata.var[mask_var] if isinstance(mask_var, str) else mask_var)
    if mask.dtype != bool or mask.shape != (adata.n_vars,):
        raise ValueError(f"mask_var takes True or False for each of the {adata.n_vars} variables")
    return mask


def _recorded(model: GPLVM, rows: int, **choices: Any) -> dict[str, Any]:
    """Only what an .h5ad file can hold, and no table."""
    def is_word(value: Any) -> bool:
        return isinstance(value, (str, bool, int, float))

    def record(name: str, value: Any) -> Any:
        is_table = name in choices or (name in OPTIONS and OPTIONS[name].is_source)
        if is_table and not is_word(value) and not (isinstance(value, list) and len(value) < rows):
            return GIVEN_AS_VALUES
        return value if is_word(value) else spell(value)

    return {name: record(name, value) for name, value in (model.get_params() | choices).items() if value is not None}


def embed(adata: Any, *, layer: str | None = None, mask_var: Any = "auto", key_added: str = "ardent",
          copy: bool = False, **options: Any) -> Any:
    """Fits a GP-LVM to the cells, with the `options` of `GPLVM`. Tables such as `covariates` may name columns of obs.

    Writes, with `key_added` in place of "ardent":

    obsm["X_ardent"]          the dimensions in use, for `sc.pp.neighbors(adata, use_rep="X_ardent")`
    varm["ardent_slopes"]     each gene's overall slope along them; 0 for a gene that was not fitted
    obs["ardent_pseudotime"]  with one column of `prior_mean` and no `where`: the refined values, in its units
    uns["ardent"]             the `params`, the `summary`, each dimension's `relevance`, and more

    `layer` is fitted in place of X. `mask_var` names a column of var, or is a mask, of the genes to use. By default
    that is "highly_variable" if there is one and `top_columns` is not given; None takes all. Gives None, or with
    `copy` a new AnnData.
    """
    if not is_anndata(adata):
        raise ValueError(f"embed takes AnnData, not {type(adata).__name__}; GPLVM takes other tables")
    if "random_state" in options:
        options["seed"] = options.pop("random_state")
    if isinstance(mask_var, str) and mask_var == "auto":
        mask_var = "highly_variable" if "highly_variable" in adata.var and not options.get("top_columns") else None
    table, genes = anndata_table(adata, layer), np.arange(adata.n_vars)
    if mask_var is not None:
        genes = genes[_mask_of(adata, mask_var)]
        table = replace(table, values=table.values[:, genes], columns=table.columns[genes])
    model = GPLVM(**options)
    embedding = model.fit_transform(table) if model.where else model.fit(table).embedding_

    fitted = model.slopes_
    slopes = np.zeros((adata.n_vars, model.n_components_))
    read = genes[table.columns.isin(model.feature_names_in_)]
    slopes[read[model.arrays_.get("preparation/kept", slice(None))]] = fitted
    adata = adata.to_memory(copy=True) if copy else adata
    adata.obsm[f"X_{key_added}"] = np.asarray(embedding)[:adata.n_obs]
    adata.varm[f"{key_added}_slopes"] = slopes
    if not model.where and len(model.arrays_.get("params/prior_sd", ())) == 1:
        adata.obs[f"{key_added}_pseudotime"] = np.asarray(model.pseudotime_)[:adata.n_obs]
    adata.uns[key_added] = {
        "params": _recorded(model, len(embedding), layer=layer, mask_var=mask_var),
        "dimensions": model.get_feature_names_out(),
        "relevance": model.arrays_["information"],
        "objective": model.objective_,
        "converged": model.converged_,
        "summary": str(model.summary()),
    }
    return adata if copy else None
