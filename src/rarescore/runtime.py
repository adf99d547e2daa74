"""How the library is being run: from which interface, on how many threads, watched by whom."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar, copy_context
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
    return min(cores or 1, _MOST_THREADS)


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
