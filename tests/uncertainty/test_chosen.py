"""Intervals at a threshold that the labels chose."""

import numpy as np
import pytest
from scipy.special import ndtr, ndtri
from scipy.stats import binomtest

import rarescore as rs


def binormal(seed, positives, negatives, shift):
    y = np.arange(positives + negatives) < positives
    return rs.evaluate(y, np.random.default_rng(seed).normal(shift * y))


def test_the_lower_limit_is_seldom_above_the_truth():
    too_high = []
    for seed in range(300):
        ev = binormal(seed, 60, 1000, 0.5)
        point = ev.choose("youden")
        truth = ndtr(0.5 - point.threshold) - ndtr(-point.threshold)
        too_high.append([p.interval("youden").low > truth for p in (point, ev.at(point.threshold))])
    chosen, as_if_fixed = np.mean(too_high, axis=0)
    assert chosen <= 0.04 < 0.08 < as_if_fixed


def test_a_free_rate_also_holds_the_model_s_rate_at_the_limit():
    held = []
    for seed in range(100):
        point = binormal(seed, 200, 100, 1.5).choose(max_fpr=0.1)
        found, truths = (
            point.interval("recall"),
            ndtr(1.5 - np.array([point.threshold, ndtri(0.9)])),
        )
        held.append((found.low <= truths) & (truths <= found.high))
    assert np.mean(held, axis=0).min() >= 0.93


@pytest.mark.parametrize(
    "rule",
    [
        *({"maximize": rate} for rate in ("youden", "f1", "mcc", "g_mean")),
        {"maximize": "f_beta", "beta": 2},
        {"min_precision": 0.3},
        {"min_precision": 0.2, "confidence": 0.8},
        {"min_recall": 0.7},
        {"max_fpr": 0.1},
        {},
    ],
)
@pytest.mark.parametrize("cost_fn", [20, np.linspace(40, 1, 1100)])
def test_every_rule_that_reads_the_labels_allows_for_it(rule, cost_fn):
    ev = binormal(0, 100, 1000, 1.5)
    point = ev.choose(**rule, cost_fp=2, cost_fn=cost_fn)
    fixed = ev.at(point.threshold, cost_fp=2, cost_fn=cost_fn)
    for name in "recall", "youden", "saving":
        found, plain = point.interval(name), fixed.interval(name)
        assert (found.estimate, found.method) == (plain.estimate, f"{plain.method}-chosen")
        assert found.low < plain.low
    assert point.interval("cost").high > fixed.interval("cost").high


def test_a_given_threshold_and_a_budget_stay_fixed():
    ev = binormal(1, 50, 500, 1.0)
    for point in ev.at(1.0), ev.choose(max_flagged=60):
        found = point.interval("recall")
        assert (found.low, found.high) == pytest.approx(binomtest(point.tp, 50).proportion_ci())
        assert found.method == "clopper-pearson"


def test_documents_give_the_point_s_interval_whichever_is_asked_first():
    document = binormal(2, 50, 500, 1.0).to_dict()["operating_points"][0]
    point = binormal(2, 50, 500, 1.0).choose("youden")
    assert document["intervals"]["recall"]["low"] == point.interval("recall").low
    assert document["validation"] == point.validation
