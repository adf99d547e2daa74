"""How the library is being run: from which interface, on how many threads, watched by whom."""

from __future__ import annotations

import math
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from contextvars import ContextVar, copy_context
from functools import cache
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each thread holds a batch, and past this many they only wait for memory.
_MOST_THREADS = 8

on_command_line: ContextVar[bool] = ContextVar("on_command_line", default=False)

# Called with the stage ("Reading", "Counting"), the rows done and the total, if known.
progress: ContextVar[Callable[[str, int, int | None], None]] = ContextVar(
    "progress", default=lambda stage, done, total: None
)

_in_worker: ContextVar[bool] = ContextVar("in_worker", default=False)


def thread_count() -> int:
    """The cores this process may use. joblib sets OMP_NUM_THREADS in its workers."""
    if _in_worker.get():
        return 1
    limit = os.environ.get("OMP_NUM_THREADS", "")
    if limit.isdecimal() and int(limit) > 0:
        return int(limit)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, cores_in_quota())


@cache
def cores_in_quota(root: str = "/") -> int:
    """The cores that Linux's control groups allow, as in a container, up to the most of any use."""

    def words(path: str) -> list[str]:
        with suppress(OSError), open(root + path, encoding="utf-8", errors="replace") as file:
            return file.read().split()
        return []

    version_1 = "sys/fs/cgroup/cpu/cpu.cfs_"
    quotas = [words(version_1 + "quota_us") + words(version_1 + "period_us")]
    # In version 2, the process's own group and each one above it may set a limit.
    group = next((line[3:] for line in words("proc/self/cgroup") if line[:3] == "0::"), "")
    steps = group.split("/")
    for depth in range(1, len(steps) + 1):
        quotas.append(words(f"sys/fs/cgroup{'/'.join(steps[:depth])}/cpu.max"))
    limits = [
        math.ceil(int(quota[0]) / int(quota[1]))
        for quota in quotas
        if len(quota) == 2 and all(word.isdecimal() and int(word) for word in quota)
    ]
    return min([*limits, _MOST_THREADS])


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Yield `work(item)` in order, running only a few items ahead so that memory stays flat.

    Threads end with the call: a pool that outlived it would hang in a forked child.
    """
    threads = min(thread_count(), len(items)) if len(items) > 1 else 1
    if threads == 1:
        yield from map(work, items)
        return

    from concurrent.futures import Future, ThreadPoolExecutor

    def as_worker(item: Item) -> Result:
        _in_worker.set(True)
        return work(item)

    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[Result]] = deque()
        for item in items:
            running.append(pool.submit(copy_context().run, as_worker, item))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
