"""Find the label and score columns when the user names none and only one column can be meant."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from rarescore.cli.running import note
from rarescore.errors import InputError, quoted
from rarescore.inputs.categories import encode
from rarescore.inputs.containers import as_column
from rarescore.inputs.files import FileSource
from rarescore.inputs.files.source import PREVIEW_ROWS
from rarescore.inputs.labels import folded
from rarescore.inputs.source import find_column, listed

_NAME_COLUMNS = ("sample_weight", "cluster", "by", "date", "cost_fp", "cost_fn")


def guess_columns(
    source: FileSource, label: str | None, scores: Sequence[str], given: Mapping[str, Any]
) -> tuple[str, Sequence[str]]:
    if label is not None and scores:
        return label, scores
    preview = _Preview(source, [label, *scores, *map(given.get, _NAME_COLUMNS)])
    if label is None:
        label = _only(source, "label", preview.possible_labels(given.get("pos_label")))
        preview.values.pop(label)
    return label, scores or [_only(source, "score", preview.possible_scores())]


def guess_score(source: FileSource, given: Mapping[str, Any]) -> str:
    return _only(source, "score", _Preview(source, map(given.get, _NAME_COLUMNS)).possible_scores())


def guess_class_column(source: FileSource, classes: Sequence[str]) -> str:
    known = set(map(folded, classes))
    values = _Preview(source, []).values
    return _only(
        source, "label", [name for name in values if values[name] and set(values[name]) <= known]
    )


def _only(source: FileSource, role: str, candidates: Sequence[str]) -> str:
    if len(candidates) == 1:
        note(f"Using {quoted(candidates[0])} as the {role}: it is the only column that fits.")
        return candidates[0]
    hint = source.encoding_hint
    found = (
        f"It could be {listed(candidates)}"
        if candidates
        else f"None fits among {listed(source.columns)}"
    )
    raise InputError(f"Which column is the {role}? {found}. Name it with --{role}. {hint}".strip())


class _Preview:
    """The meanings of the first rows of each column that no option has claimed."""

    def __init__(self, source: FileSource, claimed: Iterable[object]) -> None:
        hint = source.encoding_hint
        used = {
            find_column(name, source.columns, hint=hint)
            for name in claimed
            if isinstance(name, str)
        }
        self.values: dict[str, list[Any]] = {}
        self._is_partial = False
        for name, array in source.preview().items():
            self._is_partial = len(array) >= PREVIEW_ROWS
            if name and name not in used and not array.type.num_fields:
                codes, names = encode(as_column(array, "values"))
                meanings = np.array([*map(folded, names), None], dtype=object).take(codes)
                self.values[name] = [value for value in meanings.tolist() if value is not None]

    def possible_labels(self, pos_label: str | None) -> list[str]:
        # A rare class may not show in the first rows at all.
        sizes = (1, 2) if self._is_partial else (2,)
        found = [name for name, values in self.values.items() if len(set(values)) in sizes]
        if pos_label is None:
            return found
        named = folded(pos_label)
        return [
            name for name in found if named in self.values[name] or len(set(self.values[name])) == 1
        ] or found

    def possible_scores(self) -> list[str]:
        numeric = {
            name: values
            for name, values in self.values.items()
            if values
            and all(isinstance(value, int | float) for value in values)
            and not _counts_rows(values)
        }
        return [name for name, values in numeric.items() if len(set(values)) > 2] or list(numeric)


def _counts_rows(values: Sequence[Any]) -> bool:
    return len(values) > 2 and all(value == values[0] + row for row, value in enumerate(values))
