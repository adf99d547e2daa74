"""Work through a batch in blocks, so that a long formula's temporary arrays stay in the cache."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from operator import add

from rarescore.arrays import Floats
from rarescore.inputs.rows import Batch
from rarescore.tally.clusters import Groups

_BLOCK = 1 << 16


def block_for(groups: Groups | None) -> int:
    """Each block gives a total for every group, so it should have more rows than that."""
    return _BLOCK if groups is None else max(_BLOCK, 2 * groups.size)


def summed_by_block(work: Callable[[Batch], Floats], batch: Batch, size: int = _BLOCK) -> Floats:
    def block(start: int) -> Batch:
        rows = slice(start, start + size)
        return Batch(lambda key: batch[key][rows], min(size, batch.size - start))

    if batch.size <= size:
        return work(batch)
    return reduce(add, (work(block(start)) for start in range(0, batch.size, size)))
