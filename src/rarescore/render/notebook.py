"""Compact HTML for notebooks, which style tables themselves."""

from __future__ import annotations

from rarescore.render.markup import templates
from rarescore.report.report import Report
from rarescore.report.tables import Table
from rarescore.report.writer import SUMMARY_ROWS, Writer


def summary_html(report: Report, lang: str = "en") -> str:
    write = Writer(lang, report.field, SUMMARY_ROWS)
    template = templates.get_template("notebook.html")
    return template.render(report=report, tables=report.summary_tables(write), words=write)


def table_html(table: Table) -> str:
    return templates.get_template("notebook.html").render(report=None, tables=[table])
