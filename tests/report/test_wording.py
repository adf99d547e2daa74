"""Sentences that must fit the options that they appear with."""

import re

import numpy as np
import pytest
from click.testing import CliRunner
from examples import example, scored_rows

import rarescore as rs
from rarescore.cli import main
from rarescore.report.formats import formatted


def page_of(result, folder, **keywords):
    result.save(folder / "page.html", **keywords)
    return (folder / "page.html").read_text(encoding="utf-8")


def test_a_range_is_explained_only_where_one_is_shown():
    ev = example("evaluation")
    assert "The range shows" in repr(ev)
    assert "The range shows" not in repr(ev.at(0.2))


@pytest.mark.parametrize(("value", "figure"), [(0.0875, "0.088"), (243 / 6000, "0.041")])
def test_a_share_and_its_figure_round_alike(value, figure):
    assert formatted(value, "figure") == figure
    assert formatted(value, "share") == f"{figure[3]}.{figure[4]}%"


def test_small_thresholds_are_written_as_the_scores_beside_them():
    rows = scored_rows()
    ev = rs.evaluate(rows.fraud, 2e-5 + rows.score * 7e-5)
    assert "e-05" not in ev.to_markdown(strategy=True)


@pytest.mark.parametrize(("count", "told"), [(4, '"0"'), (7, "7 segments")])
def test_falls_in_several_samples_are_told_once_and_in_full(count, told):
    samples = np.arange(6000) % count
    document = example("evaluation").to_dict(by=samples, against={"gini": 0.99})
    (finding,) = (each for each in document["findings"] if each["code"] == "fallen")
    assert sorted(finding["values"]["segments"]) == list(range(count))
    assert document["verdict"].count("fallen") == 1
    assert told in document["verdict"].split(". ")[0]


def test_weighted_counts_say_so():
    ev = rs.evaluate("fraud", "score", data=scored_rows(), prevalence=0.001)
    assert "scaled to the stated prevalence" in ev.to_markdown()
    assert "scaled" not in example("evaluation").to_markdown()


def test_methods_are_named_in_words(tmp_path):
    methods = page_of(example("trend"), tmp_path).split('id="methods"')[1]
    assert "margins of error" in methods
    assert "mover" not in methods


def test_a_page_without_intervals_does_not_speak_of_them(tmp_path):
    assert "interval" not in page_of(example("monitoring"), tmp_path).split('id="methods"')[1]


def test_slices_explain_only_their_own_figures(tmp_path):
    assert "K-S" not in page_of(example("evaluation").weak_slices(["country"]), tmp_path)


def test_monitoring_says_that_blanks_are_not_negatives():
    rows = scored_rows().assign(fraud=lambda rows: rows.fraud.where(rows.fraud == 1))
    with pytest.raises(rs.InputError, match="a blank is a label that has not arrived"):
        rs.monitor("fraud", "score", data=rows, date="day", reference_until="2026-01-18")


@pytest.mark.parametrize("field", ["", "--field credit", "--field clinical"])
@pytest.mark.parametrize("lang", ["en", "zh-TW"])
def test_a_plain_report_fits_one_screen(field, lang, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scored_rows().to_parquet("scored.parquet")
    line = f"report scored.parquet --label fraud --score score --lang {lang} {field}"
    assert len(CliRunner(env={"COLUMNS": "80"}).invoke(main, line).stdout.splitlines()) <= 40


def test_shares_on_the_command_line_close_the_bands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scored_rows().to_parquet("scored.parquet")
    line = "report scored.parquet --label fraud --score score --shares 0.01,0.05 --json"
    rows = re.findall(r'"band": \d.*?"rows": (\d+)', CliRunner().invoke(main, line).stdout, re.S)
    assert rows == ["60", "240", "5700"]


@pytest.mark.parametrize("name", main.commands)
def test_help_lists_every_option_and_its_short_form_fits_a_screen(name):
    short, full = (CliRunner().invoke(main, [name, flag]).stdout for flag in ("-h", "--help"))
    flags = [flag for param in main.commands[name].params for flag in param.opts if flag[0] == "-"]
    assert set(flags) <= set(re.findall(r"-[\w-]+", " ".join(re.findall(r"(?m)^  -.*", full))))
    assert short == full or len(short.splitlines()) <= 42
