import re

import numpy as np
import pytest

import rarescore as rs


def test_a_verdict_is_a_short_paragraph(result):
    assert 1 <= len(re.findall(r"\.(?: |$)", result.to_dict()["verdict"])) <= 6


@pytest.mark.parametrize("lang", ["zh-TW", "zh-CN"])
def test_a_chinese_verdict_gives_the_same_numbers(result, lang):
    def numbers(language):
        return sorted(re.findall(r"\d+\.\d+", result.to_dict(lang=language)["verdict"]))

    assert numbers(lang) == numbers("en")


def test_a_clear_winner_is_named(made):
    assert '"score" is better on ROC AUC, average precision and K-S' in made("comparison").verdict


def test_a_tie_gives_the_differences_still_possible(rows):
    noise = np.random.default_rng(0).normal(0, 1, (2, len(rows)))
    twins = dict(zip("ab", noise - rows["points"].to_numpy() / 20, strict=True))
    document = rs.compare(rows["fraud"].to_numpy(), twins).to_dict()
    assert "This data cannot tell their rankings apart." in document["verdict"]
    assert re.search(r"-0\.\d+ to \+0\.\d+ in ROC AUC", document["verdict"])


def test_a_reversed_model_is_not_praised(rows):
    document = rs.evaluate("fraud", "points", data=rows).to_dict()
    assert document["verdict"].startswith("The scores run backwards")


def test_the_lesson_gives_what_stays_and_what_falls(made):
    lesson = made("demo").to_dict()["lesson"]
    assert "ROC AUC stays at 0.743" in lesson
    assert "from 0.944 to 0.630" in lesson


@pytest.mark.parametrize(("direction", "cure"), [("higher", "lower"), ("lower", "higher")])
def test_a_reversed_finding_offers_the_other_direction(direction, cure):
    values = {"roc_auc": 0.2, "flipped_auc": 0.8, "direction": direction}
    assert f'direction="{cure}"' in rs.Finding("reversed", values).message


@pytest.mark.parametrize(
    ("code", "values", "expected"),
    [
        ("rows_dropped", {"rows": 1}, "1 row with missing values was dropped"),
        ("rows_dropped", {"rows": 1200}, "1,200 rows with missing values were dropped"),
        ("few_positives", {"rows": 7, "effective": 7, "needed": 20}, "only 7 positives"),
        ("empty_bins", {"count": 2, "floor": 0.0001}, "2 bins are empty"),
        ("infinite_log_loss", {"rows": 3}, "3 rows have a probability"),
    ],
)
def test_findings_carry_their_numbers(code, values, expected):
    assert expected in rs.Finding(code, values).message


def test_few_effective_positives_are_told_from_few_rows():
    ev = rs.evaluate(np.arange(900) < 90, -np.arange(900), cluster=np.arange(900) // 10)
    assert "the 90 positives count as only 9" in repr(ev.findings)
