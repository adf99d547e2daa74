import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from oracles import scored

import rarescore as rs
from rarescore.analysis.requirements import Requirement
from rarescore.cli import main, running

Y, SCORES = scored(1500)
RANDOM = np.random.default_rng(1)
FRAME = pd.DataFrame(
    {
        "fraud": Y,
        "score": SCORES,
        "rival": (SCORES * RANDOM.lognormal(0, 2, len(Y))).clip(0, 0.99),
        "status": np.where(Y, "壞", "好"),
        "amount": RANDOM.integers(1, 500, len(Y)),
        "day": pd.date_range("2026-01-01", periods=len(Y), freq="h").astype(str),
        "country": RANDOM.choice(["DE", "NA", "TW"], len(Y)),
    }
)
COLUMNS = "--label fraud --score score"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FRAME.to_csv("all.csv", index=False)
    FRAME[["fraud", "score"]].to_csv("two.csv")
    return tmp_path


def run(command, status=0):
    result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def as_json(command, status=0):
    return json.loads(run(f"{command} --json", status).stdout, parse_constant=pytest.fail)


def test_json_equals_to_dict():
    ev = rs.evaluate("fraud", "score", data="all.csv")
    assert as_json(f"report all.csv {COLUMNS} -o saved.json") == ev.to_dict()
    with open("saved.json", encoding="utf-8") as saved:
        assert json.load(saved) == ev.to_dict()
    assert [point["rule"] for point in ev.to_dict()["operating_points"]] == [
        "youden",
        "f1",
        "default",
    ]


def test_options_reach_the_library():
    ev = rs.evaluate(
        "status",
        "score",
        data="all.csv",
        pos_label="壞",
        sample_weight="amount",
        cluster="day",
        prevalence=0.02,
    )
    expected = ev.to_dict(
        threshold=0.3,
        by=ev.by("day", per="month", threshold=0.3),
        gains=5,
        calibration=5,
        net_benefit=[0.1],
        partial_auc=0.2,
    )
    assert expected == as_json(
        "report all.csv --label STATUS --positive 壞 --score score --weight amount --cluster day "
        "--prevalence 0.02 --threshold 0.3 --by day --per month --gains --calibration --bins 5 "
        "--risks 0.1 --partial-auc 0.2"
    )


@pytest.mark.parametrize(
    ("options", "rule"),
    [
        ("--min-recall 0.8 --confidence 0.9", {"min_recall": 0.8, "confidence": 0.9}),
        (
            "--max-flagged 20 --date day --per week",
            {"max_flagged": 20, "date": "day", "per": "week"},
        ),
        ("--cost-fp 5 --cost-fn amount", {"cost_fp": 5, "cost_fn": "amount"}),
        ("--maximize f_beta --beta 2", {"maximize": "f_beta", "beta": 2}),
    ],
)
def test_threshold(options, rule):
    point = rs.evaluate("fraud", "score", data="all.csv").choose(**rule)
    assert as_json(f"threshold all.csv {COLUMNS} {options}") == point.to_dict()
    assert point.threshold_text in run(f"threshold all.csv {COLUMNS} {options}").stdout


def test_compare_stability_and_classes():
    models = rs.compare("fraud", ["score", "rival"], data="all.csv")
    assert as_json(f"compare all.csv {COLUMNS} --score rival --max-flagged 99") == models.to_dict(
        max_flagged=99
    )
    assert as_json("stability two.csv all.csv")["psi"] == 0
    pd.DataFrame(
        {"kind": ["a", "b", "c"] * 2, "pa": [3, 1, 1, 2, 1, 3], "pb": range(6), "pc": 1}
    ).to_csv("k.csv")
    document = as_json("report k.csv --score pa --score pb --score pc --labels a,b,c")
    assert (document["kind"], document["labels"]) == ("multiclass", ["a", "b", "c"])


def test_the_demo():
    document = as_json("demo")
    assert [document[name]["n_negative"] for name in ("original", "ten_times_negatives")] == [
        901,
        9010,
    ]
    assert document["original"]["operating_points"][0]["threshold"] == 0.5


def test_no_header_and_dropped_rows(folder):
    (folder / "bare.csv").write_text("1,0.9\n0,0.2\n0,\n1,0.4\n")
    assert "--drop-missing" in run("report bare.csv --no-header --label 1 --score 2", 2).stderr
    assert (
        as_json("report bare.csv --no-header --label 1 --score 2 --drop-missing")["n_dropped"] == 1
    )


def test_a_requirement_on_calibration_leaves_the_gains_that_bins_asked_for():
    assert len(as_json("report two.csv --bins 4 --require brier<1")["gains"]) == 4


def test_requirements_set_the_exit_status():
    ev = rs.evaluate(Y, SCORES)
    between = (ev.interval().low + ev.roc_auc) / 2
    assert as_json(f"report two.csv --require roc_auc>={between} --require brier<0.2")[
        "requirements"
    ][0]["met"]
    assert (
        "roc_auc.low"
        in run(f"report two.csv --require ks>0 --require roc_auc.low>={between}", 1).stderr
    )
    assert "undefined" in run("report two.csv --threshold 2 --require precision<=1", 1).stderr
    assert (
        '"rival"'
        in run(f"compare all.csv {COLUMNS} --score rival --require roc_auc>{between}", 1).stderr
    )
    run("stability two.csv two.csv --require psi<0.1")


@given(st.text(max_size=20) | st.text("ks_.lowhigh<>=+-e0123456789 ", max_size=16))
def test_any_requirement_parses_or_is_refused(text):
    try:
        requirement = Requirement.parse(text)
    except rs.InputError:
        return
    assert requirement.comparison in text


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("report absent.csv", "absent.csv"),
        ("report all.csv --label status --score score", "--positive 壞"),
        ("report two.csv -o two.csv", "two.csv"),
        ("report two.csv -o report.doc", ".html"),
        (
            "report two.csv --require auc>0.5 -o report.json",
            "It has n_positive, n_negative, n_dropped, prevalence, roc_auc",
        ),
        ("report two.csv --require roc_auc", "not a rule"),
        ("report two.csv --threshold 0.5 --max-fpr 0.1", "not both"),
        ("report two.csv --threshold nan", "give a number"),
        ("report two.csv --lang fr", "zh-TW"),
        (f"report all.csv {COLUMNS} --score rival", "use compare"),
        ("report two.csv --threshold 0.2 --threshold 0.5", "--threshold is given 2 times"),
        ("report all.csv --date day --date=country", "--date is given 2 times"),
        ("stability two.csv two.csv --score a --score b", "--score is given 2 times"),
        ("report two.csv --day-first --month-first", "--day-first or --month-first"),
        ("report two.csv --log-fpr -o report.json", "--log-fpr goes with"),
        ("stability two.csv two.csv --log-fpr -o drift.png", "draws none"),
        ("report two.csv -o ~nosuchuser/report.json", "no folder"),
        ("threshold two.csv", "--min-precision"),
        ("threshold two.csv --direction lower --min-precision 0.9", "best attainable"),
    ],
)
def test_bad_input_exits_with_two_and_writes_nothing(command, cause, folder):
    result = run(command, 2)
    assert cause in result.stderr
    assert not result.stdout
    assert sorted(os.listdir(folder)) == ["all.csv", "two.csv"]


def test_a_terminal_that_cannot_show_the_labels():
    line = "report all.csv --label status --positive 壞 --score score"
    result = CliRunner(charset="ascii").invoke(main, line.split(), catch_exceptions=False)
    assert "ROC AUC" in result.stdout


def test_help_version_and_completion():
    assert rs.__version__ in run("--version").stdout
    for command in main.commands:
        assert f"rarescore {command}" in run(f"{command} --help").stdout
    words = {
        "_RARESCORE_COMPLETE": "bash_complete",
        "COMP_WORDS": "rarescore thr",
        "COMP_CWORD": "1",
    }
    assert "threshold" in CliRunner().invoke(main, env=words, prog_name="rarescore").stdout


def test_progress_appears_only_once_work_is_slow(monkeypatch, capsys):
    running._ProgressLine()("Reading", 5, None)
    assert not capsys.readouterr().err
    monkeypatch.setattr(running, "_QUIET_SECONDS", 0)
    running._ProgressLine()("Counting", 5000, 9000)
    assert "Counting 5,000 of 9,000 rows" in capsys.readouterr().err


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_standard_input_and_interruption(folder):
    command = [sys.executable, "-m", "rarescore", "report", "-", "--json", "-o", "out.json"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    environment = os.environ | {"TMPDIR": str(folder)}
    with subprocess.Popen(
        command,
        env=environment,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **pipes,
    ) as process:
        process.stdin.write(b"fraud,score\n" + b"1,0.5\n0,0.25\n" * 200_000)  # waits for the reader
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    assert sorted(os.listdir(folder)) == ["all.csv", "two.csv"]
    done = subprocess.run(command, input=(folder / "two.csv").read_bytes(), capture_output=True)
    assert json.loads(done.stdout)["roc_auc"] == rs.evaluate(Y, SCORES).roc_auc


@pytest.mark.parametrize("option", ["", "-o", "--bins"])
def test_a_misplaced_address_keeps_its_secret(option):
    assert "hunter2" not in run(f"report two.csv {option} s3://me:hunter2@bucket/a.html", 2).output


def test_counts_by_score_and_a_confusion_matrix():
    grades = FRAME.assign(grade=(FRAME["score"] * 8).astype(int))
    grades.to_csv("rows.csv")
    totals = grades.groupby("grade")["fraud"].agg(bad="sum", total="size")
    totals.assign(good=totals["total"] - totals["bad"]).to_csv("totals.csv")
    grades.groupby(["grade", "fraud"]).size().rename("n").to_csv("long.csv")
    plain = as_json("report rows.csv --label fraud --score grade")["intervals"]["roc_auc"]
    for options in (
        "totals.csv --positive-count bad --count total",
        "totals.csv --positive-count bad --negative-count good",
        "long.csv --label fraud --count n",
    ):
        assert as_json(f"report {options} --score grade")["intervals"]["roc_auc"] == pytest.approx(
            plain
        )
    matrix = as_json("confusion --tp 17 --fp 1 --fn 81 --tn 900 --require recall>0.5", 1)
    assert (matrix["precision"], matrix["recall"]) == pytest.approx((17 / 18, 17 / 98))
