import numpy as np
import pytest
from hypothesis import given
from oracles import cases, scored
from scipy.stats import binomtest

import rarescore as rs
from rarescore.measures.confusion import RATES
from rarescore.measures.ranking import RANKING
from rarescore.tally import clusters
from rarescore.tally.tally import Cells
from rarescore.uncertainty import bootstrap
from rarescore.uncertainty.ranking import delong_variance

Y, SCORES = scored(3000)
HEADLINE = ("roc_auc", "gini", "average_precision", "pr_auc", "ks", "partial_auc")


@given(cases())
def test_intervals_hold_the_estimate_stay_in_range_and_never_collapse(case):
    ev = rs.evaluate(case.y, case.scores, **case.keywords())
    for figure in HEADLINE:
        interval = ev.interval(figure)
        estimate = ev.partial_auc() if figure == "partial_auc" else getattr(ev, figure)
        assert interval.estimate == pytest.approx(estimate)
        assert -(figure == "gini") <= interval.low <= interval.estimate <= interval.high <= 1
        assert interval.low < interval.high
    point = ev.choose(maximize="f1")
    for interval in map(point.interval, RATES):
        assert np.isnan(interval.estimate) or interval.low <= interval.estimate <= interval.high


@pytest.mark.parametrize("figure", RANKING)
def test_influence_is_the_derivative_of_the_figure(figure):
    cells = Cells.of(rs.evaluate(Y, SCORES.round(2)).analysis.tally)
    measure, influence = RANKING[figure].formula, RANKING[figure].influence
    table = influence(cells, cells.tally())
    for cell, side in np.argwhere(cells.by_class()):
        weights = cells.by_class()
        weights[cell, side] += 1e-5
        moved = measure(Cells(cells.cuts, *weights.T[::-1]).tally()) - measure(cells.tally())
        assert table[cell, side] == pytest.approx(
            moved / 1e-5, abs=0.03 * np.abs(table).max() if figure == "pr_auc" else 1e-7
        )


def test_the_clustered_variance_is_obuchowskis(path, random):
    y, scores = Y[:600] == 1, SCORES[:600].round(2)
    cluster = random.integers(0, 80, len(y))
    wins = (np.sign(scores[y][:, None] - scores[~y]) + 1) / 2
    parts = [
        np.bincount(cluster[rows], wins.mean(axis) - wins.mean(), 80) / rows.sum()
        for rows, axis in ((y, 1), (~y, 0))
    ]
    # Our cross term has the mean of the two classes' corrections in place of 80 / 79.
    first, second = (len(set(cluster[rows])) for rows in (y, ~y))
    expected = (
        first / (first - 1) * parts[0] @ parts[0]
        + second / (second - 1) * parts[1] @ parts[1]
        + 2 * 80 / 79 * parts[0] @ parts[1]
    )
    assert delong_variance(
        rs.evaluate(y, scores, cluster=cluster).analysis.sample
    ) == pytest.approx(expected, rel=3e-3)


def test_ks_has_room_above_when_its_peak_misses_no_positive():
    scores = np.arange(2600)
    interval = rs.evaluate((scores >= 1650) & (scores % 37 == 0), scores).interval("ks")
    assert interval.high - interval.estimate > 0.07


@pytest.mark.parametrize("positives", [1, 30])
def test_a_constant_score_leaves_ks_some_room(positives):
    interval = rs.evaluate(np.arange(100) < positives, np.zeros(100)).interval("ks")
    assert interval.low == 0
    assert interval.high > 1 - 0.05 ** (1 / positives) - 0.03  # the positives that could be unseen


def test_thinning_the_cuts_does_not_shift_the_replicates(monkeypatch):
    monkeypatch.setattr(bootstrap, "MOST_CUTS", 8)
    interval = rs.evaluate(Y, SCORES).interval(method="bootstrap")
    assert (interval.low + interval.high) / 2 == pytest.approx(interval.estimate, abs=0.002)


def test_copies_within_a_cluster_add_no_evidence():
    once = rs.evaluate(Y, SCORES)
    copied = rs.evaluate(np.tile(Y, 4), np.tile(SCORES, 4), cluster=np.tile(np.arange(len(Y)), 4))
    pairs = [(once.interval(figure), copied.interval(figure)) for figure in HEADLINE]
    pairs += [(once.at(0.2).interval(rate), copied.at(0.2).interval(rate)) for rate in RATES]
    pairs += [
        (once.calibration().interval(name), copied.calibration().interval(name))
        for name in ("brier", "slope")
    ]
    for single, clustered in pairs:
        assert clustered.high - clustered.low == pytest.approx(single.high - single.low, rel=0.06)


def test_pooling_many_clusters_keeps_the_variance(monkeypatch):
    y, scores = scored(300_000)
    expected = delong_variance(rs.evaluate(y, scores).analysis.sample)
    pooled = rs.evaluate(y, scores, cluster=np.arange(len(y))).analysis.sample
    assert clusters.cluster_groups(pooled).size == clusters.MOST_GROUPS
    assert delong_variance(pooled) == pytest.approx(expected, rel=0.03)


def test_the_scale_of_the_weights_changes_nothing():
    plain, scaled = (
        rs.evaluate(Y, SCORES),
        rs.evaluate(Y, SCORES, sample_weight=np.full(len(Y), 250)),
    )
    for figure in HEADLINE:
        assert scaled.interval(figure).low == pytest.approx(plain.interval(figure).low)
    for rate in RATES:
        assert scaled.at(0.2).interval(rate).low == pytest.approx(
            plain.at(0.2).interval(rate).low, rel=0.01
        )


@pytest.mark.parametrize("threshold", [0.05, 0.5, 0.95])
def test_plain_shares_have_exact_binomial_intervals(threshold):
    point = rs.evaluate(Y, SCORES).at(threshold)
    for rate, (part, rest) in {
        "recall": (point.tp, point.fn),
        "npv": (point.tn, point.fn),
        "fpr": (point.fp, point.tn),
    }.items():
        interval = point.interval(rate, level=0.9)
        assert (interval.low, interval.high) == pytest.approx(
            tuple(binomtest(part, part + rest).proportion_ci(0.9))
        )


@pytest.mark.parametrize("rows", [1500, 20_000])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_bootstrap_matches_resampling_rows(rows, weighted, random):
    y, scores = scored(rows)
    weights = random.lognormal(0, 1, rows) if weighted else np.ones(rows)
    resampled = [
        rs.metrics.average_precision_score(y[drawn], scores[drawn], sample_weight=weights[drawn])
        for drawn in random.integers(0, rows, (400, rows))
    ]
    ev = rs.evaluate(y, scores, sample_weight=weights if weighted else None)
    interval = ev.interval("average_precision", method="bootstrap")
    assert (interval.low, interval.high) == pytest.approx(
        np.quantile(resampled, [0.025, 0.975]), abs=0.6 * np.std(resampled)
    )
    assert interval == ev.interval("average_precision", method="bootstrap", seed=0)
    assert interval != ev.interval("average_precision", method="bootstrap", seed=1)


@pytest.mark.parametrize("name", ["brier", "log_loss", "intercept", "slope", "in_the_large"])
def test_calibration_intervals_match_resampling_rows(name, random):
    resampled = [
        getattr(rs.evaluate(Y[drawn], SCORES[drawn]).calibration(1), name)
        for drawn in random.integers(0, len(Y), (150, len(Y)))
    ]
    interval = rs.evaluate(Y, SCORES).calibration().interval(name)
    assert interval.high - interval.low == pytest.approx(3.92 * np.std(resampled), rel=0.2)


def test_partial_auc_and_saving_intervals_match_resampling_rows(random):
    amounts = random.lognormal(3, 0.7, len(Y))

    def intervals(drawn):
        ev = rs.evaluate(Y[drawn], SCORES[drawn])
        return ev.interval("partial_auc"), ev.at(0.1, cost_fp=3, cost_fn=amounts[drawn]).interval(
            "saving"
        )

    resampled = [
        [each.estimate for each in intervals(drawn)]
        for drawn in random.integers(0, len(Y), (200, len(Y)))
    ]
    widths = [each.high - each.low for each in intervals(slice(None))]
    assert widths == pytest.approx(3.92 * np.std(resampled, axis=0), rel=0.2)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"figure": "ks", "method": "bootstrap"}, "K-S is a maximum"),
        ({"figure": "ks", "method": "delong"}, "ROC AUC and Gini only"),
        ({"figure": "auc"}, "Choose from roc_auc"),
        ({"level": 95}, "between 0 and 1"),
        ({"method": "bootstrap", "resamples": 0}, "whole number from 20"),
    ],
)
def test_bad_requests(keywords, cause):
    with pytest.raises(rs.InputError, match=cause):
        rs.evaluate(Y, SCORES).interval(**keywords)
