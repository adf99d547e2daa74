"""The one call that a script makes: each try is a new process, with nothing compiled or cached.

The clock starts after the imports, and after the arrays are in the types that each library likes.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from harness import Race
from peers import scored

_SCRIPT = """
import sys, time, numpy as np
y, s, *w = (np.load(path) for path in sys.argv[1:]); w = w[0] if w else None
{}
start = time.perf_counter(); value = {}
print(time.perf_counter() - start, value)
"""
OURS = "from rarescore.metrics import roc_auc_score", "roc_auc_score(y, s, sample_weight=w)"
PEERS = {
    "scors": ("import scors; y = y.astype(bool)", "scors.roc_auc(y, s, weights=w)"),
    "rapidstats": (
        "from rapidstats.metrics import roc_auc; y = y.astype(bool)",
        "roc_auc(y, s, w)",
    ),
    "scikit-learn": ("from sklearn.metrics import roc_auc_score", OURS[1]),
    "polars-ds": (
        "import polars as pl, polars_ds; d = pl.DataFrame({'y': y.astype('u4'), 's': s})",
        "d.select(polars_ds.query_roc_auc('y', 's')).item()",
    ),
}


def _in_a_new_process(code, paths):
    with tempfile.TemporaryDirectory() as empty:
        shown = subprocess.check_output(
            [sys.executable, "-c", _SCRIPT.format(*code), *paths],
            env=os.environ | {"NUMBA_CACHE_DIR": empty},
        )
    return tuple(map(float, shown.split()))


def first_call(random):
    races = [(1, False, 3), *((millions, False, 10) for millions in (5, 10, 30)), (10, True, 2)]
    for millions, is_weighted, target in races:
        rows = millions * 1_000_000
        arrays = [*scored(random, rows, 0.003), *[random.lognormal(size=rows)] * is_weighted]
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder) / f"{place}.npy" for place in range(len(arrays))]
            for path, array in zip(paths, arrays, strict=True):
                np.save(path, array)
            rivals = {
                name: partial(_in_a_new_process, code, paths)
                for name, code in PEERS.items()
                if not (is_weighted and name == "polars-ds")
            }
            work = "`roc_auc_score`, 0.3%" + ", weights" * is_weighted
            ours = partial(_in_a_new_process, OURS, paths)
            yield Race(work, rows, ours, rivals, target, 1e-6, time_themselves=True)
