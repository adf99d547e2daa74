"""Admit a column of truth and a column of scores for each label, and make a sample of each."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rarescore.arrays import Array
from rarescore.errors import InputError, option, quoted
from rarescore.inputs.admission import Admitted, admit, named_columns
from rarescore.inputs.checks import LABEL
from rarescore.inputs.containers import Column, as_array, library_of
from rarescore.inputs.frames import LazyFrame, open_source
from rarescore.inputs.labels import LabelRule, described
from rarescore.inputs.names import plain_name
from rarescore.inputs.origin import Origin, check_lengths
from rarescore.inputs.sample import on_one_scale
from rarescore.inputs.sharing import own_copy
from rarescore.inputs.two_values import zeros_and_ones
from rarescore.runtime import in_parallel

MOST_LABELS = 50_000
# A block of this many rows and columns stays in the cache while it is turned over.
_BLOCK = 256


def admit_labels(
    y_true: Any, y_scores: Any, labels: Sequence[Any] | None, data: Any, **keywords: Any
) -> tuple[Admitted, list[Any]]:
    """The samples' positives are not counted yet, and a sample may have only one class."""
    if library_of(data) == "pyspark":
        raise InputError(
            "Many labels cannot be evaluated on Spark. Write the columns to Parquet and give that "
            "folder as data=, or call evaluate for each label."
        )
    source = None if data is None else open_source(data)
    if isinstance(source, LazyFrame):  # it is read twice, and its rows might change their order
        source = open_source(data.collect())
    named_truth, named_scores = (
        named_columns(each, by_name=source is not None) for each in (y_true, y_scores)
    )
    truth = list(named_truth.values()) if named_truth else _columns_of(y_true, "labels")
    scores = list(named_scores.values()) if named_scores else _columns_of(y_scores, "scores")
    if len(truth) != len(scores):
        raise InputError(
            f"There are {len(truth):,} columns of labels and {len(scores):,} of scores. Give one "
            "of each for every label, with a row for every case."
        )
    _check_size(len(truth))
    own, of_scores = _names_of(named_truth), _names_of(named_scores)
    if named_truth and named_scores and named_truth.keys() == named_scores.keys():
        scores, of_scores = [named_scores[name] for name in named_truth], own
    _refuse_crossed(own, of_scores, "the labels", "the scores")
    names = _checked_names(labels, own or of_scores, len(truth))

    columns = {f"{LABEL} {place}": column for place, column in enumerate(truth)}
    firsts = {"labels": truth[0], "scores": scores[0], **_by_row(keywords)}
    origin = Origin(source).aligned(columns | firsts)
    # Left to `admit`, the error would list the length of every column.
    held: dict[str, Any] = {key: origin.values_of(each) for key, each in firsts.items()}
    lengths = {key: each.shape[0] for key, each in held.items() if getattr(each, "shape", ())}
    check_lengths(lengths, {key: f"rows of {key}" for key in lengths})
    is_private = source is None and not named_scores
    if is_private:
        keywords |= {key: own_copy(each) for key, each in _by_row(keywords).items()}
    admitted = admit(
        None, scores, data=source, more=_read_truth(origin, columns, names), labelled=False,
        borrow=is_private, **keywords,
    )  # fmt: skip
    samples = [
        replace(sample, positive=key)
        for sample, key in zip(on_one_scale(admitted.samples), columns, strict=True)
    ]
    in_source = {key: name for key in columns if (name := origin.name_of(columns[key]))}
    provenance = replace(admitted.provenance, names={**admitted.provenance.names, **in_source})
    return replace(admitted, samples=samples, provenance=provenance), names


def _by_row(keywords: dict[str, Any]) -> dict[str, Any]:
    """The keywords that give a value for each row."""
    keys = ("sample_weight", "cluster", "count")
    return {key: keywords[key] for key in keys if keywords.get(key) is not None}


def _check_size(count: int) -> None:
    if not 1 <= count <= MOST_LABELS:
        raise InputError(
            f"There are {count:,} labels, and the limits are 1 and {MOST_LABELS:,}. Check that "
            "each case is a row and each label a column, or evaluate the labels in parts."
        )


def _columns_of(values: Any, what: str) -> list[Array]:
    """Copies that nobody else holds. Labels that are all 0 or 1 take a byte each."""
    is_sparse = hasattr(values, "tocsc")
    matrix: Any = values if is_sparse else as_array(values, what)
    if matrix.ndim != 2:
        raise InputError(
            f"The {what} have shape {matrix.shape}, but need a row for each case and a column for "
            "each label. To name columns, list each once and pass data=. Where each row has just "
            "one class, use evaluate_multiclass."
        )
    _check_size(matrix.shape[1])
    if is_sparse:
        matrix = matrix.tocsc(copy=True)
        matrix.sum_duplicates()
        is_binary = what == "labels" and np.isin(matrix.data, (0, 1)).all()
        return list((matrix.astype(bool) if is_binary else matrix).toarray(order="F").T)
    if np.ma.isMaskedArray(matrix):
        return list(matrix.T.copy())
    if what == "labels" and (found := zeros_and_ones(matrix.ravel())):
        matrix = found[0].reshape(matrix.shape)
    turned = np.empty(matrix.shape[::-1], matrix.dtype)
    list(in_parallel(partial(_turn_over, matrix, turned), range(0, len(matrix), 16 * _BLOCK)))
    return list(turned)


def _turn_over(matrix: Array, turned: Array, first: int) -> None:
    for row in range(first, min(first + 16 * _BLOCK, len(matrix)), _BLOCK):
        for column in range(0, len(turned), _BLOCK):
            rows, columns = slice(row, row + _BLOCK), slice(column, column + _BLOCK)
            turned[columns, rows] = matrix[rows, columns].T


def _names_of(named: dict[Any, Any] | None) -> list[Any]:
    """A frame's default numbers name nothing."""
    return [] if not named or list(named) == list(range(len(named))) else list(named)


def _checked_names(labels: Sequence[Any] | None, own: list[Any], count: int) -> list[Any]:
    if labels is None:
        return own or list(range(count))
    names = [plain_name(name.item() if isinstance(name, np.generic) else name) for name in labels]
    if not len(set(names)) == len(names) == count:
        raise InputError(
            f"There are {count:,} columns, but {option('labels')} has {len(set(names)):,} "
            f"different names among {len(names):,}. Name each column once, in order."
        )
    _refuse_crossed(own, names, "the columns", option("labels"))
    return names


def _refuse_crossed(first: list[Any], second: list[Any], *titles: str) -> None:
    """Columns pair by position, so "is_cat" must not stand opposite "p_dog" if "p_cat" exists."""
    if not first or not second:
        return
    stems = _stems(second)
    places = {stem: place for place, stem in enumerate(stems)}
    for place, stem in enumerate(_stems(first)):
        if stem != stems[place] and stem in places:
            raise InputError(
                f"{quoted(first[place])} is number {place + 1} in {titles[0]}, but "
                f"{quoted(second[places[stem]])} is number {places[stem] + 1} in {titles[1]}. Put "
                "both in one order or, if they do belong together as they stand, pass arrays."
            )


def _stems(names: list[Any]) -> list[frozenset[str]]:
    """Each name's words, less those that all the names have."""
    words = [frozenset(re.findall(r"[^\W_]+", str(name).casefold())) for name in names]
    common = frozenset.intersection(*words)
    return [own - common for own in words]


def _read_truth(origin: Origin, columns: dict[str, Any], names: list[Any]) -> dict[str, Column]:
    rule = LabelRule(in_file=origin.in_file)
    parts: dict[str, list[Column]] = {key: [] for key in columns}
    for batch in origin.read(columns, dict.fromkeys(columns, "labels")):
        for key, name in zip(columns, names, strict=True):
            parts[key].append(_present(rule, batch[key], name))
    return {key: _joined(own) for key, own in parts.items()}


def _present(rule: LabelRule, column: Column, name: Any) -> Column:
    if isinstance(column.values, np.ndarray) and column.values.dtype == bool and not column.names:
        return column
    positive, missing, counts = rule.read(column)
    if not all(rule.is_positive(value) or rule.is_negative(value) for value in counts):
        raise InputError(
            f"Label {quoted(name)} holds {described(counts, with_rows=False)}, but must say "
            "whether each row has that label: 1 or 0, true or false, yes or no. Recode it, and "
            "check that the labels come first and the scores second."
        )
    return Column(positive, missing)


def _joined(parts: list[Column]) -> Column:
    values = np.concatenate([np.empty(0, bool), *(part.values for part in parts)])
    if all(part.missing is None for part in parts):
        return Column(values)
    gaps = [np.zeros(len(own), bool) if missing is None else missing for own, missing, _ in parts]
    return Column(values, np.concatenate(gaps))
