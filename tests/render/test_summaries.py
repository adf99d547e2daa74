"""The terminal and the notebook."""

import html
import subprocess
import sys

import pytest
from rich.cells import cell_len

import rarescore as rs
from rarescore.analysis.requirements import Requirement
from rarescore.render.terminal import print_summary, summary_text
from rarescore.report.report import Scope
from rarescore.report.sections.requirements import held_to


def summary(result, **contents):
    return result.outline(**contents).report(Scope.SUMMARY)


@pytest.mark.parametrize("lang", ["en", "zh-TW", "zh-CN"])
def test_every_summary_fits_80_columns(result, lang):
    lines = summary_text(summary(result), lang).splitlines()
    assert max(map(cell_len, lines)) <= 80


def test_an_evaluation_is_one_screen_with_its_exact_thresholds(made):
    document = made("evaluation").to_dict()
    text = repr(made("evaluation"))
    assert len(text.splitlines()) <= 42
    assert text.isascii()
    assert 'Positive: "1"' in text
    assert "Rows dropped" not in text
    for point in document["operating_points"]:
        assert f" {point['threshold_text']} " in text


def test_a_threshold_leads_with_the_chosen_point(made):
    text = repr(made("cost"))
    assert text.index("Least cost") < text.index("Saving") < text.index("ROC AUC")


def test_the_demo_shows_both_matrices_and_reports(made):
    lines = [line.split() for line in repr(made("demo")).splitlines()]
    assert ["0", "1", "900"] in lines
    assert ["0", "10", "9,000"] in lines
    assert ["1", "0.944", "0.173", "0.293", "98"] in lines


def test_sections_and_requirements_follow_when_present(rows):
    ev = rs.evaluate("fraud", "points", data=rows, direction="lower")
    report = summary(ev, gains=True, calibration=True, partial_auc=0.1)
    text = summary_text(held_to(report, [Requirement.parse("ks>=0.99")])[0])
    for expected in ("Gains", "Partial AUC", "Left out: calibration", "NOT MET"):
        assert expected in text


def test_names_stay_text_in_the_terminal(made, awkward_names, capsys):
    print_summary(summary(made("segments")))
    printed = capsys.readouterr().out
    assert [name for name in awkward_names if name not in printed] == []


def test_control_characters_never_reach_the_terminal(capsys):
    ev = rs.evaluate(["\x1b[2J", "ok", "ok"], [0.9, 0.2, 0.1], pos_label="\x1b[2J")
    print_summary(summary(ev.at(0.5)))
    printed = capsys.readouterr().out
    assert "\x1b[2J" not in printed
    assert "\\x1b[2J" in printed


def test_names_stay_text_in_a_notebook(made, awkward_names):
    markup = made("segments")._repr_html_()
    assert "</script>" not in markup
    assert [name for name in awkward_names if html.escape(name) not in markup] == []


def test_a_table_folds_its_limits_and_keeps_thresholds_whole():
    row = {"threshold": 0.123456789, "rate": 0.25, "rate_low": 0.2, "rate_high": 0.3}
    assert repr(rs.Table({key: [value] for key, value in row.items()})).split() == [
        *("threshold", "rate"),
        *("0.123456789", "25.0%", "[20.0%,", "30.0%]"),
    ]


def test_a_long_table_shows_its_ends():
    table = rs.Table({"band": range(500)})
    lines = repr(table).splitlines()
    assert [line.strip() for line in lines[-2:]] == ["499", "500 rows"]
    assert len(lines) == 23
    assert table._repr_html_().count("<tr") == 22


def test_help_loads_no_drawing_library():
    code = (
        "import sys, rarescore.cli;"
        "print({'matplotlib', 'jinja2', 'xlsxwriter', 'rich', 'numpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_comparison_shows_each_model_at_a_rule_only_if_one_is_given(made):
    comparison = made("comparison")
    assert "Caught" not in repr(comparison)
    text = summary_text(summary(comparison, max_flagged=100, cost_fp=1, cost_fn=20))
    assert "Each model is at the threshold for a budget of" in text
    assert "Saving" in text


def test_models_may_be_named_by_numbers(rows):
    models = {1: rows["weaker"], 2: rows["score"]}
    assert '"2" is better' in repr(rs.compare(rows["fraud"], models))
