"""Opening a part's contents, whatever they were compressed with."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import pyarrow as pa

from rarescore.errors import InputError
from rarescore.inputs.files.parts import Part

ZIP = b"PK\x03\x04"
_XZ = b"\xfd7zXZ\x00"
_ARROW_CODECS = {
    b"\x1f\x8b": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\x04\x22\x4d\x18": "lz4",
    **{b"BZh%d1AY&SY" % level: "bz2" for level in range(1, 10)},
}


@contextmanager
def decompressed(part: Part) -> Iterator[IO[bytes]]:
    with part.open() as stream:
        start = stream.read(10)
        stream.seek(0)
        codec = next((c for magic, c in _ARROW_CODECS.items() if start.startswith(magic)), None)
        if codec:
            yield pa.CompressedInputStream(stream, codec)
        elif start.startswith(_XZ):
            import lzma

            with lzma.LZMAFile(stream) as contents:
                yield contents
        elif start.startswith(ZIP):
            import zipfile

            names = zipped_names(part)
            if len(names) != 1:
                raise InputError(
                    f"{part.name} is a zip archive of {len(names)} files. Unpack it and name one."
                )
            with zipfile.ZipFile(stream) as archive, archive.open(names[0]) as contents:
                yield contents
        else:
            yield stream


def zipped_names(part: Part) -> list[str]:
    import zipfile

    with part.open() as stream:
        names = zipfile.ZipFile(stream).namelist()
    return [name for name in names if not name.endswith("/") and not name.startswith("__MACOSX")]
