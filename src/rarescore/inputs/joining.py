"""Scores in one table and their truth in another, read as one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from rarescore.arrays import Array
from rarescore.errors import InputError, counted_rows, option, quoted
from rarescore.inputs.categories import encode
from rarescore.inputs.containers import Column, common_index, library_of, pandas_index
from rarescore.inputs.frames import Frame, LeftBehind, open_source
from rarescore.inputs.held import column_batches, picked, size_of, whole
from rarescore.inputs.keys import KeyIndex, SeenKeys, keys_of
from rarescore.inputs.origin import Origin
from rarescore.inputs.source import Source, Wanted, find_column, folded_text, listed
from rarescore.options import check_choice

_SIDES = ("scores", "truth")


def join(
    scores: Any,
    truth: Any,
    *,
    on: str | Sequence[str] | Mapping[str, str] | None = None,
    unmatched: Literal["error", "drop", "negative"] = "error",
) -> Joined:
    """Pair scores with their truth from another table, for `data=`. The scores stream.

    A column that both tables have is named "scores.x" and "truth.x".

    Args:
        scores: A path, `File` or frame.
        truth: Another. If it holds only the key, its rows are the positives, in a column "label".
        on: The key's column or columns, or a dict from the scores' names to the truth's. None pairs
            the rows by position.
        unmatched: What to do with a row that the other table lacks. "drop" leaves it out.
            "negative" takes such a score's label as negative, and leaves out such a label.

    Returns:
        A source to pass as `data=`. Nothing is read until then.

    Raises:
        InputError: On reading, keys are missing, repeated or unmatched, or the lengths differ.

    Examples:
        >>> scored = {"id": [1, 2, 3, 4], "score": [0.1, 0.8, 0.3, 0.2]}
        >>> rs.evaluate("label", "score", data=join(scored, {"id": [2, 4]}, on="id")).roc_auc
        0.75
    """
    check_choice("unmatched", unmatched, ("error", "drop", "negative"))
    if "pyspark" in map(library_of, (scores, truth)):
        raise InputError("Join Spark frames with Spark's own join, and evaluate its result.")
    if on is None and unmatched != "error":
        raise InputError(f"{option('unmatched')} needs a key. Name it with {option('on')}.")
    names = [on] if isinstance(on, str | int) else [] if on is None else on
    if on is not None and not names:
        raise InputError(f"{option('on')} names no column. Leave it out to pair by position.")
    pairs = names.items() if isinstance(names, Mapping) else zip(names, names, strict=True)
    return Joined([open_source(scores), open_source(truth)], list(pairs), unmatched)


class Joined:
    """A `Source`. By key, its column `listed` says which rows the truth has.

    Where `absent_are_negative`, that is what tells a negative from a gap in the labels.
    """

    streamed = True

    def __init__(self, sides: list[Source], pairs: list[tuple[str, str]], unmatched: str) -> None:
        self._sides, self._unmatched = sides, unmatched
        self._origins = origins = [Origin(side) for side in sides]
        self._keys = [
            [self._key_column(place, pair[place]) for pair in pairs] for place in range(2)
        ]
        is_list = bool(pairs) and len(sides[1].columns) == len(pairs)
        self.absent_are_negative = is_list or unmatched == "negative"
        self._keeps_absent = self.absent_are_negative
        self._homes = self._named_columns(("label" if is_list else "listed") if pairs else None)
        self.columns = list(self._homes)
        self.listed = next((name for name, home in self._homes.items() if home[1] is None), None)
        self.own_label = self.listed if is_list else None
        self.name = " + ".join(side.name for side in sides if side.name) or None
        self.in_file = any(origin.in_file for origin in origins)
        self.paths = (*origins[0].paths, *origins[1].paths)
        self.hint = self.encoding_hint = origins[1].hint or origins[0].hint
        self.file = getattr(sides[0], "file", None) or getattr(sides[1], "file", None)
        self.where = {k: v for side in sides for k, v in getattr(side, "where", {}).items()}
        self.left_out: dict[str, int] = {}
        self._are_keys_checked = False
        frames = [side for side in sides if isinstance(side, Frame) and side.columns]
        if not pairs:
            common_index(*(pandas_index(frame.column(frame.columns[0])) for frame in frames))
        for frame in frames:
            frame.watch_all_but(())

    def __reduce_ex__(self, protocol: Any) -> Any:
        """A pickle carries no frame of the caller's."""
        are_files = all(origin.in_file for origin in self._origins)
        return super().__reduce_ex__(protocol) if are_files else (LeftBehind, ())

    def with_unlabelled(self) -> Joined:
        """The same, but a score that the truth lacks is kept, with a gap for its label."""
        twin = object.__new__(Joined)  # `copy` would go the way of a pickle
        vars(twin).update(vars(self), left_out={}, _keeps_absent=True)
        return twin

    def listed_beside(self, label: object) -> str | None:
        """The column `listed`, if this one is among the truth's own."""
        place, name = self._homes[find_column(label, self.columns, hint=self.hint)]
        return self.listed if place == 1 and name is not None else None

    def preview(self) -> dict[str, Any]:
        """The first rows of two files, unpaired."""
        sides: list[Any] = self._sides
        own = [side.preview() for side in sides]
        return {
            name: own[place][column]
            for name, (place, column) in self._homes.items()
            if column in own[place] and column not in self._keys[place]
        }

    def batches(self, wanted: Sequence[Wanted]) -> Iterator[list[Any]]:
        homes = [(*self._homes[name], kind) for name, kind in wanted]
        asked = [
            [Wanted(name, kind) for own, name, kind in homes if own == place and name is not None]
            for place in range(2)
        ]
        for scores, truth, is_listed in (self._by_key if self.listed else self._by_position)(asked):
            sides = iter(scores), iter(truth)
            yield [is_listed if name is None else next(sides[place]) for place, name, _ in homes]

    def _by_position(self, asked: list[list[Wanted]]) -> Iterator[tuple[Any, Any, None]]:
        readers = [
            self._read(place, own or [Wanted(self._sides[place].columns[0], "category")])
            for place, own in enumerate(asked)
        ]
        waiting, done = [next(reader, []) for reader in readers], 0
        while all(waiting):
            size = min(map(size_of, waiting))
            first, second = ([column.part(slice(size)) for column in own] for own in waiting)
            yield first, second, None
            done += size
            waiting = [
                [c.part(slice(size, None)) for c in own] if size_of(own) > size else next(rest, [])
                for own, rest in zip(waiting, readers, strict=True)
            ]
        if any(waiting):
            scores, labels = (
                done + sum(map(size_of, filter(None, [own]))) + sum(map(size_of, rest))
                for own, rest in zip(waiting, readers, strict=True)
            )
            raise InputError(
                f"{self._title(0)} has {scores:,} rows and {self._title(1)} has {labels:,}, so "
                f"they cannot be paired by position. Name their key with {option('on')}."
            )

    def _by_key(self, asked: list[list[Wanted]]) -> Iterator[tuple[Any, Any, Array]]:
        parts = [(keys, own) for keys, own, _ in self._keyed(1, asked[1])]
        if not parts:
            raise InputError(f"There are no rows in {self._title(1)}. Check it, and any filter.")
        n_truth = sum(len(keys) for keys, _ in parts)
        index = KeyIndex(np.concatenate([keys for keys, _ in parts]))
        self._refuse_repeats(1, index.repeats)
        truth = [whole([own[i] for _, own in parts], each) for i, each in enumerate(asked[1])]
        seen, n_matched, n_absent, example = SeenKeys(), 0, 0, ""
        for keys, own, key_columns in self._keyed(0, asked[0]):
            rows = index.find(keys)
            is_listed = rows >= 0
            found = int(np.count_nonzero(is_listed))
            n_matched, n_absent = n_matched + found, n_absent + len(keys) - found
            if not self._are_keys_checked:
                seen.add(keys)
            if found < len(keys) and not example:
                example = _spelled(key_columns, int(is_listed.argmin()))
            if found < len(keys) and not self._keeps_absent:
                kept = np.flatnonzero(is_listed)
                own, rows, is_listed = [picked(c, kept) for c in own], rows[kept], is_listed[kept]
            if len(rows):
                yield own, [picked(c, rows.clip(0), ~is_listed) for c in truth], is_listed
        self._refuse_repeats(0, seen.repeats())
        self._settle(n_matched, 0 if self._keeps_absent else n_absent, n_truth, example)
        self._are_keys_checked = True

    def _keyed(self, place: int, wanted: list[Wanted]) -> Iterator[tuple[Array, Any, Any]]:
        """Each batch's keys, its wanted columns, and the columns of its keys."""
        n_keys, gaps = len(self._keys[place]), 0
        keys = [Wanted(name, "category") for name in self._keys[place]]
        for batch in self._read(place, keys + wanted):
            found, missing = keys_of(batch[:n_keys])
            gaps += 0 if missing is None else int(np.count_nonzero(missing))
            if not gaps:
                yield found, batch[n_keys:], batch[:n_keys]
        if gaps:
            raise InputError(
                f"The key {listed(self._keys[place])} is missing in {counted_rows(gaps)} of "
                f"{self._title(place)}. Fill it in, or remove those rows."
            )

    def _read(self, place: int, wanted: Sequence[Wanted]) -> Iterator[list[Column]]:
        side = self._sides[place]
        for name, _ in wanted:
            if isinstance(side, Frame) and side.is_overwritten(name):
                raise self._origins[place].changed(name)
        yield from column_batches(side, wanted)
        filtered = (getattr(each, "left_out", {}).get("where", 0) for each in self._sides)
        self.left_out["where"] = next(filtered) or next(filtered)

    def _settle(self, n_matched: int, n_unlabelled: int, n_truth: int, example: str) -> None:
        scores, truth, n_unscored = self._title(0), self._title(1), n_truth - n_matched
        if not n_matched:
            raise InputError(
                f"No key of {scores}, such as {example}, is in {truth}. Check "
                f"{option('on')}, and that both write their keys alike."
            )
        if self._unmatched == "error" and (n_unlabelled or n_unscored):
            found = [f"{counted_rows(n_unlabelled)} of {scores}, such as {example}"] * bool(
                n_unlabelled
            )
            found += [f"{counted_rows(n_unscored)} of {truth}"] * bool(n_unscored)
            cure = f", or {option('unmatched', 'negative')} if only positives are listed"
            cause = "The filter may have left their partners out. " * bool(self.where)
            raise InputError(
                f"The other table has no match for {', nor for '.join(found)}. {cause}Add "
                f"{option('unmatched', 'drop')} to leave them out{cure * bool(n_unlabelled)}."
            )
        self.left_out |= {"unlabelled": n_unlabelled, "unscored": n_unscored}

    def _refuse_repeats(self, place: int, repeats: int) -> None:
        if repeats:
            raise InputError(
                f"The key {listed(self._keys[place])} repeats an earlier one in "
                f"{counted_rows(repeats)} of {self._title(place)}. Remove the repeats, or add a "
                f"column to {option('on')}."
            )

    def _key_column(self, place: int, name: str) -> str:
        hint = f"That is in {self._title(place)}."
        return find_column(name, self._sides[place].columns, hint=hint)

    def _named_columns(self, listed_as: str | None) -> dict[str, tuple[int, str | None]]:
        """Each column's side, and its name there. The one that says `listed` has none."""
        truth = [name for name in self._sides[1].columns if name not in self._keys[1]]
        named: list[tuple[str, int, str | None]] = [(n, 0, n) for n in self._sides[0].columns]
        named += [(name, 1, name) for name in truth]
        taken = [{folded_text(name) for name, own, _ in named if own == p} for p in range(2)]
        if listed_as:
            name = listed_as + "_" * (listed_as in taken[1])
            named.append((name, 1, None))
            taken[1].add(name)
        shared = taken[0] & taken[1]
        return {
            f"{_SIDES[place]}.{name}" if folded_text(name) in shared else name: (place, own)
            for name, place, own in named
        }

    def _title(self, place: int) -> str:
        name = self._sides[place].name
        return quoted(name) if name else f"the {('table of scores', 'table of truth')[place]}"


def _spelled(columns: Sequence[Column], row: int) -> str:
    coded = (encode(picked(column, np.array([row]))) for column in columns)
    return listed([names[codes[0]] for codes, names in coded])
