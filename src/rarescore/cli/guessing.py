"""Find the label and score columns that the user left out, where name and contents both agree.

Contents are judged leniently. A column with a stray cell is still the one that was meant, and
reading it then names that cell.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from rarescore.cli.column_names import LABEL, NOT_A_MEASURE, SCORE, TRUTH, Vocabulary, mentions
from rarescore.cli.running import note
from rarescore.errors import InputError, quoted
from rarescore.inputs.categories import encode
from rarescore.inputs.containers import as_column
from rarescore.inputs.files import FileSource
from rarescore.inputs.labels import folded
from rarescore.inputs.source import find_column, listed

_WITHOUT_LABELS = (
    "If the labels are in another file, add --truth; for a table of counts, use report with "
    "--positive-count and --count."
)
_OPTIONS_THAT_NAME_COLUMNS = (
    "sample_weight", "cluster", "count", "positives", "negatives", "date", "cost_fp",
    "cost_fn",
)  # fmt: skip
_MOST_STRAY_SHARE = 0.05


def guess_columns(
    source: FileSource, label: str | None, scores: Sequence[str], given: Mapping[str, Any]
) -> tuple[str, Sequence[str]]:
    if label is None:  # a list of the positives makes its own
        label = getattr(source, "own_label", None)
    if label is not None and scores:
        return label, scores
    if len(source.columns) == 1:
        raise InputError(
            f"There is only one column, {listed(source.columns)}, and scores need labels. Give "
            "theirs with --truth or, with a file for each class, put those in folders named "
            f"label=1 and label=0. {source.encoding_hint}".strip()
        )
    preview = _Preview(source, [label, *scores], given)
    if label is not None:
        return label, [preview.score()]
    try:
        label = preview.label(given.get("pos_label"))
    except InputError:
        preview.refuse_lone_prediction(scores)
        raise
    scores = scores or [preview.score()]
    for score in scores:
        if _is_cut_from(preview.cells(label), preview.cells(score)):
            _refuse_prediction(label, f"{quoted(score)} cut at a threshold")
    return label, scores


def guess_score(source: FileSource, given: Mapping[str, Any]) -> str:
    return _Preview(source, [], given).score()


def guess_class_column(
    source: FileSource, scores: Sequence[str], classes: Sequence[str], given: Mapping[str, Any]
) -> str:
    preview, meanings = _Preview(source, scores, given), [folded(name) for name in classes]
    label = preview.class_column(meanings)
    rows = zip(preview.cells(label), *map(preview.cells, scores), strict=False)
    if all(
        all(map(_is_number, row)) and (cell, max(row)) in zip(meanings, row, strict=False)
        for cell, *row in rows
    ):
        _refuse_prediction(label, "the class with the highest score")
    return label


class _Preview:
    """The meanings of the first rows, and their counts in each column that is not yet claimed."""

    def __init__(
        self, source: FileSource, claimed: Iterable[object], given: Mapping[str, Any]
    ) -> None:
        self._source, self._cells = source, {}
        for name, array in source.preview().items():
            if name and not array.type.num_fields:
                codes, values = encode(as_column(array, "values"))
                meanings = np.array([*map(folded, values), None], dtype=object)
                self._cells[name] = meanings.take(codes).tolist()
        names = [*claimed, *map(given.get, _OPTIONS_THAT_NAME_COLUMNS), *(given.get("by") or ())]
        used = {self._find(name) for name in names if isinstance(name, str)}
        self._free = {
            name: Counter(cell for cell in cells if cell is not None)
            for name, cells in self._cells.items()
            if name not in used
        }

    def cells(self, name: str) -> list[Any]:
        return self._cells.get(self._find(name), [])

    def label(self, pos_label: str | None) -> str:
        # A rare class may not show in the first rows at all.
        columns = [
            name
            for name, counts in self._free.items()
            if pos_label is None or folded(pos_label) in counts or _is_mostly(counts, 1)
        ]
        fitting = [
            name
            for name, counts in self._free.items()
            if (len(counts) == 3 or _is_mostly(counts, 2))
            and (len(counts) > 1 or LABEL.fits(name))
            and not SCORE.fits(name)
        ]
        return self._claim("label", LABEL, columns or list(self._free), fitting)

    def refuse_lone_prediction(self, scores: Sequence[str]) -> None:
        """Name the cause where the only column of two classes is a score's own decision."""
        pairs = [name for name, counts in self._free.items() if len(counts) == 2]
        for score in scores or filter(SCORE.fits, self._free):
            is_lone = len(pairs) == 1 and score != pairs[0]
            if is_lone and _is_cut_from(self.cells(pairs[0]), self.cells(score)):
                _refuse_prediction(pairs[0], f"{quoted(score)} cut at a threshold")

    def class_column(self, classes: Sequence[Any]) -> str:
        fitting = [
            name
            for name, counts in self._free.items()
            if 2 * sum(counts[each] for each in classes) > counts.total() and not SCORE.fits(name)
        ]
        return self._claim("label", LABEL, list(self._free), fitting)

    def score(self) -> str:
        # Two values are a predicted class, which serves only where no finer score is named.
        fine = [name for name, counts in self._free.items() if sum(map(_is_number, counts)) > 2]
        has_fine = any(map(SCORE.fits, fine))
        columns = fine if has_fine else list(self._free)
        fitting = [
            name
            for name, counts in self._free.items()
            if 2 * sum(n for value, n in counts.items() if _is_number(value)) > counts.total()
            and (SCORE.fits(name) or (name in fine and not _counts_rows(self._cells[name])))
        ]
        return self._claim("score", SCORE, columns, fitting)

    def _claim(self, role: str, words: Vocabulary, columns: list[str], fitting: list[str]) -> str:
        """A plain name outranks columns that only their contents suggest. A mere hint does not."""
        named = [name for name in columns if words.fits(name)]
        fitting = [name for name in fitting if not mentions(name, NOT_A_MEASURE)]
        if any(map(words.is_plain, named)):
            candidates = [name for name in named if words.is_plain(name) or name in fitting]
        else:
            candidates = [name for name in columns if name in named or name in fitting]
        if len(candidates) == 1 and (name := candidates[0]) in named and name in fitting:
            note(f"Using {quoted(name)} as the {role}, by its name and contents.")
            del self._free[name]
            return name
        found = (
            f"It could be {listed(candidates)}"
            if candidates
            else f"None fits among {listed(self._source.columns)}"
        )
        hint = self._source.encoding_hint
        if role == "label" and not candidates:
            hint = f"{_WITHOUT_LABELS} {hint}"
        raise InputError(
            f"Which column is the {role}? {found}. Name it with --{role}. {hint}".strip()
        )

    def _find(self, name: str) -> str:
        return find_column(name, self._source.columns, hint=self._source.encoding_hint)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float)


def _is_mostly(counts: Counter[Any], n_values: int) -> bool:
    commonest = sum(n for _, n in counts.most_common(n_values))
    return commonest > (1 - _MOST_STRAY_SHARE) * counts.total()


def _counts_rows(cells: Sequence[Any]) -> bool:
    return _is_number(cells[0]) and all(cell == cells[0] + row for row, cell in enumerate(cells))


def _is_cut_from(labels: Sequence[Any], scores: Sequence[Any]) -> bool:
    by_label: dict[Any, list[float]] = {}
    for label, score in zip(labels, scores, strict=False):
        if label is not None and _is_number(score):
            by_label.setdefault(label, []).append(score)
    if len(by_label) != 2:
        return False
    lower, upper = sorted((min(values), max(values)) for values in by_label.values())
    # Rounding the scores for the file can leave both classes on the threshold itself.
    return lower[1] < upper[0] or lower[0] < lower[1] == upper[0] < upper[1]


def _refuse_prediction(label: str, origin: str) -> None:
    if not mentions(label, TRUTH):
        raise InputError(
            f"{quoted(label)} is exactly {origin}, so it may be the prediction and not the truth. "
            "Name the true classes with --label, even if they are that column."
        )
