"""A point from other rows meets the same checks wherever it is given as a threshold."""

import numpy as np
import pytest

import rarescore as rs

RANDOM = np.random.default_rng(0)
Y = RANDOM.random(2000) < 0.1
SCORES = 1 / (1 + np.exp(2 - RANDOM.normal(3 * Y)))
SHOP = RANDOM.choice(["a", "b"], 2000)
DAYS = np.datetime64("2026-03-02") + np.arange(2000) // 100
USES = {
    "report": lambda scores, point: rs.evaluate(Y, scores).to_dict(threshold=point),
    "segments": lambda scores, point: rs.evaluate(Y, scores).by(SHOP, threshold=point),
    "slices": lambda scores, point: rs.evaluate(Y, scores).weak_slices(
        {"shop": SHOP}, threshold=point
    ),
    "monitor": lambda scores, point: rs.monitor(
        None, scores, date=DAYS, reference_until="2026-03-08", threshold=point
    ),
}


@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_a_point_of_another_scale_or_direction_is_refused(use):
    point = rs.evaluate(Y, SCORES).choose("f1")
    use(SCORES, point)
    with pytest.raises(rs.InputError, match="another scale"):
        use(1000 * SCORES, point)
    with pytest.raises(rs.InputError, match="direction"):
        use(SCORES, rs.evaluate(Y, 1 - SCORES, direction="lower").choose("f1"))


def test_a_report_tells_of_a_broken_promise_as_at_does():
    point = rs.evaluate(Y, SCORES).choose(min_recall=0.9)
    later = rs.evaluate(Y, SCORES**3)
    report = later.to_dict(threshold=point, by=later.by(SHOP, threshold=point))
    assert report["carried"]["promise"]["status"] == "broken"
    assert report["carried"] == later.at(point).to_dict()["carried"]
    assert report["segments"]["threshold"] == point.threshold


def test_a_segment_takes_the_wholes_point_without_calling_its_rows_earlier():
    ev = rs.evaluate(Y, SCORES)
    point = ev.choose("f1")
    report = ev.by(SHOP)["a"].to_dict(threshold=point)
    assert "carried" not in report
    assert report["operating_points"][0]["threshold"] == point.threshold


def test_an_earlier_epochs_point_is_from_other_rows():
    acc = rs.Accumulator()
    acc.update(Y, SCORES)
    point = acc.evaluate().choose("f1")
    acc.reset()
    acc.update(Y, SCORES**2)
    assert "carried" in acc.evaluate().to_dict(threshold=point)
