import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rarescore as rs
from rarescore.inputs.labels import folded

SCORES = [0.9, 0.1, 0.2, 0.8]


def saved(tmp_path, labels):
    path = tmp_path / "scored.csv"
    rows = [f'"{label}",{score}' for label, score in zip(labels, SCORES, strict=True)]
    path.write_text("\n".join(["status,score", *rows]), encoding="utf-8")
    return path


@pytest.mark.parametrize(
    ("positive", "negative"),
    [
        (1, 0),
        (1, -1),
        (True, False),
        ("TRUE", "false"),
        ("Yes", "No"),
        ("y", "n"),
        ("是", "否"),
        ("1", "0"),
    ],
)
def test_conventional_pairs_need_no_pos_label(positive, negative):
    ev = rs.evaluate([positive, negative, negative, positive], SCORES)
    assert (ev.pos_label, ev.neg_label, ev.roc_auc) == (positive, negative, 1)


@pytest.mark.parametrize("pair", [(1, 2), (0, -1), ("yes", "n"), ("yes", "maybe"), ("好", "壞")])
def test_other_pairs_are_never_guessed(pair):
    with pytest.raises(rs.InputError, match="ambiguous"):
        rs.evaluate([*pair, *pair], SCORES)


def test_the_error_lists_labels_counts_and_the_cure():
    with pytest.raises(rs.InputError) as error:
        rs.evaluate(["good", "good", "good", "bad"], SCORES)
    assert str(error.value) == (
        'The positive label is ambiguous: y_true holds "good" (3 rows) and "bad" (1 row), and '
        'neither is obviously the class of concern. Add pos_label="bad" or pos_label="good".'
    )


@pytest.mark.parametrize(
    ("labels", "pos_label"),
    [
        (["1.0", "0", "0,0", "+1"], None),
        (["TRUE", "false", " False", "true "], None),
        (["Bad", "good ", "GOOD", " bad"], "BAD"),
        (["d\u00e9faut", "sain", "sain", "de\u0301faut"], "défaut"),
        (["１", "0", "０", "1"], None),
        (["2.0", "1", "1", "2"], 2),
    ],
)
def test_spellings_in_a_file_are_one_label(tmp_path, labels, pos_label):
    ev = rs.evaluate("status", "score", data=saved(tmp_path, labels), pos_label=pos_label)
    assert (ev.n_positive, ev.roc_auc) == (2, 1)


@pytest.mark.parametrize("gap", ["NA", "<NA>", r"\N"])
def test_na_in_a_file_is_missing(tmp_path, gap):
    with pytest.raises(rs.InputError, match='1 missing label in "status", the first at data row 3'):
        rs.evaluate("status", "score", data=saved(tmp_path, ["1", "0", gap, "1"]))


def test_spellings_in_memory_stay_apart():
    assert rs.evaluate(["A", "a", "a", "A"], SCORES, pos_label="A").roc_auc == 1


@pytest.mark.parametrize("stray", [2, -1, 0.5])
def test_one_late_stray_label_is_found(stray):
    y = np.arange(300_000) % 2 * 1.0
    y[-1] = stray
    with pytest.raises(rs.InputError, match=r"more than two labels|continuous"):
        rs.metrics.roc_auc_score(y, np.arange(len(y)))


def test_the_counts_of_three_labels_are_totals():
    y = np.arange(300_000) % 3
    with pytest.raises(
        rs.InputError, match=r"0 \(100,000 rows\), 1 \(100,000 rows\) and 2 \(100,0"
    ):
        rs.evaluate(y, y)
    with pytest.raises(rs.InputError, match=r"holds 2 \(100,000 rows\), with no score column"):
        rs.evaluate_multiclass(y, {1: y, 0: y})
    with pytest.raises(rs.InputError, match="holds 0, 1, 2, 3, 4, 5 and others"):
        rs.evaluate(np.arange(300_000) % 1000, y)


def test_batches_that_each_hold_one_class():
    y = np.arange(300_000) >= 150_000
    assert rs.evaluate(np.where(y, "yes", "no"), np.arange(len(y))).roc_auc == 1


@given(st.text(max_size=30) | st.text("+-0123456789.,eE ", max_size=40))
def test_any_text_folds_to_something_stable(text):
    assert folded(text) == folded(f" {text} ")
