"""Damage small valid files at random. Reading each must end in a result or an InputError.

python benchmarks/fuzz.py [CASES_PER_FORMAT [SEED]]

The files are read in a child process with limits on memory and time, so that an abort or a hang
is counted too. Inputs that fail are kept in a folder that the report names. Needs Linux or macOS.
"""

import bz2
import gzip
import io
import json
import lzma
import multiprocessing
import random
import resource
import sys
import tarfile
import tempfile
import zipfile
from collections import Counter
from datetime import datetime
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat

import rarescore as rs
from rarescore.inputs.files import FileSource

STORED = Path(__file__).parents[1] / "tests/inputs/files/stored"
MEMORY_BYTES = 4 << 30
SECONDS = 20
ROWS = [
    {"y": i % 2, "s": i / 41, "g": ["台北", 'a "b", c', "高雄"][i % 3], "d": datetime(2024, 1, 9)}
    for i in range(40)
]
INSERTS = [
    *(b'"', b"\\", b",", b";", b"\n", b"\r", b"\0", b"{", b"}", b"[", b"<", b">", b"-", b"."),
    *(b"\xff\xff\xff\x7f", b"\xff" * 8, b"9" * 30, b"e999", b"null", b"\\ud800", b"XFD", b"99999"),
]


def written(write):
    write(stream := io.BytesIO())
    return stream.getvalue()


def zipped(members):
    def write(stream):
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)

    return written(write)


def tarred(content):
    def write(stream):
        with tarfile.open(fileobj=stream, mode="w") as archive:
            member = tarfile.TarInfo("scores.csv")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))

    return written(write)[:4096]


def arrow(new_writer, table):
    def write(stream):
        with new_writer(stream, table.schema) as writer:
            writer.write_table(table)

    return written(write)


def workbook_members():
    book = openpyxl.Workbook()
    for row in [ROWS[0].keys(), *(row.values() for row in ROWS)]:
        book.active.append(list(row))
    book.active.merge_cells("C2:C3")
    book.active["F2"] = "=B2"
    archive = zipfile.ZipFile(io.BytesIO(written(book.save)))
    # The properties hold the time of saving, which would make runs differ.
    return {name: archive.read(name) for name in archive.namelist() if "docProps" not in name}


def data_set(write, **options):
    with tempfile.TemporaryDirectory() as folder:
        write(pd.DataFrame(ROWS), path := Path(folder, "scores"), **options)
        return path.read_bytes()


def valid_files():
    """Each format's file. A dict holds the members of a zip archive, to be damaged inside it."""
    table, members = pa.Table.from_pylist(ROWS), workbook_members()
    lines = ('{y},{s},"{0}",{d}\n'.format(row["g"].replace('"', '""'), **row) for row in ROWS)
    text = "y,s,g,d\n" + "".join(lines)
    arrays = {name: np.array([row[name] for row in ROWS]) for name in "ysg"}
    arrays["d"] = np.array([row["d"] for row in ROWS], "M8[s]")
    return {
        "CSV": text.encode(),
        "CSV, Big5": text.encode("big5"),
        "CSV, UTF-16": text.encode("utf-16"),
        "JSON Lines": "".join(json.dumps(row, default=str) + "\n" for row in ROWS).encode(),
        "Parquet": written(lambda stream: pq.write_table(table, stream, compression="none")),
        "Arrow file": arrow(pa.ipc.new_file, table),
        "Arrow stream": arrow(pa.ipc.new_stream, table),
        "xlsx": zipped(members),
        "xlsx, inside": members,
        "xls": (STORED / "scores.xls").read_bytes(),
        "ods": (STORED / "scores.ods").read_bytes(),
        "aligned": pd.DataFrame(ROWS).to_string(col_space=12).encode(),
        "JSON records": json.dumps(ROWS, default=str).encode(),
        "JSON columns": json.dumps(table.to_pydict(), default=str).encode(),
        "npy": written(
            lambda s: np.save(s, np.rec.fromarrays([*arrays.values()], names=[*arrays]))
        ),
        "npz, inside": {f"{k}.npy": written(partial(np.save, arr=v)) for k, v in arrays.items()},
        "sav": data_set(pyreadstat.write_sav, variable_value_labels={"y": {0: "no", 1: "yes"}}),
        "zsav": data_set(pyreadstat.write_sav, compress=True),
        "dta": data_set(pyreadstat.write_dta),
        "xpt": data_set(pyreadstat.write_xport),
        "sas7bdat": gzip.decompress((STORED / "scores.sas7bdat.gz").read_bytes()),
        "gzip": gzip.compress(text.encode(), mtime=0),
        "bzip2": bz2.compress(text.encode()),
        "xz": lzma.compress(text.encode()),
        "zstd": pa.compress(text.encode(), "zstd", asbytes=True),
        "zip": zipped({"scores.csv": text.encode()}),
        "tar": tarred(text.encode()),
    }


def damaged(content, rng):
    if isinstance(content, dict):
        name = rng.choices(list(content), [9 if "sheet1" in name else 1 for name in content])[0]
        return zipped(content | {name: damaged(content[name], rng)})
    for _ in range(rng.choice([1, 1, 2, 5])):
        start = rng.randrange(len(content) + 1)
        head, tail, insert = content[:start], content[start:], rng.choice(INSERTS)
        content = head + rng.choice(
            [
                rng.randbytes(1) + tail[1:],
                insert + tail[len(insert) :],
                insert + tail[len(insert) :],
                insert + tail,
                tail[rng.randrange(20) :],
                tail[: rng.randrange(60)] + tail,
                b"" if rng.random() < 0.3 else tail[1:],
            ]
        )
    return content


def outcome_of(path):
    try:
        source = FileSource(rs.File(path))
        source.preview()
        result = rs.evaluate("y", "s", data=source, missing="drop")
        result.by("g")
        result.by("d", per="month")
    except rs.InputError as error:
        return "refused for memory" if isinstance(error.__cause__, MemoryError) else "refused"
    except BaseException as error:
        return f"raised {error!r:.200}"
    return "read"


def serve(connection):
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    while True:
        connection.send(outcome_of(connection.recv()))


class Child:
    """Reads files in another process, and starts a new one after any trouble."""

    def __init__(self):
        self.start()

    def start(self):
        context = multiprocessing.get_context("spawn")
        self.connection, other_end = context.Pipe()
        self.process = context.Process(target=serve, args=[other_end], daemon=True)
        self.process.start()
        other_end.close()

    def read(self, path):
        self.connection.send(path)
        try:
            outcome = self.connection.recv() if self.connection.poll(SECONDS) else "hung"
        except (EOFError, ConnectionError):
            outcome = "aborted"
        if outcome not in ("read", "refused"):
            self.process.kill()
            self.start()
        return outcome


def main(cases=2000, seed=0):
    folder, totals = Path(tempfile.mkdtemp(prefix="fuzz-")), Counter()
    for name, valid in valid_files().items():
        # Arrow keeps the address space that a damaged file asked for, so each format starts anew.
        child, path = Child(), folder / "valid"
        path.write_bytes(zipped(valid) if isinstance(valid, dict) else valid)
        if (outcome := child.read(path)) != "read":
            sys.exit(f"The undamaged {name} file was not read: {outcome}.")
        path.unlink()
        counts = Counter(read=0, refused=0, failed=0)
        for case in range(cases):
            path = folder / f"{name} {case}"
            path.write_bytes(damaged(valid, random.Random(f"{seed} {name} {case}")))
            if (outcome := child.read(path)).startswith(("read", "refused")):
                counts[outcome] += 1
                path.unlink()
            else:
                counts["failed"] += 1
                print(f"{path}: {outcome}")
        print(f"{name:14}", dict(counts), flush=True)
        totals.update(counts)
        child.process.kill()
    print(f"{'All':14}", dict(totals))
    if totals["failed"]:
        sys.exit(f"The inputs that failed are in {folder}.")
    folder.rmdir()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
