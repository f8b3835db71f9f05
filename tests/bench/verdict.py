"""The linear model's verdict and its count of hidden units, on tables with baselines and unequal noise."""

import shutil
from collections import Counter

import numpy as np

from support.cases import recording, slow_noise, with_hidden_input
from support.program import ardent, load, save_table

TABLES = 100
SHAPES = [(48, 16), (48, 200)]
PARTS = dict(offsets=True, noise_model="column")


def fit(Y, X, **options):
    shutil.rmtree("run", ignore_errors=True)
    ardent("fit", model="linear", data=save_table("y", Y), inputs=save_table("x", X), hidden=4, factors=6, out="run",
           **options)
    return load("run/model.h5", "verdict")


def in_words(verdicts):
    answers = Counter(found["answer"] for found in verdicts)
    return (f"{answers['missing']} of {len(verdicts)} `missing`, {answers['cannot tell']} `cannot tell`; "
            f"{sum(found['p_value'] < 0.05 for found in verdicts)} with p < 0.05")


NOISES = {"Student's t, 3 degrees of freedom": lambda rng, n, m: rng.standard_t(3, (n, m)),
          "rows of unequal noise": lambda rng, n, m: rng.normal(size=(n, m)) * np.exp(0.4 * rng.normal(size=(n, 1))),
          "noise with an autocorrelation of 0.6": slow_noise}


def measure_shape(rng, n, m):
    tables = [recording(rng, n, m, 0)[:2] for _ in range(TABLES)]
    whole = [fit(Y, X) for Y, X in tables]
    yield f"Verdict at {n} x {m}, nothing missing", in_words(whole), "at most 7 `missing`"
    yield "With 1 hidden unit", in_words([fit(*recording(rng, n, m, 1)[:2]) for _ in range(TABLES)]), ""
    planted = [fit(with_hidden_input(rng, Y, found["detectable"]), X) for (Y, X), found in zip(tables, whole)]
    share = 100 * np.median([found["detectable"] for found in whole])
    yield f"With an input of the detectable share (median {share:.2g}%)", in_words(planted), "about 80 `missing`"
    for name, noise in NOISES.items():
        yield f"Nothing missing, plus {name}", in_words([fit(Y + noise(rng, n, m), X) for Y, X in tables]), ""


def count_right(rng, n, m, hidden, **options):
    right = 0
    for _ in range(TABLES):
        fit(*recording(rng, n, m, hidden)[:2], **options)
        right += load("run/model.h5", "active_hidden").sum() == hidden
    return right


def measure():
    rng = np.random.default_rng(0)
    for n, m in SHAPES:
        yield from measure_shape(rng, n, m)
    for n, m in [(600, 20), *SHAPES]:
        yield (f"The count of 2 hidden units is right, {n} x {m}",
               f"{count_right(rng, n, m, 2, **PARTS)} of {TABLES} with --offsets --noise-model column, "
               f"{count_right(rng, n, m, 2)} without", "")
