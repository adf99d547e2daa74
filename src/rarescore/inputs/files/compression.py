"""Opening a part's contents, whatever they were compressed with."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import pyarrow as pa

from rarescore.errors import InputError
from rarescore.inputs.files.parts import CopiedPart, Part, is_data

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
                raise _not_one_file(part)
            with zipfile.ZipFile(stream) as archive, archive.open(names[0]) as contents:
                yield contents
        else:
            yield stream


def zipped_names(part: Part) -> list[str]:
    import zipfile

    with part.open() as stream:
        names = zipfile.ZipFile(stream).namelist()
    return [name for name in names if not name.endswith("/") and _is_content(name)]


def unpacked_tar(part: Part) -> Part:
    """The one file in a tar archive, compressed or not. Any other part comes back as it is."""
    with part.open() as stream:
        if stream.read(4) == ZIP:
            return part
    with decompressed(part) as stream:
        if stream.read(263)[257:] not in (b"ustar\0", b"ustar "):
            return part

    import tarfile

    with decompressed(part) as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
        files = (member for member in archive if member.isfile() and _is_content(member.name))
        first = next(files, None)
        contents = archive.extractfile(first) if first else None
        copy = CopiedPart(part.name, contents) if contents else None
        if copy is None or next(files, None):
            raise _not_one_file(part)
        # The checksum of a compressed file is at its very end.
        while stream.read(1 << 20):
            pass
    return copy


def _is_content(member: str) -> bool:
    return not member.startswith("__MACOSX") and is_data(member.rpartition("/")[2].lstrip("_"))


def _not_one_file(part: Part) -> InputError:
    return InputError(
        f"{part.name} is an archive that does not hold exactly one file. Unpack it, and name the "
        "file that you need, or the folder if its files are the parts of one table."
    )
