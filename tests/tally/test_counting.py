import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from oracles import scored

import rarescore as rs
from rarescore.tally import counting, distinct
from rarescore.tally.kernels import SearchTree


def python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("dtype", ["f8", "f4", "i8", "u8", "i2", "i1"])
@pytest.mark.parametrize("n_cuts", [0, 1, 7, 8, 9, 63, 64, 65, 128, 511, 512, 513, 5000])
def test_the_tree_places_rows_as_a_plain_search_does(dtype, n_cuts):
    random = np.random.default_rng(n_cuts)
    if dtype[0] == "f":
        pool = np.r_[random.normal(size=6000), -np.inf, np.inf].astype(dtype)
    else:
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        pool = random.integers(low, high, 6000, dtype, endpoint=True)
        pool[:2] = low, high
    pool = np.unique(pool)
    cuts = np.sort(random.permutation(pool)[:n_cuts])
    expected = 2 * len(cuts) - cuts.searchsorted(pool) - cuts.searchsorted(pool, "right")
    assert np.array_equal(SearchTree(cuts[::-1]).locate(pool), expected)


def test_small_inputs_load_nothing_heavy():
    code = (
        "import sys, rarescore as rs\n"
        "rs.evaluate([0, 1, 0, 1] * 20000, list(range(80000))).to_dict()\n"
        "print({'numba', 'pandas', 'matplotlib', 'sklearn', 'scipy.stats'} & set(sys.modules))"
    )
    assert python(code).strip() == "set()"


def test_it_compiles_where_no_cache_can_be_written():
    code = (
        "import numba.core.caching as caching, numpy as np, rarescore as rs, sys\n"
        "def unwritable(self): raise OSError('read-only')\n"
        "caching._CacheLocator.ensure_cache_path = unwritable\n"
        "rows = np.arange(4_000_000)\n"
        "print(rs.metrics.roc_auc_score(rows >= 3_999_000, rows))\n"
        "print('rarescore.tally.kernels' in sys.modules)"
    )
    assert python(code).split() == ["1.0", "True"]


def test_the_thread_count_changes_no_digit():
    code = (
        "import numpy as np, rarescore as rs\n"
        "random = np.random.default_rng(0)\n"
        "y = random.random(300_000) < 0.05\n"
        "scores, weights = random.random((2, len(y)))\n"
        "ev = rs.evaluate(y, scores ** (2 - y), sample_weight=weights)\n"
        "print(ev.to_dict(gains=True, calibration=True), ev.interval(method='bootstrap').low)"
    )
    one, three = (python(code, OMP_NUM_THREADS=n, OPENBLAS_NUM_THREADS=n) for n in "13")
    assert one == three


@pytest.mark.parametrize("rows", [1_000_000, 5_000_000])
def test_the_functions_do_not_copy_their_input(rows, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    y, scores = scored(rows, 0.005)
    rs.metrics.roc_auc_score(y, scores)
    tracemalloc.start()
    rs.metrics.roc_auc_score(y, scores)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < scores.nbytes / 2


@pytest.mark.parametrize("weighted", [False, True])
def test_compacting_the_positives_changes_nothing(monkeypatch, weighted):
    y, scores = scored(200_000, 0.3)
    arguments, weights = (y, scores.round(3)), scores + 1 if weighted else None
    expected = rs.evaluate(*arguments, sample_weight=weights).average_precision
    monkeypatch.setattr(distinct, "_COMPACT_FROM", 10)
    assert rs.evaluate(*arguments, sample_weight=weights).average_precision == pytest.approx(
        expected
    )


def test_too_many_distinct_positives_are_refused_when_streamed(monkeypatch, tmp_path):
    import polars as pl

    monkeypatch.setattr(counting, "MOST_STREAMED_CUTS", 100)
    frame = pl.DataFrame(dict(zip("ys", scored(2000), strict=True)))
    frame.write_parquet(path := tmp_path / "scored.parquet")
    assert rs.evaluate("y", "s", data=frame).n_positive > 100
    with pytest.raises(rs.InputError, match=r"more than 100 distinct scores.*into memory"):
        rs.evaluate("y", "s", data=pl.scan_parquet(path))
