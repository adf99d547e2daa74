"""A trade's words, leading figures and order."""

import re

import openpyxl
import pytest
from click.testing import CliRunner
from examples import MAKERS, example, scored_rows
from PIL import Image

import rarescore as rs
from rarescore.cli import main
from rarescore.report.fields import field_named
from rarescore.report.glossary import in_own_words
from rarescore.report.language import LANGUAGES, Words
from rarescore.report.report import Scope
from rarescore.report.writer import Writer

FIELDS = ("credit", "clinical")
FOREIGN = {
    "en": r"F1|(?<!-)\b[Rr]ecall\b|[Tt]hreshold(?! probab)|[Ff]lagged|Positives|Negatives",
    "zh-TW": r"F1|正類|負類|門檻|(?<!-)召回率",
    "zh-CN": r"F1|正类|负类|阈值(?!概率)|(?<!-)召回率",
}


def without_prose(document):
    if isinstance(document, dict):
        prose = ("verdict", "message", "lesson")
        return {key: without_prose(value) for key, value in document.items() if key not in prose}
    return list(map(without_prose, document)) if isinstance(document, list) else document


def test_terms_replace_whole_words_and_leave_placeholders_and_code_alone():
    catalogue = {
        "a.b": "Positive: {positive:count} {n:positive|positives}; use --positive or positive="
    }
    glossary = {"terms.positive": "bad", "terms.positives": "bads"}
    assert in_own_words(catalogue, glossary) == {
        "a.b": "Bad: {positive:count} {n:bad|bads}; use --positive or positive="
    }


@pytest.mark.parametrize("lang", LANGUAGES)
@pytest.mark.parametrize("field", FIELDS)
@pytest.mark.parametrize("kind", [kind for kind in MAKERS if kind not in ("multiclass", "demo")])
def test_a_summary_has_no_foreign_word_and_the_same_figures(kind, field, lang):
    result = example(kind)
    assert re.findall(FOREIGN[lang], result.to_markdown(lang=lang, field=field)) == []
    assert without_prose(result.to_dict(lang=lang, field=field)) == without_prose(result.to_dict())


@pytest.mark.parametrize("field", FIELDS)
@pytest.mark.parametrize("kind", MAKERS)
def test_every_chart_and_table_can_be_worded(kind, field):
    """A glossary may ask for values that the general message does not."""
    report = example(kind).outline().report(Scope.FULL).in_field(field_named(field))
    write = Writer("zh-TW", report.field)
    plots = [plot for section in report.every_section for plot in section.plots()]
    plots += [plot for row in report.overview for plot in row]
    texts = [plot.chart(write).y.label for plot in plots]
    texts += [table.title for section in report.every_section for table in section.tables(write)]
    assert re.findall(FOREIGN["zh-TW"], " ".join([*texts, *report.methods(write)])) == []


@pytest.mark.parametrize("lang", LANGUAGES)
@pytest.mark.parametrize("field", FIELDS)
def test_sheet_names_stay_legal_and_distinct(field, lang):
    messages = Words(lang, field_named(field)).messages
    titles = [text.lower() for key, text in messages.items() if key.startswith("table.")]
    assert len(set(titles)) == len(titles)
    assert [title for title in titles if len(title) > 31] == []


def test_each_verdict_gives_the_trades_own_figures():
    ev = rs.evaluate("fraud", "points", data=scored_rows(), direction="lower")
    point = ev.at(540)
    credit, clinical = (ev.to_dict(field=field, threshold=540)["verdict"] for field in FIELDS)
    assert credit.startswith(f"Gini is {ev.gini:.3f}")
    assert f"{point.flagged / 6000:.1%} of the accounts are declined" in credit
    assert (
        f"sensitivity is {point.recall:.1%} (95% CI {point.interval('recall').low:.1%}" in clinical
    )
    assert f"specificity {point.specificity:.1%}" in clinical


@pytest.mark.parametrize(
    ("field", "first", "order"),
    [("credit", "Gini", ["gains", "calibration"]), ("clinical", "AUC", ["calibration", "gains"])],
)
def test_a_page_leads_with_the_trades_figure_and_sections(field, first, order, tmp_path):
    example("evaluation").save(tmp_path / "page.html", field=field)
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert re.search(r'class="card">\s*<h3>(.*?)<', page)[1] == first
    assert re.findall(r'<section id="(gains|calibration)"', page) == order
    assert "F1" not in re.sub(r"(?s)<script.*?</script>", "", page)


def test_the_command_writes_a_workbook_in_the_trades_words(tmp_path):
    scored_rows().to_parquet(tmp_path / "rows.parquet")
    line = "--label fraud --score points --direction lower --field Credit --lang zh-TW -o"
    arguments = ["report", str(tmp_path / "rows.parquet"), *line.split(), str(tmp_path / "a.xlsx")]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    text = " ".join(str(cell) for sheet in book for row in sheet.values for cell in row)
    assert {"壞件", "違約率", "切點"} <= set(re.findall("壞件|違約率|切點", text))
    assert re.findall(FOREIGN["zh-TW"], text) == []


def test_the_journal_figure_is_one_roc_chart_with_intervals_in_its_legend(tmp_path):
    models = example("comparison")
    (ax,) = models.plot(field="clinical").axes
    assert (ax.get_xlabel(), ax.get_ylabel(), ax.get_title()) == (
        "1 − specificity",
        "Sensitivity",
        "",
    )
    auc = models["score"].interval("roc_auc")
    legend = ax.get_legend().get_texts()[0].get_text()
    assert legend == f"score: AUC {auc.estimate:.3f} (95% CI {auc.low:.3f}–{auc.high:.3f})"
    models.save(tmp_path / "figure.tiff", field="clinical")
    with Image.open(tmp_path / "figure.tiff") as image:
        assert (image.mode, image.info["dpi"], image.info["compression"]) == (
            "RGB",
            (600, 600),
            "tiff_lzw",
        )


def test_the_methods_say_what_was_done_and_nothing_else():
    rows = scored_rows()
    plain = rs.evaluate("fraud", "score", data=rows).methods(field="clinical", threshold=0.1)
    assert plain.startswith(f"The analysis included 6,000 observations, {rows.fraud.sum()} ")
    assert not re.search("cluster|Holm|optimism|prevalence", plain)
    models = rs.compare(
        rows.fraud, rows[["score", "weaker"]], metric="roc_auc", method="delong",
        cluster=rows.index // 3, prevalence=0.01,
    )  # fmt: skip
    text = models.methods(field="clinical")
    assert all(
        words in text for words in ("DeLong's", "clustering", "prevalence of 1.0%", "Youden")
    )
    assert "Holm" not in text


def test_an_unknown_field_lists_the_known_ones():
    with pytest.raises(rs.InputError, match=r'"law".*field="clinical"'):
        example("evaluation").to_dict(field="law")
