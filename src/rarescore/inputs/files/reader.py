"""What the reader of each format offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa

from rarescore.errors import InputError
from rarescore.inputs.files.columns import Column
from rarescore.inputs.files.parts import Part


class Reader(ABC):
    """Reads one part. It keeps no file open between reads, so it pickles."""

    names: list[str]  # none, if the part is empty
    n_rows: int | None = None

    def hint(self) -> str:
        """A sentence on what else could be read, for when a column or label is not found."""
        return ""

    @abstractmethod
    def read(self, columns: Sequence[Column]) -> Iterator[list[pa.Array]]:
        """Yield the columns side by side, each converted by its own `convert`."""


@contextmanager
def refusing_damage(part: Part) -> Iterator[None]:
    """Wrap calls that decode a part: each library has errors of its own for broken bytes."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{part.name} cannot be read: {error.strerror}.") from error
        cause = "".join(filter(str.isprintable, str(error).partition("\n")[0]))[:200]
        raise InputError(
            f"{part.name} is truncated or damaged ({cause.rstrip('. ')}). Save or copy it again."
        ) from error
