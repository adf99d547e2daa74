"""Writing a report to a file: whole or not at all, and never over an input."""

from __future__ import annotations

import os
import re
import shutil
import stat
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rarescore.errors import InputError, quoted

if TYPE_CHECKING:
    from rarescore.report.report import Report


class Format(NamedTuple):
    """`module` has a `render` function, and is imported only when used. `scope` names a `Scope`."""

    module: str
    scope: str
    arguments: tuple[str, ...] = ()


FORMATS = {
    ".html": Format("page", "FULL"),
    ".xlsx": Format("workbook", "FULL"),
    ".md": Format("markdown", "SUMMARY"),
    ".json": Format("json", "SUMMARY"),
    **{f".{kind}": Format("plots.export", "FIGURE", (kind,)) for kind in ("png", "svg", "pdf")},
    **dict.fromkeys([".tif", ".tiff"], Format("plots.export", "FIGURE", ("tiff",))),
}

_drafts: set[Path] = set()


def check_target(path: str | os.PathLike[str], inputs: Iterable[Path] = ()) -> Path:
    """Refuse a path that cannot or must not be written, before any long work."""
    if re.match(r"\w{2,}:/", os.fsdecode(path)):
        raise InputError("A report is not written to an address. Save it here, then upload it.")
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
    if target.suffix.lower() not in FORMATS:
        raise InputError(
            f"The name {name} does not say what to write. End it in one of {', '.join(FORMATS)}."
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


def format_of(path: str | os.PathLike[str]) -> Format:
    return FORMATS[Path(path).suffix.lower()]


def save(report: Report, path: str | os.PathLike[str], lang: str, log_fpr: bool) -> None:
    """Write the report in the format that the path's extension names."""
    target = check_target(path, report.inputs)
    module, _, arguments = format_of(target)
    content = import_module(f"rarescore.render.{module}").render(report, lang, log_fpr, *arguments)
    try:
        _replace(target.resolve(), content)
    except OSError as error:
        raise _cannot_write(target, error.strerror) from error


def discard_drafts() -> None:
    """Remove the files being written, for a process that is about to exit without unwinding."""
    for draft in list(_drafts):
        draft.unlink(missing_ok=True)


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
