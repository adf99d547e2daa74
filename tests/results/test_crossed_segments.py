"""Segments by several columns, by bins and by longer periods, and the tests of their rates."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

import rarescore as rs
from rarescore.measures.confusion import RATES

RANDOM, ROWS = np.random.default_rng(0), 4000
FRAME = pd.DataFrame(
    {
        "y": RANDOM.random(ROWS) < 0.2,
        "country": RANDOM.choice(np.array(["DE", "FR", None]), ROWS),
        "channel": RANDOM.choice(["shop", "web"], ROWS),
        "amount": RANDOM.lognormal(4, 1, ROWS).round(2),
        "day": pd.Timestamp("2025-11-01") + pd.to_timedelta(RANDOM.integers(300, size=ROWS), "D"),
        "n": RANDOM.integers(1, 4, ROWS),
    }
)
IS_WEAK = (FRAME.country == "FR") & (FRAME.channel == "web")
FRAME["s"] = RANDOM.normal(2.0 * (FRAME.y & ~IS_WEAK))
EV = rs.evaluate("y", "s", data=FRAME)


def areas(keys):
    groups = FRAME.groupby(keys, dropna=False, observed=True)
    return [roc_auc_score(part.y, part.s) for _, part in groups]


@pytest.mark.parametrize("streamed", [False, True])
def test_crossed_columns_match_pandas_and_name_the_weak_pair(streamed, tmp_path):
    FRAME.to_csv(path := tmp_path / "rows.csv", index=False)
    segments = (rs.evaluate("y", "s", data=path) if streamed else EV).by(["country", "channel"])
    assert segments.table().roc_auc == pytest.approx(areas(["country", "channel"]))
    assert list(segments)[-3:] == ["FR / web", "(missing) / shop", "(missing) / web"]
    assert segments.verdict.startswith('The model ranks poorly in "FR / web"')
    assert pickle.loads(pickle.dumps(segments))["FR", "web"].n_positive == FRAME.y[IS_WEAK].sum()
    assert segments["FR", "web"].by("amount", bins=2).table().n_positive.sum() == sum(
        FRAME.y & IS_WEAK
    )


def test_columns_to_cross_may_be_values():
    names = ["country", "channel"]
    for given in [FRAME.country, FRAME.channel.to_numpy()], FRAME[names], dict(FRAME[names]):
        assert EV.by(given).table().roc_auc == pytest.approx(areas(names))


def test_names_that_would_read_alike_stay_apart():
    first, second = np.resize(["a / b", "a"], ROWS), np.resize(["c", "b / c"], ROWS)
    assert list(EV.by([first, second])) == ["a / b / c", "(a / b / c)"]


def test_bins_match_pandas():
    assert EV.by("amount", bins=5).table().roc_auc == pytest.approx(areas(pd.qcut(FRAME.amount, 5)))
    fixed = EV.by("amount", bins=[100, 20, np.inf])
    assert list(fixed) == ["<= 20", "(20, 100]", "> 100"]
    bins = pd.cut(FRAME.amount, [0, 20, 100, np.inf])
    assert fixed.table().roc_auc == pytest.approx(areas(bins))
    crossed = EV.by(["n", "amount"], bins={"amount": [20, 100]})
    assert crossed.table().roc_auc == pytest.approx(areas([FRAME.n, bins]))


def test_bins_of_counted_rows_are_those_of_the_expanded_rows():
    expanded = rs.evaluate("y", "s", data=FRAME.loc[FRAME.index.repeat(FRAME.n)])
    counted = rs.evaluate("y", "s", data=FRAME, count="n")
    one, other = (ev.by("amount", bins=4).table().to_pandas() for ev in (expanded, counted))
    pd.testing.assert_frame_equal(one, other)


def test_quarters_and_years():
    quarters = EV.by("day", per="quarter")
    assert list(quarters) == ["2025-Q4", "2026-Q1", "2026-Q2", "2026-Q3"]
    assert quarters.table().roc_auc == pytest.approx(areas(FRAME.day.dt.to_period("Q")))
    assert next(iter(EV.by(["channel", "day"], per="year"))) == "shop / 2025"
    assert "year" in EV.choose(max_flagged=50, date="day", per="year").verdict


@pytest.mark.parametrize(
    ("column", "keywords", "message"),
    [
        ("country", {"bins": 3}, "holds categories"),
        ("amount", {"bins": 1}, "from 2 to"),
        ("amount", {"bins": ["low"]}, "count, or a list"),
        (["amount", "n"], {"bins": {"age": 3}}, 'no column "age"'),
        (["country", "channel"], {"per": "year"}, "not a date"),
        (["country", "chanel"], {}, 'nearest: "channel"'),
    ],
)
def test_mistakes_are_named(column, keywords, message):
    with pytest.raises(rs.InputError, match=message):
        EV.by(column, **keywords)


def test_too_many_combinations_are_refused(monkeypatch):
    monkeypatch.setattr("rarescore.analysis.division.MOST_CATEGORIES", 5)
    with pytest.raises(rs.InputError, match="more than 5 combinations"):
        EV.by(["country", "channel"])


def test_the_limits_for_recall_combine_scipy_s_exact_ones():
    each = []
    for _, part in FRAME[FRAME.y].groupby("channel"):
        found = binomtest(int((part.s >= 1).sum()), len(part))
        each.append((found.statistic, *found.proportion_ci()))
    (one, low, high), (other, other_low, other_high) = each
    test = EV.by("channel", threshold=1).test("shop", "web", "recall")
    assert test.low == pytest.approx(one - other - np.hypot(one - low, other_high - other))
    assert test.high == pytest.approx(one - other + np.hypot(high - one, other - other_low))
    assert test.p_value < 0.001


@pytest.mark.parametrize("rate", RATES)
def test_every_rate_is_tested(rate):
    ev = rs.evaluate("y", "s", data=FRAME, cluster=FRAME.index // 4, sample_weight="n")
    segments = ev.by("channel", threshold=2)
    one, other = (getattr(segments[name].at(2), rate) for name in segments)
    test = segments.test("shop", "web", rate)
    assert test.difference == pytest.approx(one - other)
    assert test.low < test.difference < test.high
    assert (test.p_value < 0.05) == (test.low * test.high > 0)


def test_clusters_that_span_both_segments_narrow_the_interval():
    y, scores, sides = np.tile(FRAME.y, 2), np.tile(FRAME.s, 2), np.repeat([0, 1], ROWS)
    apart, paired = (
        rs.evaluate(y, scores, cluster=cluster).by(sides).test(0, 1, "f1")
        for cluster in (None, np.tile(FRAME.index, 2))
    )
    assert paired.high < apart.high / 4


def test_a_segment_of_one_class_has_only_some_rates():
    segments = EV.by(np.where(FRAME.y & (FRAME.n == 1), "bad", "mixed"))
    assert segments.test("bad", "mixed", "recall").p_value > 0.05
    with pytest.raises(rs.InputError, match='fpr has no finite value in segment "bad"'):
        segments.test("bad", "mixed", "fpr")
