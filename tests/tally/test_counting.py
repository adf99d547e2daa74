import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from oracles import scored

import rarescore as rs
from rarescore.tally import counting, distinct, search
from rarescore.tally.kernels import CutSearch


def python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("dtype", ["f8", "f4", "i8", "u8", "i2", "i1"])
@pytest.mark.parametrize("n_cuts", [0, 1, 7, 8, 9, 63, 64, 65, 128, 511, 512, 513, 5000])
def test_the_compiled_search_places_rows_as_a_plain_search_does(dtype, n_cuts):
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
    assert np.array_equal(CutSearch(cuts[::-1]).locate(pool), expected)


SPREADS = {
    "two far lumps": lambda z: z * 1e-9 + (z > 0),
    "crowded at both ends": lambda z: 1 / (1 + np.exp(-12 * z)),
    "heavy tails": lambda z: np.sinh(np.sinh(z)),
    "neighbouring floats": lambda z: 1 + np.spacing(1.0) * (500 * z).round(),
    "subnormal": lambda z: z * 1e-321,
    "near overflow": lambda z: z.clip(-4, 4) * 4e307,
    "mostly infinite": lambda z: np.where(abs(z) > 0.002, np.copysign(np.inf, z), z),
    "past a float's digits": lambda z: (300 * z).astype(np.int64) + 2**62,
    "both zeros": lambda z: z.round(1) * 1e-3,
}


@pytest.mark.parametrize("spread", SPREADS)
@pytest.mark.parametrize("n_cuts", [2, 3, 20, 3000])
def test_no_spread_of_scores_misleads_the_grid(spread, n_cuts):
    scores = SPREADS[spread](np.random.default_rng(n_cuts).normal(size=10_000))
    cuts = np.unique(scores[:n_cuts])
    expected = 2 * len(cuts) - cuts.searchsorted(scores) - cuts.searchsorted(scores, "right")
    assert np.array_equal(CutSearch(cuts[::-1]).locate(scores), expected)


def test_compiled_code_is_loaded_only_once_it_is_earned(monkeypatch):
    cuts, rows = np.array([1.0]), search.EARNED_AFTER // 2
    found = [search.compiled_search(cuts, rows, needs_order=False) for _ in range(3)]
    assert [each is None for each in found] == [True, True, False]
    assert search.compiled_search(cuts, 1000, needs_order=False) is None
    monkeypatch.setattr(search, "_searched", 0)
    assert search.compiled_search(cuts, 10**9, needs_order=False) is not None


def test_a_first_call_on_large_data_loads_no_compiler():
    code = (
        "import sys, numpy as np, rarescore as rs\n"
        "rows = np.arange(12_000_000)\n"
        "print(rs.metrics.roc_auc_score(rows >= 11_990_000, rows), 'numba' in sys.modules)"
    )
    assert python(code).split() == ["1.0", "False"]


@pytest.mark.parametrize("row", [0, 150_001, -1])
@pytest.mark.parametrize("label", [0, 1])
@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        (0, 2, "2"),
        (0, np.nan, "missing label"),
        (1, np.nan, "missing score"),
        (2, np.nan, "missing weight"),
        (2, -1, "negative weight"),
        (2, np.inf, "infinite weight"),
    ],
)
def test_one_bad_value_is_found_while_counting(path, row, label, column, value, message):
    columns = np.array([*scored(200_000, 0.01), np.ones(200_000)])
    columns[0, row] = label
    columns[column, row] = value
    with pytest.raises(rs.InputError, match=message):
        rs.metrics.roc_auc_score(*columns[:2], sample_weight=columns[2] if column == 2 else None)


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
        "from rarescore.tally import search\n"
        "search.EARNED_AFTER, rows = 0, np.arange(400_000)\n"
        "print(rs.metrics.roc_auc_score(rows >= 399_000, rows))\n"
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
