"""Counted rows give what the same rows give when they are written out."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import rarescore as rs


def assert_same(found, expected, place=""):
    assert type(found) is type(expected), place
    if isinstance(expected, dict):
        assert found.keys() == expected.keys(), place
        for key in expected.keys() - {"source"}:
            assert_same(found[key], expected[key], f"{place}/{key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), place
        for index, pair in enumerate(zip(found, expected, strict=True)):
            assert_same(*pair, f"{place}/{index}")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-6, abs=1e-7, nan_ok=True), place
    else:
        assert found == expected, place


def counted_table(seed, size=60):
    random = np.random.default_rng(seed)
    y = np.arange(size) % 3 == 0
    risk = 1 / (1 + np.exp(2 - 1.5 * y - random.normal(size=size)))
    table = pd.DataFrame(
        {
            "y": y,
            "kind": np.array(["a", "b", "c"])[np.arange(size) % 3],
            "a": risk.round(random.choice([1, 2, 6])),
            "b": (risk * random.random(size)).round(3),
            "c": random.random(size) / 2,
            "n": random.integers(0, np.where(y, 6, random.choice([3, 40]))),
            "w": random.lognormal(size=size) * (random.random(size) > 0.1),
            "customer": random.integers(0, 25, size),
            "country": random.choice(["DE", "FR", "TW"], size),
            "day": np.datetime64("2026-03-01") + random.integers(0, 5, size),
            "amount": random.lognormal(3, 1, size),
        }
    )
    table.loc[random.integers(size, size=2), "a"] = np.nan
    return table


def expanded(table):
    return table.loc[np.repeat(table.index, table["n"])].reset_index(drop=True)


def of_one_model(ev):
    sections = {"gains": True, "calibration": True, "net_benefit": True, "partial_auc": 0.2}
    rules = [
        {"cost_fp": 4, "cost_fn": "amount"},
        {"max_flagged": 5, "date": "day"},
        {"min_recall": 0.3, "confidence": 0.6},
    ]
    intervals = [
        ev.interval(method="delong"),
        ev.interval("average_precision", method="bootstrap", resamples=30),
        ev.recall_at_fpr(0.2),
        ev.equal_error_rate(),
    ]
    return [
        ev.to_dict(by="country", **sections),
        ev.calibration().to_dict(),
        *(ev.choose(**rule).to_dict() for rule in rules),
        *map(vars, intervals),
    ]


def one_model(table, **keywords):
    return of_one_model(rs.evaluate("y", "a", data=table, **keywords))


def at_a_prevalence(table, **keywords):
    ev = rs.evaluate("y", "a", data=table, prevalence=0.02, **keywords)
    return ev.to_dict(gains=True, calibration=True)


def comparison(table, **keywords):
    models = rs.compare("y", ["a", "b"], data=table, **keywords)
    tests = [models.test("a", "b", method=each, resamples=30) for each in ("delong", "bootstrap")]
    return [models.to_dict(max_flagged=20), *map(vars, tests)]


def classes(table, **keywords):
    result = rs.evaluate_multiclass("kind", ["a", "b", "c"], data=table, **keywords)
    return [result.to_dict(), result.roc_auc("ovo"), result.average_precision("micro")]


def drift(table, **keywords):
    return rs.stability("a", "b", data=table, threshold=0.3, **keywords).to_dict()


DESIGNS = [
    {},
    {"sample_weight": "w"},
    {"cluster": "customer"},
    {"sample_weight": "w", "cluster": "customer"},
]


@pytest.mark.parametrize("design", DESIGNS, ids=lambda design: "+".join(design) or "plain")
@pytest.mark.parametrize("document", [one_model, at_a_prevalence, comparison, classes, drift])
@settings(max_examples=2)
@given(seed=st.integers(0, 10_000))
def test_documents_equal_those_of_the_expanded_rows(document, design, seed):
    table = counted_table(seed)
    found = document(table, count="n", missing="drop", **design)
    assert_same(found, document(expanded(table), missing="drop", **design))


def test_large_tables_take_the_same_answers_down_other_paths(path):
    table = counted_table(1).dropna()
    for design in {}, {"sample_weight": "w", "cluster": "customer"}:
        found = at_a_prevalence(table, count="n", **design)
        assert_same(found, at_a_prevalence(expanded(table), **design))


def test_a_trillion_rows_have_the_intervals_of_a_trillion():
    tp, fp, fn, tn = 3 * 10**9, 10**10, 10**9, 986 * 10**9
    ev = rs.evaluate([1, 0, 1, 0], [1, 1, 0, 0], count=[tp, fp, fn, tn])
    recall, fpr = tp / (tp + fn), fp / (fp + tn)
    error = (recall * (1 - recall) / (tp + fn) + fpr * (1 - fpr) / (fp + tn)) ** 0.5 / 2
    assert ev.n_positive + ev.n_negative == 10**12
    assert (ev.at(1).tp, ev.at(1).tn) == (tp, tn)
    for method, tolerance in (None, 1e-3), ("delong", 1e-6), ("bootstrap", 0.1):
        found = ev.interval(method=method)
        assert found.high - found.low == pytest.approx(2 * 1.959964 * error, rel=tolerance)


def test_counts_too_large_to_place_one_by_one_resample_with_the_right_spread():
    table = counted_table(2).dropna().eval("n = n * 10**8")
    models = rs.compare("y", ["a", "b"], data=table, count="n", sample_weight="w")
    drawn, exact = (models.test("a", "b", method=each) for each in ("bootstrap", "delong"))
    assert drawn.high - drawn.low == pytest.approx(exact.high - exact.low, rel=0.1)


def test_a_row_counted_zero_times_is_absent():
    ev = rs.evaluate([0, 1, 7, None], [1, 2, None, 9], count=[5, 2, 0, 0])
    assert (ev.n_negative, ev.n_positive, ev.n_dropped, ev.roc_auc) == (5, 2, 0, 1)


@pytest.mark.parametrize(
    ("count", "message"),
    [
        ([1, -1], "1 negative count, the first at position 1"),
        ([1.5, 1], "1 fractional count.*whole numbers"),
        ([1, np.inf], "infinite count"),
        ([1, None], "missing count"),
        (["a", "b"], "counts are not numbers"),
        ([0, 0], "only one class|every count is 0"),
        ([3, 0], "only one class"),
        ([10**13, 1], "limit of 10,000,000,000,000"),
        ([2**62, 2**62], "limit of"),
    ],
)
def test_bad_counts_are_refused(count, message):
    with pytest.raises(rs.InputError, match=message):
        rs.evaluate([0, 1], [1, 2], count=count)


def by_score(seed):
    """A table of positives by score, and its rows."""
    table = counted_table(seed, 30).drop(columns="y")
    table["bad"] = np.random.default_rng(seed).binomial(table["n"] + 2, table["a"].fillna(0.5))
    table = table.eval("n = n + 2").eval("good = n - bad")
    table.loc[table["a"].idxmin(), ["n", "good", "bad"]] = 0
    rows = expanded(table)
    rows["y"] = np.concatenate([np.repeat([0, 1], pair) for pair in table[["good", "bad"]].values])
    return table, rows


@pytest.mark.parametrize(
    ("other", "design", "in_file"),
    [
        ({"count": "n"}, {}, False),
        ({"negatives": "good"}, {"sample_weight": "w"}, False),
        ({"count": "n"}, {"cluster": "customer"}, True),
        ({"negatives": "good"}, {}, True),
    ],
)
def test_a_table_of_positives_equals_its_rows(other, design, in_file, tmp_path):
    table, rows = by_score(4)
    table.to_csv(tmp_path / "table.csv", index=False)
    data = tmp_path / "table.csv" if in_file else table
    ev = rs.from_counts("a", positives="bad", data=data, missing="drop", **other, **design)
    assert_same(of_one_model(ev), one_model(rows, missing="drop", **design))


def test_a_table_of_arrays_splits_twice_and_pickles():
    table, rows = (each.dropna() for each in by_score(5))
    ev = rs.from_counts(table["a"].values, positives=list(table["bad"]), count=table["n"].values)
    ev = pickle.loads(pickle.dumps(ev))
    found = ev.by(table["country"].values)["DE"].by(table["kind"].values)
    whole = rs.evaluate(rows["y"].values, rows["a"].values)
    expected = whole.by(rows["country"].values)["DE"].by(rows["kind"].values)
    assert_same(found.to_dict(), expected.to_dict())


def test_a_missing_count_can_be_dropped():
    ev = rs.from_counts([1, 2, 3], positives=[1, 2, 5], count=[10, None, 10], missing="drop")
    assert (ev.n_positive, ev.n_negative, ev.n_dropped) == (6, 14, 1)


def test_an_empty_grade_needs_no_score():
    ev = rs.from_counts([0.1, None, 0.3], positives=[1, 0, 5], count=[10, 0, 10])
    assert (ev.n_positive, ev.n_negative, ev.n_dropped) == (6, 14, 0)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"positives": [1, 2]}, "either"),
        ({"positives": [1, 2], "count": [5, 5], "negatives": [4, 3]}, "not both"),
        ({"positives": [1, 6], "count": [5, 5]}, "more positives than its count.*position 1"),
        ({"positives": [1, 6], "count": [5, 0]}, "more positives than its count"),
        ({"positives": [0.1, 0.2], "count": [5, 5]}, "2 rows with a count that is not a whole"),
        ({"positives": [1, 2], "negatives": [-1, 5]}, "below zero"),
        ({"positives": [1, None], "negatives": [4, 0]}, "missing value"),
        ({"positives": [1, 2], "count": [4, None]}, "count is missing"),
        ({"positives": [0, 0], "count": [5, 5]}, "no positives"),
        ({"positives": [5, 5], "count": [5, 5]}, "no negatives"),
        ({"positives": [1, 2], "negatives": [np.inf, 5]}, "limit of"),
    ],
)
def test_bad_tables_are_refused(keywords, message):
    with pytest.raises(rs.InputError, match=message):
        rs.from_counts([1, 2], **keywords)


def test_a_confusion_matrix_has_the_rates_of_its_rows():
    point = rs.from_confusion(tp=17, fp=1, fn=81, tn=900)
    rows = rs.evaluate(*np.repeat([[1, 0, 1, 0], [1, 1, 0, 0]], [17, 1, 81, 900], axis=1)).at(1)
    found, expected = point.to_dict(), rows.to_dict()
    for key in "tp", "fp", "fn", "tn", "mcc", "n_positive", "intervals", "report":
        if key == "intervals":
            expected[key] = {name: expected[key][name] for name in found[key]}
        assert_same(found[key], expected[key])
    recall = point.interval("recall")
    assert (recall.low, recall.high) == pytest.approx(stats.binomtest(17, 98).proportion_ci())
    assert isinstance(point, rs.Point)
    assert point.threshold is None
    assert [finding["code"] for finding in found["findings"]] == ["imbalance"]


def test_a_confusion_matrix_speaks_of_no_scores(tmp_path):
    point = rs.from_confusion(tp=7, fp=1, fn=8, tn=900)
    for text in repr(point), point.to_markdown(), json.dumps(point.to_dict()["findings"]):
        assert not [word for word in ("score", "hreshold", "ROC", "curve") if word in text]
    for name in "a.html", "a.xlsx", "a.svg":
        point.save(tmp_path / name)
        assert (tmp_path / name).stat().st_size
    assert "ROC" not in (tmp_path / "a.svg").read_text(encoding="utf-8")
    with pytest.raises(rs.InputError, match="no scores"):
        point.to_dict(gains=True)
    with pytest.raises(rs.InputError, match="threshold"):
        rs.evaluate([0, 1], [1, 2]).to_dict(threshold=point)


@pytest.mark.parametrize(
    ("cells", "opening"),
    [
        ((17, 1, 81, 900), "The model catches 17.3%"),
        ((0, 0, 30, 900), "Nothing is flagged"),
        ((30, 900, 0, 0), "These counts do not show"),
        ((5, 800, 95, 100), "The model does worse than chance"),
    ],
)
def test_the_verdict_on_a_confusion_matrix(cells, opening):
    point = rs.from_confusion(**dict(zip(("tp", "fp", "fn", "tn"), cells, strict=True)))
    assert point.verdict.startswith(opening)


def test_a_confusion_matrix_at_another_prevalence_follows_bayes():
    point = rs.from_confusion(tp=90, fp=5, fn=10, tn=95, prevalence=0.01)
    assert point.precision == pytest.approx(0.9 * 0.01 / (0.9 * 0.01 + 0.05 * 0.99))


@pytest.mark.parametrize("tp", [-1, 0.5, "3", None, np.nan, np.inf])
def test_bad_cells_are_refused(tp):
    with pytest.raises(rs.InputError, match="whole number of rows"):
        rs.from_confusion(tp=tp, fp=1, fn=1, tn=1)


def test_counts_given_as_weights_are_noticed(random):
    def codes(*columns, **keywords):
        return {finding.code for finding in rs.evaluate(*columns, **keywords).findings}

    y, score, n = [0, 1] * 3, [1, 1, 2, 2, 3, 3], np.array([900, 5, 300, 20, 50, 40])
    assert codes(y, score, sample_weight=n) & {"looks_like_counts", "no_signal"} == {
        "looks_like_counts"
    }
    assert "look like counts" in rs.evaluate(y, score, sample_weight=n).verdict
    assert "no_signal" in codes(y, score, sample_weight=n + 0.5)
    assert "looks_like_counts" not in codes(y, score, count=n)
    assert "looks_like_counts" not in codes(y * 2, score * 2, sample_weight=np.tile(n, 2))
    sampled = np.arange(200) < 50
    weights = np.where(sampled, 1, 20)
    assert "looks_like_counts" not in codes(sampled, random.random(200), sample_weight=weights)


def test_runs_of_equal_rows_do_not_widen_the_paired_bootstrap(random):
    y, a, b = np.repeat([np.arange(20) % 2, *random.integers(5, size=(2, 20))], 3000, axis=1)
    models = rs.compare(y, {"a": a, "b": b})
    drawn, exact = (models.test("a", "b", method=each) for each in ("bootstrap", "delong"))
    assert drawn.high - drawn.low == pytest.approx(exact.high - exact.low, rel=0.1)
