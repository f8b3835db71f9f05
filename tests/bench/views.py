"""Handwritten digits in three sets of features: the others from one, beside mofapy2."""

import time

import numpy as np

from bench.timing import ask_peer, lacking, supplied, timed
from support.program import ardent, load, save_table

NAMES, FACTORS = ("kar", "zer", "fou"), 10


def measure():
    path = supplied("MFEAT")
    if not path:
        yield lacking("Digits in three views", "MFEAT")
        return
    new, views = np.arange(2000) % 4 == 0, {name: load(path, name).astype(float) for name in NAMES}
    views = {name: (Y - Y[~new].mean(0)) / Y[~new].std(0) for name, Y in views.items()}
    seconds = timed("fit", data=save_table("kar", views["kar"][~new]), latent_dims=FACTORS, inducing=50,
                    view=[f"{name}={save_table(name, views[name][~new])}" for name in NAMES[1:]])
    for place, given in enumerate(NAMES):
        began, source = time.perf_counter(), save_table("new", views[given][new])
        ardent("predict", "run", out="p.h5", **(dict(view=f"{given}={source}") if place else dict(data=source)))
        ours = seconds + time.perf_counter() - began
        peer = ask_peer("mofa", "views", FACTORS, place, new=new, **views)
        for index, name in enumerate(name for name in NAMES if name != given):
            mean = load("p.h5", "mean" if name == "kar" else f"views/{name}/mean")
            yield (f"Digits, {name} from {given}: RMSE in standard deviations",
                   f"{np.sqrt(np.mean((mean - views[name][new]) ** 2)):.3f} in {ours:.0f} s",
                   f"mofapy2: {peer[index]:.3f} in {peer[-1]:.0f} s" if peer else "mofapy2 not run")
