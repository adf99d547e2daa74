import os
import subprocess
import sys

import pytest

from rarescore import runtime


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000"}, 8),
        ({"cpu.max": "150000 100000"}, 2),
        ({"a/cpu.max": "300000 100000", "a/b/cpu.max": "max 100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
    ],
)
def test_a_quota_of_either_version_is_read(files, cores, tmp_path):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": "0::/a/b\n"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert runtime.cores_in_quota(f"{tmp_path}/") == cores


def test_the_quota_bounds_the_threads(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(runtime, "cores_in_quota", lambda: 1)
    assert runtime.thread_count() == 1


SEARCH = """
import numpy as np, rarescore as rs
from rarescore.tally import search
search.EARNED_AFTER = search.LEAST_ROWS = 0
print(rs.metrics.roc_auc_score([0, 1, 0, 1, 0], [0.0, 1.0, 1.0, 3.0, 2.0]))
"""


def assert_searches(**environment):
    shown = subprocess.check_output([sys.executable, "-c", SEARCH], env=os.environ | environment)
    assert shown.decode().strip() == "0.75"


def test_with_the_compiler_switched_off():
    assert_searches(NUMBA_DISABLE_JIT="1")


def test_with_a_damaged_or_unwritable_cache(tmp_path):
    assert_searches(NUMBA_CACHE_DIR=str(tmp_path))
    damaged, *blocked = tmp_path.rglob("*.nbi")
    damaged.write_bytes(b"damaged")
    for index in blocked:
        index.unlink()
        index.mkdir()
    assert_searches(NUMBA_CACHE_DIR=str(tmp_path))
    assert damaged.read_bytes() != b"damaged"
