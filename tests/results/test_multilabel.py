import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from many_labels import covering, drawn, named, naming
from openpyxl import load_workbook
from scipy import sparse
from sklearn.metrics import average_precision_score, roc_auc_score

import rarescore as rs

NAMES = ["cat", "dog", "eel", "fox"]


@pytest.fixture
def tags(random):
    truth, scores = drawn(random, 600, [8, 30, 60, 200], np.array([0.8, 0.9, 0.85, 0.95]))
    return truth.astype(int), scores.round(1)


def figures(result):
    table = result.table()
    columns = [table[name] for name in table.columns[1:-1]]
    intervals = [result.interval(name) for name in ("roc_auc", "average_precision")]
    limits = [limit for each in intervals for limit in (each.low, each.high)]
    return [*np.concatenate(columns), *limits, result.roc_auc("micro")]


def assert_alike(result, expected):
    assert figures(result) == pytest.approx(figures(expected))


@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_averages_are_those_of_scikit_learn(tags, random, path, is_weighted):
    weights = random.integers(0, 4, 600) / 2 if is_weighted else None
    result = rs.evaluate_multilabel(*tags, sample_weight=weights)
    for average in "macro", "weighted", "micro", None:
        for ours, theirs in (
            (result.roc_auc, roc_auc_score),
            (result.average_precision, average_precision_score),
        ):
            expected = theirs(*tags, average=average, sample_weight=weights)
            assert ours(average) == pytest.approx(expected, abs=1e-12)


def test_a_wide_and_long_matrix_is_turned_over_whole(random):
    truth, scores = drawn(random, 4200, 40, np.full(260, 0.8))
    result = rs.evaluate_multilabel(truth, scores)
    assert result.roc_auc(None) == pytest.approx(
        rs.metrics.roc_auc_score(truth, scores, average=None)
    )
    assert result.roc_auc("micro") == pytest.approx(
        rs.metrics.roc_auc_score(truth, scores, average="micro")
    )


def test_each_label_has_the_evaluation_that_it_would_have_alone(tags, random):
    rows = {"cluster": random.integers(0, 200, 600), "sample_weight": random.random(600)}
    own = rs.evaluate_multilabel(*tags, NAMES, **rows)["eel"]
    alone, group = rs.evaluate(tags[0][:, 2], tags[1][:, 2], **rows), np.arange(600) % 2
    assert (own.verdict, own.interval("ks")) == (alone.verdict, alone.interval("ks"))
    assert own.by(group).table().to_dicts() == alone.by(group).table().to_dicts()


def test_labels_with_one_class_are_listed_and_in_no_average(tags):
    truth, scores = tags
    truth[:, 0], truth[:, 3] = 0, 1
    result = rs.evaluate_multilabel(truth, scores, NAMES)
    assert (result.left_out, list(result)) == (("cat", "fox"), ["dog", "eel"])
    assert list(result.labels) == result.table().label.tolist() == NAMES
    assert np.isnan(result.roc_auc(None)).tolist() == [True, False, False, True]
    for average in "macro", "weighted", "micro":
        expected = average_precision_score(truth[:, 1:3], scores[:, 1:3], average=average)
        assert result.average_precision(average) == pytest.approx(expected)
    assert "leaves out 2 labels" in result.verdict
    assert '"cat" and "fox" have only one class' in result.findings[0].message
    with pytest.raises(rs.InputError, match="only one class"):
        result["cat"]


def test_a_label_whose_positives_weigh_nothing_is_left_out(tags):
    assert rs.evaluate_multilabel(*tags, sample_weight=1 - tags[0][:, 0]).left_out == (0,)


def test_every_container_gives_the_same_result(tags, tmp_path):
    expected = rs.evaluate_multilabel(*tags, NAMES)
    truth, scores = (pd.DataFrame(each, columns=NAMES) for each in tags)
    both = truth.join(scores.add_prefix("p_"))
    both.assign(cat=truth.cat.map({0: "No", 1: "Yes"}), dog=truth.dog > 0).to_csv(
        tmp_path / "a.csv"
    )
    by_name = NAMES, [f"p_{name}" for name in NAMES]
    for arguments, data in (
        ((truth, scores[NAMES[::-1]]), None),
        ((pd.DataFrame(tags[0]), pd.DataFrame(tags[1])[[3, 2, 1, 0]], NAMES), None),
        ((truth.astype("Int8"), tags[1]), None),
        ((sparse.csr_matrix(tags[0]), pl.from_pandas(scores)), None),
        ((sparse.coo_array(tags[0] * 1.0), np.asfortranarray(tags[1]), NAMES), None),
        ((tags[0].tolist(), tags[1].tolist(), NAMES), None),
        (by_name, both),
        (by_name, pl.from_pandas(both).lazy()),
        (by_name, tmp_path / "a.csv"),
    ):
        result = rs.evaluate_multilabel(*arguments, data=data)
        assert list(result.labels) == NAMES
        assert_alike(result, expected)
    source = result["dog"].to_dict()["source"]
    assert (source["label"], source["score"]) == ("dog", "p_dog")
    assert_alike(pickle.loads(pickle.dumps(expected)), expected)


def test_tensors_with_gradients_in_bfloat16(tags):
    torch = pytest.importorskip("torch")
    scores = torch.tensor(tags[1], requires_grad=True).bfloat16()
    expected = roc_auc_score(tags[0], scores.detach().float().numpy())
    assert rs.evaluate_multilabel(torch.tensor(tags[0]), scores).roc_auc() == pytest.approx(
        expected
    )


def test_later_changes_to_the_inputs_do_not_reach_the_result(tags, random):
    arrays = [np.asfortranarray(tags[0] > 0), np.asfortranarray(tags[1]), random.random(600)]
    expected = rs.evaluate_multilabel(*tags, sample_weight=arrays[2].copy())
    result = rs.evaluate_multilabel(*arrays[:2], sample_weight=arrays[2])
    for array in arrays:
        array[:] = 1
    assert_alike(result, expected)


def test_counts_direction_and_dropped_rows(tags, random):
    (truth, scores), counts = tags, random.integers(0, 4, 600)
    expanded = rs.evaluate_multilabel(truth.repeat(counts, 0), scores.repeat(counts, 0))
    assert_alike(rs.evaluate_multilabel(truth, -scores, count=counts, direction="lower"), expanded)
    expected, truth = rs.evaluate_multilabel(truth[2:], scores[2:]), truth * 1.0
    truth[0, 1] = scores[1, 2] = np.nan
    with pytest.raises(rs.InputError, match="missing"):
        rs.evaluate_multilabel(truth, scores)
    dropped = rs.evaluate_multilabel(truth, scores, missing="drop")
    assert_alike(dropped, expected)
    assert dropped.to_dict()["n_dropped"] == 2


def frame(values, prefix="", order=NAMES):
    return pd.DataFrame(values, columns=[prefix + name for name in order])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (lambda y, s: (s, y), "labels come first"),
        (lambda y, s: (y - np.eye(600, 4, dtype=int), s), "must say whether"),
        (lambda y, s: (y[:, 0], s), "evaluate_multiclass"),
        (lambda y, s: (y[:, :3], s), "3 columns of labels and 4 of scores"),
        (lambda y, s: (y[1:], s), "differ: 599 rows of labels, 600 rows of scores. Give"),
        (lambda y, s: (y[:0], s[:0]), "no rows"),
        (lambda y, s: (y * 0, s), "Every label has only one class"),
        (lambda y, s: (y, s, ["a", "a", "b", "c"]), "Name each column once"),
        (lambda y, s: (frame(y), s, NAMES[::-1]), "one order"),
        (lambda y, s: (frame(y, "is_"), frame(s, "p_", NAMES[::-1])), "one order"),
        (lambda y, s: (frame(y), frame(s)[::-1]), "different indexes"),
        (lambda y, s: (sparse.csr_array((600, 10**6)), s), "limits"),
    ],
)
def test_bad_input_is_refused_with_its_cause(tags, arguments, cause):
    with pytest.raises(rs.InputError, match=cause):
        rs.evaluate_multilabel(*arguments(*tags))


@pytest.fixture(scope="module")
def planted():
    aucs, positives = np.linspace(0.7, 0.99, 60), np.geomspace(1, 100, 60)
    aucs[[50, 59]], positives[0] = (0.1, 0.5), 0
    return rs.evaluate_multilabel(*drawn(np.random.default_rng(0), 2000, positives, aucs))


def test_the_report_leads_with_a_reversed_and_a_useless_label(planted):
    assert named(planted) == {50, 59}
    assert planted.verdict.startswith('The scores of label "50" run backwards')
    assert 'Label "59" is ranked little or no better than by chance' in planted.verdict
    rows = [line for line in planted.to_markdown().splitlines() if line.startswith("| 5")]
    assert [row[2:4] for row in rows[:2]] == ["50", "59"]


def test_faults_of_all_the_labels_are_found_where_each_is_too_rare(random):
    truth, scores = drawn(random, 500, 3, np.full(60, 0.8))
    assert "backwards" in rs.evaluate_multilabel(truth, -scores).verdict
    assert "does not show" in rs.evaluate_multilabel(truth, scores[::-1]).verdict
    assert rs.evaluate_multilabel(truth, scores).verdict.startswith("No label is clearly weaker")


def test_a_hard_label_is_no_fault_but_is_named_as_the_weakest(random):
    result = rs.evaluate_multilabel(
        *drawn(random, 3000, 300, np.array([0.95, 0.65, 0.95, 0.9])), NAMES
    )
    assert not result.findings
    assert result.verdict.startswith('The label most surely weak is "dog"')


def test_one_very_rare_label_casts_no_doubt_on_the_model(tags):
    truth, scores = (each[:, 2:] for each in tags)
    truth[:, 0] = np.arange(600) == scores[:, 0].argmin()
    result = rs.evaluate_multilabel(truth, scores)
    assert result.interval().low < 0.5
    assert [finding.code for finding in result.findings] == ["few_positives"]


def test_sound_labels_are_seldom_named(random):
    assert sum(naming(random, (0.7, 0.99), [], 100, 1000)[0] for _ in range(8)) == 0


def test_the_macro_intervals_hold_the_truth_among_rare_labels(random):
    held = [covering(random, 30, (2, 20), shared=0.8, rows=500) for _ in range(25)]
    assert np.mean(held, axis=0).min() > 0.85
    # So many labels leave little noise, and average precision's bias would put the truth outside.
    assert all(covering(random, 200, (2, 100))[1] for _ in range(2))


def test_copies_of_a_label_add_little_evidence(tags):
    """Independent labels would give 0.22 of the width. Only the unseen row's part shrinks."""
    one, copies = (
        rs.evaluate_multilabel(*(each[:, [3] * count] for each in tags)).interval()
        for count in (1, 20)
    )
    assert 0.75 < (copies.high - copies.low) / (one.high - one.low) < 1


@pytest.mark.parametrize("lang", ["en", "zh-TW", "zh-CN"])
@pytest.mark.parametrize("faults", [1, 2, 6])
def test_any_number_of_faults_is_worded_in_every_language(random, lang, faults):
    aucs = np.repeat([0.05, 0.5, 0.9], faults)
    truth, scores = drawn(random, 600, np.repeat([150, 200, 0], faults), aucs)
    document = rs.evaluate_multilabel(truth, scores).to_dict(lang=lang)
    counts = {each["code"]: each["values"].get("n_labels") for each in document["findings"]}
    assert counts == dict.fromkeys(["reversed", "no_signal", "one_class"], faults)


@pytest.mark.filterwarnings("ignore:.*font")
def test_the_outputs(planted, tmp_path):
    for name in "a.html", "a.xlsx", "a.json":
        planted.save(tmp_path / name)
    document = json.loads((tmp_path / "a.json").read_text(encoding="utf-8"))
    assert document["roc_auc"]["micro"] == planted.roc_auc("micro")
    assert document["labels_left_out"] == list(planted.left_out) != []
    assert "Every label, by its positives" in (tmp_path / "a.html").read_text(encoding="utf-8")
    sheet = load_workbook(tmp_path / "a.xlsx")["Each label, worst first"]
    assert sum("one class" in row for row in sheet.values) == len(planted.left_out)
    metrics = planted.metrics(prefix="val_")
    assert metrics["val_average_precision"] == pytest.approx(planted.average_precision())
    assert metrics["val_roc_auc_weighted"] == planted.roc_auc("weighted")
