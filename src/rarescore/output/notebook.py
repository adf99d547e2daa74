"""Compact HTML for notebooks, which style tables themselves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rarescore.output.cells import plain_table
from rarescore.output.language import words_in
from rarescore.output.markup import templates
from rarescore.output.outline import SUMMARY_ROWS, outline_of

if TYPE_CHECKING:
    from rarescore.output.views import Document


def summary_html(document: Document, lang: str = "en") -> str:
    words = words_in(lang)
    outline = outline_of(document, words, SUMMARY_ROWS)
    tables = [table for table in outline.tables if not table.detail]
    return templates.get_template("notebook.html").render(
        outline=outline, tables=tables, words=words
    )


def table_html(rows: Sequence[Mapping[str, Any]]) -> str:
    return templates.get_template("notebook.html").render(outline=None, tables=[plain_table(rows)])
