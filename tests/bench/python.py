"""What the Python package adds to the command's own time, taken in turns in one run."""

import json
import subprocess

from support.program import ARDENT, BUILD, ENV, PROJECT

RACE = """
import json, shutil, statistics, subprocess, sys, time, warnings
import numpy as np, pandas as pd, ardent
from support.cases import manifold
warnings.simplefilter("ignore")
rows, columns, ranks, repeats = map(int, sys.argv[1:])
Y = manifold(np.random.default_rng(0), rows, columns, 2)
np.save("y.npy", Y)
frame, command = pd.DataFrame(Y).add_prefix("y"), [*ardent.installation.launcher(ranks), ardent.installation.program()]

def by_command():
    subprocess.run([*command, "fit", "--data=y.npy", "--max-evals=20", "--out=run"], check=True, capture_output=True)

def seconds(work):
    began = time.perf_counter()
    work()
    took = time.perf_counter() - began
    shutil.rmtree("run", ignore_errors=True)
    return took

turns = [(seconds(by_command), seconds(lambda: ardent.GPLVM(max_evals=20, ranks=ranks).fit(frame)))
         for _ in range(repeats)]
print(json.dumps([statistics.median(own for own, _ in turns), statistics.median(ours - own for own, ours in turns)]))
"""


def measure():
    subprocess.run(["make", "-s", "-C", PROJECT, f"BUILD={BUILD}", "python-tools"], check=True)
    env = {**ENV, "ARDENT": str(ARDENT), "PYTHONPATH": f"{PROJECT}/src/python:{PROJECT}/tests"}
    for rows, columns, ranks, repeats, target in [(200, 10, 1, 21, "under 0.2 s"), (200, 10, 2, 21, "under 0.2 s"),
                                                  (300_000, 20, 2, 5, "")]:
        own, added = json.loads(subprocess.run(
            [BUILD / "venv/bin/python", "-B", "-c", RACE, *map(str, (rows, columns, ranks, repeats))], env=env,
            check=True, stdout=subprocess.PIPE).stdout)
        yield (f"A frame of {rows:,} x {columns} from Python on {ranks} rank(s), 20 evaluations",
               f"{added:.3f} s over the command's {own:.2f} s", target)
