"""`rarescore examples`: the files that the manual uses."""

from __future__ import annotations

import io
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rarescore.cli.running import Command

if TYPE_CHECKING:
    import pyarrow as pa


@click.command(cls=Command)
@click.argument("folder", default="examples", type=click.Path(file_okay=False, path_type=Path))
def examples(folder: Path) -> None:
    """Write the simulated files that the manual uses.

    They go into FOLDER, or else into "examples". A file that is already there is left alone.

    \b
    Examples:
      rarescore examples
    """
    from rarescore.cli.example_data import example_tables

    folder.mkdir(parents=True, exist_ok=True)
    for name, description, table in example_tables():
        path = folder / name
        content = _encoded(table, path.suffix)
        try:
            with path.open("xb") as file:
                file.write(content)
        except FileExistsError:
            description = "Not written: a file of this name is already there"
        except OSError:
            path.unlink(missing_ok=True)  # or the next run would keep half a file
            raise
        click.echo(f"{name:18}{description}")
    click.echo(f"\nThe files are in {folder}. All their data is simulated.")


def _encoded(table: pa.Table, suffix: str) -> bytes:
    import xlsxwriter
    from pyarrow import csv, parquet

    content = io.BytesIO()
    if suffix == ".parquet":
        parquet.write_table(table, content)
    elif suffix == ".csv":
        content.write(",".join(table.column_names).encode() + b"\n")  # Arrow would quote them
        csv.write_csv(table, content, csv.WriteOptions(include_header=False, quoting_style="none"))
    else:
        with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
            sheet = book.add_worksheet()
            for place, (name, values) in enumerate(table.to_pydict().items()):
                sheet.write_column(0, place, [name, *values])
    return content.getvalue()
