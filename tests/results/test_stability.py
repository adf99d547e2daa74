import numpy as np
import pytest

import rarescore as rs

RANDOM = np.random.default_rng(0)


def plain_psi(reference, current):
    edges = np.unique(np.sort(reference)[-(-len(reference) * np.arange(1, 10) // 10) - 1])
    first, second = (
        np.maximum(
            np.bincount(edges.searchsorted(each), minlength=len(edges) + 1) / len(each), 1e-4
        )
        for each in (reference, current)
    )
    return ((second - first) * np.log(second / first)).sum()


@pytest.mark.parametrize(
    ("reference", "current"),
    [
        (RANDOM.normal(size=1000), RANDOM.normal(0.4, size=777)),
        (RANDOM.normal(size=200_003), RANDOM.standard_t(3, size=150_000)),
        (RANDOM.integers(300, 850, 5000), RANDOM.integers(350, 900, 3000)),
        (RANDOM.integers(0, 4, 500), RANDOM.random(300) * 5),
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
    assert rs.stability(scores, scores + 9).findings[0].values["count"] == 9


@pytest.mark.parametrize("shift", [0, 0.3])
def test_the_interval_holds(shift):
    random = np.random.default_rng(1)
    truth = plain_psi(random.normal(size=10**6), random.normal(shift, size=10**6)) if shift else 0
    found = [
        rs.stability(random.normal(size=800), random.normal(shift, size=400)).interval()
        for _ in range(150)
    ]
    assert np.mean([each.low <= truth <= each.high for each in found]) >= 0.92
