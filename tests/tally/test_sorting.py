import numpy as np
import pytest

from rarescore.tally.ranked import Ranked
from rarescore.tally.sorting import sort, sorted_with_order

RANDOM = np.random.default_rng(0)
ROWS = 20_000
VALUES = {
    "normal": RANDOM.normal(size=ROWS),
    "float32": RANDOM.random(ROWS, np.float32),
    "neighbours": 1 - RANDOM.integers(0, 500, ROWS) * 2.0**-53,
    "special": RANDOM.choice([-np.inf, -5e-324, -0.0, 0.0, 5e-324, 1.7e308, np.inf], ROWS),
    "big integers": RANDOM.integers(2**63 - 999, 2**63 - 1, ROWS),
    "bytes": RANDOM.integers(0, 256, ROWS, np.uint8),
    "ascending": np.arange(ROWS) // 3,
    "descending": -np.arange(ROWS) / 3,
    "one out of place": np.r_[0, 5, np.arange(1, ROWS)],
    "long": RANDOM.normal(size=300_000),
}


@pytest.mark.parametrize("kind", VALUES)
def test_both_sorts_equal_numpys(kind):
    values, expected = VALUES[kind].copy(), np.sort(VALUES[kind])
    ascending, order = sorted_with_order(values)
    assert np.array_equal(ascending, expected)
    assert np.array_equal(values[order], expected)
    assert np.array_equal(np.sort(order), np.arange(len(values)))
    sort(values)
    assert np.array_equal(values, expected)


@pytest.mark.parametrize(("rows", "n_cuts"), [(0, 500), (40, 900), (900, 400), (900, 3)])
@pytest.mark.parametrize("offset", [0, 0.5])
def test_rows_around_cuts(rows, n_cuts, offset, random):
    scores = np.sort(random.integers(-9, 1009, rows) + offset)
    cuts = np.sort(random.permutation(np.arange(1000.0))[:n_cuts])[::-1]
    above, at_or_above = Ranked(scores).rows_around(cuts)
    assert np.array_equal(above, (scores > cuts[:, None]).sum(axis=1))
    assert np.array_equal(at_or_above, (scores >= cuts[:, None]).sum(axis=1))
