"""A truth is planted in the data, and the verdict, the findings and the outputs must tell it."""

import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.special import expit, logit

import rarescore as rs
from rarescore.cli import main
from rarescore.report.language import LANGUAGES

GRAVE = {
    "miscalibrated", "perfect_separation", "looks_like_confidence", "saturated_scores",
    "few_sampled_negatives", "tail_shift", "weak_segment",
}  # fmt: skip


def sound(rows=40_000, prevalence=0.03, seed=0):
    """Labels, and their true log odds."""
    random = np.random.default_rng(seed)
    truth = random.random(rows) < prevalence
    return truth, 2 * (random.normal(size=rows) + 2 * truth) - 2 + logit(prevalence)


Y, ODDS = sound()
MONTHS = np.datetime64("2025-01") + np.arange(len(Y)) % 12
DAYS = MONTHS.astype("M8[D]")


def codes(result):
    return {finding.code for finding in result.findings}


def found(result, code):
    return next(finding.values for finding in result.findings if finding.code == code)


def test_sound_data_raises_no_alarm():
    ev = rs.evaluate(Y, expit(ODDS))
    assert not GRAVE & (codes(ev) | codes(ev.by(DAYS, per="month")))
    assert ev.verdict.startswith("The model ranks a positive above a negative")
    assert f"{1 - ev.choose(maximize='youden').precision:.1%} of its alerts are false" in ev.verdict


def test_false_alarms_are_rare():
    def has_alarm(seed):
        truth, odds = sound(3000, 0.05, seed)
        parts = rs.evaluate(truth, expit(odds)).by(np.arange(3000) % 4)
        return any(GRAVE & codes(each) for each in (parts, rs.evaluate(truth, expit(odds))))

    assert sum(map(has_alarm, range(150))) <= 7


@pytest.mark.parametrize(
    ("scores", "code", "opening"),
    [
        (expit(ODDS) / 10, "miscalibrated", "As probabilities the scores are too low"),
        (expit(ODDS + 1), "miscalibrated", "As probabilities the scores are too high"),
        (expit(2 * ODDS + 1.4), "miscalibrated", "As probabilities the scores are too extreme"),
        (expit(ODDS / 2 - 1.5), "miscalibrated", "As probabilities the scores are too cautious"),
        (Y + expit(ODDS), "perfect_separation", "Every positive outranks every negative"),
        (expit(np.abs(ODDS + 3.5)), "looks_like_confidence", "These scores look like the conf"),
        (expit(3 * ODDS + 9).astype(np.float16), "saturated_scores", "As probabilities"),
    ],
    ids=["low", "high", "extreme", "cautious", "leak", "confidence", "saturated"],
)
def test_what_is_wrong_with_the_scores_leads_the_verdict(scores, code, opening):
    ev = rs.evaluate(Y, scores)
    assert code in codes(ev)
    assert ev.verdict.startswith(opening)
    assert ev.choose(min_recall=0.5).verdict.startswith(opening)
    for lang in LANGUAGES:
        assert "{" not in json.dumps(ev.to_dict(lang=lang)["verdict"])


def test_wrong_probabilities_are_told_in_positives():
    values = found(rs.evaluate(Y, expit(ODDS - 0.6)), "miscalibrated")
    assert (values["observed"], values["expected"]) == pytest.approx(
        (Y.sum(), expit(ODDS - 0.6).sum())
    )


def test_a_slope_that_the_table_shows_is_not_called_fine():
    fit = rs.evaluate(Y, expit(ODDS - 12 * (MONTHS[0] == MONTHS))).calibration()
    assert fit.interval("slope").high < 0.75
    assert fit.verdict.startswith("As probabilities the scores are too extreme")


def test_too_few_sampled_negatives_put_the_range_first():
    kept = Y | (np.arange(len(Y)) % 80 == 0)
    ev = rs.evaluate(Y[kept], ODDS[kept], prevalence=0.001)
    assert "few_sampled_negatives" in codes(ev)
    assert "could be anywhere from" in ev.verdict
    assert ev.interval("average_precision").low >= 0.001 / 2
    assert "few_sampled_negatives" not in codes(rs.evaluate(Y, ODDS, prevalence=0.02))


def test_broken_months_are_named_and_marked_in_every_output(tmp_path):
    april, june = (np.datetime64(month) == MONTHS for month in ("2025-04", "2025-06"))
    ev = rs.evaluate(Y, ODDS - 20 * april - 3.5 * (june & Y))
    months = ev.by(DAYS, per="month")
    weak = {f.values["segment"]: f.values["metric"] for f in months.findings}
    assert weak == {"2025-04": "recall", "2025-06": "roc_auc"}
    for verdict in months.verdict, ev.to_dict(by=months)["verdict"]:
        assert verdict.startswith('The model ranks poorly in "2025-06"')
        assert 'In "2025-04" the model catches 0% of the positives' in verdict
    for suffix in "html", "md":
        ev.save(path := tmp_path / f"report.{suffix}", by=months)
        assert "LOW RECALL" in path.read_text()
    rings = {line.get_label(): line for line in months.plot("segments").lines}
    assert rings["Clearly worse on at least one figure"].get_xdata().tolist() == [5]


def test_a_small_bad_branch_is_drawn_and_listed_among_many():
    branch = np.where(np.arange(len(Y)) < 600, 99, np.arange(len(Y)) % 50)
    parts = rs.evaluate(Y, ODDS - 4.5 * (Y & (branch == 99))).by(branch)
    assert parts.verdict.startswith('The model ranks poorly in "99"')
    assert "99" in [label.get_text() for label in parts.plot("segments").get_yticklabels()]
    assert "LOW AUC" in repr(parts)


def test_segments_follow_the_reports_point_or_say_that_they_do_not(tmp_path):
    ev = rs.evaluate(Y, ODDS)
    point = ev.choose(min_precision=0.6)
    assert point.to_dict(by=ev.by(DAYS))["segments"]["threshold"] == point.threshold
    point.save(tmp_path / "report.md", by=ev.by(DAYS, threshold=-1))
    assert "not that of the rest of this report" in (tmp_path / "report.md").read_text()


def test_a_higher_prevalence_does_not_make_a_segment_better():
    is_thinned = ~Y & (np.arange(len(Y)) % 8 > 0)
    truth, odds = np.r_[Y, Y[~is_thinned]], np.r_[ODDS, ODDS[~is_thinned]]
    parts = rs.evaluate(truth, odds).by(np.arange(len(truth)) >= len(Y))
    assert parts.test(True, False, "average_precision").p_value < 0.001
    assert [test["better"] for test in parts.to_dict()["tests"]] == [None] * 3
    assert "prevalence differs" in repr(parts)


def test_segments_of_a_backwards_model_are_not_called_fine():
    assert rs.evaluate(Y, -ODDS).by(DAYS).verdict.startswith("The scores run backwards")


def test_tied_segments_share_a_rank():
    parts = rs.evaluate(np.tile(Y, 2), np.tile(ODDS, 2)).by(np.repeat(["a", "b"], len(Y)))
    assert [row["rank"] for row in parts.to_dict()["table"]] == [1, 1]


@pytest.mark.parametrize("sign", [1, -1])
def test_vanished_alerts_lead_though_psi_is_small(sign):
    scores, direction = expit(ODDS), "higher" if sign > 0 else "lower"
    capped = sign * scores, sign * np.minimum(scores, 0.45)
    drift = rs.stability(*capped, threshold=sign * 0.5, direction=direction)
    assert drift.shift == "small"
    values = found(drift, "tail_shift")
    assert (values["reference_rows"], values["current_rows"]) == ((scores >= 0.5).sum(), 0)
    assert drift.verdict.startswith(f"Rows scored at {'least 0.5' if sign > 0 else 'most -0.5'}")
    assert "tail_shift" in codes(rs.stability(*capped))


def test_drift_is_told_with_a_score_and_a_direction():
    drift = rs.stability(ODDS, ODDS - 1.2)
    assert drift.verdict.startswith("The scores have shifted a lot")
    assert "They have fallen: the share above -" in drift.verdict


def test_small_samples_of_one_population_are_not_called_shifted():
    random = np.random.default_rng(0)
    drifts = [rs.stability(*random.normal(size=(2, 100))) for _ in range(200)]
    assert sum(drift.shift in ("moderate", "large") for drift in drifts) <= 12
    assert sum(drift.shift == "unclear" for drift in drifts) > 100


def test_the_cheapest_model_leads_though_it_ranks_worst():
    amounts = np.random.default_rng(1).lognormal(4, 1.5, len(Y))
    models = {
        "plain": ODDS,
        "twin": ODDS + 0.01 * np.cos(amounts),
        "priced": ODDS + np.log(amounts),
    }
    verdict = rs.compare(Y, models).to_dict(cost_fp=20, cost_fn=amounts)["verdict"]
    assert verdict.startswith("If a false alarm costs 20 and a miss each row's own amount")
    assert '"priced" is the cheapest' in verdict.partition(". ")[0]


def test_the_worst_class_and_what_it_is_taken_for():
    random = np.random.default_rng(0)
    truth = random.integers(0, 20, 6000)
    scores = random.normal(size=(6000, 20)) + 3 * np.eye(20)[truth]
    scores[truth == 18, 19] += 4.5
    result = rs.evaluate_multiclass(truth, scores)
    values = found(result, "weak_segment")
    assert (values["segment"], values["taken_for"]) == (18, 19)
    assert values["value"] == (scores[truth == 18].argmax(axis=1) == 18).mean()
    assert result.verdict.startswith(f'Only {values["value"]:.1%} of class "18"')
    assert "18: " in " ".join(text.get_text() for text in result.plot("pr").get_legend().texts)


def test_a_class_with_few_rows_is_named():
    truth = np.repeat(["ok", "dent", "crack"], [200, 100, 6])
    scores = np.random.default_rng(0).random((306, 3))
    assert found(rs.evaluate_multiclass(truth, scores), "few_positives")["label"] == "crack"


def test_a_failed_requirement_leads_every_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"fraud": Y, "score": ODDS}).to_parquet("rows.parquet")
    outputs = [f"--output=out.{suffix}" for suffix in ("html", "md", "json", "xlsx", "svg")]
    done = CliRunner().invoke(main, ["report", "rows.parquet", "--require=ks>0.99", *outputs])
    assert done.exit_code == 1
    cells = [str(cell.value) for row in openpyxl.load_workbook("out.xlsx").active for cell in row]
    texts = [(tmp_path / f"out.{suffix}").read_text() for suffix in ("html", "md", "json", "svg")]
    for text in done.stdout, " ".join(cells), *texts:
        assert "1 requirement is not met" in text


def test_the_top_of_the_ranking_is_banded():
    ev, order = rs.evaluate(Y, expit(ODDS)), np.argsort(-ODDS)
    top = ev.to_dict(gains=True)["gains_top"]
    shares = [0.001, 0.005, 0.01, 0.02, 0.05, 0.1]
    assert [band["cumulative_share"] for band in top] == pytest.approx(shares)
    caught = [Y[order[: round(share * len(Y))]].sum() / Y.sum() for share in shares]
    assert [band["capture"] for band in top] == pytest.approx(caught)
    assert list(ev.gains(shares=shares)["capture"]) == pytest.approx([*caught, 1])
    assert ev.plot("gains").get_xscale() == "log"
    assert ev.to_dict(calibration=True)["calibration"]["top"][-1]["rows"] == 40
