"""Two tables joined give what pandas' merge of them gives."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

import rarescore as rs
from rarescore.cli import main
from rarescore.inputs.keys import KeyIndex, SeenKeys

RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame({"id": RANDOM.permutation(3000) + 10, "fraud": RANDOM.random(3000) < 0.1})
ROWS["score"] = RANDOM.normal(size=3000) + 1.5 * ROWS["fraud"]
ROWS["amount"], ROWS["shop"] = RANDOM.integers(1, 900, 3000), RANDOM.choice(list("abc"), 3000)
SCORES = ROWS[["id", "score", "shop"]]
TRUTH = ROWS[["id", "fraud", "amount"]].sample(frac=1, random_state=0)
POSITIVES = TRUTH[TRUTH["fraud"]]


def figures(ev):
    return ev.n_positive, ev.n_negative, pytest.approx(ev.average_precision)


def expected(rows=ROWS):
    area = average_precision_score(rows["fraud"], rows["score"])
    return rows["fraud"].sum(), (~rows["fraud"]).sum(), area


@pytest.fixture(params=["csv", "parts", "pandas", "polars"])
def held(request, tmp_path):
    """Gives a frame in the form under test."""

    def hold(frame, name):
        if request.param == "csv":
            frame.to_csv(path := tmp_path / f"{name}.csv", index=False)
            return path
        if request.param == "parts":
            (folder := tmp_path / name).mkdir()
            for start in range(0, len(frame), size := 100 * len(name)):
                frame[start : start + size].to_parquet(folder / f"{start:05}.parquet", index=False)
            return folder
        return frame.reset_index(drop=True) if request.param == "pandas" else pl.from_pandas(frame)

    return hold


@pytest.mark.parametrize("on", ["ID", None])
def test_columns_of_both_tables_line_up(held, on):
    truth = TRUTH if on else ROWS[["fraud", "amount"]]
    data = rs.join(held(SCORES, "scores"), held(truth, "truth"), on=on)
    ev, plain = (rs.evaluate("fraud", "score", data=each) for each in (data, ROWS))
    assert figures(ev) == expected()
    assert (
        ev.at(1, cost_fp=5, cost_fn="amount").cost == plain.at(1, cost_fp=5, cost_fn="amount").cost
    )
    assert ev.by("shop").table().to_dicts() == plain.by("shop").table().to_dicts()


def test_a_list_of_the_positives(held):
    data = rs.join(held(SCORES, "scores"), held(POSITIVES[["id"]], "truth"), on="id")
    assert figures(rs.evaluate("label", "score", data=data)) == expected()


@pytest.mark.parametrize("label", ["fraud", "listed"])
def test_unmatched_scores_as_negatives(held, label):
    data = rs.join(held(SCORES, "scores"), held(POSITIVES, "truth"), on="id", unmatched="negative")
    ev = rs.evaluate(label, "score", data=data)
    assert figures(ev) == expected()
    missed = ROWS["amount"][ROWS["fraud"] & (ROWS["score"] < 1)].sum()
    assert ev.at(1, cost_fp=0, cost_fn="amount").cost == missed


def test_a_blank_label_is_not_taken_for_an_unmatched_one():
    truth = POSITIVES.assign(fraud=[None] + ["yes"] * (len(POSITIVES) - 1))
    with pytest.raises(rs.InputError, match="1 missing label"):
        rs.evaluate("fraud", "score", data=rs.join(SCORES, truth, on="id", unmatched="negative"))


def test_dropped_rows_are_counted_on_both_sides(held):
    data = rs.join(
        held(SCORES[:2900], "scores"),
        held(TRUTH[TRUTH.index >= 7], "truth"),
        on="id",
        unmatched="drop",
    )
    ev = rs.evaluate("fraud", "score", data=data)
    assert figures(ev) == expected(ROWS[7:2900])
    assert ev.to_dict()["rows_left_out"] == {"unlabelled": 7, "unscored": 100}
    assert "7 scores with no label, 100 labels with no score" in ev.to_markdown()
    assert ev.by("shop")["a"].n_positive == ROWS[7:2900].query("shop == 'a'")["fraud"].sum()


def test_keys_match_across_types_names_and_columns():
    truth = TRUTH.assign(tens=(TRUTH["id"] // 10).astype(str), unit=TRUTH["id"] % 10 * 1.0)
    scores = SCORES.assign(a=SCORES["id"] // 10, b=SCORES["id"] % 10)
    data = rs.join(scores, truth, on={"a": "tens", "b": "unit"})
    assert figures(rs.evaluate("fraud", "score", data=data)) == expected()


def test_a_column_in_both_tables_must_be_told_apart():
    data = rs.join(SCORES.assign(fraud=SCORES["score"] > 1), TRUTH, on="id")
    with pytest.raises(rs.InputError, match=r"truth\.fraud"):
        rs.evaluate("fraud", "score", data=data)
    assert figures(rs.evaluate("truth.fraud", "score", data=data)) == expected()


@pytest.mark.parametrize(
    ("scores", "truth", "on", "cause"),
    [
        (SCORES, pd.concat([TRUTH, TRUTH[:3]]), "id", "repeats .* in 3 rows of the table of truth"),
        (pd.concat([SCORES, SCORES[:2]]), TRUTH, "id", "repeats .* in 2 rows of the table of sco"),
        (SCORES[1:], TRUTH[TRUTH.index < 2995], "id", "5 rows of .*, nor for 1 row of the table"),
        (SCORES, TRUTH.assign(id=TRUTH["id"].map("T{}".format)), "id", "No key of"),
        (SCORES, TRUTH.assign(id=TRUTH["id"].where(TRUTH.index > 3)), "id", "missing in 4 rows"),
        (SCORES, ROWS[["fraud"]][:-1], None, "3,000 rows and .* 2,999"),
        (SCORES, TRUTH[["fraud"]], None, "different indexes"),
        (SCORES, TRUTH, "shop", "no column .* table of truth"),
    ],
)
def test_doubt_is_refused_with_its_count(scores, truth, on, cause):
    with pytest.raises(rs.InputError, match=cause):
        rs.evaluate("fraud", "score", data=rs.join(scores, truth, on=on))


def test_a_pickle_leaves_both_frames_behind():
    ev = rs.evaluate("fraud", "score", data=rs.join(SCORES.assign(note="secret"), TRUTH, on="id"))
    assert b"secret" not in pickle.dumps(ev)
    assert pickle.loads(pickle.dumps(ev)).roc_auc == ev.roc_auc


@given(st.lists(st.lists(st.integers(0, 40), max_size=20), min_size=1, max_size=4))
def test_keys_are_found_and_repeats_counted(batches):
    arrays = [np.array(batch, np.uint64) * np.uint64(2**64 // 41) for batch in batches]
    seen, every = SeenKeys(), [key for batch in batches for key in batch]
    for keys in arrays:
        seen.add(keys)
    assert seen.repeats() == len(every) - len(set(every))
    if known := list(dict.fromkeys(arrays[0].tolist())):
        rows = KeyIndex(np.array(known, np.uint64)).find(arrays[-1])
        assert rows.tolist() == [known.index(k) if k in known else -1 for k in arrays[-1].tolist()]


def test_the_command_line_finds_the_label_and_protects_both_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SCORES.to_csv("scores.csv", index=False)
    POSITIVES[["id"]].rename(columns={"id": "txn"}).to_json(
        "truth.json", orient="records", lines=True
    )
    command = ["report", "scores.csv", "--truth=truth.json", "--on=id=txn", "--json"]
    document = json.loads(CliRunner().invoke(main, command).stdout)
    assert document["average_precision"] == pytest.approx(expected()[2])
    assert CliRunner().invoke(main, [*command, "-o", "truth.json"]).exit_code == 2
    done = CliRunner().invoke(main, [*command, "--where=shop=a", "--unmatched=drop"])
    assert json.loads(done.stdout)["n_positive"] == ROWS.query("shop == 'a'")["fraud"].sum()
