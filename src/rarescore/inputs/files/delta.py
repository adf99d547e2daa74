"""Delta tables. deltalake tells which files and rows are live, and they are read as Parquet.

Its own scan may give the rows in another order each time, which a later column could not follow.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa

from rarescore.errors import InputError, quoted
from rarescore.inputs.files.address import Address
from rarescore.inputs.files.columnar import ParquetReader
from rarescore.inputs.files.columns import BatchContext, StoredColumn
from rarescore.inputs.files.parts import Part, shown
from rarescore.inputs.files.reader import Reader, refusing_damage
from rarescore.inputs.files.stores import RemotePart, look_up

_READ_FEATURES = {
    *("columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "v2Checkpoint"),
    *("vacuumProtocolCheck", "variantType"),
}
_CURE = "Load it with Spark, and pass that frame."


class _LiveFile(NamedTuple):
    path: str  # within the table
    partition: pa.StructScalar | None
    kept: pa.Array | None  # its deletion vector, which may stop at the last deleted row


class DeltaPart(Part):
    """A whole table. It stays at the version that was live when it was first opened."""

    def __init__(self, root: Path | Address) -> None:
        self.name = shown(str(root))
        self.folder_values = {}
        self._root = root.absolute() if isinstance(root, Path) else root
        self.is_local = isinstance(root, Path)
        self.path = Path(self._root)
        self._version: int | None = None

    def check_unchanged(self) -> None:
        """A version never changes."""

    def load(self) -> tuple[Any, list[_LiveFile]]:
        try:
            from deltalake import DeltaTable
        except ImportError:
            raise InputError(
                f"{self.name} is a Delta table, which needs the delta extra: "
                'pip install "rarescore[delta]".'
            ) from None

        def load(uri: str, options: dict[str, str] | None) -> tuple[Any, list[_LiveFile]]:
            table = DeltaTable(uri, self._version, options)
            self._version = table.version()
            self._check_features(table)
            return table, self._live_files(table)

        if isinstance(root := self._root, Address):
            return root.ask(lambda _: load(root.without_credentials(), root.delta_options()))
        try:
            return load(root.as_uri(), None)
        except InputError:
            raise
        except Exception as error:  # those of deltalake have no common base
            cause = str(error).partition("\n")[0][:200].rstrip(". ")
            raise InputError(
                f"The Delta table {self.name} cannot be read: {cause}. If it was copied, copy all "
                "of it, with its _delta_log."
            ) from error

    def file(self, path: str) -> Part:
        root = self._root
        if isinstance(root, Path) and (root / path).is_file():
            return Part(root / path)
        if isinstance(root, Address) and (info := look_up(root, f"{root.path}/{path}")).is_file:
            return RemotePart(root, info)
        raise InputError(
            f"Version {self._version} of the Delta table {self.name} lacks its file {shown(path)}. "
            "If the table was vacuumed, evaluate it again. If it was copied, copy all of it."
        )

    def _check_features(self, table: Any) -> None:
        unread = sorted(set(table.protocol().reader_features or ()) - _READ_FEATURES)
        if table.metadata().configuration.get("delta.columnMapping.mode") == "id":
            unread.append("column mapping by id")
        if unread:
            raise InputError(
                f"The Delta table {self.name} uses {quoted(unread[0])}, which is not read. {_CURE}"
            )

    def _live_files(self, table: Any) -> list[_LiveFile]:
        top, vectors = unquote(table.table_uri).rstrip("/") + "/", {}
        if "deletionVectors" in (table.protocol().reader_features or ()):
            for uri, kept in zip(*pa.table(table.deletion_vectors()).columns, strict=True):
                vectors[unquote(uri.as_py()).removeprefix(top)] = kept.values
        actions = pa.table(table.get_add_actions())
        paths = [unquote(path) for path in actions["path"].to_pylist()]
        if any(path.startswith("/") or ":/" in path for path in paths) or vectors.keys() - paths:
            raise InputError(
                f"The Delta table {self.name} has files outside its folder, as a shallow clone "
                f"does. {_CURE}"
            )
        values = actions["partition"] if "partition" in actions.schema.names else None
        return [
            _LiveFile(paths[i], None if values is None else values[i], vectors.get(paths[i]))
            for i in sorted(range(len(paths)), key=paths.__getitem__)
        ]


class DeltaReader(Reader):
    def __init__(self, part: DeltaPart) -> None:
        self._part = part
        table, self._files = part.load()
        self._schema = pa.schema(table.schema().to_arrow())
        self.names = self._schema.names
        self._partition_columns = table.metadata().partition_columns
        is_mapped = table.metadata().configuration.get("delta.columnMapping.mode") == "name"
        self._stored_names = {
            field.name: field.metadata["delta.columnMapping.physicalName"]
            if is_mapped
            else field.name
            for field in table.schema().fields
        }

    def stored_type(self, name: str) -> pa.DataType:
        return self._schema.field(name).type

    def read(self, columns: Sequence[StoredColumn]) -> Iterator[list[pa.Array]]:
        names = list(dict.fromkeys(column.name for column in columns))
        for file in self._files:
            part = self._part.file(file.path)
            context = BatchContext(partial(_place, part), is_typed=True)
            for cells in self._live_cells(file, part, names):
                yield [column.convert(cells[column.name], context) for column in columns]

    def _live_cells(
        self, file: _LiveFile, part: Part, names: list[str]
    ) -> Iterator[dict[str, pa.Array]]:
        reader, start = ParquetReader(part), 0
        stored = {
            name: StoredColumn(self._stored_names[name])
            for name in names
            if self._stored_names[name] in reader.names and name not in self._partition_columns
        }
        # Some stored column must give the number of rows.
        for batch in reader.read([*stored.values()] or [StoredColumn(reader.names[0])]):
            cells, n_rows = dict(zip(stored, batch, strict=False)), len(batch[0])
            for name in names:
                kind = self.stored_type(name)
                if name in self._partition_columns and file.partition is not None:
                    cells[name] = pa.repeat(file.partition[name], n_rows)
                elif name not in cells:  # the column is younger than the file
                    cells[name] = pa.nulls(n_rows, kind)
                if cells[name].type != kind and not pa.types.is_nested(kind):
                    with refusing_damage(part):
                        cells[name] = cells[name].cast(kind)
            if file.kept is not None:
                kept = file.kept[start : start + n_rows]
                kept = pa.concat_arrays([kept, pa.repeat(True, n_rows - len(kept))])
                cells = {name: values.filter(kept) for name, values in cells.items()}
            start += n_rows
            yield cells


def _place(part: Part, index: int) -> str:
    return f"a row of {part.name}"
