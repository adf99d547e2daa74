from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from oracles import cases, scored
from scipy.integrate import quad
from scipy.stats import ks_2samp
from sklearn.metrics import average_precision_score, roc_auc_score

import rarescore as rs

FIGURES = ("roc_auc", "average_precision", "pr_auc", "ks")


def gap(tp, fp, fn, tn):
    return abs(tp / (tp + fn) - fp / (fp + tn))


@given(cases())
def test_figures_equal_their_definitions(path, case):
    ev = rs.evaluate(case.y, case.scores, **case.keywords())
    widest, threshold = case.best(gap)
    assert ev.roc_auc == pytest.approx(case.roc_auc(), abs=1e-13)
    assert ev.gini == pytest.approx(2 * case.roc_auc() - 1, abs=1e-13)
    assert ev.average_precision == pytest.approx(case.average_precision(), abs=1e-13)
    assert ev.ks == pytest.approx(float(widest), abs=1e-13)
    assert ev.ks_threshold == threshold


@given(cases())
def test_pr_auc_is_the_integral_of_precision(case):
    counts = [[float(cell) for cell in case.counts(t)] for t in case.thresholds()]
    area = 0
    for (tp, fp, fn, _), (next_tp, next_fp, _, _) in pairwise(counts):

        def precision(depth, tp=tp, fp=fp, gained=next_tp - tp, paid=next_fp - fp):
            return (tp + depth * gained) / (tp + fp + depth * (gained + paid))

        area += (next_tp - tp) / (tp + fn) * quad(precision, 0, 1)[0]
    assert rs.evaluate(case.y, case.scores, **case.keywords()).pr_auc == pytest.approx(area)


@given(cases())
def test_curves_are_exact_points_and_miss_no_corner(path, case):
    ev = rs.evaluate(case.y, case.scores, **case.keywords())
    roc, pr, ks = ev.roc_curve(), ev.pr_curve(), ev.ks_curve()
    for place, threshold in enumerate([None, *roc.thresholds[1:].tolist()]):
        assert threshold in case.thresholds()
        tp, fp, fn, tn = case.counts(threshold)
        assert (roc.tpr[place], roc.fpr[place]) == pytest.approx((tp / (tp + fn), fp / (fp + tn)))
        assert threshold is None or pr.precision[place - 1] == pytest.approx(tp / (tp + fp))
    assert np.trapezoid(roc.tpr, roc.fpr) == pytest.approx(case.roc_auc())
    assert np.diff(pr.recall, prepend=0) @ pr.precision == pytest.approx(case.average_precision())
    assert np.abs(ks.gap).max() == pytest.approx(ev.ks)


@given(cases(dtypes=("uint8",)))
def test_partial_auc_equals_scikit_learn(case):
    ev = rs.evaluate(case.y, case.scores, sample_weight=case.weights)
    for max_fpr in 0.1, 0.5, 1:
        expected = roc_auc_score(case.y, case.scores, sample_weight=case.weights, max_fpr=max_fpr)
        assert ev.partial_auc(max_fpr, standardized=True) == pytest.approx(expected)


@pytest.mark.parametrize(("rows", "prevalence"), [(300_000, 0.01), (1_000_000, 0.6)])
@pytest.mark.parametrize("shape", [np.asarray, np.float32, lambda scores: scores.round(3)])
def test_large_inputs_equal_scikit_learn_and_scipy(rows, prevalence, shape):
    y, scores = scored(rows, prevalence)
    scores = shape(scores)
    ev = rs.evaluate(y, scores)
    scores = scores.astype(float)  # or scikit-learn may compute in single precision
    assert ev.roc_auc == pytest.approx(roc_auc_score(y, scores), abs=1e-12)
    assert ev.average_precision == pytest.approx(average_precision_score(y, scores), abs=1e-12)
    statistic = ks_2samp(scores[y == 1], scores[y == 0], method="asymp").statistic
    assert ev.ks == pytest.approx(statistic, abs=1e-12)


@pytest.mark.parametrize("figure", FIGURES)
def test_invariances(figure):
    y, scores = scored(500)
    scores = scores.round(2)
    random = np.random.default_rng(1)
    order, repeats = random.permutation(len(y)), random.integers(0, 4, len(y))

    def value(*arguments, **keywords):
        return getattr(rs.evaluate(*arguments, **keywords), figure)

    expected = pytest.approx(value(y, scores), abs=1e-13)
    assert value(y[order], scores[order]) == expected
    assert value(np.where(y, "bad", "good"), scores, pos_label="bad") == expected
    assert value(y, np.exp(3 * scores)) == expected
    assert value(y, -scores, direction="lower") == expected
    assert value(y, scores, sample_weight=np.full(len(y), 0.1)) == expected
    assert value(y, scores, sample_weight=repeats) == pytest.approx(
        value(np.repeat(y, repeats), np.repeat(scores, repeats))
    )
    more_negatives = y.sum() / (y.sum() + 10 * (1 - y).sum())
    assert value(y, scores, prevalence=more_negatives) == pytest.approx(
        value(y, scores, sample_weight=np.where(y, 1, 10))
    )


def test_figures_stay_in_range_under_fractional_weights():
    random = np.random.default_rng(0)
    y = np.arange(200) < 60
    for _ in range(200):
        weights = random.random(200)
        for direction in "higher", "lower":
            ev = rs.evaluate(y, y + random.random(200), sample_weight=weights, direction=direction)
            assert all(0 <= getattr(ev, figure) <= 1 for figure in FIGURES)
