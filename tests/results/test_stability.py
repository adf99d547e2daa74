import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rarescore as rs

RANDOM = np.random.default_rng(0)


def psi_of_counts(*counts):
    first, second = (np.maximum(each, 0.5) / np.sum(each) for each in counts)
    return ((second - first) * np.log(second / first)).sum()


def plain_psi(reference, current):
    """By value where there are few, else by decile. For samples with no heavy value."""
    current = current.astype(reference.dtype) if reference.dtype == np.float32 else current
    edges = np.union1d(reference, current)[:-1]
    if len(edges) >= 25:
        edges = np.unique(np.sort(reference)[-(-len(reference) * np.arange(1, 10) // 10) - 1])
    bins = (edges.searchsorted(each) for each in (reference, current))
    return psi_of_counts(*(np.bincount(each, minlength=len(edges) + 1) for each in bins))


@pytest.mark.parametrize(
    ("reference", "current"),
    [
        (RANDOM.normal(size=1000), RANDOM.normal(0.4, size=777)),
        (RANDOM.normal(size=200_003), RANDOM.standard_t(3, size=150_000)),
        (RANDOM.integers(300, 850, 5000), RANDOM.integers(350, 900, 3000)),
        (RANDOM.integers(0, 4, 500), RANDOM.integers(0, 20, 300) / 4),
        (RANDOM.random(500).astype(np.float32), RANDOM.random(500) + 5),
        (np.zeros(20), np.ones(20)),
    ],
)
def test_psi_equals_the_plain_formula(reference, current):
    drift = rs.stability(reference, current)
    assert drift.psi == pytest.approx(plain_psi(reference, current))
    if len(reference) == len(current):
        assert rs.stability("a", "b", data={"a": reference, "b": current}).psi == drift.psi
    assert drift.table["current_rows"].sum() == len(current)
    assert drift.table["lower"][0] is drift.table["upper"][-1] is None
    assert drift.interval().low <= drift.psi <= drift.interval().high < np.inf


def test_weights_count_as_repeats(random):
    scores, repeats = random.normal(size=(2, 400)), random.integers(0, 4, (2, 400))
    weighted = rs.stability(*scores, sample_weight=tuple(repeats))
    assert weighted.psi == pytest.approx(plain_psi(*map(np.repeat, scores, repeats)))


def test_readings_and_empty_bins(random):
    scores = random.normal(size=5000)
    assert rs.stability(scores, scores).psi == 0
    assert [rs.stability(scores, scores + by).shift for by in (0.1, 0.4, 9)] == [
        "small",
        "moderate",
        "large",
    ]
    assert rs.stability(scores, scores + 9).findings[-1].values["count"] == 9


@pytest.mark.parametrize("shift", [0, 0.3])
def test_the_interval_holds(shift):
    random = np.random.default_rng(1)
    truth = plain_psi(random.normal(size=10**6), random.normal(shift, size=10**6)) if shift else 0
    found = [
        rs.stability(random.normal(size=800), random.normal(shift, size=400)).interval()
        for _ in range(150)
    ]
    assert np.mean([each.low <= truth <= each.high for each in found]) >= 0.92


@pytest.mark.parametrize("sign", [1, -1])
def test_ties_hide_no_shift(sign):
    def drift(reference, current):
        return rs.stability(sign * np.array(reference), sign * np.array(current))

    binary = drift([1] * 950 + [0] * 50, [1] * 600 + [0] * 400)
    assert binary.psi == pytest.approx(0.35 * np.log(0.95 / 0.6 * 0.4 / 0.05))
    fallen = drift([5] * 920 + [1, 2, 3, 4] * 20, [1] * 1000)
    assert fallen.psi == pytest.approx(psi_of_counts([20, 20, 20, 20, 920], [1000, 0, 0, 0, 0]))
    assert fallen.shift == "large"
    assert fallen.findings[-1].values == {"count": 4, "floor": 0.0005}


def test_grades_are_the_same_in_either_float_type(random):
    grades = random.choice([0.1, 0.2, 0.3, 0.4, 0.7], 5000)
    assert rs.stability(grades, grades.astype(np.float32)).psi == 0
    assert rs.stability(grades.astype(np.float32), grades).psi == 0


def test_a_heavy_value_has_its_own_bin_and_the_rest_share_the_others():
    reference = np.r_[np.arange(300.0), np.full(2000, 500), np.arange(600.0, 1200)]
    current = np.r_[reference[:300], np.full(2000, 499.5), reference[-600:]]
    table = rs.stability(reference, current).table
    assert table["reference_rows"].tolist() == [100] * 3 + [2000] + [100] * 6
    assert table["current_rows"].tolist() == [100, 100, 2100, 0] + [100] * 6
    assert (table["lower"][3], table["upper"][3]) == (499.5, 500)


def test_scores_beyond_a_heavy_end_are_not_taken_for_it(random):
    reference = np.r_[np.zeros(800), random.random(200)]
    for sign in 1, -1:
        assert rs.stability(sign * reference, sign * np.where(reference, reference, -1)).psi > 5


@given(st.lists(st.integers(20, 900), max_size=4), st.integers(0, 1000))
def test_mirroring_only_moves_the_edges(heaps, seed):
    random = np.random.default_rng(seed)
    heaped = np.repeat(random.normal(size=len(heaps)), heaps)
    reference, current = np.r_[random.normal(size=1000), heaped], random.normal(size=800)
    rows, mirrored = (
        rs.stability(sign * reference, sign * current).table["reference_rows"] for sign in (1, -1)
    )
    assert rows.sum() == mirrored.sum() == len(reference)
    # An edge that falls within a value lighter than a bin takes all of it, on either side.
    assert len(rows) == len(mirrored)
    lighter = [heap for heap in heaps if heap <= len(reference) / 10]
    assert np.abs(np.cumsum(rows) - np.cumsum(mirrored[::-1])).max() <= max([1, *lighter])
    assert all(heap in rows for heap in heaps if heap > len(reference) / 10)


def test_the_recorded_top_heavy_case(reference):
    files = [reference / "forms" / f"psi_top_heavy_{name}.csv" for name in ("ref", "cur")]
    assert rs.stability(*files, score="score").psi == pytest.approx(1.324997540624898)
