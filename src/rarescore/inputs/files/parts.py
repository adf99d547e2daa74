"""Finding the files that a path stands for, and opening them again and again."""

from __future__ import annotations

import glob
import io
import os
import shutil
import sys
import threading
import weakref
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

from rarescore.errors import InputError, quoted


class Part:
    """One file on disk. `folder_values` are the columns that its key=value folders give."""

    def __init__(self, path: Path, folders: tuple[str, ...] = ()) -> None:
        self.name = shown(path)
        self.path = path.absolute()
        pairs = (unquote(folder).partition("=") for folder in folders if "=" in folder)
        self.folder_values = {
            key: "" if value == "__HIVE_DEFAULT_PARTITION__" else value for key, _, value in pairs
        }
        self._first_stamp = self._stamp()

    def open(self) -> IO[bytes]:
        return self.path.open("rb")

    def check_unchanged(self) -> None:
        if self._stamp() != self._first_stamp:
            raise InputError(
                f"{self.name} changed while it was being read. Wait until it is fully written, "
                "or work on a copy."
            )

    def _stamp(self) -> tuple[int, int] | None:
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_size, status.st_mtime_ns


class PipedPart(Part):
    """What came down a pipe, kept in a nameless temporary file that no exit can leave behind."""

    def __init__(self, name: str, pipe: IO[bytes]) -> None:
        import tempfile

        self.name = name
        self.folder_values = {}
        self._lock = threading.Lock()
        self._copy = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._copy.close)
        shutil.copyfileobj(pipe, self._copy)
        self.size = self._copy.tell()

    def open(self) -> IO[bytes]:
        return io.BufferedReader(_Cursor(self))

    def check_unchanged(self) -> None:
        """Nothing else can reach the copy."""

    def read_into(self, buffer: Any, position: int) -> int:
        with self._lock:
            self._copy.seek(position)
            return self._copy.readinto(buffer)

    def __reduce__(self) -> tuple[Any, ...]:
        return PipedPart, (self.name, io.BytesIO(self.open().read()))


class _Cursor(io.RawIOBase):
    """One reader's own position in a pipe's copy, which has no name to be opened by."""

    def __init__(self, part: PipedPart) -> None:
        self._part = part
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(0, (0, self._position, self._part.size)[whence] + offset)
        return self._position

    def readinto(self, buffer: Any) -> int:
        count = self._part.read_into(buffer, self._position)
        self._position += count
        return count


def find_parts(given: str) -> list[Part]:
    """The files that a path, folder, glob or "-" stands for, in a repeatable order."""
    if given == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError('"-" reads standard input, but nothing is piped in. Name a file.')
        return [PipedPart("standard input", sys.stdin.buffer)]
    if "://" in given:
        raise InputError(f"{shown(given)} is not a local path. Download it, or pipe it in.")
    path = Path(os.path.expanduser(given))
    if not given or not os.path.exists(path):
        return _matches(path)
    if path.is_dir():
        return _parts_under(path, [path])
    if path.is_file():
        return [Part(path)]
    with path.open("rb") as pipe:
        return [PipedPart(shown(given), pipe)]


def shown(path: str | Path) -> str:
    """A path for a message. Its end says most, so that is what a long one keeps."""
    text = str(path)
    return quoted(text if len(text) <= 60 else "..." + text[-57:])


def _matches(pattern: Path) -> list[Part]:
    if not glob.has_magic(str(pattern)):
        raise InputError(f"There is no file {shown(pattern)}.")
    root = next(folder for folder in pattern.parents if not glob.has_magic(str(folder)))
    found = [Path(match) for match in glob.glob(str(pattern), recursive=True)]
    if not pattern.name.startswith("_"):
        found = [path for path in found if _is_data(path.relative_to(root))]
    if not found:
        raise InputError(f"No file matches {shown(pattern)}.")
    return _parts_under(root, found)


def _parts_under(root: Path, found: list[Path]) -> list[Part]:
    files = {path for path in found if path.is_file()}
    for folder in filter(Path.is_dir, found):
        if (folder / "_delta_log").exists():
            raise InputError(
                f"{shown(folder)} is a Delta table, whose files may hold deleted rows. "
                "Load it with Spark or Polars, or export it as Parquet."
            )
        files.update(_files_in(folder))
    if not files:
        raise InputError(f"The folder {shown(root)} holds no data files.")
    return [Part(path, path.relative_to(root).parts[:-1]) for path in sorted(files)]


def _files_in(folder: Path) -> list[Path]:
    # Not rglob, which passes silently over links and folders that it may not read.
    files = []
    for path in folder.iterdir():
        if _is_data(Path(path.name)):
            files += _files_in(path) if path.is_dir() else [path]
    return files


def _is_data(relative: Path) -> bool:
    """False for what Spark, Excel and file managers leave beside the data."""
    return not any(
        name.endswith(".crc") or (name.startswith((".", "_", "~$")) and "=" not in name)
        for name in relative.parts
    )
