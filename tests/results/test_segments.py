import numpy as np
import pandas as pd
import pytest
from oracles import scored
from sklearn.metrics import average_precision_score, precision_score, roc_auc_score

import rarescore as rs

Y, SCORES = scored(6000)
COUNTRY = np.random.default_rng(1).choice(["DE", "FR", "TW"], len(Y))


def test_each_segment_equals_its_own_rows_under_one_factor(path):
    segments = rs.evaluate(Y, SCORES, prevalence=0.01).by(COUNTRY, threshold=0.3)
    weights = np.where(Y, 1, 99 * Y.sum() / (1 - Y).sum())
    for row in segments.table().to_dicts():
        y, scores, weight = (each[row["segment"] == COUNTRY] for each in (Y, SCORES, weights))
        assert row["n_positive"] == y.sum()
        assert (
            row["roc_auc"]
            == segments[row["segment"]].roc_auc
            == pytest.approx(roc_auc_score(y, scores))
        )
        assert row["average_precision"] == pytest.approx(
            average_precision_score(y, scores, sample_weight=weight)
        )
        assert row["precision"] == pytest.approx(
            precision_score(y, scores >= 0.3, sample_weight=weight)
        )


def test_thin_segments_keep_their_figures_and_take_no_rank():
    names = COUNTRY.astype(object)
    names[np.flatnonzero(Y == 0)[:50]] = "clean"
    names[[SCORES.argmin(), (SCORES * Y).argmax()]] = "tiny"
    names[-400:] = None
    segments = rs.evaluate(Y, SCORES).by(names)
    rows = {row["segment"]: row for row in segments.table().to_dicts()}
    assert [rows["tiny"][key] for key in ("roc_auc", "rank", "note")] == [1, None, "few_positives"]
    assert (rows["clean"]["note"], rows["clean"]["n_negative"]) == ("one_class", 50)
    assert rows["clean"]["fpr"] > 0
    assert sum(row["n_positive"] + row["n_negative"] for row in rows.values()) == len(Y)
    best = max(["DE", "FR", "TW", "(missing)"], key=lambda name: rows[name]["roc_auc"])
    assert rows[best]["rank"] == 1
    with pytest.raises(rs.InputError, match="only one class"):
        segments["clean"]


@pytest.mark.parametrize(
    ("per", "names"),
    [
        ("day", ["2026-01-31", "2026-02-01", "2026-02-02"]),
        ("week", ["2026-01-26", "2026-02-02"]),
        ("month", ["2026-01", "2026-02"]),
    ],
)
def test_periods(per, names):
    times = pd.Series(pd.date_range("2026-01-31 00:10", "2026-02-02 23:50", len(Y)))
    spellings = (
        times,
        times.dt.tz_localize("Asia/Taipei"),
        times.dt.date,
        times.dt.strftime("%d/%m/%Y %H:%M"),
    )
    for column in spellings:
        assert list(rs.evaluate(Y, SCORES).by(column, per=per)) == names


def test_a_segment_can_be_split_and_priced_by_the_whole_datas_columns():
    data = {
        "y": Y,
        "s": np.r_[np.nan, SCORES[1:]],
        "country": COUNTRY,
        "odd": np.arange(len(Y)) % 2,
    }
    germany = rs.evaluate("y", "s", data=data, missing="drop").by("country")["DE"]
    rows = (COUNTRY == "DE") & (data["odd"] == 1)
    assert germany.by("odd")[1].roc_auc == pytest.approx(roc_auc_score(Y[rows], SCORES[rows]))
    assert germany.at(None, cost_fp=1, cost_fn="odd").cost == Y[rows].sum()


def test_two_segments_as_independent_samples():
    noisy = np.where(COUNTRY == "FR", np.random.default_rng(2).random(len(Y)), SCORES)
    segments = rs.evaluate(Y, noisy).by(COUNTRY)
    for metric in "roc_auc", "gini", "average_precision", "ks":
        test = segments.test("DE", "FR", metric)
        assert test.difference == pytest.approx(
            getattr(segments["DE"], metric) - getattr(segments["FR"], metric)
        )
        assert test.low > 0
        assert test.p_value < 1e-4
    default, delong = (segments.test("DE", "TW", method=method) for method in (None, "delong"))
    assert (default.low, default.high) == pytest.approx((delong.low, delong.high), abs=0.003)
    errors = [
        np.ptp([each.low, each.high]) / 3.92
        for each in (segments[name].interval(method="delong") for name in ("DE", "TW"))
    ]
    assert delong.statistic == pytest.approx(delong.difference / np.hypot(*errors), rel=1e-3)


def test_bins_keep_their_order_and_numbers_may_be_typed_as_text():
    ev, rows = rs.evaluate(Y, SCORES), np.arange(len(Y))
    assert [name.left for name in ev.by(pd.cut(rows, [-1, 900, 2000, 6000]))] == [-1, 900, 2000]
    assert ev.by((rows % 2).astype(str))[1].roc_auc == ev.by(rows % 2)["1"].roc_auc


def test_too_many_segments_are_refused(monkeypatch):
    monkeypatch.setattr("rarescore.tally.binning.MOST_CATEGORIES", 100)
    with pytest.raises(rs.InputError, match=r"more than 100 different values.*Group them"):
        rs.evaluate(Y, SCORES).by(SCORES)


def test_the_text_missing_is_a_segment_apart_from_the_gaps():
    y, scores = scored(900)
    table = rs.evaluate(y, scores).by(["(missing)", "a", None] * 300).table()
    assert table["segment"].tolist() == ["(missing)", "a", "((missing))"]
    assert (table["n_positive"] + table["n_negative"]).tolist() == [300] * 3


def test_another_evaluations_point_counts_as_its_threshold():
    y, scores = scored(900)
    point = rs.evaluate(y[:400], scores[:400]).at(0.2)
    ev, halves = rs.evaluate(y, scores), np.arange(900) % 2
    assert list(ev.by(halves, threshold=point).table()) == list(
        ev.by(halves, threshold=0.2).table()
    )
