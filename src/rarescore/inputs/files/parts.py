"""One file of a source, which can be opened again and again."""

from __future__ import annotations

import io
import os
import re
import shutil
import threading
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

from rarescore.errors import InputError, quoted

_LITTER = re.compile(
    r"(?is)(\.|~\$).*|_[^=]*|.*(\.crc|~|:zone\.identifier|_\$folder\$)|desktop\.ini|icon\r"
    r"|(eh)?thumbs\.db|\$recycle\.bin|system volume information|lost\+found|@eadir"
)


class Part:
    """One file on disk. `folder_values` are the columns that its key=value folders give."""

    is_local = True  # whether `path` leads to it

    def __init__(self, path: Path, folders: tuple[str, ...] = ()) -> None:
        self.name = shown(path)
        self.path = path.absolute()
        self.folder_values = folder_values(folders)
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


class CopiedPart(Part):
    """What a pipe or archive held, in a nameless temporary file that no exit can leave behind."""

    is_local = False

    def __init__(self, name: str, contents: IO[bytes]) -> None:
        import tempfile

        self.name = name
        self.folder_values = {}
        self._lock = threading.Lock()
        self._copy = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._copy.close)
        shutil.copyfileobj(contents, self._copy)
        self._copy.flush()
        self.size = self._copy.tell()

    def open(self) -> IO[bytes]:
        if "_copy" not in vars(self):
            raise InputError(
                f"The rows came from a pipe ({self.name}), which a pickled result cannot read "
                "again. Ask for further columns before pickling, or save the input as a file."
            )
        return io.BufferedReader(Cursor(self.read_at, self.size))

    def check_unchanged(self) -> None:
        """Nothing else can reach the copy."""

    def read_at(self, position: int, size: int) -> bytes:
        # Forked processes share one offset, so it is used only on Windows, which cannot fork.
        if hasattr(os, "pread"):
            return os.pread(self._copy.fileno(), size, position)
        with self._lock:
            self._copy.seek(position)
            return self._copy.read(size)

    def __getstate__(self) -> dict[str, Any]:
        return {"name": self.name, "folder_values": {}}


class Cursor(io.RawIOBase):
    """One reader's own position in a part that has no name to be opened by."""

    def __init__(self, read_at: Callable[[int, int], bytes], size: int) -> None:
        self._read_at, self._size = read_at, size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(0, (0, self._position, self._size)[whence] + offset)
        return self._position

    def readinto(self, buffer: Any) -> int:
        content = self._read_at(self._position, len(buffer))
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)


def folder_values(folders: tuple[str, ...]) -> dict[str, str]:
    pairs = (unquote(folder).partition("=") for folder in folders if "=" in folder)
    return {key: "" if value == "__HIVE_DEFAULT_PARTITION__" else value for key, _, value in pairs}


def shown(path: str | Path) -> str:
    """A path for a message. Its end says most, so that is what a long one keeps."""
    text = str(path)
    return quoted(text if len(text) <= 60 else "..." + text[-57:])


def is_data(name: str) -> bool:
    """False for what Spark, editors and file managers leave beside the data."""
    return not _LITTER.fullmatch(name)
