"""Files in object stores, through Arrow's file systems."""

from __future__ import annotations

import glob
import io
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import IO, Any

from rarescore.errors import InputError
from rarescore.inputs.files.address import Address
from rarescore.inputs.files.parts import Cursor, Part, folder_values, is_data, shown

_FIRST_BYTES = 1 << 13
_MOST_AHEAD = 8 << 20


class RemotePart(Part):
    """One object. Its `path` gives its name, and leads to nothing on this machine."""

    is_local = False

    def __init__(self, address: Address, info: Any, folders: tuple[str, ...] = ()) -> None:
        self.name = address.name_of(info.path)
        self.path = Path(info.path)
        self.folder_values = folder_values(folders)
        self._address, self._key = address, info.path
        self._size, self._first_stamp = info.size, (info.size, info.mtime_ns)
        self._start = b""

    def open(self) -> IO[bytes]:
        download = _Download(self._address, self._key)

        def read_at(position: int, size: int) -> bytes:
            if position >= self._size:
                return b""
            if position >= _FIRST_BYTES:
                return download.read_at(position, size)
            # Telling the format takes several looks at the start.
            self._start = self._start or download.read_at(0, _FIRST_BYTES)
            return self._start[position : position + size]

        return io.BufferedReader(Cursor(read_at, self._size))

    def _stamp(self) -> tuple[int, int] | None:
        info = look_up(self._address, self._key)
        return info.size, info.mtime_ns

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_start": b""}


class _Download:
    """Each request is slow, so they grow while an object is read from front to back."""

    def __init__(self, address: Address, key: str) -> None:
        self._address, self._key = address, key
        self._file: Any = None
        self._start, self._block = 0, b""

    def read_at(self, position: int, size: int) -> bytes:
        end = self._start + len(self._block)
        if not self._start <= position < end:
            ahead = min(4 * len(self._block), _MOST_AHEAD) if position == end else 0
            self._file = self._file or self._address.ask(lambda fs: fs.open_input_file(self._key))
            self._block = self._address.ask(
                lambda _: self._file.read_at(max(size, ahead), position)
            )
            self._start = position
        return self._block[position - self._start : position - self._start + size]


def look_up(address: Address, path: str) -> Any:
    return address.ask(lambda system: system.get_file_info(path))


def files_under(address: Address, top: Any) -> list[tuple[Any, tuple[str, ...]]]:
    """Each file of a folder or glob, with the folders leading to it. `top` is what is there."""
    root, found = PurePosixPath(address.path), [top]
    if not _is_folder(top):
        if not glob.has_magic(address.path):
            raise InputError(f"There is no file {shown(str(address))}.")
        pattern = root
        root = next(folder for folder in pattern.parents if not glob.has_magic(str(folder)))
        found = [look_up(address, str(root))]
        for piece in pattern.relative_to(root).parts:
            found = [
                match
                for folder in filter(_is_folder, found)
                for match in _matches(address, folder, piece)
            ]
        if not found:
            raise InputError(f"No file matches {shown(str(address))}.")
    found += [info for each in filter(_is_folder, found) for info in _data_under(address, each)]
    files = {PurePosixPath(info.path): info for info in found if info.is_file}
    if not files:
        raise InputError(f"The folder {shown(str(address))} holds no data files.")
    return [(files[path], path.relative_to(root).parts[:-1]) for path in sorted(files)]


def has_marker(address: Address, folder: str, marker: str) -> bool:
    """Whether the folder holds `marker`, whose last piece may be a glob."""
    inner, _, name = marker.rpartition("/")
    if not inner:
        return _is_folder(look_up(address, f"{folder}/{name}"))
    return any(fnmatchcase(info.base_name, name) for info in _listing(address, f"{folder}/{inner}"))


def may_see_marker(address: Address, folder: str, marker: str) -> bool:
    """Credentials often reach one folder only, and none above it."""
    with suppress(InputError):
        return has_marker(address, folder, marker)
    return False


def _matches(address: Address, folder: Any, piece: str) -> list[Any]:
    if piece == "**":
        return [folder, *filter(_is_folder, _data_under(address, folder))]
    return [
        info
        for info in _listing(address, folder.path)
        if fnmatchcase(info.base_name, piece) and (is_data(info.base_name) or not is_data(piece))
    ]


def _data_under(address: Address, folder: Any) -> list[Any]:
    return [
        info
        for info in _listing(address, folder.path, recursive=True)
        if all(map(is_data, PurePosixPath(info.path).relative_to(folder.path).parts))
    ]


def _listing(address: Address, folder: str, *, recursive: bool = False) -> list[Any]:
    from pyarrow.fs import FileSelector

    selector = FileSelector(folder, allow_not_found=True, recursive=recursive)
    return list(address.ask(lambda system: system.get_file_info(selector)))


def _is_folder(info: Any) -> bool:
    return bool(info.type.name == "Directory")
