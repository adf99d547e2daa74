"""Answers from pROC, PRROC, cutpointr, R's glm, dcurves, SciPy and scikit-learn."""

import json
import shlex
from functools import cache

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.special import ndtri

import rarescore as rs
from rarescore import metrics
from rarescore.cli import main

FIGURES = ("roc_auc", "average_precision", "ks")
FUNCTIONS = (metrics.roc_auc_score, metrics.average_precision_score, metrics.ks_score)
WORDING = {
    "labels are continuous (arguments swapped?)": "labels are continuous.*swapped",
    "pos_label is not among the labels": "pos_label=2 is not among the labels",
}

REFUSALS = {
    "predicted_class_guessed_as_label": "the prediction and not the truth",
    "counts_given_as_labels": "--positive-count",
    "one_score_file_per_class": "one column",
    "two_tables_on_one_sheet": "row 15",
    "marked_number": "*",
}


def decoded(values, dtype=None):
    values = [float(value) if value in ("inf", "-inf", "nan") else value for value in values]
    return values if dtype is None else np.array(values, dtype)


def test_hard_cases(reference, path):
    cases = json.loads((reference / "hard-cases.json").read_text())
    assert cases
    for case in cases:
        arguments = decoded(case["y_true"]), decoded(case["y_score"], case.get("dtype"))
        keywords = {"pos_label": case.get("pos_label")}
        if "sample_weight" in case:
            keywords["sample_weight"] = decoded(case["sample_weight"], case.get("weight_dtype"))
        if cause := case["expect"].get("error"):
            for function in rs.evaluate, *FUNCTIONS:
                with pytest.raises(rs.InputError, match=f"(?i){WORDING.get(cause, cause)}"):
                    function(*arguments, **keywords)
            continue
        ev = rs.evaluate(*arguments, **keywords)
        for figure, function in zip(FIGURES, FUNCTIONS, strict=True):
            expected = pytest.approx(case["expect"][figure], abs=1e-12)
            assert getattr(ev, figure) == expected, case["id"]
            assert function(*arguments, **keywords) == expected, case["id"]
        json.dumps(ev.to_dict(gains=True, calibration=True), allow_nan=False)


def limits(interval):
    return [interval.low, interval.high]


def delong_variance(ev):
    interval = ev.interval("roc_auc", level=0.5, method="delong")
    return ((interval.estimate - interval.low) / ndtri(0.75)) ** 2


def youden(ev):
    return ev.choose(maximize="youden")


OF_ONE_MODEL = {
    "roc_auc": lambda ev, p: ev.roc_auc,
    "delong_variance": lambda ev, p: delong_variance(ev),
    "delong_ci": lambda ev, p: limits(ev.interval(level=p["level"], method="delong")),
    "partial_auc": lambda ev, p: ev.partial_auc(p["max_fpr"]),
    "partial_auc_mcclish": lambda ev, p: ev.partial_auc(p["max_fpr"], standardized=True),
    "youden_max": lambda ev, p: youden(ev).youden,
    "youden_sensitivity": lambda ev, p: youden(ev).recall,
    "youden_specificity": lambda ev, p: youden(ev).specificity,
    "youden_threshold": lambda ev, p: youden(ev).threshold,
    "ks_statistic": lambda ev, p: ev.ks,
    "average_precision": lambda ev, p: ev.average_precision,
    "pr_auc_interpolated": lambda ev, p: ev.pr_auc,
    "best_f1": lambda ev, p: ev.choose(maximize="f1").f1,
    "best_f1_threshold": lambda ev, p: ev.choose(maximize="f1").threshold,
    "confusion_matrix": lambda ev, p: [getattr(ev.at(p["threshold"]), cell) for cell in p["order"]],
    "brier": lambda ev, p: ev.calibration().brier,
    "log_loss": lambda ev, p: ev.calibration().log_loss,
    "calibration_intercept": lambda ev, p: ev.calibration().intercept,
    "calibration_slope": lambda ev, p: ev.calibration().slope,
    "calibration_in_the_large": lambda ev, p: ev.calibration().in_the_large,
    "net_benefit": lambda ev, p: ev.net_benefit([p["threshold"]])["model"][0],
    "net_benefit_treat_all": lambda ev, p: ev.net_benefit([p["threshold"]])["treat_all"][0],
}
OF_A_TEST = {
    "delong_paired_z": lambda test: test.statistic,
    "delong_paired_p": lambda test: test.p_value,
    "delong_paired_ci": limits,
}


def test_recorded_answers(reference, path):
    @cache
    def evaluated(file, label, score, positive, direction):
        entry = rs.evaluate if isinstance(score, str) else rs.compare
        data = reference / "data" / file
        return entry(label, score, data=data, pos_label=positive, direction=direction)

    def answer(record):
        quantity, params = record["quantity"], record["params"]
        if quantity.startswith("multiclass"):
            data = reference / "data" / record["file"]
            multi = rs.evaluate_multiclass(record["label"], record["scores"], data=data)
            return multi.roc_auc(params["multi_class"], params.get("average"))
        score = record.get("score") or tuple(record["scores"])
        result = evaluated(
            record["file"], record["label"], score, record["positive"], record["direction"]
        )
        if quantity in OF_A_TEST:
            return OF_A_TEST[quantity](result.test(*score, method="delong"))
        if quantity.startswith("segment_"):
            result = result.by(params["by"])[params["segment"]]
        return OF_ONE_MODEL[quantity.removeprefix("segment_")](result, params)

    records = json.loads((reference / "expected.json").read_text())
    assert records
    for record in records:
        assert answer(record) == pytest.approx(record["value"], abs=record["tolerance"]), record


def test_files_as_people_saved_them(reference):
    for record in json.loads((reference / "saved" / "expected.json").read_text()):
        data = reference / "saved" / record["file"]
        ev = rs.evaluate(record["label"], record["score"], data=data, pos_label=record["positive"])
        assert (ev.n_positive, ev.n_positive + ev.n_negative) == (record["positives"], record["n"])
        for figure in FIGURES:
            assert getattr(ev, figure) == pytest.approx(record[figure], abs=1e-12)


def test_files_as_people_hold_them(reference, monkeypatch):
    monkeypatch.chdir(reference / "forms")
    for case in json.loads((reference / "forms" / "cases.json").read_text()):
        done = CliRunner().invoke(main, [*shlex.split(case["command"]), "--json"])
        assert done.exit_code == (2 if "refused" in case else 0), (case["name"], done.output)
        if "refused" in case:
            assert REFUSALS[case["name"]] in done.output
            continue
        document, figures = json.loads(done.stdout), case.get("figures", {})
        assert {name: document[name] for name in figures} == pytest.approx(figures, abs=1e-12)
        codes = [None, *(finding["code"] for finding in document["findings"])]
        assert case.get("finding") in codes
