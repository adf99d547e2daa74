"""Monitoring: its figures against scikit-learn, and its alarms against planted changes."""

import json
import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.special import expit
from scipy.stats import fisher_exact, norm
from sklearn import metrics

import rarescore as rs
from rarescore.cli import main
from rarescore.inputs import admission, local
from rarescore.inputs.remote import RemoteTable
from rarescore.uncertainty.departures import Sums, _root

MONDAY, UNTIL, THRESHOLD = pd.Timestamp("2026-01-05"), "2026-03-01", 0.25
RANKED = ["roc_auc", "average_precision", "recall", "oe_ratio", "prevalence"]


def monday(week):
    return str((MONDAY + pd.Timedelta(weeks=week)).date())


@cache
def payments(broken=(), shift=0.0, gap=0.5, seed=0):
    """24 weeks, of which 8 are the reference. `gap` and `shift` apply in the broken ones."""
    random, rows = np.random.default_rng(seed), 36_000
    days, fraud = random.integers(0, 168, rows), random.random(rows) < 0.05
    is_broken = np.isin(days // 7, broken)
    latent = random.normal(size=rows) + fraud * np.where(is_broken, gap, 1.8) + shift * is_broken
    return pd.DataFrame(
        {
            "id": np.arange(rows),
            "fraud": fraud * 1.0,
            "score": expit(1.8 * latent - 4.56),
            "day": MONDAY + pd.to_timedelta(days, "D"),
            "week": days // 7,
            "weight": random.integers(0, 4, rows),
            "customer": random.integers(0, 5000, rows),
        }
    )


def watched(data, label="fraud", **options):
    options = {"reference_until": UNTIL, "threshold": THRESHOLD, **options}
    return rs.monitor(label, "score", data=data, date="day", **options)


def codes(result):
    return [finding.code for finding in result.findings]


def assert_alike(found, expected):
    for tables in (found.table(), expected.table()), (found.alarms, expected.alarms):
        pd.testing.assert_frame_equal(*(each.to_pandas() for each in tables))


LASTING, PASSING = tuple(range(14, 24)), (12, 13)


@pytest.mark.parametrize(
    "design", [{}, {"sample_weight": "weight", "cluster": "customer"}, {"prevalence": 0.004}]
)
def test_figures_are_those_of_scikit_learn(design):
    data = payments(LASTING, 0.4)
    seen, early = watched(data, **design), data.day <= UNTIL
    weights = data.weight * 1.0 if "sample_weight" in design else pd.Series(1.0, data.index)
    if "prevalence" in design:
        share = data.fraud[early].mean()
        weights[data.fraud == 0] = share / (1 - share) * 0.996 / 0.004
    rows = seen.table().to_dicts()
    for row, part in (seen.reference, early), (rows[0], data.week == 8), (rows[-1], data.week > 22):
        y, s, w = data.fraud[part], data.score[part], weights[part]
        drift = rs.stability(data.score[early], s, sample_weight=(weights[early], w))
        expected = {
            "rows": len(y),
            "n_positive": y.sum(),
            "prevalence": np.average(y, weights=w),
            "roc_auc": metrics.roc_auc_score(y, s, sample_weight=w),
            "average_precision": metrics.average_precision_score(y, s, sample_weight=w),
            "recall": metrics.recall_score(y, s >= THRESHOLD, sample_weight=w),
            "precision": metrics.precision_score(y, s >= THRESHOLD, sample_weight=w),
            "oe_ratio": (y * w).sum() / (s * w).sum(),
            "alert_rate": np.average(s >= THRESHOLD, weights=w),
            "psi": drift.psi,
        }
        assert {name: row[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("table", [[40, 400, 19, 50], [3, 9000, 7, 900], [300, 600, 8, 50]])
def test_the_test_of_a_share_is_near_fishers(table):
    def sums(part, rows):
        squares = np.array([[part, part, rows]], float)
        return Sums(np.array([part * 1.0]), np.array([rows * 1.0]), squares, np.zeros((1, 0, 2)))

    a, n, b, m = table
    exact = min(fisher_exact([[a, n - a], [b, m - b]], side)[1] for side in ("less", "greater"))
    assert _root(sums(a, n), sums(b, m), "share")[0] == pytest.approx(norm.isf(exact), abs=0.15)


def test_a_steady_model_raises_nothing():
    seen = watched(payments())
    assert (len(seen.alarms), seen.findings) == (0, ())
    assert seen.alarms.columns[:4] == ["period", "signal", "value", "expected"]
    assert seen.verdict.startswith("No alarm was raised")


def test_a_lasting_fall_leads_the_verdict_and_stays_on():
    seen = watched(payments(LASTING))
    first = seen.alarms.to_dicts()[0]
    assert (first["period"], first["signal"], first["active"]) == (monday(14), "roc_auc", True)
    assert (first["value"], first["expected"]) == pytest.approx((0.64, 0.9), abs=0.07)
    assert seen.verdict.startswith("ROC AUC fell from the reference's 0.")
    assert (seen.table().alarms > 0).tolist() == [False] * 6 + [True] * 10


def test_a_passing_fall_clears_and_is_remembered():
    seen = watched(payments(PASSING))
    assert (seen.alarms.period[0], seen.alarms.cleared[0]) == (monday(12), monday(14))
    assert seen.metrics()["alarms"] == 0 < seen.metrics()["alarms_raised"]
    assert seen.verdict.startswith("No alarm is on now. ROC AUC fell")


def test_a_second_fall_is_a_second_alarm():
    alarms = watched(payments((10, 11, 21, 22, 23))).alarms.to_pandas().query("signal == 'roc_auc'")
    assert alarms[["period", "active"]].values.tolist() == [[monday(10), False], [monday(21), True]]


def test_a_better_model_is_no_alarm():
    assert {"roc_auc", "recall", "precision"}.isdisjoint(
        watched(payments(LASTING, gap=3)).alarms.signal
    )


@pytest.mark.parametrize("design", [{}, {"cluster": "customer", "prevalence": 0.01}])
def test_later_rows_leave_alarms_where_they_were(design):
    data = payments((11, 12, 13, 19, 20, 21), 0.3, 1.0)
    kept = ["period", "signal", "value", "expected", "since"]
    whole = watched(data, **design).alarms.to_pandas()[kept]
    assert len(whole) > 3
    for days in 80, 91, 101, 137, 154:
        so_far = watched(data[data.day < MONDAY + pd.Timedelta(days=days)], **design)
        due = whole[whole.period < monday(days // 7)]
        pd.testing.assert_frame_equal(so_far.alarms.to_pandas()[kept], due, check_dtype=False)
        assert ("open_period" in codes(so_far)) == bool(days % 7)


def test_a_week_of_working_days_is_over_on_friday():
    data = payments()
    assert codes(watched(data[data.day.dt.day_of_week < 5])) == []


def test_a_trivial_drift_in_billions_of_rows_is_no_alarm():
    data = payments().query("week == 0")
    cells = pd.concat(
        data.assign(day=MONDAY + pd.Timedelta(weeks=week), score=data.score * factor)
        for week, factor in enumerate([1, 1.04, 0.97, 1.05, 2.5])
    ).assign(rows=10**6)
    alarms = watched(cells, count="rows", reference_until=monday(0)).alarms
    assert set(alarms.period) == {monday(4)}


def test_a_tolerance_silences_only_its_own_signal():
    usual, lenient = (watched(payments(LASTING), tolerance=t) for t in (None, {"roc_auc": 0.4}))
    assert set(usual.alarms.signal) ^ set(lenient.alarms.signal) == {"roc_auc"}
    assert "for ROC AUC, a fall of 0.4;" in lenient.methods()


def test_weeks_without_rows_are_pointed_out():
    (finding,) = watched(payments().query("week not in (3, 15, 16)")).findings
    assert (finding.code, finding.values) == ("empty_periods", {"day": monday(15), "count": 1})


def test_missing_labels_are_not_negatives_and_scores_are_still_watched():
    data = payments((21, 22, 23), 0.8, 1.8)
    seen = watched(data.assign(fraud=data.fraud.where(data.week < 18)))
    late = seen.table().to_pandas()[-6:]
    assert set(late.labels) == {"none"}
    assert late[[*RANKED, "precision"]].isna().all(axis=None)
    assert (set(seen.alarms.signal), set(seen.alarms.period)) == (
        {"alert_rate", "psi"},
        {monday(21)},
    )
    assert seen.metrics()["periods_waiting"] == 6
    assert f"awaited for 6 periods, starting with the week of {monday(18)}" in seen.verdict


@pytest.mark.parametrize(
    ("first", "labels"),
    [("score >= 0.25", "alerts"), ("fraud == 1", "some"), ("fraud == 0", "some")],
)
def test_the_first_labels_to_arrive_bias_nothing(first, labels):
    data = payments()
    seen = watched(data.assign(fraud=data.fraud.where(data.eval(f"week < 18 or {first}"))))
    late, whole = (each.table().to_pandas()[-6:] for each in (seen, watched(data)))
    assert (set(late.labels), len(seen.alarms)) == ({labels}, 0)
    assert late[RANKED].isna().all(axis=None)
    np.testing.assert_equal(
        late.precision.values, whole.precision.values if first[0] == "s" else np.nan
    )
    np.testing.assert_allclose(late[["alert_rate", "psi"]], whole[["alert_rate", "psi"]])


def test_labels_that_are_always_a_little_incomplete_are_used():
    data = payments(LASTING)
    status = np.where(data.id % 30 == 0, "pending", np.where(data.fraud, "bad", "good"))
    options = {"pos_label": "bad", "neg_label": "good", "other_labels": "drop"}
    seen = watched(data.assign(fraud=status), **options)
    assert (seen.alarms.signal[0], codes(seen)) == ("roc_auc", ["stray_blanks"])
    assert seen.table().rows.sum() + seen.reference["rows"] == len(data)


def test_where_only_alerts_are_ever_labelled_precision_is_watched():
    data = payments(LASTING)
    seen = watched(data.assign(fraud=data.fraud.where(data.score >= THRESHOLD)))
    assert "precision" in seen.alarms.signal
    assert ("roc_auc" in seen.metrics(), codes(seen)) == (False, ["reference_unlabelled"])


@pytest.mark.parametrize("kind", ["list", "zeros", "both classes"])
def test_a_truth_that_stops_makes_no_negatives(kind):
    data = payments()
    known = data[data.day <= "2026-05-06"]
    scores = data[["id", "score", "day"]]
    if kind == "list":
        seen = watched(rs.join(scores, known.query("fraud == 1")[["id"]], on="id"), "label")
    elif kind == "zeros":
        seen = watched(data.assign(fraud=data.fraud * data.id.isin(known.id)))
    else:
        seen = watched(rs.join(scores, known[["id", "fraud"]], on="id"))
    assert seen.table().labels.tolist() == ["all"] * 9 + ["some"] + ["none"] * 6
    assert (len(seen.alarms), "labels_stop" in codes(seen)) == (0, kind != "both classes")
    np.testing.assert_allclose(seen.table().roc_auc[:9], watched(data).table().roc_auc[:9])


def test_labels_until_keeps_late_positives_from_raising_alarms():
    data = payments()
    late = data.assign(fraud=data.fraud * ((data.week < 20) | (data.id % 4 == 0)))
    assert "precision" in watched(late).alarms.signal
    assert len(watched(late, labels_until="2026-05-24").alarms) == 0


def test_counts_are_the_expanded_rows():
    data = payments(LASTING, 0.2, 1.2)
    expanded = data.loc[data.index.repeat(data.weight)]
    for design in {}, {"cluster": "customer", "sample_weight": "customer"}:
        assert_alike(watched(data, count="weight", **design), watched(expanded, **design))


def test_copies_of_a_row_are_no_evidence_once_they_are_a_cluster():
    data = payments()[:4000].assign(copies=300)
    assert len(watched(data, count="copies").alarms) > 3
    assert len(watched(data, count="copies", cluster="id").alarms) == 0
    assert len(watched(data, sample_weight="copies").alarms) == 0


def test_a_monitor_that_cannot_see_says_so():
    data = payments(LASTING)
    assert codes(watched(data, cluster="week")) == ["few_clusters"]
    assert watched(data, direction="lower").verdict.startswith("The scores run backwards")
    for labels in data.fraud * (data.week > 8), data.fraud.where(data.week > 8):
        assert "does not say whether the model still" in watched(data.assign(fraud=labels)).verdict


def test_a_scorecard_is_the_mirror_image():
    data = payments(LASTING)
    mirrored = watched(data.assign(score=-data.score), direction="lower", threshold=-THRESHOLD)
    for name in "roc_auc", "recall", "precision", "alert_rate":
        np.testing.assert_allclose(mirrored.table()[name], watched(data).table()[name])
    assert "oe_ratio" not in mirrored.metrics()


def test_grades_and_points_are_thresholds():
    data = payments(LASTING)
    grades = data.assign(score=pd.cut(data.score, [0, 0.02, THRESHOLD, 1], labels=list("ABC")))
    expected = watched(data).table().recall
    np.testing.assert_allclose(watched(grades, threshold="C").table().recall, expected)
    point = rs.evaluate("fraud", "score", data=data).at(THRESHOLD)
    assert_alike(watched(data, threshold=point), watched(data))
    with pytest.raises(rs.InputError, match="another direction"):
        watched(data, threshold=point, direction="lower")


@pytest.mark.parametrize("sign", [1, -1])
def test_without_labels_or_a_threshold_the_riskiest_tail_is_watched(sign):
    data = payments()
    score = data.score.mask((data.week > 19) & (data.id % 25 == 0), 0.99) * sign
    direction = "higher" if sign > 0 else "lower"
    seen = watched(data.assign(score=score), None, threshold=None, direction=direction)
    assert (seen.alarms.signal.tolist(), seen.alarms.period[0]) == (["tail_share"], monday(20))
    assert seen.reference["tail_share"] == pytest.approx(0.01, abs=0.0002)


@pytest.mark.parametrize(
    ("per", "first", "count"),
    [("day", "2026-03-04", 110), ("week", "2026-03-02", 16), ("quarter", "2026-Q1", 2)],
)
def test_the_reference_ends_on_its_day_whatever_the_period(per, first, count):
    data = payments()
    seen = watched(data, per=per, reference_until=pd.Timestamp("2026-03-03 09:00"))
    assert seen.reference["rows"] == (data.day <= "2026-03-03").sum()
    assert (seen.table().period[0], len(seen.table())) == (first, count)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reference_until": "2025-01-01"}, "no rows for the reference: the dates run from 2026"),
        ({"reference_until": "2027-01-01"}, "no rows to watch"),
        ({"reference_until": "2026-03"}, "is not a day"),
        ({"labels_until": "2026-02-01"}, "the reference needs them"),
        ({"threshold": "high"}, "give a number"),
        ({"tolerance": {"auc": 0.1}}, 'use "roc_auc"'),
        ({"tolerance": {"alert_rate": 0.5}}, "a factor over 1"),
        ({"per": "hour"}, "is not valid"),
        ({"label": None, "prevalence": 0.01}, "must then be labelled"),
    ],
)
def test_mistakes_name_their_cure(options, message):
    with pytest.raises(rs.InputError, match=message):
        watched(payments(), **options)


def test_rows_without_a_date_or_score_are_dropped_only_if_asked():
    data = payments(LASTING)
    gaps = data.assign(day=data.day.mask(data.id < 5))
    with pytest.raises(rs.InputError, match="date is missing in 5 rows"):
        watched(gaps)
    seen = watched(gaps.assign(score=data.score.mask(data.id.between(3, 8))), missing="drop")
    assert seen.metrics()["n_dropped"] == 9
    assert_alike(seen, watched(data[9:]))


def test_a_remote_table_takes_the_same_few_passes_for_any_number_of_periods(monkeypatch):
    data, design = payments(LASTING), {"sample_weight": "weight", "cluster": "customer"}
    data = data.assign(fraud=data.fraud.where(data.week < 22))
    expected = watched(data, **design)
    passes, reduce, read = [], local.LocalTable.reduce, admission._read_local

    def read_remotely(*given):
        table, *rest = read(*given)
        return RemoteTable(table), *rest

    monkeypatch.setattr(admission, "_read_local", read_remotely)
    monkeypatch.setattr(local.LocalTable, "reduce", lambda *a: passes.append(1) or reduce(*a))
    assert_alike(watched(data, **design), expected)
    weekly = len(passes)
    watched(data, per="month", **design)
    assert len(passes) == 2 * weekly <= 20


def test_a_query_may_give_its_rows_in_another_order_each_time():
    pl = pytest.importorskip("polars")
    data = payments(LASTING)
    data = data.assign(fraud=data.fraud.where(data.week < 20))
    query = pl.from_pandas(data).lazy().sort(pl.col("id").shuffle())
    assert_alike(watched(query), watched(data))


def test_a_pickle_holds_no_rows():
    seen = watched(payments(LASTING))
    assert len(content := pickle.dumps(seen)) < 10_000
    assert pickle.loads(content).verdict == seen.verdict


@pytest.mark.parametrize(
    ("lang", "field", "opening"), [("en", "credit", "ROC AUC fell"), ("zh-TW", None, "在 2026")]
)
def test_the_page_opens_with_what_broke(lang, field, opening, tmp_path):
    watched(payments(LASTING)).save(tmp_path / "page.html", lang=lang, field=field)
    assert f'class="alarmed"><strong>{opening}' in (tmp_path / "page.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("broken", "rule", "status"),
    [(LASTING, "alarms<1", 1), (PASSING, "alarms<1", 0), (PASSING, "alarms_raised<1", 1)],
)
def test_a_weekly_job_fails_while_an_alarm_is_on(broken, rule, status, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = payments(broken)
    data[["id", "score", "day"]].to_csv("scores.csv", index=False)
    data.query("fraud == 1")[["id"]].to_csv("chargebacks.csv", index=False)
    line = f"scores.csv --truth chargebacks.csv --on id --date day --reference-until {UNTIL} "
    line += f"--threshold {THRESHOLD} --json -o out.xlsx -o out.md --require {rule}"
    line += f" --labels-until {data.day.max().date()}"
    result = CliRunner().invoke(main, ["monitor", *line.split()], catch_exceptions=False)
    document = json.loads(result.stdout)
    assert (result.exit_code, document["kind"]) == (status, "monitoring")
    assert [a["period"] for a in document["alarms"]] == watched(data).alarms.period.tolist()
    assert document["findings"] == []
    assert len(pd.read_excel("out.xlsx", "Figures by period", engine="openpyxl")) >= 17


def test_chargebacks_that_come_late_raise_no_alarm():
    data = payments()
    delays = pd.to_timedelta(np.random.default_rng(1).exponential(20, len(data)), "D")
    reported = data[(data.fraud == 1) & (data.day + delays <= data.day.max())]

    def seen(**options):
        rows = rs.join(data[["id", "score", "day"]], reported[["id"]], on="id")
        when = {"date": "day", "reference_until": UNTIL}
        return rs.monitor("label", "score", data=rows, threshold=THRESHOLD, **when, **options)

    assert len(seen().alarms) == 0
    assert {"labels_assumed", "labels_stop"} & set(codes(seen()))
    assert "still to be reported" in seen().verdict
    assert "oe_ratio" in seen(labels_until=data.day.max()).alarms.signal
