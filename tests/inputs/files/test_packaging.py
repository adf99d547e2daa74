"""Each way of wrapping the same table."""

import io
import os
import tarfile
import threading
import zipfile

import pyarrow as pa
import pytest
from pyarrow import feather

import rarescore as rs

TABLE = pa.table({"y": [1, 0, 0, 1, 0], "s": [0.9, 0.2, 0.6, 0.5, 0.1]})
TEXT = b"y,s\n1,0.9\n0,0.2\n0,0.6\n1,0.5\n0,0.1\n"


def compressed(codec):
    def write(path):
        with pa.CompressedOutputStream(str(path), codec) as stream:
            stream.write(TEXT)

    return write


def zipped(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("scores.csv", TEXT)


def tarred(path, names=("._scores.csv", "scores.csv")):
    with tarfile.open(path, "w:gz") as archive:
        for name in names:
            member = tarfile.TarInfo(name)
            member.size = len(TEXT)
            archive.addfile(member, io.BytesIO(TEXT))


def arrow_stream(path):
    with pa.ipc.new_stream(str(path), TABLE.schema) as writer:
        writer.write_table(TABLE, max_chunksize=2)


def arrow_file(path):
    feather.write_feather(TABLE, path, chunksize=2)


@pytest.mark.parametrize(
    "write", [compressed("zstd"), compressed("lz4"), zipped, tarred, arrow_stream, arrow_file]
)
def test_whole_files_are_read_and_truncated_ones_refused(write, tmp_path):
    write(path := tmp_path / "scores")
    assert rs.evaluate("y", "s", data=path).roc_auc == pytest.approx(5 / 6)
    path.write_bytes(path.read_bytes()[:-12])
    with pytest.raises(rs.InputError, match=r"truncated|damaged"):
        rs.evaluate("y", "s", data=path)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_can_be_asked_for_a_second_column(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    threading.Thread(target=path.write_bytes, args=[TEXT], daemon=True).start()
    assert rs.evaluate("y", "s", data=path).at(None, cost_fp=0, cost_fn="s").cost == 1.4


def test_an_archive_of_several_files_is_refused(tmp_path):
    tarred(path := tmp_path / "scores.tar.gz", ["a.csv", "b.csv"])
    with pytest.raises(rs.InputError, match="exactly one file"):
        rs.evaluate("y", "s", data=path)
