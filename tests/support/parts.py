"""The bound with time and with several views, from its definition: dense matrices over each sequence."""

import numpy as np

from support import noise
from support.oracle import LD, _cholesky, _extended, _forward


def _independent_kl(p, given):
    """[Q]: each dimension's, were the rows independent."""
    mu, S = p["latent_mean"], p["latent_var"]
    centre, var = noise.row_priors(p, mu.shape, given)
    return (((mu - centre) ** 2 + S) / var - np.log(S / var) - 1).sum(0) / 2


def sequence_kl(mu, S, time, timescale):
    """q is the nearest Gaussian with these marginals: its precision is the prior's plus a diagonal."""
    prior = _cholesky(np.exp(-np.abs(time[:, None] - time[None]) / timescale))
    whitener = _forward(prior, np.eye(len(mu)))
    added = 1 / S
    for _ in range(200):  # Newton's method on the dual, whose Hessian is -C * C
        root = _forward(_cholesky(whitener.T @ whitener + np.diag(added)), np.eye(len(mu)))
        C = root.T @ root
        step = np.linalg.solve((C * C).astype(float), (np.diag(C) - S).astype(float))
        size = np.sqrt(abs(step @ (np.diag(C) - S)))
        if size < 1e-16:
            break
        added = added + step / (1 + size)
    squares = ((whitener @ root.T) ** 2).sum() + ((whitener @ mu) ** 2).sum()
    return (squares - len(mu)) / 2 + np.log(np.diag(prior) / np.diag(root)).sum()


def general_bound(p, Y, views=None, time=None, sequence=None, covariates=None, given=None):
    p = _extended(p)
    independent = _independent_kl(p, given)
    total = noise.column_bound(p, Y, covariates=covariates, given=given)
    for name, table in (views or {}).items():
        own = {key: p[key] for key in ("latent_mean", "latent_var", "prior_sd") if key in p}
        own.update({key.split("/")[2]: value for key, value in p.items() if key.startswith(f"views/{name}/")})
        total += noise.column_bound(own, table, covariates=covariates, given=given) + independent.sum()
    if time is None:
        return total
    sequence = np.zeros(len(Y)) if sequence is None else sequence
    for q in range(0 if given is None else given.shape[1], len(independent)):
        total += independent[q]
        for rows in (sequence == one for one in np.unique(sequence)):
            total -= sequence_kl(p["latent_mean"][rows, q], p["latent_var"][rows, q], time[rows].astype(LD),
                                 p["timescale"][q])
    return total
