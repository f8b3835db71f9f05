"""The GP bound and its gradients against the extended-precision oracle, on every path."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from support import oracle
from support.cases import (GP_GRADIENTS, GPLVM_GRADIENTS, assert_agrees_with_oracle, gp_params, gplvm_params,
                           hide)
from support.program import ardent, load, save_model, save_table

CPU_FLAGS = Path("/proc/cpuinfo").read_text().split()
KERNELS = ["portable", *(name for name, flag in [("avx2", "avx2"), ("avx512", "avx512dq")] if flag in CPU_FLAGS)]
EVERY_KERNEL = [dict(simd=name) for name in KERNELS]


def check_gplvm(rng, Y, p, variants):
    assert_agrees_with_oracle(rng, "gplvm", p, lambda p: oracle.gplvm_bound(p, Y), GPLVM_GRADIENTS, variants,
                              data=save_table("y", Y))


@settings(max_examples=20, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(N=st.integers(1, 70), D=st.integers(1, 7), Q=st.integers(1, 14), M=st.integers(1, 40),
       gaps=st.sampled_from([0, 0.2, 0.7]), narrowness=st.integers(0, 2), simd=st.sampled_from(KERNELS))
def test_any_shape_on_any_kernel(N, D, Q, M, gaps, narrowness, simd):
    rng = np.random.default_rng([N, D, Q, M])
    Y, _ = hide(rng, rng.normal(size=(N, D)), gaps)
    Y[0, 0] = 1
    p = gplvm_params(rng, N, D, Q, M)
    p["latent_var"] = 0.01 + p["latent_var"] / 10**narrowness
    p["ard"] /= Q
    check_gplvm(rng, Y, p, [dict(simd=simd)])


def test_several_blocks_of_rows_on_every_kernel_and_rank_count(rng):
    check_gplvm(rng, rng.normal(size=(411, 5)), gplvm_params(rng, 411, 5, 3, 13), [*EVERY_KERNEL, dict(ranks=3)])


def test_more_ranks_than_rows(rng):
    check_gplvm(rng, rng.normal(size=(2, 5)), gplvm_params(rng, 2, 5, 3, 7), [dict(ranks=4)])


def test_shared_patterns_and_empty_rows_and_columns(rng):
    Y, _ = hide(rng, rng.normal(size=(601, 7)), 0.3)
    Y[:, 1], Y[:, 2], Y[:, 3], Y[9] = 2 * Y[:, 0], np.nan, rng.normal(size=601), np.nan
    Y[100:, 4] = np.nan
    check_gplvm(rng, Y, gplvm_params(rng, 601, 7, 2, 9),
                [*EVERY_KERNEL, dict(ranks=3), dict(ranks=2, linalg="scalapack")])


def test_points_hundreds_of_lengthscales_apart(rng):
    p = gplvm_params(rng, 37, 4, 3, 10)
    p["latent_mean"][::2] += 300
    p["inducing"][::2] += 300
    check_gplvm(rng, rng.normal(size=(37, 4)), p, EVERY_KERNEL)


@pytest.mark.parametrize("M, rank_counts", [(5, [1, 3]), (135, [2, 4])])
def test_scalapack_also_where_a_rank_owns_no_block(rng, M, rank_counts):
    check_gplvm(rng, rng.normal(size=(11, 3)), gplvm_params(rng, 11, 3, 5, M),
                [dict(linalg="scalapack", ranks=ranks) for ranks in rank_counts])


@pytest.mark.parametrize("gaps", [0, 0.3])
def test_sparse_gp(rng, gaps):
    X, (Y, _) = rng.normal(size=(233, 4)), hide(rng, rng.normal(size=(233, 3)), gaps)
    assert_agrees_with_oracle(rng, "sparse-gp", gp_params(rng, 3, 4, 11), lambda p: oracle.sparse_gp_bound(p, Y, X),
                              GP_GRADIENTS, [*EVERY_KERNEL, dict(ranks=3, linalg="scalapack")],
                              data=save_table("y", Y), inputs=save_table("x", X))


def test_inducing_points_at_the_inputs_give_the_exact_marginal_likelihood(rng):
    X, Y = 2 * rng.normal(size=(19, 3)), rng.normal(size=(19, 2))
    p = dict(gp_params(rng, 2, 3, 19), inducing=X, jitter=0.0, offset=np.zeros(2), scale=np.ones(2))
    K = p["signal_var"] * np.exp(-((X[:, None] - X) ** 2) @ p["ard"] / 2) + p["noise_var"] * np.eye(19)
    exact = -np.trace(Y.T @ np.linalg.solve(K, Y)) / 2 - np.linalg.slogdet(2 * np.pi * K)[1]
    ardent("eval", save_model("p.h5", "sparse-gp", p), data=save_table("y", Y), inputs=save_table("x", X), out="e.h5")
    assert load("e.h5", "objective") == pytest.approx(exact, rel=1e-11)


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.skipif(np.finfo(np.longdouble).eps > 1e-18, reason="no extended precision on this machine")
def test_a_nearly_singular_kernel_matrix_with_little_noise(rng, monkeypatch):
    X = rng.normal(size=(300, 2))
    Y = np.sin(X @ rng.normal(size=(2, 6)) / 3) + 1e-3 * rng.normal(size=(300, 6))
    p = dict(latent_mean=X, latent_var=np.full((300, 2), 1e-6), inducing=X[:30], ard=np.array([0.03, 0.02]),
             signal_var=3.0, noise_var=1e-4, jitter=1e-8, offset=np.zeros(6), scale=np.ones(6))
    exact = float(oracle.gplvm_bound(p, Y))
    monkeypatch.setattr(oracle, "LD", np.float64)
    assert not abs(oracle.gplvm_bound(p, Y) - exact) < 0.3, "the textbook form should fail here"
    for options in EVERY_KERNEL:
        ardent("eval", save_model("p.h5", "gplvm", p), data=save_table("y", Y), out="e.h5", **options)
        assert abs(load("e.h5", "objective") - exact) < 0.03
