"""What a validator concludes from the report, where the truth is planted."""

import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner

import rarescore as rs
from rarescore.cli import main

TRUE_GINI = 0.604  # of normal scores 1.2 apart


def loans(later_gap=1.2, later_shift=0.0):
    random, n = np.random.default_rng(5), 9000
    sample, bad = np.resize(["oot", "test", "train"], n), random.random(n) < 0.08
    is_later = sample == "oot"
    risk = random.normal(bad * np.where(is_later, later_gap, 1.2) + later_shift * is_later)
    return pd.DataFrame({"bad": bad, "score": 1 / (1 + np.exp(3 - risk)), "sample": sample})


def report(rows, folder, line):
    rows.to_parquet(folder / "loans.parquet")
    arguments = ["report", str(folder / "loans.parquet"), "--label", "bad", *line.split()]
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def test_a_fall_in_one_sample_leads_the_verdict_and_fails_the_gate(tmp_path):
    line = f"--field credit --by sample --against gini={TRUE_GINI} --json"
    assert report(loans(), tmp_path, f"{line} --require against_p>=0.05").exit_code == 0
    assert report(loans(0.7), tmp_path, f"{line} --require against_p>=0.05").exit_code == 1
    document = json.loads(report(loans(0.7), tmp_path, line).stdout)
    assert document["verdict"].startswith('Gini has fallen in "oot"')
    fallen = {row["segment"]: row["fallen"] for row in document["against"]}
    assert (fallen["train"], fallen["test"], fallen["oot"]) == (False, False, True)


def test_a_model_that_holds_is_told_how_low_it_could_be():
    ev = rs.evaluate("bad", "score", data=loans())
    document = ev.to_dict(against={"gini": TRUE_GINI})
    assert document["verdict"].endswith(f"could be as low as {ev.interval('gini').low:.3f}.")
    own = ev.test("gini", against=TRUE_GINI, alternative="less")
    assert document["against"][0]["p_adjusted"] == own.p_value


def test_scores_that_run_backwards_are_named_before_the_fall():
    ev = rs.evaluate("bad", "score", data=loans(), direction="lower")
    verdict = ev.to_dict(against={"gini": TRUE_GINI})["verdict"]
    assert verdict.startswith(ev.verdict[:30])
    assert "Gini has fallen" in verdict


@pytest.mark.parametrize(("rule", "status"), [(">-0.1", 0), (">0.1", 1)])
def test_a_gate_may_limit_the_size_of_the_fall(tmp_path, rule, status):
    line = f"--against gini={TRUE_GINI} --require gini.difference.low{rule}"
    assert report(loans(), tmp_path, line).exit_code == status


def test_a_shift_from_the_reference_is_told_and_gated(tmp_path):
    line = "--by sample --reference train --require psi<0.1"
    assert report(loans(), tmp_path, line).exit_code == 0
    result = report(loans(later_shift=0.8), tmp_path, f"{line} --json")
    assert result.exit_code == 1
    assert '"oot" have shifted a lot from "train"' in json.loads(result.stdout)["verdict"]


def test_one_command_writes_the_whole_workbook(tmp_path):
    rows, line = loans(0.7), "--field credit --by sample --against gini=0.6 --bins 0.05,0.1"
    report(rows, tmp_path, f"{line} -o {tmp_path / 'a.xlsx'}")
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    wanted = [
        "Test against development", "Discrimination by segment", "PSI by segment",
        "Bands side by side", "Gains by segment", "Gains table", "Cut-off strategy", "Calibration",
    ]  # fmt: skip
    assert [name for name in book.sheetnames if name in wanted] == wanted
    headings, train, *_ = book["Discrimination by segment"].values
    own = rs.evaluate("bad", "score", data=rows[rows["sample"] == "train"])
    assert (train[0], train[headings.index("Gini")]) == ("train", pytest.approx(own.gini))
    headings, riskiest, *_ = book["Bands side by side"].values
    by_hand = rows[rows.score >= 0.1].groupby("sample").bad.mean()
    found = [riskiest[headings.index(f"{name}: Bad rate")] for name in by_hand.index]
    assert found == pytest.approx(by_hand.tolist())


@pytest.mark.parametrize(
    ("keywords", "has_it"),
    [({}, False), ({"field": "credit"}, True), ({"field": "credit", "strategy": False}, False)],
)
def test_only_a_validator_gets_the_strategy_unasked(tmp_path, keywords, has_it):
    rs.evaluate("bad", "score", data=loans()[:600]).save(tmp_path / "a.xlsx", **keywords)
    assert ("Cut-off strategy" in openpyxl.load_workbook(tmp_path / "a.xlsx").sheetnames) == has_it


def test_segments_with_one_class_or_no_weight_do_not_stop_the_workbook(tmp_path):
    rows = loans()[:900]
    rows = rows[~(rows.bad & (rows["sample"] == "oot"))]
    ev = rs.evaluate("bad", "score", data=rows, sample_weight=1.0 * (rows["sample"] != "test"))
    ev.by("sample").save(tmp_path / "a.xlsx", field="credit")
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx")["PSI by segment"]
    assert [row[0] for row in sheet.values if row[1] == "train"] == ["oot"]
