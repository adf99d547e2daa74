"""Third labels, grades and test results give what the plain rows give."""

import json

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import rarescore as rs
from rarescore.cli import main

RANDOM = np.random.default_rng(0)
GRADES = ["AAA", "AA", "A", "BBB", "B"]
STATUS = RANDOM.choice(["good", "bad", "open"], 2000, p=[0.8, 0.1, 0.1])
BAD = STATUS == "bad"
SCORE = RANDOM.normal(size=2000) + 1.5 * BAD
PLACE = np.digitize(SCORE, [-1, 0, 1, 2]) + 1
ROWS = pd.DataFrame(
    {
        "status": STATUS,
        "bad": BAD,
        "score": SCORE,
        "points": -SCORE,
        "grade": np.take(GRADES, PLACE - 1),
    }
)


def run(tmp_path, *arguments, rows=ROWS):
    rows.to_csv(path := tmp_path / "rows.csv", index=False)
    done = CliRunner().invoke(main, [arguments[0], str(path), *arguments[1:], "--json"])
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


@given(st.lists(st.tuples(st.sampled_from([0, 1, 2, 9]), st.integers(0, 5)), max_size=30))
def test_a_third_label_is_dropped_or_negative(rows):
    labels, scores = np.array([*rows, (0, 1), (1, 2)]).T
    kept = labels < 2
    dropped = rs.evaluate(labels, scores, other_labels="drop")
    assert dropped.roc_auc == pytest.approx(roc_auc_score(labels[kept], scores[kept]))
    assert dropped.to_dict().get("rows_left_out", {}).get("other_labels", 0) == (~kept).sum()
    merged = rs.evaluate(labels, scores, other_labels="negative")
    assert merged.roc_auc == pytest.approx(roc_auc_score(labels == 1, scores))


def test_dropped_labels_need_no_score_and_every_output_counts_them(tmp_path):
    scores, others = np.where(STATUS == "open", np.nan, SCORE), (STATUS == "open").sum()
    ev = rs.evaluate(STATUS, scores, pos_label="bad", neg_label="good", other_labels="drop")
    assert (ev.n_dropped, ev.n_negative) == (0, (STATUS == "good").sum())
    for suffix in "html", "md", "svg", "xlsx":
        ev.save(tmp_path / f"out.{suffix}")
    cells = [
        str(c.value) for row in openpyxl.load_workbook(tmp_path / "out.xlsx").active for c in row
    ]
    texts = [(tmp_path / f"out.{suffix}").read_text() for suffix in ("html", "md", "svg")]
    for text in repr(ev), ev._repr_html_(), " ".join(cells), *texts:
        assert f"{others} rows with another label" in text


def test_the_negative_alone_names_both_classes():
    ev = rs.evaluate(np.where(BAD, "bad", "good"), SCORE, neg_label="good")
    assert (ev.pos_label, ev.n_positive) == ("bad", BAD.sum())


@pytest.mark.parametrize(
    ("labels", "keywords", "cause"),
    [
        (STATUS, {"pos_label": "bad"}, 'more than two labels.*other_labels="drop"'),
        (STATUS, {"pos_label": "bad", "other_labels": "drop"}, "negative label is ambiguous"),
        (STATUS, {"other_labels": "negative"}, "positive label is ambiguous"),
        (STATUS, {"other_labels": "drop"}, "No rows are left"),
        (STATUS, {"pos_label": "bda", "other_labels": "negative"}, "not among the labels"),
        (STATUS, {"pos_label": "bad", "neg_label": "god", "other_labels": "drop"}, "not among"),
        (STATUS, {"pos_label": "bad", "neg_label": "bad"}, "both classes"),
        (STATUS, {"other_labels": "skip"}, "not valid"),
        (PLACE, {"other_labels": "negative"}, "positive label is ambiguous"),
        (SCORE, {"other_labels": "negative", "pos_label": 1}, "continuous"),
    ],
)
def test_doubt_about_the_classes_is_refused(labels, keywords, cause):
    with pytest.raises(rs.InputError, match=cause):
        rs.evaluate(labels, SCORE, **keywords)


def test_a_class_without_scores_can_be_dropped():
    result = rs.evaluate_multiclass(STATUS, {"good": -SCORE, "bad": SCORE}, other_labels="drop")
    kept = STATUS != "open"
    assert result["bad"].roc_auc == pytest.approx(roc_auc_score(BAD[kept], SCORE[kept]))


@pytest.mark.parametrize(
    ("scores", "order"),
    [
        (ROWS["grade"], GRADES),
        ((" " + ROWS["grade"].str.lower()).tolist(), np.array(GRADES)),
        (pd.Categorical(ROWS["grade"], GRADES, ordered=True), None),
        (pl.Series(ROWS["grade"].tolist(), dtype=pl.Enum(GRADES)), None),
        (pd.cut(SCORE, [-9, -1, 0, 1, 2, 9]), None),
    ],
    ids=["listed", "untidy", "pandas", "polars", "cut"],
)
def test_grades_are_their_places(scores, order):
    document, plain = (
        rs.evaluate(BAD, scores, order=order).to_dict(),
        rs.evaluate(BAD, PLACE).to_dict(),
    )
    for key in "intervals", "operating_points":
        assert document[key] == plain[key]


def test_grades_are_named_in_reports_and_as_thresholds(tmp_path):
    ev = rs.evaluate(BAD, ROWS["grade"], order=GRADES)
    assert ev.at("BBB").flagged == (PLACE >= 4).sum()
    assert '(grade "BBB" and above)' in ev.at("BBB").verdict
    assert "1 = AAA, 2 = AA" in repr(ev)
    options = "--label=bad", "--score=grade", f"--order={','.join(GRADES)}", "--threshold=bbb"
    document = run(tmp_path, "report", *options, "--by=status")
    assert (document["grades"], document["operating_points"][0]["flagged"]) == (
        GRADES,
        (PLACE >= 4).sum(),
    )
    drift = rs.stability(ROWS["grade"][BAD], ROWS["grade"][~BAD], order=GRADES, threshold="B")
    assert drift.psi == rs.stability(PLACE[BAD], PLACE[~BAD]).psi


def test_counts_by_grade():
    table = ROWS.groupby("grade", as_index=False)["bad"].agg(bad="sum", total="size")
    ev = rs.from_counts("grade", positives="bad", count="total", order=GRADES, data=table)
    assert ev.roc_auc == pytest.approx(roc_auc_score(BAD, PLACE))


def test_unordered_or_unknown_grades_are_refused():
    with pytest.raises(rs.InputError, match="order="):
        rs.evaluate(BAD, pd.Categorical(ROWS["grade"]))
    with pytest.raises(rs.InputError, match='holds "B", which order= lacks'):
        rs.evaluate(BAD, ROWS["grade"], order=GRADES[:-1])
    with pytest.raises(rs.InputError, match="different grades"):
        rs.stability(*(pd.Categorical(["A"], own, ordered=True) for own in (GRADES, GRADES[1:])))


@pytest.mark.parametrize("words", [("Yes", "no"), ("POSITIVE", "negative"), ("陽性", "陰性")])
def test_a_yes_or_no_test_is_a_score(words, tmp_path):
    ev = rs.evaluate(BAD, np.where(SCORE > 1, *words))
    assert ev.roc_auc == pytest.approx(roc_auc_score(BAD, SCORE > 1))
    assert ev.at(1).flagged == (SCORE > 1).sum()
    rows = ROWS.assign(test=np.where(SCORE > 1, *words))
    assert (
        run(tmp_path, "report", "--label=bad", "--score=test", rows=rows)["roc_auc"] == ev.roc_auc
    )


@pytest.mark.parametrize("kind", ["parquet", "feather"])
def test_a_saved_ordered_categorical_keeps_its_order(tmp_path, kind):
    rows = ROWS.assign(grade=pd.Categorical(ROWS["grade"], GRADES, ordered=True))
    getattr(rows, f"to_{kind}")(path := tmp_path / f"rows.{kind}")
    ev = rs.evaluate("bad", "grade", data=path)
    assert ev.roc_auc == pytest.approx(roc_auc_score(BAD, PLACE))
    assert ev.by("status").table()["n_positive"].sum() == BAD.sum()


def test_each_model_has_its_own_direction_and_grades(tmp_path):
    own = {"direction": {"points": "lower"}, "order": {"grade": GRADES}}
    models = rs.compare("bad", ["score", "points", "grade"], data=ROWS, **own)
    assert models.test("score", "points").difference == 0
    assert models["grade"].roc_auc == pytest.approx(roc_auc_score(BAD, PLACE))
    assert 'but lower for "points"' in repr(models)
    scores = [f"--score={name}" for name in models]
    options = "--direction=Points=lower", f"--order=grade={','.join(GRADES)}"
    assert (
        run(tmp_path, "compare", "--label=bad", *scores, *options)["table"]
        == models.to_dict()["table"]
    )
    with pytest.raises(rs.InputError, match="must name one of the models"):
        rs.compare("bad", ["score", "points"], data=ROWS, direction={"point": "lower"})


def test_a_filter_and_codes_for_missing_are_stated(tmp_path):
    rows = ROWS.assign(score=np.where(np.arange(2000) < 50, -99, SCORE))
    options = "--where=grade=A", "--where=grade=BBB", "--na=-99", "--drop-missing"
    document = run(tmp_path, "report", "--label=bad", "--score=score", *options, rows=rows)
    is_kept = ROWS["grade"].isin(["A", "BBB"])
    kept = ROWS[is_kept & (ROWS.index >= 50)]
    assert document["roc_auc"] == pytest.approx(roc_auc_score(kept["bad"], kept["score"]))
    assert document["where"] == {"grade": ["A", "BBB"]}
    assert document["rows_left_out"] == {"where": (~is_kept).sum()}
    assert document["n_dropped"] == is_kept[:50].sum()
