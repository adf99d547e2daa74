"""Recall at an FPR, FPR at a recall, and the equal error rate."""

import numpy as np
import polars as pl
import pytest
from scipy.special import ndtr, ndtri
from sklearn.metrics import roc_curve

import rarescore as rs
from rarescore.inputs import admission


def figures(ev):
    return ev.recall_at_fpr(0.1), ev.fpr_at_recall(0.8), ev.equal_error_rate()


def binormal(seed, positives, negatives, shift=1.5):
    y = np.arange(positives + negatives) < positives
    return y, np.random.default_rng(seed).normal(shift * y)


@pytest.mark.parametrize("seed", range(16))
def test_estimates_match_scikit_learn_and_brute_force(seed):
    random = np.random.default_rng(seed)
    y, scores = binormal(seed, 10, 40, shift=random.choice([-1, 1, 5]))
    scores = scores.round(seed % 2 * 9)
    weights = random.integers(0, 4, 50) + y if seed & 2 else None
    ev = rs.evaluate(
        y,
        -scores if seed & 4 else scores,
        direction="lower" if seed & 4 else "higher",
        sample_weight=weights,
        prevalence=0.003 if seed & 8 else None,
    )
    fpr, tpr, _ = roc_curve(y, scores, sample_weight=weights, drop_intermediate=False)
    flags = scores >= np.append(scores, np.inf)[:, None]
    w = np.ones(50) if weights is None else weights
    tried_fpr, tried_tpr = (flags @ (w * side) / (w @ side) for side in (~y, y))
    for limit in 0, 0.1, 0.8, 1:
        found = ev.recall_at_fpr(limit)
        assert found.estimate == pytest.approx(tpr[fpr <= limit].max())
        assert found.estimate == pytest.approx(tried_tpr[tried_fpr <= limit].max())
        assert 0 <= found.low <= found.high <= 1
        found = ev.fpr_at_recall(limit)
        assert found.estimate == pytest.approx(fpr[tpr >= limit].min())
        assert found.estimate == pytest.approx(tried_fpr[tried_tpr >= limit].min())
        assert 0 <= found.low <= found.high <= 1
    assert ev.equal_error_rate().estimate == pytest.approx(np.interp(1, fpr + tpr, fpr))


def test_one_score_and_one_row_of_each_class():
    assert [each.estimate for each in figures(rs.evaluate([0, 1, 0], [3, 3, 3]))] == [0, 1, 0.5]
    recall, fpr, _ = figures(rs.evaluate([0, 1], [1, 2]))
    assert (recall.estimate, recall.low, fpr.estimate, fpr.high) == (1, 0, 0, 1)


def test_intervals_hold_where_the_threshold_is_uncertain():
    truths = ndtr(1.5 + ndtri(0.1)), ndtr(ndtri(0.8) - 1.5), ndtr(-0.75)
    found = [figures(rs.evaluate(*binormal(seed, 120, 80))) for seed in range(100)]
    for truth, intervals in zip(truths, zip(*found, strict=True), strict=True):
        low, high, estimate = np.array([(i.low, i.high, i.estimate) for i in intervals]).T
        assert np.mean((low <= truth) & (truth <= high)) >= 0.93
        assert np.mean(high - low) < 1.4 * 3.92 * estimate.std()


def test_many_rows_give_the_large_sample_intervals():
    z = ndtri(0.1)
    other, slope = ndtr(1.5 + z), np.exp((z**2 - (1.5 + z) ** 2) / 2)
    margin = 1.96 * np.sqrt((other * (1 - other) + slope**2 * 0.09) / 20_000)
    evaluations = [rs.evaluate(*binormal(seed, 20_000, 20_000)) for seed in range(20)]
    # The two are mirror images, so they have the same margin.
    for read in (lambda ev: ev.recall_at_fpr(0.1)), (lambda ev: ev.fpr_at_recall(0.9)):
        margins = [(i.estimate - i.low, i.high - i.estimate) for i in map(read, evaluations)]
        ratios = np.mean(margins, axis=0) / margin
        assert 0.9 < ratios.min() <= ratios.max() < 1.2


def test_copies_within_a_cluster_add_no_evidence():
    y, scores = binormal(1, 200, 400)
    copied = rs.evaluate(y.repeat(5), scores.repeat(5), cluster=np.arange(600).repeat(5))
    for plain, clustered in zip(figures(rs.evaluate(y, scores)), figures(copied), strict=True):
        assert clustered.high - clustered.low == pytest.approx(plain.high - plain.low, rel=0.15)


def test_a_lower_level_is_narrower():
    ev = rs.evaluate(*binormal(2, 60, 300))
    usual, narrow = ev.equal_error_rate(), ev.equal_error_rate(level=0.5)
    assert usual.low < narrow.low < narrow.high < usual.high
    assert (narrow.level, narrow.method) == (0.5, "bayesian-bootstrap")


@pytest.mark.parametrize("limit", [-0.1, 95, np.nan, "0.1", None])
def test_bad_limits_are_named(limit):
    ev = rs.evaluate([0, 1], [1, 2])
    with pytest.raises(rs.InputError, match="max_fpr"):
        ev.recall_at_fpr(limit)
    with pytest.raises(rs.InputError, match="min_recall"):
        ev.fpr_at_recall(limit)
    with pytest.raises(rs.InputError, match="level"):
        ev.equal_error_rate(level=limit)


def test_a_grade_that_may_be_the_point_lies_wholly_within_the_interval():
    # The top grade's recall is 0.93, so it may well reach 0.95 in the population.
    y = np.repeat([1, 1, 0, 0], [93, 7, 500, 4500])
    ev = rs.evaluate(y, np.repeat([2, 1, 2, 1], [93, 7, 500, 4500]))
    found = ev.fpr_at_recall(0.95)
    assert found.estimate == 1
    assert found.low == pytest.approx(ev.at(2).interval("fpr").low, abs=0.002)


def test_a_file_read_in_batches_gives_the_same_intervals(tmp_path, monkeypatch):
    y, scores = binormal(3, 300, 30_000)
    frame = pl.DataFrame({"y": y, "s": scores, "w": 1 + np.arange(len(y)) % 3})
    frame.write_parquet(tmp_path / "rows.parquet", row_group_size=4000)
    expected = figures(rs.evaluate("y", "s", data=frame, sample_weight="w"))
    monkeypatch.setattr(admission, "MEMORY_BUDGET", 50_000)
    ev = rs.evaluate("y", "s", data=tmp_path / "rows.parquet", sample_weight="w")
    for found, wanted in zip(figures(ev), expected, strict=True):
        assert vars(found) == pytest.approx(vars(wanted))
