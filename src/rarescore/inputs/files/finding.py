"""Finding the files that a path stands for: each once, and only if all their rows are live."""

from __future__ import annotations

import glob
import os
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path, PurePath, PurePosixPath

from rarescore.errors import InputError, option
from rarescore.inputs.files.address import Address
from rarescore.inputs.files.delta import DeltaPart
from rarescore.inputs.files.parts import CopiedPart, Part, is_data, shown
from rarescore.inputs.files.stores import (
    RemotePart,
    files_under,
    has_marker,
    look_up,
    may_see_marker,
)

_DELTA_LOG = "_delta_log"
# Tables that keep old files beside the live ones, and what marks the top folder of each.
_VERSIONED_TABLES = {
    "a Delta": _DELTA_LOG,
    "a Hudi": ".hoodie",
    "an Iceberg": "metadata/snap-*.avro",
}


def find_parts(given: str | Address) -> list[Part]:
    """The files that a path, folder, glob or "-" stands for, in a repeatable order."""
    if isinstance(given, Address):
        return _remote_parts(given)
    if given == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError('"-" reads standard input, but nothing is piped in. Name a file.')
        return [CopiedPart("standard input", sys.stdin.buffer)]
    path = Path(os.path.expanduser(given))
    if not given or not os.path.exists(path):
        return _matches(path)
    if (path / _DELTA_LOG).is_dir():
        return [DeltaPart(path)]
    if path.is_dir():
        return _parts_under(path, [path])
    if path.is_file():
        return [Part(path)]
    with path.open("rb") as pipe:
        return [CopiedPart(shown(given), pipe)]


def _remote_parts(address: Address) -> list[Part]:
    if (info := look_up(address, address.path)).is_file:
        return [RemotePart(address, info)]
    if has_marker(address, address.path, _DELTA_LOG):
        return [DeltaPart(address)]
    files = files_under(address, info)
    _refuse_versioned_tables(
        [PurePosixPath(file.path) for file, _ in files],
        partial(may_see_marker, address),
        address.name_of,
    )
    return [RemotePart(address, file, folders) for file, folders in files]


def _matches(pattern: Path) -> list[Part]:
    if not glob.has_magic(str(pattern)):
        raise InputError(f"There is no file {shown(pattern)}.")
    root = next(folder for folder in pattern.parents if not glob.has_magic(str(folder)))
    found = [root]
    for piece in pattern.relative_to(root).parts:
        folders = [path for path in found if path.is_dir()]
        if piece == "**":
            # The standard library either follows loops of links here, or passes over all links.
            found = list(_folders_under(folders))
        else:
            found = [
                folder / name
                for folder in folders
                for name in glob.glob(piece, root_dir=folder)
                if is_data(name) or not is_data(piece)
            ]
    if not found:
        raise InputError(f"No file matches {shown(pattern)}.")
    return _parts_under(root, found)


def _parts_under(root: Path, found: list[Path]) -> list[Part]:
    for folder in _folders_under([path for path in found if path.is_dir()]):
        found += [path for path in folder.iterdir() if is_data(path.name)]
    # A broken link stays, to be refused: it may stand for rows.
    files = {path for path in found if path.is_file() or not os.path.exists(path)}
    if not files:
        raise InputError(f"The folder {shown(root)} holds no data files.")
    real_root = _real(root)
    by_target: dict[Path, Path] = {}
    for path in sorted(files):
        target = _real(path)
        # A file's own path wins over links to it, since its folders may give columns.
        if target not in by_target or target == real_root / path.relative_to(root):
            by_target[target] = path
    _refuse_versioned_tables(
        [*by_target, *(path.absolute() for path in by_target.values())],
        lambda folder, marker: bool(glob.glob(marker, root_dir=folder)),
        shown,
    )
    return [Part(path, path.relative_to(root).parts[:-1]) for path in sorted(by_target.values())]


def _folders_under(tops: list[Path]) -> Iterator[Path]:
    """The folders and all below them. Links wait until last, and those that lead back are left."""
    waiting, seen = deque(sorted(tops, key=lambda top: (top.is_symlink(), top))), set()
    while waiting:
        folder = waiting.popleft()
        if (target := _real(folder)) in seen:
            continue
        seen.add(target)
        yield folder
        for path in sorted(folder.iterdir()):
            if not is_data(path.name) or not path.is_dir():
                continue
            if not path.is_symlink():
                waiting.appendleft(path)
            elif not target.is_relative_to(_real(path)):
                waiting.append(path)


def _refuse_versioned_tables(
    files: Sequence[PurePath], holds: Callable[[str, str], bool], name_of: Callable[[str], str]
) -> None:
    folders = {path.parent for path in files if path.suffix == ".parquet"}
    for folder in sorted(folders.union(*(folder.parents for folder in folders))):
        for kind, marker in _VERSIONED_TABLES.items():
            if folder != PurePosixPath() and holds(str(folder), marker):
                cure = (
                    f"Name that folder itself, and choose rows with {option('where')}."
                    if marker == _DELTA_LOG
                    else "Load the table with Spark or Polars, and pass that frame or save it as "
                    "Parquet in another folder."
                )
                raise InputError(
                    f"{name_of(str(folder))} is {kind} table, whose files may hold deleted or "
                    f"replaced rows. {cure}"
                )


def _real(path: Path) -> Path:
    # Path.resolve raises on a link to itself.
    return Path(os.path.realpath(path))
