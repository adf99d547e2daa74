"""Summaries and tables as text. Users' text only ever enters as `Text`, never as markup."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, product

from rich.cells import cell_len, chop_cells
from rich.console import Console
from rich.text import Text

from rarescore.report.formats import printable, shortened
from rarescore.report.report import LEFT_OUT, Report
from rarescore.report.tables import Cell, Table
from rarescore.report.writer import SUMMARY_ROWS, Writer

_PLAIN_WIDTH = 80
_WIDEST = 120
_LONGEST_CELL = 52
_GAP = "  "
# Chinese has no spaces between its words, so only punctuation is a safe place to break a line.
_UNBREAKABLE = re.compile(r"[（「“]*[^\s（「“，。、；：）」”]*[，。、；：）」”]*\s*")


def print_summary(report: Report, lang: str = "en") -> None:
    console = Console()
    for line in _summary(report, lang, min(console.width, _WIDEST)):
        console.print(line, soft_wrap=True)


def summary_text(report: Report, lang: str = "en") -> str:
    return "\n".join(line.plain for line in _summary(report, lang, _PLAIN_WIDTH))


def table_text(table: Table) -> str:
    return "\n".join(line.plain for line in _table(table, _WIDEST)) if table.rows else "(no rows)"


def _summary(report: Report, lang: str, width: int) -> Iterator[Text]:
    write = Writer(lang, report.field, SUMMARY_ROWS)
    yield from _facts(report, write, width)
    yield from (Text(), *_wrapped(write.paragraph(report.verdict), width))
    for table in report.summary_tables(write):
        yield from (Text(), *_table(table, width))
    for note in report.omissions(write):
        yield from (Text(), *_wrapped(note, width, "dim"))
    if remarks := report.remarks(write):
        yield from (Text(), Text(write("section.findings"), "bold yellow"))
    for remark in remarks:
        for index, line in enumerate(_wrapped(remark, width - 2)):
            yield Text("  " if index else "- ") + line


def _facts(report: Report, write: Writer, width: int) -> Iterator[Text]:
    line = Text.assemble((report.title(write), "bold"))
    for key, text in report.facts(write).items():
        if key in LEFT_OUT and text == "0":
            continue
        fact = Text.assemble(
            (write("join.label", label=write(f"fact.{key}"), text=""), "dim"), text
        )
        if line.cell_len + len(_GAP) + fact.cell_len > width:
            yield line
            line = fact
        else:
            line = Text(_GAP).join([line, fact])
    yield line


def _wrapped(paragraph: str, width: int, style: str = "") -> Iterator[Text]:
    """rich breaks only at spaces, which leaves Chinese lines ragged."""
    line = ""
    for piece in (p for run in _UNBREAKABLE.findall(paragraph) for p in chop_cells(run, width)):
        if line and cell_len(line + piece.rstrip()) > width:
            yield Text(line.rstrip(), style)
            line = ""
        line += piece
    yield Text(line.rstrip(), style)


def _table(table: Table, width: int) -> Iterator[Text]:
    """A table too wide for the screen puts its headings on two lines and tightens its intervals,
    as far as that helps, and then continues below."""
    if table.is_grouped:
        table = _with_group_rows(table)
    named = list(zip(table.headings, table.columns, strict=True))
    layouts = (
        _blocks([_column(*each, tight=tight, folded=folded) for each in named], width)
        for tight, folded in product((False, True), repeat=2)
    )
    blocks = min(layouts, key=len)
    if table.title:
        yield Text(table.title, "bold cyan")
    for index, block in enumerate(blocks):
        if index:
            yield Text()
        for place, row in enumerate(zip(*block, strict=True)):
            line = Text(_GAP).join(row)
            line.rstrip()
            if place or line.plain:  # the upper line of headings may be empty
                yield line
    for note in table.notes:
        yield from _wrapped(note, width, "dim")


def _with_group_rows(table: Table) -> Table:
    """Save a column's width by giving each group's name a row of its own."""
    rows = []
    for name, group in groupby(table.rows, key=lambda row: row[0]):
        rows.append([name, *[Cell(None)] * (len(table.headings) - 2)])
        rows += [[row[1]._replace(style="aside"), *row[2:]] for row in group]
    return replace(table, headings=[table.headings[0], *table.headings[2:]], rows=rows)


def _width(columns: Sequence[Sequence[Text]]) -> int:
    return sum(column[0].cell_len + len(_GAP) for column in columns) - len(_GAP)


def _blocks(columns: list[list[Text]], width: int) -> list[list[list[Text]]]:
    """Runs of columns that fit, each led by the first column. They fill from the right, where
    the figures that belong together stand."""
    runs: list[list[list[Text]]] = [[]]
    for column in reversed(columns[1:]):
        if runs[0] and _width([columns[0], column, *runs[0]]) > width:
            runs.insert(0, [])
        runs[0].insert(0, column)
    return [[columns[0], *run] for run in runs]


def _column(heading: str, cells: Sequence[Cell], *, tight: bool, folded: bool) -> list[Text]:
    """Two lines of heading and the cells, all of one width."""
    is_numeric = any(cell.is_number for cell in cells)
    has_limits = any(cell.limits_text for cell in cells)
    texts = list(map(_cell_text, cells, shortened([cell.text for cell in cells], _LONGEST_CELL)))
    if has_limits:
        _align(texts, right=True)
        for text, cell in zip(texts, cells, strict=True):
            limits = (
                re.sub(r"\b0(?=\.\d+[],])", "", cell.limits_text) if tight else cell.limits_text
            )
            text.append(" " + limits, "dim")
    heading = printable(heading, _LONGEST_CELL)
    is_widest = all(text.cell_len < cell_len(heading) for text in texts)
    lines = _halves(heading) if folded and is_widest else ("", heading)
    column = [*(Text(line, "bold") for line in lines), *texts]
    _align(column, right=is_numeric and not has_limits)
    return column


def _halves(heading: str) -> tuple[str, str]:
    words = heading.split(" ")
    splits = ((" ".join(words[:at]), " ".join(words[at:])) for at in range(len(words)))
    return min(splits, key=lambda lines: max(map(cell_len, lines)))


def _cell_text(cell: Cell, text: str) -> Text:
    if cell.style == "aside":
        return Text(" " + text, "dim")
    if cell.colours:
        return Text(text, " on ".join(cell.colours))
    return Text(text, "bold red" if cell.style == "alarm" else "")


def _align(texts: Sequence[Text], *, right: bool) -> None:
    width = max(text.cell_len for text in texts)
    for text in texts:
        (text.pad_left if right else text.pad_right)(width - text.cell_len)
