"""Writing a report to a file: whole or not at all, and never over an input."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from rarescore.errors import InputError, quoted
from rarescore.output.language import Words, words_in

if TYPE_CHECKING:
    from rarescore.output.views import Document, Report

EXTENSIONS = (".html", ".xlsx", ".json", ".png", ".svg", ".pdf")


def check_target(path: str | os.PathLike[str], inputs: Iterable[Path] = ()) -> Path:
    """Refuse a path that cannot or must not be written, before any long work."""
    target = Path(path).expanduser()
    name = quoted(target.name)
    if os.path.exists(target) and any(each.exists() and target.samefile(each) for each in inputs):
        raise InputError(f"{name} is an input file and will not be overwritten. Use another name.")
    if target.suffix.lower() not in EXTENSIONS:
        raise InputError(
            f"The name {name} does not say what to write. End it in one of {', '.join(EXTENSIONS)}."
        )
    if os.path.isdir(target):
        raise InputError(f"{name} is a folder. Give the name of a file to write.")
    if not os.path.isdir(target.parent):
        raise InputError(
            f"There is no folder {quoted(str(target.parent))} to write {name} in. Create it first."
        )
    return target


def save(
    report: Report, path: str | os.PathLike[str], *, lang: str = "en", log_fpr: bool = False
) -> None:
    """Write the report in the format that the path's extension names."""
    target = check_target(path, report.inputs)
    content = _render(report, target.suffix.lower(), words_in(lang), log_fpr)
    try:
        _replace(target.resolve(), content)
    except OSError as error:
        raise InputError(f"Cannot write {quoted(str(target))}: {error.strerror}.") from error


def json_bytes(document: Document) -> bytes:
    text = json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False)
    return (text + "\n").encode(errors="backslashreplace")


def _render(report: Report, extension: str, words: Words, log_fpr: bool) -> bytes:
    # Each format's libraries are slow to import, so only its own are loaded.
    if extension == ".json":
        return json_bytes(report.document)
    if extension == ".html":
        from rarescore.output.page import page_html

        return page_html(report, words, log_fpr).encode()
    if extension == ".xlsx":
        from rarescore.output.workbook import workbook_bytes

        return workbook_bytes(report, words)
    from rarescore.output.plots.export import figure_bytes

    return figure_bytes(report, extension[1:], words, log_fpr)


def _replace(target: Path, content: bytes) -> None:
    # Not tempfile, whose files only their owner may read.
    draft = target.with_name(f".rarescore-{os.urandom(6).hex()}.tmp")
    try:
        draft.write_bytes(content)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
