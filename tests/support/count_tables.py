"""Simulated tables of counts."""

import numpy as np

from support.cases import smooth


def rates(rng, N, D, Q, level=0.5, curved=False, depth_sd=0.6):
    """Expected counts from Q latents, with columns of unequal level and rows of unequal depth."""
    X = rng.normal(size=(N, Q))
    F = smooth(rng, X, D) if curved else X @ (0.6 * rng.normal(size=(Q, D)) * (rng.random((Q, D)) < 0.3))
    return np.exp(level + rng.normal(size=D) + depth_sd * rng.normal(size=(N, 1)) + F)


def draw(rng, mean, theta=None):
    """Poisson counts, or with theta negative binomial ones."""
    return rng.poisson(mean * (1 if theta is None else rng.gamma(theta, 1 / theta, mean.shape))).astype(float)


def votes(rng, N, D, Q):
    odds = np.exp(2 * rng.normal(size=(N, Q)) @ rng.normal(size=(Q, D)) + rng.normal(size=D))
    return (rng.random((N, D)) < odds / (1 + odds)).astype(float)
