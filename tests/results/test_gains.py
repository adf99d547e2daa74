import math
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import cases, scored
from scipy.stats import binomtest

import rarescore as rs


@given(cases(), st.integers(1, 10))
def test_each_tie_group_joins_the_band_of_its_middle(path, case, bins):
    total, before, bands = sum(case.counts(None)), (0, 0), defaultdict(list)
    for threshold in case.thresholds()[1:]:
        tp, fp, _, _ = case.counts(threshold)
        middle = (sum(before) + tp + fp) / 2
        bands[math.ceil(middle * bins / total)].append((threshold, tp - before[0], fp - before[1]))
        before = tp, fp
    table = rs.evaluate(case.y, case.scores, **case.keywords()).gains(bins)
    for row, groups in zip(table.to_dicts(), bands.values(), strict=True):
        scores, positives, negatives = zip(*groups, strict=True)
        tp, fp, fn, tn = case.counts(scores[-1])
        assert (row["score_min"], row["score_max"]) == (min(scores), max(scores))
        assert (row["positives"], row["rows"]) == (sum(positives), sum(positives) + sum(negatives))
        assert row["capture"] == pytest.approx(tp / (tp + fn))
        assert row["cumulative_share"] == pytest.approx((tp + fp) / total)
        assert row["ks"] == pytest.approx(abs(tp / (tp + fn) - fp / (fp + tn)))
        assert row["lift"] == pytest.approx(row["rate"] * total / (tp + fn))
        assert row["cumulative_lift"] == pytest.approx(tp / (tp + fp) * total / (tp + fn))


def test_deciles_of_many_batches_in_any_order():
    y, scores = scored(300_000, 0.02)
    order = np.argsort(-scores)
    table = rs.evaluate(y, scores).gains()
    assert table["positives"].tolist() == y[order].reshape(10, -1).sum(axis=1).tolist()
    assert table.to_dicts() == rs.evaluate(y[order], scores[order]).gains().to_dicts()
    exact = binomtest(int(table["positives"][0]), 30_000).proportion_ci()
    assert (table["rate_low"][0], table["rate_high"][0]) == pytest.approx(tuple(exact))


def test_given_bands_on_a_scorecard():
    ev = rs.evaluate([1, 1, 0, 1, 0, 0], [480, 500, 501, 600, 601, 700], direction="lower")
    table = ev.gains([600, 500, 100])
    assert table["score_max"].tolist() == [500, 600, 700]
    assert table["positives"].tolist() == [2, 1, 0]


def test_breaks_are_marked_only_beyond_noise():
    random, grade = np.random.default_rng(0), np.repeat(np.arange(10), 500)
    rates = np.array([1, 1, 2, 20, 4, 5, 8, 10, 15, 30]) / 100
    table = rs.evaluate(random.random(len(grade)) < rates[grade], grade).gains()
    assert table["score_min"][table["rank_break"]].tolist() == [3]
    flat = [rs.evaluate(random.random(len(grade)) < 0.05, grade).gains() for _ in range(100)]
    assert sum(table["rank_break"].any() for table in flat) <= 6
