"""Crossed and binned segments on the command line, and a rule for each of them."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from rarescore.cli import main


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    random, rows = np.random.default_rng(0), np.arange(3000)
    y, country = (rows % 10 == 0) & (rows > 5), np.where(rows < 5, "LI", "DE")
    country[2000:] = "FR"
    frame = pd.DataFrame({"label": y, "country": country, "amount": rows % 7, "day": "2026-05-01"})
    frame["score"] = random.normal(y * np.where(country == "FR", 0.5, 3))
    frame.to_csv(path := tmp_path_factory.mktemp("segments") / "rows.csv", index=False)
    return lambda line: CliRunner().invoke(main, ["report", str(path), *shlex.split(line)])


@pytest.mark.parametrize(
    ("line", "last"),
    [
        ("--by country --by amount --by-bins 2,4", "LI / (2, 4]"),
        ("--by amount --by day --by-bins amount=2.5 --per quarter", "> 2.5 / 2026-Q2"),
        ("--by amount --by-bins 7 --bins 3", 6),
    ],
)
def test_segments_are_crossed_and_binned(report, line, last):
    assert json.loads(report(f"{line} --json").stdout)["segments"]["table"][-1]["segment"] == last


@pytest.mark.parametrize(
    ("rule", "unmet"),
    [("roc_auc>=0.8", ["FR", "LI"]), ("roc_auc.high>=0.8", ["FR"]), ("roc_auc.high>=0.5", [])],
)
def test_only_the_kinder_limit_spares_a_segment_of_one_class(report, rule, unmet):
    done = report(f"--by country --require-each {rule} --require roc_auc>0.7 --json")
    document = json.loads(done.stdout)
    failed = [each["requirement"] for each in document["requirements"] if not each["met"]]
    assert failed == [f'{rule} for "{name}"' for name in unmet]
    assert done.exit_code == bool(unmet)
    assert ("could not be failed" in document["verdict"]) == (not unmet)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--require-each roc_auc>0.5", "Add --by"),
        ("--by country --require-each brier<1", '--require-each names "brier"'),
        ("--by-bins 3", "goes with --by"),
        ("--by country --by-bins 3", "--by-bins cuts numbers"),
    ],
)
def test_mistakes_are_named(report, line, message):
    done = report(line)
    assert (done.exit_code, message in done.stderr) == (2, True)
