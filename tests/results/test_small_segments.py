"""Many small segments, worked out at once, against each one's own evaluation."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

import rarescore as rs
from rarescore.analysis import segment_figures
from rarescore.uncertainty import ranking

RANDOM = np.random.default_rng(0)
GROUPS = (RANDOM.random(3000) ** 3 * 120).astype(int) * 2
Y = RANDOM.random(3000) < np.array([0.3, 0.02, 0.97])[GROUPS % 3]
SCORES = RANDOM.normal(Y * (1 - GROUPS % 5 / 2))
COUNTS = RANDOM.integers(0, 9, 3000)
CASES = {
    "plain": (SCORES, {}),
    "grades": (SCORES.round().astype(np.int8), {"direction": "lower"}),
    "flags": (SCORES > 0.5, {"prevalence": 0.001}),
    "infinite": (np.where(abs(SCORES) > 2, SCORES * np.inf, SCORES), {}),
    "counts": (SCORES.round(1).astype(np.float32), {"count": COUNTS, "prevalence": 0.9}),
}


def assert_as_one_by_one(make, monkeypatch):
    at_once = make().table()
    monkeypatch.setattr(segment_figures, "are_small", lambda division: False)
    for name, expected in dict(make().table()).items():
        if expected.dtype.kind == "f":
            np.testing.assert_allclose(at_once[name], expected, atol=1e-9, err_msg=name)
        else:
            assert at_once[name].tolist() == expected.tolist(), name


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("threshold", [None, 1000])
def test_the_table_is_that_of_each_segment_alone(case, threshold, monkeypatch):
    scores, keywords = CASES[case]
    ev = rs.evaluate(Y, scores, **keywords)
    assert_as_one_by_one(lambda: ev.by(GROUPS, threshold=threshold), monkeypatch)


def test_a_segment_with_many_cuts_is_thinned_as_it_is_alone(monkeypatch):
    monkeypatch.setattr(ranking, "MOST_CUTS", 32)
    assert_as_one_by_one(lambda: rs.evaluate(Y, SCORES).by(GROUPS), monkeypatch)


def test_the_table_matches_scikit_learn_and_evaluates_no_segment_alone():
    segments = rs.evaluate(Y, SCORES).by(GROUPS)
    rows = [row for row in segments.table() if row["note"] != "one_class"]
    assert "samples" not in vars(segments.analysis.division)
    assert len(rows) > 30
    for row in rows:
        own = Y[row["segment"] == GROUPS], SCORES[row["segment"] == GROUPS]
        assert row["roc_auc"] == pytest.approx(roc_auc_score(*own))
        assert row["average_precision"] == pytest.approx(average_precision_score(*own))
        assert row["ks_high"] == pytest.approx(rs.evaluate(*own).interval("ks").high)


WEIGHTS, CUSTOMERS = RANDOM.lognormal(0, 1, 3000), RANDOM.integers(0, 40, 3000)
DESIGNS = {
    "weights": {"sample_weight": WEIGHTS},
    "some weigh nothing": {"sample_weight": WEIGHTS * (COUNTS > 2)},
    "sampled by class": {"sample_weight": np.where(Y, 1, 8)},
    "sampled by score": {"sample_weight": np.where(SCORES > 0.4, 1, 8)},
    "clusters": {"cluster": CUSTOMERS},
    "few clusters": {"cluster": CUSTOMERS % 3},
    "both": {"cluster": CUSTOMERS, "sample_weight": WEIGHTS},
}


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("case", ["plain", "grades", "counts"])
def test_so_it_is_with_weights_and_clusters(case, design, monkeypatch):
    scores, keywords = CASES[case]
    ev = rs.evaluate(Y, scores, **keywords, **DESIGNS[design])
    assert_as_one_by_one(lambda: ev.by(GROUPS), monkeypatch)


def test_weighted_segments_match_scikit_learn_and_none_is_evaluated_alone():
    segments = rs.evaluate(Y, SCORES, **DESIGNS["both"]).by(GROUPS, threshold=1000)
    rows = [row for row in segments.table() if row["note"] != "one_class"]
    assert "samples" not in vars(segments.analysis.division)
    assert len(rows) > 30
    for row in rows:
        y, scores, weights = (each[row["segment"] == GROUPS] for each in (Y, SCORES, WEIGHTS))
        assert row["roc_auc"] == pytest.approx(roc_auc_score(y, scores, sample_weight=weights))
