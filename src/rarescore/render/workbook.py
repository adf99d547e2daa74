"""The report as a workbook: a summary, the curves as native charts, and a sheet for each table."""

from __future__ import annotations

import io
from datetime import datetime

from rich.cells import cell_len
from xlsxwriter import Workbook

from rarescore.render.sheets import Sheets
from rarescore.render.workbook_charts import add_charts
from rarescore.report.report import Report
from rarescore.report.writer import Writer

_LABEL_WIDTH, _TEXT_WIDTH, _LINE_HEIGHT = 22, 100, 15


def render(report: Report, lang: str, log_fpr: bool) -> bytes:
    write, buffer = Writer(lang, report.field), io.BytesIO()
    book = Workbook(buffer, {"in_memory": True})
    # A fixed date, so that the same report gives the same bytes.
    book.set_properties({"title": report.title(write), "created": datetime(2000, 1, 1)})
    sheets = Sheets(book, write)
    _add_summary(sheets, report, write)
    chart_sheet = sheets.add(write("table.charts")) if report.curves else None
    for section in report.every_section:
        for table in section.tables(write):
            if table.rows:
                sheets.add_table(table)
    if chart_sheet:
        add_charts(sheets, chart_sheet, [plot.chart(write) for plot in report.curves])
    book.close()
    return buffer.getvalue()


def _add_summary(sheets: Sheets, report: Report, words: Writer) -> None:
    sheet = sheets.add(words("table.summary"))
    sheet.set_column(0, 0, _LABEL_WIDTH)
    sheet.set_column(1, 1, _TEXT_WIDTH)
    sheets.write_text(sheet, 0, 0, report.title(words), bold=True, font_size=16)
    sheet.set_row(0, 26)
    row = 2
    for block in (
        _under(words("section.verdict"), [words.paragraph(report.verdict)]),
        _under(
            words("section.findings"),
            report.remarks(words, full=True) or [words("page.no_findings")],
        ),
        [(words(f"fact.{key}"), text) for key, text in report.facts(words).items()],
        _under(words("section.methods"), report.methods(words)),
    ):
        for label, text in block:
            sheets.write_text(sheet, row, 0, label, bold=True, valign="top")
            sheets.write_text(sheet, row, 1, text, text_wrap=True, valign="top")
            sheet.set_row(row, _LINE_HEIGHT * (cell_len(text) // _TEXT_WIDTH + 1) + 3)
            row += 1
        row += 1


def _under(label: str, paragraphs: list[str]) -> list[tuple[str, str]]:
    return [("" if index else label, text) for index, text in enumerate(paragraphs)]
