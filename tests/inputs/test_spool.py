import mmap
import multiprocessing
import os
import threading

import numpy as np
import pyarrow as pa
import pytest
from oracles import scored

import rarescore as rs
from rarescore.inputs import admission, spool

Y, SCORES = scored(20_000, 0.05)
TABLE = pa.table({"y": Y, "s": SCORES, "g": np.arange(len(Y)) % 3, "h": np.arange(len(Y)) % 5})
needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork")


@pytest.fixture
def spooled(tmp_path, monkeypatch):
    monkeypatch.setattr(admission, "MEMORY_BUDGET", 0)
    with pa.ipc.new_file(path := tmp_path / "scored.arrow", TABLE.schema) as writer:
        writer.write_table(TABLE, max_chunksize=3000)
    return rs.evaluate("y", "s", data=path)


def answers(ev, column):
    return ev.by(column).table().to_dicts(), ev.gains().to_dicts(), ev.at(0.4).fp


def test_mapping_may_move_the_position_as_on_windows(spooled, monkeypatch):
    real = mmap.mmap

    def seeking(descriptor, *arguments, **keywords):
        os.lseek(descriptor, 0, os.SEEK_SET)
        return real(descriptor, *arguments, **keywords)

    monkeypatch.setattr(mmap, "mmap", seeking)
    monkeypatch.setattr(spool, "MAPPING_SEEKS", True)
    for column in "gh":
        assert answers(spooled, column) == answers(rs.evaluate("y", "s", data=TABLE), column)


def test_a_disk_that_fills_while_the_next_batch_is_read(spooled, tmp_path, monkeypatch):
    write = spool.Spool._write

    def failing_behind(self, array):
        if threading.current_thread() is not threading.main_thread():
            raise OSError(28, "No space left on device")
        return write(self, array)

    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setattr(spool.Spool, "_write", failing_behind)
    with pytest.raises(rs.InputError, match=r"No space left.*TMPDIR"):
        rs.evaluate("y", "s", data=tmp_path / "scored.arrow")


@needs_fork
def test_parent_and_child_both_append_without_harm(spooled):
    context = multiprocessing.get_context("fork")
    turns, found = context.Barrier(2, timeout=60), context.Queue()

    def ask(column):
        segments = spooled.by(column)
        turns.wait()  # both have written before either reads
        return [segments[name].gains().to_dicts() for name in segments]

    child = context.Process(target=lambda: found.put(ask("h")), daemon=True)
    child.start()
    for column, answer in ("g", ask("g")), ("h", found.get(timeout=60)):
        expected = rs.evaluate("y", "s", data=TABLE).by(column)
        assert answer == [expected[name].gains().to_dicts() for name in expected]


@needs_fork
def test_a_fork_while_another_thread_is_writing(spooled, monkeypatch):
    context, parent = multiprocessing.get_context("fork"), os.getpid()
    writing, forked, found = threading.Event(), threading.Event(), context.Queue()
    write = spool.Spool._write

    def slow_write(self, array):
        if os.getpid() == parent:
            writing.set()
            forked.wait(60)
        return write(self, array)

    expected = answers(rs.evaluate("y", "s", data=TABLE), "h")
    monkeypatch.setattr(spool.Spool, "_write", slow_write)
    (thread := threading.Thread(target=spooled.by, args=[np.arange(len(Y)) % 2])).start()
    assert writing.wait(60)
    context.Process(target=lambda: found.put(answers(spooled, "h")), daemon=True).start()
    forked.set()
    thread.join()
    assert found.get(timeout=60) == expected


def test_more_parts_than_file_descriptors():
    resource = pytest.importorskip("resource")
    kept = spool.Spool(0)
    chain = spool.Chain([kept.keep(part) for part in np.split(SCORES, 2000)])
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        for rows in slice(None), slice(5, 19_995), slice(10, 20), slice(7, 7), slice(10, 10):
            assert np.array_equal(chain[rows], SCORES[rows])
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
