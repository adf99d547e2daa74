"""Writing a report to a file: whole or not at all, and never over an input."""

from __future__ import annotations

import json
import os
import shutil
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from rarescore.errors import InputError, quoted
from rarescore.output.language import Words, words_in

if TYPE_CHECKING:
    from rarescore.output.views import Document, Report

EXTENSIONS = (".html", ".xlsx", ".json", ".png", ".svg", ".pdf")

_drafts: set[Path] = set()


def check_target(path: str | os.PathLike[str], inputs: Iterable[Path] = ()) -> Path:
    """Refuse a path that cannot or must not be written, before any long work."""
    target = Path(os.path.expanduser(path))
    name = quoted(target.name)
    try:
        mode = target.stat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        mode = None
    except (OSError, ValueError) as error:
        raise _cannot_write(target, getattr(error, "strerror", error)) from error
    if mode and any(each.exists() and target.samefile(each) for each in inputs):
        raise InputError(f"{name} is an input file and will not be overwritten. Use another name.")
    if target.suffix.lower() not in EXTENSIONS:
        raise InputError(
            f"The name {name} does not say what to write. End it in one of {', '.join(EXTENSIONS)}."
        )
    if mode and not stat.S_ISREG(mode):
        kind = "a folder" if stat.S_ISDIR(mode) else "a pipe or a device"
        raise InputError(f"{name} is {kind}. Give the name of a file to write.")
    folder = target.resolve().parent if target.is_symlink() else target.parent
    if not os.path.isdir(folder):
        raise InputError(
            f"There is no folder {quoted(str(folder))} to write {name} in. Create it first."
        )
    if not os.access(folder, os.W_OK) or (mode and not os.access(target, os.W_OK)):
        raise _cannot_write(target, "it or its folder is read-only")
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
        raise _cannot_write(target, error.strerror) from error


def discard_drafts() -> None:
    """Remove the files being written, for a process that is about to exit without unwinding."""
    for draft in list(_drafts):
        draft.unlink(missing_ok=True)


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
    _drafts.add(draft)
    try:
        if target.exists():  # first, so that a private report is never readable by others
            draft.touch(0o600)
            shutil.copymode(target, draft)
        draft.write_bytes(content)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
        _drafts.discard(draft)


def _cannot_write(target: Path, reason: object) -> InputError:
    return InputError(f"Cannot write {quoted(str(target))}: {reason}.")
