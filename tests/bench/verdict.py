"""The linear model with no options: its verdict, its size, its word on swapped tables, and its intervals."""

import shutil
from collections import Counter

import numpy as np

from support.cases import blurred, bulb, recording, slow_noise
from support.program import ardent, load, save_table

TABLES = 100
BLURS = [0, 0.2, 0.4]
NO_FIT = dict(hidden=0, factors=1, ard="off", max_evals=1, noise_model="shared")  # the verdict does not look at it
NOISES = {"Student's t, 3 degrees of freedom": lambda rng, n, m: rng.standard_t(3, (n, m)),
          "rows of unequal noise": lambda rng, n, m: rng.normal(size=(n, m)) * np.exp(0.4 * rng.normal(size=(n, 1))),
          "noise with an autocorrelation of 0.6": slow_noise}


def fit(Y, X, **options):
    shutil.rmtree("run", ignore_errors=True)
    ardent("fit", plain=False, model="linear", data=save_table("y", Y), inputs=save_table("x", X), out="run", **options)


def found(name):
    return load("run/model.h5", name)


def tables(make, n, m, hidden, blur):
    rng = np.random.default_rng([n, m, hidden, round(10 * blur)])
    for _ in range(TABLES):
        Y, X = make(rng, n, m, hidden)[:2]
        yield Y, blurred(rng, X, blur)


def answers(pairs):
    counts = Counter(fit(Y, X, **NO_FIT) or found("verdict/answer") for Y, X in pairs)
    return ", ".join(f"{counts[answer]} `{answer}`" for answer in ("missing", "cannot tell", "none found"))


def alarms_and_power(name, make, n, m, blur):
    yield (f"{name}, {n} x {m}, noise of {blur} in the activity, nothing missing", answers(tables(make, n, m, 0, blur)),
           "at most 7 `missing`")
    yield "With 1 hidden unit", answers(tables(make, n, m, 1, blur)), ""


def verdicts():
    for n in (48, 400):
        for blur in BLURS:
            yield from alarms_and_power("Verdict", recording, n, 16, blur)


def harder_verdicts():
    yield from alarms_and_power("A settled bulb", bulb, 400, 16, 0.4)
    yield from alarms_and_power("Verdict", recording, 48, 200, 0.2)
    rng = np.random.default_rng(0)
    for name, noise in NOISES.items():
        pairs = ((Y + noise(rng, 48, 16), X) for Y, X in tables(recording, 48, 16, 0, 0))
        yield f"48 x 16, nothing missing, plus {name}", answers(pairs), "at most 7 `missing`"


def sizes():
    for hidden, blur in [(2, 0), (0, 0.2), (2, 0.2)]:
        right = sum(fit(Y, X) or (found("active_hidden").sum(), found("active_factors").sum()) == (hidden, 4)
                    for Y, X in tables(recording, 600, 20, hidden, blur))
        yield f"{hidden} hidden units and 4 factors are found, 600 x 20, noise of {blur}", f"{right} of {TABLES}", ""


def few_rows():
    """48 rows are fitted, and 500 more predicted."""
    causes, swapped, covered = Counter(), 0, []
    for Y, X in tables(recording, 548, 16, 0, 0.2):
        fit(Y[:48], X[:48])
        causes[found("cause")] += 1
        ardent("predict", "run", inputs=save_table("new", X[48:]), out="run/new.h5")
        covered.append(np.mean((Y[48:] - load("run/new.h5", "mean")) ** 2 < 1.96**2 * load("run/new.h5", "var")))
        fit(X[:48], Y[:48])
        swapped += found("cause") == "swapped"
    yield ("95% intervals hold, 48 x 16, noise of 0.2",
           f"{np.mean(covered):.1%} of new values; {min(covered):.1%} in the worst table", "at least 90%")
    yield "Those tables are called swapped; their form is blamed", f"{causes['swapped']}; {causes['form']}", "0; 0"
    yield "Exchanged, they are called swapped", f"{swapped} of {TABLES}", ""


def measure():
    for part in (verdicts, harder_verdicts, sizes, few_rows):
        yield from part()
