"""Shares of the core's dgemm rate: the pair loop at 4Q + 22 multiply-adds a pair, the sparse GP and the GLM loop."""

import numpy as np

from bench.timing import step_seconds
from support.program import BUILD, ardent, save_table


def sparse_gp(multiply_add, N=36_000, M=512):
    """A row is whitened, squared, whitened again and multiplied by the slopes: 2.5 M^2 multiply-adds. Where rounding
    allows, the second whitening is left out."""
    X = np.random.default_rng(1).normal(size=(N, 8))
    Y = np.sin(X[:, :1]) + X[:, 1:2] * X[:, 2:3] + 0.1 * np.random.default_rng(2).normal(size=(N, 1))
    seconds = step_seconds(6, model="sparse-gp", data=save_table("y", Y), inputs=save_table("x", X), inducing=M)
    share = N * M * M * multiply_add / 1e9 / seconds
    return (f"Sparse GP evaluation against dgemm, N={N:,} Q=8 M={M}",
            f"{2.5 * share:.0%} of {2 / multiply_add:.0f} GFLOP/s ({seconds:.2f} s); "
            f"{2 * share:.0%} without the second whitening", "80%")


def glm_loop():
    rounding = {}
    for kind, family, *words in map(str.split, ardent(program=BUILD / "tests/bench/glm_loop").splitlines()):
        if kind == "rounding":
            rounding.setdefault(family, []).append(f"{words[1]}, {words[2]} and {words[3]} at {words[0]}")
            continue
        form, D, F, P, single, double = words
        yield (f"GLM loop against sgemm and dgemm, {family}, {form}, D={D} F={F} P={P}",
               f"{float(single):.0%} and {float(double):.0%}", "80%" if (D, F, P) == ("1000", "51", "11") else "")
    for family, errors in rounding.items():
        yield (f"Single precision's error in an entry's value and (relative) in the gradients of features and weights, "
               f"{family}, by mean count", "; ".join(errors), "")


def lane_products():
    for M, *ratios in map(str.split, ardent(program=BUILD / "tests/bench/lane_products").splitlines()):
        yield (f"BLAS's time over the kernels' for a block of 192 rows, M={M}: triangular, Gram and full product",
               ", ".join(ratios), "above 1")


def measure():
    cases = {}
    for line in ardent(program=BUILD / "tests/bench/pair_loop").splitlines():
        name, Q, _, pair, multiply_add = line.split()
        cases.setdefault(name, {}).setdefault(int(Q), []).append(float(pair))
    best = list(cases)[-1]
    for Q, times in cases[best].items():
        shares = [f"{(4 * Q + 22) * float(multiply_add) / time:.0%} ({time:.1f} ns a pair)" for time in times]
        yield (f"Pair loop ({best}) against dgemm, Q={Q}",
               f"{shares[0]} with small variances, {shares[1]} with large", "70%")
    if "avx2" in cases:
        ratios = [f"{slow / fast:.1f}" for slow, fast in zip(cases["portable"][10], cases["avx2"][10])]
        yield "Portable kernel's time over the AVX2 one's, Q=10", " and ".join(ratios), ""
    yield sparse_gp(float(multiply_add))
    yield from lane_products()
    yield from glm_loop()
