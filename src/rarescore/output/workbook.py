"""The report as a workbook: a summary, the curves as native charts, and a sheet for each table."""

from __future__ import annotations

import io
from datetime import datetime

from rich.cells import cell_len
from xlsxwriter import Workbook

from rarescore.output.cells import Cell, Table, style_of
from rarescore.output.language import Words
from rarescore.output.methods import methods_of
from rarescore.output.outline import Outline, outline_of
from rarescore.output.sheets import Sheets
from rarescore.output.tables import Tables
from rarescore.output.views import Explorer, Report
from rarescore.output.workbook_charts import add_charts

_LABEL_WIDTH, _TEXT_WIDTH, _LINE_HEIGHT = 22, 100, 15


def workbook_bytes(report: Report, words: Words) -> bytes:
    outline = outline_of(report.document, words)
    buffer = io.BytesIO()
    book = Workbook(buffer, {"in_memory": True})
    # A fixed date, so that the same report gives the same bytes.
    book.set_properties({"title": outline.title, "created": datetime(2000, 1, 1)})
    sheets = Sheets(book, words)
    _add_summary(sheets, outline, methods_of(report.document, words))
    chart_sheet = sheets.add(words("table.charts")) if report.models else None
    for table in outline.tables:
        sheets.add_table(table)
    if report.explorer:
        sheets.add_table(_thresholds(report.explorer, words))
    if chart_sheet:
        add_charts(sheets, chart_sheet, report)
    book.close()
    return buffer.getvalue()


def _add_summary(sheets: Sheets, outline: Outline, methods: list[str]) -> None:
    words = sheets.words
    sheet = sheets.add(words("table.summary"))
    sheet.set_column(0, 0, _LABEL_WIDTH)
    sheet.set_column(1, 1, _TEXT_WIDTH)
    sheets.write_text(sheet, 0, 0, outline.title, bold=True, font_size=16)
    sheet.set_row(0, 26)
    row = 2
    for block in (
        _under(words("section.verdict"), [outline.verdict]),
        _under(words("section.findings"), outline.findings or [words("page.no_findings")]),
        outline.facts,
        _under(words("section.methods"), [*outline.left_out, *methods]),
    ):
        for label, text in block:
            sheets.write_text(sheet, row, 0, label, bold=True, valign="top")
            sheets.write_text(sheet, row, 1, text, text_wrap=True, valign="top")
            sheet.set_row(row, _LINE_HEIGHT * (cell_len(text) // _TEXT_WIDTH + 1) + 3)
            row += 1
        row += 1


def _under(label: str, paragraphs: list[str]) -> list[tuple[str, str]]:
    return [("" if index else label, text) for index, text in enumerate(paragraphs)]


def _thresholds(explorer: Explorer, words: Words) -> Table:
    stops = explorer.scenarios[0].stops
    columns = [[Tables(words).threshold_cell(text) for text in explorer.threshold_texts]]
    columns += [[Cell(value, style_of(key)) for value in stops[key].tolist()] for key in stops]
    headings = [words(f"column.{key}") for key in ("threshold", *stops)]
    return Table("", words("table.thresholds"), headings, list(zip(*columns, strict=True)))
