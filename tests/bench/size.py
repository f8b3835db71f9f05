"""The size that a fit with no options finds, and what the defaults cost."""

import resource
import shutil

import numpy as np

from support.cases import hide
from support.noise import clean, size, spoil, unequal
from support.program import ardent, save_table

TABLES = 100


def independent(rng):
    shape = (400, 6)
    return np.c_[rng.normal(size=shape), rng.lognormal(size=shape),
                 rng.normal(size=shape) + 5 * (rng.random(shape) < 0.3)]


KINDS = {  # a table, its true size, and the target
    "clean": (lambda rng: clean(rng, 400, 20), 2, 97),
    "unequal noise": (lambda rng: unequal(rng, 400, 16, 4)[0], 2, 97),
    "wrong entries": (lambda rng: spoil(rng, clean(rng, 400, 20), rng.choice([3, 10, 100]))[0], 2, 97),
    "mixed units": (lambda rng: clean(rng, 400, 20) * np.geomspace(0.01, 1000, 20), 2, 97),
    "independent columns": (independent, 0, 97),
    "80 rows": (lambda rng: clean(rng, 80, 20), 2, 90),
    "10 columns": (lambda rng: clean(rng, 400, 10), 2, 90),
    "80 x 300": (lambda rng: clean(rng, 80, 300, noise=0.5), 2, 90),
    "12 columns, half missing": (lambda rng: hide(rng, clean(rng, 400, 12), 0.5)[0], 2, 90),
    "20 columns among 300 of noise": (
        lambda rng: np.c_[clean(rng, 400, 20, noise=0.5), rng.normal(size=(400, 300))], 2, 90),
}


def fit(kind, k, **options):
    """The size, whether it warned, and its CPU seconds."""
    shutil.rmtree("run", ignore_errors=True)
    data = save_table("y", KINDS[kind][0](np.random.default_rng([25, list(KINDS).index(kind), k])))
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    said = ardent("fit", data=data, out="run", **options)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return size(), "warning" in said, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def sizes(kind):
    _, true, target = KINDS[kind]
    found, warned, seconds = np.array([fit(kind, k, plain=False) for k in range(TABLES)]).T
    return (f"True size with no options: {kind}",
            f"{np.sum(found == true)} of {TABLES}, too high in {np.sum(found > true)}; a warning in "
            f"{warned.sum():.0f}; {np.median(seconds):.2f} CPU s (median)", f"at least {target}")


def cost():
    plain, default = (np.median([fit("clean", k, **options)[2] for k in range(10)])
                      for options in (dict(inducing=50), dict(plain=False)))
    return ("A fit with no options over a plain one with Q=5 and M=50, on 10 clean tables",
            f"{default / plain:.1f} times ({default:.2f} CPU s against {plain:.2f})", "")


def measure():
    yield cost()
    yield from map(sizes, KINDS)
