"""The keys that join two tables, as 64-bit numbers: looking them up, and finding repeats."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from rarescore.arrays import Array, Bools
from rarescore.inputs.clusters import cluster_keys, mixed
from rarescore.inputs.containers import Column
from rarescore.inputs.numbers import either
from rarescore.inputs.spool import Spool, Stored

# Keys are well mixed, so their top bits spread them evenly.
_SIEVE_BITS, _BUCKET_BITS = 24, 5
_KEPT_IN_MEMORY = 32 << 20


def keys_of(columns: Sequence[Column]) -> tuple[Array, Bools | None]:
    """One key a row, the same for 7, 7.0 and "7"; and the rows that lack any part of theirs."""
    keys, missing = cluster_keys(columns[0], trim=True)
    for column in columns[1:]:
        more, gaps = cluster_keys(column, trim=True)
        keys, missing = mixed(keys) ^ more, either(missing, gaps)
    return keys, missing


def repeats_in(ascending: Array) -> int:
    return int(np.count_nonzero(ascending[1:] == ascending[:-1]))


class KeyIndex:
    def __init__(self, keys: Array) -> None:
        self._order = keys.argsort()
        self._ascending = keys[self._order]
        self.repeats = repeats_in(self._ascending)
        # Where positives are rare most keys are absent, and this spares them the search.
        self._sieve = np.zeros(1 << _SIEVE_BITS, bool)
        self._sieve[_top(keys, _SIEVE_BITS)] = True

    def find(self, keys: Array) -> Array:
        """Each key's row, or -1."""
        rows, maybe = np.full(len(keys), -1), np.flatnonzero(self._sieve[_top(keys, _SIEVE_BITS)])
        maybe = maybe[keys[maybe].argsort()]  # searching in order stays in the cache
        places = self._ascending.searchsorted(keys[maybe]).clip(max=len(self._order) - 1)
        is_found = self._ascending[places] == keys[maybe]
        rows[maybe[is_found]] = self._order[places[is_found]]
        return rows


class SeenKeys:
    """Keys go to a temporary file, and are searched for repeats a bucket at a time."""

    def __init__(self) -> None:
        self._spool = Spool(_KEPT_IN_MEMORY)
        self._runs: list[tuple[Stored, list[slice]]] = []

    def add(self, keys: Array) -> None:
        keys = np.sort(keys)
        bounds = _top(keys, _BUCKET_BITS).searchsorted(np.arange((1 << _BUCKET_BITS) + 1))
        self._runs.append((self._spool.keep(keys), [slice(*ends) for ends in pairwise(bounds)]))

    def repeats(self) -> int:
        found = 0
        for bucket in range(1 << _BUCKET_BITS) if self._runs else ():
            keys = np.concatenate([run[buckets[bucket]] for run, buckets in self._runs])
            keys.sort()
            found += repeats_in(keys)
        return found


def _top(keys: Array, bits: int) -> Array:
    return (keys >> np.uint64(64 - bits)).view(np.int64)
