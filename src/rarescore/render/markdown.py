"""The summary as GitHub-flavoured Markdown, for a pull request."""

from __future__ import annotations

import re

from rarescore.report.formats import printable
from rarescore.report.report import Report
from rarescore.report.tables import Cell, Table
from rarescore.report.writer import SUMMARY_ROWS, Writer

# What could open markup anywhere; the start of a link or an emoji; a list at the start of a line.
_MARKUP = re.compile(r"[\\`*_\[\]<>|#~&$]|:(?=\S)|(?<=www)\.|^[-+](?= )")
# Hosts link mentions and issue numbers even when they are escaped, unless a space comes between.
_MENTION = re.compile(r"@(?=\w)|#(?=\d)")


def render(report: Report, lang: str, log_fpr: bool = False) -> bytes:
    write = Writer(lang, report.field, SUMMARY_ROWS)
    facts = [
        write("join.label", label=write(f"fact.{key}"), text=text)
        for key, text in report.facts(write).items()
    ]
    blocks = [f"## {report.title(write)}", _escaped(write.paragraph(report.verdict))]
    if remarks := report.remarks(write):
        items = "\n".join(f"- {_escaped(remark)}" for remark in remarks)
        blocks += [f"### {write('section.findings')}", items]
    for table in report.summary_tables(write):
        blocks += [f"### {table.title}", _table(table), *map(_escaped, table.notes)]
    if report.field.publishes:
        blocks += [f"### {write('section.methods')}", _escaped(report.paper(write))]
    blocks += map(_escaped, [*report.omissions(write), " · ".join(facts)])
    return ("\n\n".join(blocks) + "\n").encode()


def _escaped(text: str) -> str:
    text = _MARKUP.sub(r"\\\g<0>", printable(text).strip())
    text = re.sub(r"^(\d+)([.)] )", r"\1\\\2", text)
    return _MENTION.sub(r"\g<0>&#8203;", text)


def _cell(cell: Cell) -> str:
    if cell.is_number:
        return f"{cell.text} {cell.limits_text}".strip().replace("<", "&lt;")
    return f"*{_escaped(cell.text)}*" if cell.style == "aside" else _escaped(cell.text)


def _table(table: Table) -> str:
    rule = ["---:" if is_numeric else "---" for is_numeric in table.numeric_columns]
    rows = [map(_escaped, table.headings), rule, *(map(_cell, row) for row in table.rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
