"""What the reader of each format offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa

from rarescore.errors import InputError
from rarescore.inputs.files.columns import StoredColumn
from rarescore.inputs.files.parts import Part


class Reader(ABC):
    """Reads one part, and keeps no file open between reads."""

    names: list[str]  # none, if the part is empty
    n_rows: int | None = None
    omits_empty_columns = False

    def stored_type(self, name: str) -> pa.DataType | None:
        """None where the format leaves a column's type to be found from its cells."""
        return None

    def common_names(self) -> list[str]:
        """The columns that are worth a preview."""
        return self.names

    def hint(self) -> str:
        """A sentence on what was guessed, for when a column or label is not found."""
        return ""

    @abstractmethod
    def read(self, columns: Sequence[StoredColumn]) -> Iterator[list[pa.Array]]:
        """Yield the columns side by side, each converted by its own `convert`."""


def place_of_row(part: Part, rows_before: int) -> Callable[[int], str]:
    """Words a position in a batch, for formats that have no lines."""
    return lambda index: f"row {rows_before + index + 1:,} of {part.name}"


@contextmanager
def refusing_damage(part: Part) -> Iterator[None]:
    """Wrap calls that decode a part: each library has errors of its own for broken bytes."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except MemoryError as error:
        raise InputError(
            f"{part.name} needs more memory than there is. If the file is small, it is damaged."
        ) from error
    except BaseException as error:  # a panic in a Rust library is no Exception
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{part.name} cannot be read: {error.strerror}.") from error
        cause = "".join(filter(str.isprintable, str(error).partition("\n")[0]))[:200]
        raise InputError(
            f"{part.name} is truncated or damaged ({cause.rstrip('. ')}). Save or copy it again."
        ) from error
