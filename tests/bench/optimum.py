"""How soon a fit passes GPy's final bound, on one core."""

import numpy as np

from bench.timing import ask_peer, lacking, public_tables, timed
from support.program import load, save_table

SEEDS = range(5)


def traces(budget, **fit):
    for seed in SEEDS:
        timed("fit", max_evals=budget, seed=seed, **fit)
        yield load("run/model.h5", "trace")


def on_oil(Y, **fit):
    theirs = ask_peer("gpy", "fit", fit["latent_dims"], fit["inducing"], Y=Y)
    found = list(traces(1000, **fit))
    yield ("Oil flow, Q=10 M=50: the bound after 1,000 evaluations",
           f"{np.median([trace['objective'][-1] for trace in found]):,.0f}", "")
    if theirs:
        bound, seconds, evaluations = theirs
        needed = [int(min(trace["evaluations"][trace["objective"] > bound], default=10**6)) for trace in found]
        ours = np.median([timed("fit", max_evals=budget, seed=seed, **fit) for seed, budget in zip(SEEDS, needed)])
        yield (f"Oil flow: the whole command's time to GPy's final bound ({bound:,.0f})",
               f"{seconds / ours:.0f} times sooner ({ours:.2f} s and {np.median(needed):.0f} evaluations, against "
               f"{seconds:.0f} s and {evaluations:,.0f})", "100")


def on_qpcr(_, **fit):
    bound = np.median([trace["objective"][-1] for trace in traces(150, **fit)])
    yield "qPCR, Q=5 M=30: the bound after 150 evaluations", f"{bound:,.0f}", "above -20,220"


def measure():
    for (name, variable, Y, Q, M), rows in zip(public_tables(), [on_oil, on_qpcr]):
        if Y is None:
            yield lacking(f"The optimum on {name}", variable)
        else:
            yield from rows(Y, data=save_table("y", Y), latent_dims=Q, inducing=M)
