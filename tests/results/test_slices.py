import json
import pickle

import numpy as np
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.special import ndtri
from sklearn.metrics import recall_score, roc_auc_score

import rarescore as rs
from rarescore.analysis import slice_columns, slice_search
from rarescore.cli import main
from rarescore.inputs import admission
from rarescore.inputs.remote import RemoteTable
from rarescore.tally import binning

RANDOM, ROWS = np.random.default_rng(5), 8000
FEATURES = pd.DataFrame(
    {
        "country": RANDOM.choice(["DE", "FR", "TW", "US"], ROWS),
        "is_new": RANDOM.random(ROWS) < 0.5,
        "age": RANDOM.permutation(20 + np.arange(ROWS) % 40),
        "income": np.where(RANDOM.random(ROWS) < 0.15, np.nan, RANDOM.lognormal(size=ROWS)),
        "day": pd.Timestamp("2026-01-01") + pd.to_timedelta(np.arange(ROWS) // 100, "D"),
    }
)
NAMES, Y, NOISE = list(FEATURES), RANDOM.random(ROWS) < 0.1, RANDOM.normal(size=ROWS)
PAIR, PAIR_TEXT = (FEATURES.country == "TW") & FEATURES.is_new, "country = TW and is_new = True"


def scores_with(auc, y=Y):
    return NOISE + y * np.sqrt(2) * ndtri(auc)


FRAME = FEATURES.assign(
    y=Y,
    score=scores_with(np.where(PAIR, 0.6, 0.9)),
    sound=scores_with(0.9),
    weight=RANDOM.integers(1, 4, ROWS),
    customer=RANDOM.integers(0, 900, ROWS),
)


def searched(frame=FRAME, columns=NAMES, design={}, **how):  # noqa: B006
    return rs.evaluate("y", "score", data=frame, **design).weak_slices(columns, **how)


def texts(auc, **how):
    return searched(FRAME.assign(score=scores_with(auc)), **how).table()["slice"].tolist()


def assert_alike(found, expected):
    assert len(expected)
    pd.testing.assert_frame_equal(found.table().to_pandas(), expected.table().to_pandas())


@pytest.mark.parametrize("weight", [None, "weight"])
def test_a_weak_pair_stands_alone_with_scikit_learns_figures(weight, path):
    def auc(rows):
        return roc_auc_score(rows.y, rows.score, sample_weight=weight and rows[weight])

    found = searched(design={"sample_weight": weight})
    (row,) = found.table()
    assert (row["slice"], row["n_positive"]) == (PAIR_TEXT, Y[PAIR].sum())
    assert (row["value"], row["rest"]) == pytest.approx((auc(FRAME[PAIR]), auc(FRAME[~PAIR])))
    assert row["share"] == pytest.approx(np.average(PAIR, weights=weight and FRAME[weight]))
    others = [rows for _, rows in FRAME[~PAIR].groupby(["country", "is_new"])]
    held = [rows.y @ rows[weight] if weight else rows.y.sum() for rows in others]
    assert row["peers"] == pytest.approx(np.average(list(map(auc, others)), weights=held), abs=2e-3)
    assert row["p_adjusted"] < 1e-6
    assert row["merged"] >= 2
    assert found.verdict.startswith(f"The model ranks poorly where {PAIR_TEXT}: ROC AUC is 0.")
    assert found.findings[0].values["segment"] == PAIR_TEXT
    assert found.conditions == [
        [{"column": "country", "value": "TW"}, {"column": "is_new", "value": True}]
    ]


def test_the_upper_limit_allows_for_the_search():
    (row,) = searched().table()
    alone = rs.evaluate("y", "score", data=FRAME[PAIR]).interval("roc_auc")
    assert row["value_low"] == pytest.approx(alone.low)
    assert alone.high + 0.03 < row["value_high"] < row["rest"]


@pytest.mark.parametrize(
    ("is_weak", "text"),
    [
        (FEATURES.country == "FR", "country = FR"),
        (FEATURES.income.isna(), "income is missing"),
        (FEATURES.age < 30, "age <= 29"),
        (FEATURES.age.between(35, 44), "34 < age <= 44"),
        ((FEATURES.age >= 40) & (FEATURES.country == "US"), "country = US and age > 39"),
        (FEATURES.day >= "2026-03-02", "day is from 2026-03-02 to 2026-03-21"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_each_kind_of_condition_is_named_once(is_weak, text):
    assert texts(np.where(is_weak, 0.55, 0.92)) == [text]


def test_separate_weaknesses_are_each_reported():
    auc = np.where(PAIR, 0.5, np.where(FEATURES.income.isna(), 0.65, 0.95))
    assert texts(auc) == [PAIR_TEXT, "income is missing"]


def test_without_pairs_the_conditions_that_hold_the_pair_are_named():
    assert texts(np.where(PAIR, 0.5, 0.9), pairs=False)[0] == "country = TW"


def test_a_small_gap_is_reported_only_on_request():
    frame = FRAME.assign(score=scores_with(np.where(FEATURES.is_new, 0.96, 0.995)))
    assert len(searched(frame)) == 0
    assert searched(frame, min_gap=0.01).table()["slice"].tolist() == ["is_new = True"]


def test_more_positives_and_higher_scores_do_not_make_a_slice_weak(random):
    risk = 2.5 * (FEATURES.country == "TW") + 1.5 * FEATURES.is_new
    y = random.logistic(size=ROWS) < risk - 4
    frame = FRAME.assign(y=y, score=scores_with(0.7, y) + risk)
    # Held against all the other rows at once, this country would look weak.
    own, rest = (frame[(frame.country == "DE") == side] for side in (True, False))
    assert roc_auc_score(own.y, own.score) < roc_auc_score(rest.y, rest.score) - 0.07
    found = searched(frame)
    assert found.verdict.startswith("No slice is ranked clearly worse")
    assert (len(found.table()), found.table().columns[:2]) == (0, ["slice", "n_positive"])


def test_lower_scores_lower_recall_and_leave_ranking_alone():
    assert len(searched(FRAME.assign(score=FRAME.sound - 1.5 * FRAME.is_new))) == 0
    frame = FRAME.assign(score=FRAME.sound - 1.5 * PAIR)
    (row,) = searched(frame, threshold=1).table()
    recalls = [recall_score(Y[rows], frame.score[rows] >= 1) for rows in (PAIR, ~PAIR)]
    assert (row["slice"], [row["value"], row["rest"]]) == (PAIR_TEXT, pytest.approx(recalls))
    assert searched(frame, metric="recall").table()["slice"].tolist() == [PAIR_TEXT]
    mirrored = frame.assign(score=-frame.score)
    assert list(searched(mirrored, design={"direction": "lower"}, threshold=-1).table()) == [row]


def test_one_bad_cluster_is_one_piece_of_evidence():
    frame = FRAME.assign(customer=np.where(PAIR, -1, FRAME.customer))
    assert len(searched(frame, design={"cluster": "customer"})) == 0
    assert len(searched(design={"cluster": "customer"})) == 1


def test_one_heavy_row_is_one_piece_of_evidence():
    worst = FRAME.sound[PAIR & Y].idxmin()
    frame = FRAME.assign(score=FRAME.sound.mask(FRAME.index == worst, -3), weight=1)
    frame.loc[worst, "weight"] = 40
    assert len(searched(frame, design={"count": "weight"})) > 0
    assert len(searched(frame, design={"sample_weight": "weight"})) == 0


@pytest.mark.parametrize("how", [{}, {"threshold": 1}])
def test_counts_are_the_rows_that_they_stand_for(how):
    expected = searched(FRAME.loc[FRAME.index.repeat(FRAME.weight)], **how)
    assert_alike(searched(design={"count": "weight"}, **how), expected)
    table = FRAME.assign(bad=FRAME.weight * Y)
    counted = rs.from_counts("score", positives="bad", count="weight", data=table)
    assert_alike(counted.weak_slices(NAMES, **how), expected)


def test_a_prevalence_changes_only_the_share_of_rows():
    (plain,), (stated,) = (
        searched(columns=NAMES[:2], design=design).table() for design in ({}, {"prevalence": 0.001})
    )
    assert stated.pop("share") == pytest.approx(0.999 * PAIR[~Y].mean() + 0.001 * PAIR[Y].mean())
    assert stated == pytest.approx({key: plain[key] for key in stated})


@pytest.mark.parametrize("design", [{}, {"sample_weight": "weight", "cluster": "customer"}])
def test_order_files_rounds_and_remote_rows_change_nothing(design, tmp_path, monkeypatch):
    expected = searched(design=design)
    assert_alike(searched(FRAME.sample(frac=1, random_state=0), design=design), expected)
    FRAME.to_csv(tmp_path / "rows.csv")
    assert_alike(searched(tmp_path / "rows.csv", design=design), expected)
    assert_alike(pickle.loads(pickle.dumps(expected)), expected)
    read = admission._read_local

    def remotely(*given):
        table, *rest = read(*given)
        return RemoteTable(table), *rest

    monkeypatch.setattr(admission, "_read_local", remotely)
    monkeypatch.setattr(slice_search, "_MOST_CELLS_AT_ONCE", 100)
    assert_alike(searched(design=design), expected)


def test_columns_may_be_values_and_the_rows_a_segment():
    ev = rs.evaluate(Y, FRAME.score)
    for columns in FEATURES, dict(FEATURES), [FEATURES[name] for name in NAMES]:
        assert_alike(ev.weak_slices(columns), searched())
    within = ev.by(FEATURES.country)["TW"].weak_slices(FEATURES)
    assert within.table()["slice"].tolist() == ["is_new = True"]


@pytest.mark.parametrize("how", [{}, {"threshold": 1}])
def test_useless_columns_are_left_out_by_name(how, monkeypatch):
    monkeypatch.setattr(binning, "MOST_CATEGORIES", 5000)
    frame = FRAME.assign(
        id=FRAME.index.astype(str),
        card=(FRAME.index // 2).astype(str),
        points=(600 - 20 * FRAME.score).round(),
        status=np.where(Y, "bad", "good"),
        same="x",
        blank=np.nan,
    )
    found = searched(frame, ["Y", "score", *frame.columns[-6:], *NAMES], **how)
    assert found.to_dict()["columns_left_out"] == {
        "Y": "label", "score": "score", "id": "identifier", "card": "identifier",
        "points": "score", "status": "sparse", "same": "sparse", "blank": "sparse",
    }  # fmt: skip
    assert_alike(found, searched(**how))
    assert '"id" and "card" were not searched' in repr(found)


def test_one_of_hundreds_of_codes_is_found(random, monkeypatch):
    monkeypatch.setattr(slice_columns, "MOST_ALONE", 100)
    shop = np.where(random.random(ROWS) < 0.05, 150, random.integers(0, 300, ROWS))
    frame = FRAME.assign(shop=shop, score=scores_with(np.where(shop == 150, 0.4, 0.9)))
    found = searched(frame, ["shop", *NAMES], categorical=["shop"])
    assert found.table()["slice"].tolist() == ["shop = 150"]


def test_few_positives_are_not_taken_for_a_clean_bill():
    assert "that does not show that none is weak" in searched(FRAME[:300], ["age"]).verdict
    untested = searched(FRAME[: np.flatnonzero(Y)[9]])
    assert "No slice could be tested" in untested.verdict
    assert np.isnan(untested.metrics()["slices"])


def test_backward_scores_lead_the_verdict_and_no_slice_is_blamed():
    verdict = searched(design={"direction": "lower"}).verdict
    assert verdict.startswith("The scores run backwards")
    assert "ranks poorly" not in verdict


def test_heavy_rows_that_fall_on_one_side_by_luck_accuse_no_slice():
    missed = FRAME.index[Y & (FRAME.sound < 0.5)]
    kept = missed[FRAME.is_new[missed]][:7]
    frame = FRAME.drop(missed.difference(kept)).assign(score=FRAME.sound)
    frame["weight"] = np.where(frame.index.isin(kept), 12, 1)
    assert len(searched(frame, ["is_new"], {"sample_weight": "weight"}, threshold=0.5)) == 0


def test_sound_models_are_seldom_accused(random):
    columns, accused = FEATURES[:600][["country", "is_new", "age"]], 0
    for _ in range(80):
        y = random.random(600) < np.where(columns.is_new, 0.15, 0.03)
        ev = rs.evaluate(y, random.normal(size=600) + 2.5 * y + columns.is_new)
        accused += len(ev.weak_slices(columns)) > 0
    assert accused <= 4


@pytest.mark.parametrize(
    ("columns", "how", "message"),
    [
        ([], {}, "from 1 to 100 columns"),
        (["contry"], {}, 'nearest: "country"'),
        ([np.zeros(ROWS)], {}, "described by its columns' names"),
        (NAMES, {"bins": 21}, "bins"),
        (NAMES, {"min_gap": 5}, "below 1"),
        (NAMES, {"metric": "ks"}, "use roc_auc or recall"),
        (NAMES, {"metric": "roc_auc", "threshold": 1}, "Leave out threshold="),
        (NAMES, {"categorical": ["zip"]}, "not among the columns"),
    ],
)
def test_bad_arguments_are_refused(columns, how, message):
    with pytest.raises(rs.InputError, match=message):
        searched(columns=columns, **how)


@pytest.mark.filterwarnings("ignore:.*font")
@pytest.mark.parametrize(
    ("how", "words", "text"),
    [
        ({}, {}, "country = <b>$TW$ and is_new = True"),
        (
            {"threshold": 1},
            {"lang": "zh-TW", "field": "credit"},
            "country = <b>$TW$ 且 is_new = True",
        ),
    ],
)
def test_every_output_names_the_slice(how, words, text, tmp_path):
    found = searched(FRAME.replace({"country": {"TW": "<b>$TW$"}}), **how)
    for ending in "html", "xlsx", "json":
        found.save(tmp_path / f"out.{ending}", **words)
    page, document = ((tmp_path / f"out.{each}").read_text("utf-8") for each in ("html", "json"))
    assert text.replace("<b>", "&lt;b&gt;") in page
    assert "<b>$" not in page
    assert json.loads(document)["slices"][0]["slice"] == text
    sheets = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert any(row[0] == text for sheet in sheets for row in sheet.values if row)
    assert "is\\_new = True |" in found.to_markdown(**words)
    metrics = found.metrics()
    assert metrics["slices"] == 1
    assert metrics["largest_gap"] == metrics["slice_1_rest"] - metrics["slice_1_value"]


@pytest.mark.parametrize(
    ("options", "status", "said"),
    [
        ("--score score", 1, PAIR_TEXT),
        ("--score sound --columns country,age --columns is_new", 0, "in 3 columns"),
        ("--score score --threshold 1 --cluster customer", 1, "the model catches"),
        ("--score score --columns y", 1, "No slice could be tested"),
    ],
)
def test_the_command_is_a_gate(options, status, said, tmp_path):
    FRAME.to_parquet(file := tmp_path / "rows.parquet")
    command = ["slices", str(file), "--label", "y", "--require", "slices<1", "--json"]
    result = CliRunner().invoke(main, command + options.split(), catch_exceptions=False)
    assert result.exit_code == status
    assert said in json.loads(result.stdout)["verdict"]
