from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import cases, scored
from sklearn import metrics

import rarescore as rs


def squared_mcc(tp, fp, fn, tn):
    margins, cross = (tp + fp) * (tp + fn) * (tn + fp) * (tn + fn), tp * tn - fp * fn
    return cross * abs(cross) / margins if margins else None


RULES = [
    ({"maximize": "f1"}, lambda tp, fp, fn, tn: 2 * tp / (2 * tp + fp + fn)),
    ({"maximize": "f_beta", "beta": 2}, lambda tp, fp, fn, tn: 5 * tp / (5 * tp + fp + 4 * fn)),
    ({"maximize": "youden"}, lambda tp, fp, fn, tn: tp / (tp + fn) - fp / (fp + tn)),
    ({"maximize": "g_mean"}, lambda tp, fp, fn, tn: tp * tn),
    ({"maximize": "mcc"}, squared_mcc),
    ({"min_precision": 0.6}, lambda tp, fp, fn, tn: tp if tp and 5 * tp >= 3 * (tp + fp) else None),
    (
        {"min_recall": 0.7},
        lambda tp, fp, fn, tn: tp / (tp + fp) if 10 * tp >= 7 * (tp + fn) else None,
    ),
    ({"max_fpr": 0.3}, lambda tp, fp, fn, tn: tp if 10 * fp <= 3 * (fp + tn) else None),
    ({"max_flagged": 5}, lambda tp, fp, fn, tn: tp + fp if tp + fp <= 5 else None),
    ({"cost_fp": 1, "cost_fn": 3}, lambda tp, fp, fn, tn: -fp - 3 * fn),
]


@given(cases())
def test_every_rule_finds_the_first_best_threshold(path, case):
    ev = rs.evaluate(case.y, case.scores, **case.keywords())
    for rule, merit in RULES:
        best = case.best(merit)
        if best is None and "min_precision" in rule:
            with pytest.raises(rs.InputError, match="best attainable"):
                ev.choose(**rule)
            continue
        point = ev.choose(**rule)
        assert point.threshold == (best and best[1]), rule
        text = point.threshold_text
        typed = None if text is None else int(text) if text.lstrip("-").isdigit() else float(text)
        for same in point, ev.at(point.threshold), ev.at(typed):
            assert [same.tp, same.fp, same.fn, same.tn] == case.counts(point.threshold)


@given(cases(), st.floats(-4, 300) | st.sampled_from([0, 0.1, 0.3, 1, np.inf, -np.inf, 1e300]))
def test_a_threshold_flags_as_numpy_compares(path, case, threshold):
    point = rs.evaluate(case.y, case.scores, direction=case.direction).at(threshold)
    with np.errstate(over="ignore"):
        flagged = (
            case.scores >= threshold if case.direction == "higher" else case.scores <= threshold
        )
    assert point.threshold == threshold
    assert (point.tp, point.fp) == (flagged[case.y == 1].sum(), flagged[case.y == 0].sum())


@given(cases(), st.randoms(use_true_random=False))
def test_costs_for_each_row(case, random):
    amounts = np.array([random.choice([0, 1, 4, 20]) for _ in case.y])
    weights = 1 if case.weights is None else case.weights
    priced = case._replace(weights=weights * np.where(case.y, amounts, 2))
    costs = [sum(priced.counts(threshold)[1:3]) for threshold in case.thresholds()]
    ev = rs.evaluate(case.y, case.scores, **case.keywords())
    point = ev.choose(cost_fp=2, cost_fn=np.where(case.y, amounts, np.nan))
    assert point.threshold == case.thresholds()[costs.index(min(costs))]
    assert (point.cost, point.saving) == (min(costs), costs[0] - min(costs))
    assert point.to_dict()["intervals"]["saving"]["low"] <= point.saving


def test_rates_and_report_equal_scikit_learn():
    y, scores = scored()
    weights, flagged = 1 + np.arange(len(y)) % 3, scores >= 0.2
    point = rs.evaluate(y, scores, sample_weight=weights).at(0.2)

    def theirs(function, **keywords):
        return function(y, flagged, sample_weight=weights, **keywords)

    recall, specificity = theirs(metrics.recall_score), theirs(metrics.recall_score, pos_label=0)
    expected = {
        "precision": theirs(metrics.precision_score),
        "recall": recall,
        "fnr": 1 - recall,
        "specificity": specificity,
        "fpr": 1 - specificity,
        "npv": theirs(metrics.precision_score, pos_label=0),
        "f1": theirs(metrics.f1_score),
        "mcc": theirs(metrics.matthews_corrcoef),
        "accuracy": theirs(metrics.accuracy_score),
        "balanced_accuracy": theirs(metrics.balanced_accuracy_score),
        "youden": theirs(metrics.balanced_accuracy_score, adjusted=True),
        "g_mean": (recall * specificity) ** 0.5,
        "lift": theirs(metrics.precision_score) / np.average(y, weights=weights),
    }
    assert {rate: getattr(point, rate) for rate in expected} == pytest.approx(expected)
    assert point.f_beta(2) == pytest.approx(theirs(metrics.fbeta_score, beta=2))
    report = theirs(metrics.classification_report, output_dict=True)
    for row, name in zip(
        point.report().to_dicts(), ["1", "0", "macro avg", "weighted avg"], strict=True
    ):
        assert list(row.values())[1:] == pytest.approx(list(report[name].values()))


def test_undefined_ratios_are_nan():
    point = rs.evaluate([0, 1], [0.2, 0.4]).at(0.5)
    assert np.isnan([point.precision, point.mcc, point.interval("precision").low]).all()
    assert (point.recall, point.f1, point.cost) == (0, 0, None)
    assert point.to_dict()["precision"] is None


def test_a_budget_counts_population_rows():
    y, scores = scored(5000, 0.2)
    point = rs.evaluate(y, scores, prevalence=0.01).choose(max_flagged=500)
    weights = np.where(y, 1, 99 * y.sum() / (1 - y).sum())
    next_score = scores[scores < point.threshold].max()
    assert weights[scores >= point.threshold].sum() <= 500 < weights[scores >= next_score].sum()


def test_a_budget_on_many_batches():
    y, scores = scored(400_000, 0.01)
    for budget in 1, 777, 399_999, 400_000, 10**7:
        point = rs.evaluate(y, scores).choose(max_flagged=budget)
        assert point.threshold == np.sort(scores)[-min(budget, len(y))]


def test_a_budget_for_each_day():
    y, scores = scored(3000)
    day = np.random.default_rng(2).integers(0, 28, len(y))
    times = np.datetime64("2026-02-02T09:30") + day * np.timedelta64(1, "D")
    ev = rs.evaluate(y, scores)
    point = ev.choose(max_flagged=10, date=times)
    each = np.bincount(day[scores >= point.threshold], minlength=28)
    assert point.flagged == 280
    assert point.periods == {
        "per": "day", "count": 28, "mean_flagged": 10, "most_flagged": each.max(),
        "overflow_share": float(Fraction(int((each > 10).sum()), 28)),
    }  # fmt: skip
    assert (
        ev.choose(max_flagged=70, date=times.astype(str), per="week").threshold == point.threshold
    )
    times[0] = np.datetime64("NaT")
    with pytest.raises(rs.InputError, match="date is missing for 1 "):
        ev.choose(max_flagged=10, date=times)


def test_each_days_load_counts_population_rows():
    y, scores = scored(3000)
    days = np.datetime64("2026-02-02") + np.arange(len(y)) % 10
    point = rs.evaluate(y, scores, prevalence=0.01).choose(max_flagged=100, date=days)
    assert point.periods["mean_flagged"] == pytest.approx(point.flagged / 10)


@pytest.mark.parametrize(("direction", "sign"), [("higher", 1), ("lower", -1)])
def test_the_thresholds_range_is_on_the_users_scale(direction, sign):
    y, scores = scored()
    point = rs.evaluate(y, sign * scores, direction=direction).choose("f1")
    assert point.validation["threshold_low"] < point.threshold < point.validation["threshold_high"]


def test_thresholds_print_short_where_that_is_safe():
    assert rs.evaluate([1, 0], [0.123456789, 0.1]).choose("f1").threshold_text == "0.1234"
    assert rs.evaluate([1, 0], [0.123456789, 0.1234567]).choose("f1").threshold_text == "0.12345678"
    assert rs.evaluate([1, 0], np.float32([0.3, 0.1])).choose("f1").threshold_text == "0.3"


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ({}, "Give a rule"),
        ({"maximize": "f1", "max_fpr": 0.1}, "Give one rule"),
        ({"maximize": "accuracy"}, "use f1, f_beta"),
        ({"maximize": "f_beta"}, "go together"),
        ({"maximize": "f1", "confidence": 0.9}, "goes with min_precision"),
        ({"min_precision": 90}, "share from 0 to 1"),
        ({"max_flagged": -1}, "zero or more"),
        ({"max_flagged": 5, "per": "day"}, "goes with date"),
        ({"cost_fp": 1}, "Give both"),
        ({"cost_fp": 1, "cost_fn": [1, 2]}, "lengths differ"),
        ({"cost_fp": 1, "cost_fn": [1, -2, 3, 4]}, "negative"),
        ({"min_recall": 0.9, "confidence": 0.95}, "cannot support"),
    ],
)
def test_bad_rules_name_their_cause(rule, cause):
    with pytest.raises(rs.InputError, match=cause):
        rs.evaluate([0, 1, 0, 1], [1, 2, 3, 4]).choose(**rule)


def test_a_day_whose_rows_weigh_nothing_earns_no_budget():
    days = ["2024-01-01"] * 4 + ["2024-01-02", None]
    weights = [1, 1, 1, 1, 0, 0]
    ev = rs.evaluate([0, 1, 0, 1, 0, 0], [0.1, 0.9, 0.2, 0.8, 0.7, 0.3], sample_weight=weights)
    point = ev.choose(max_flagged=2, date=days)
    assert (point.flagged, point.periods["count"]) == (2, 1)
