"""Whether the scores have drifted from a reference sample. No labels are needed."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rarescore.arrays import Array
from rarescore.errors import InputError, quoted
from rarescore.inputs.gate import Admitted, admit
from rarescore.inputs.sample import Sample, on_one_scale
from rarescore.measures.stability import SHIFTS, psi_shares, psi_terms
from rarescore.options import checked_count
from rarescore.results.bands import MOST_BANDS
from rarescore.results.document import document
from rarescore.results.findings import Finding, about_dropped_rows
from rarescore.results.result import Result
from rarescore.results.stability_bins import stability_cuts
from rarescore.results.table import Table
from rarescore.tally.clusters import sizes_of
from rarescore.tally.order import cells_around
from rarescore.tally.spread import Spread, spread_of
from rarescore.uncertainty.interval import Interval
from rarescore.uncertainty.stability import psi_interval

if TYPE_CHECKING:
    from rarescore.output.views import Document, Report


def stability(
    reference: Any,
    current: Any,
    *,
    data: Any = None,
    score: str | None = None,
    bins: int = 10,
    sample_weight: Any = None,
    cluster: Any = None,
    missing: str = "error",
) -> Stability:
    """The population stability index of `current`, on quantile bins frozen on `reference`.

    Both are arrays of scores, columns of `data` or, with `score`, files or frames with that column.
    `sample_weight` and `cluster` name a column of both, or are a (reference, current) tuple.
    """
    if data is not None and score is not None:
        raise InputError("Give data= for two columns of one table, or score= for two tables.")
    bins = checked_count("bins", bins, 2, MOST_BANDS)
    both = [
        admit(
            None,
            [scores if score is None else score],
            data=data if score is None else scores,
            direction="lower",  # so that strictest first is lowest first
            sample_weight=_own(sample_weight, place),
            cluster=_own(cluster, place),
            missing=missing,
            labelled=False,
        )
        for place, scores in enumerate([reference, current])
    ]
    return Stability(both[0], both[1], bins)


def _own(column: Any, place: int) -> Any:
    if isinstance(column, tuple) and len(column) == 2:
        return column[place]
    if column is not None and not isinstance(column, str):
        raise InputError(
            "Give weights or clusters as a column name, or a (reference, current) tuple."
        )
    return column


class Stability(Result):
    """Each bin holds the scores above `lower`, up to and including `upper`."""

    psi: float
    table: Table

    _spreads: list[Spread]
    _provenances: list[Any]
    _rows: list[int]
    _score: str | None

    def __init__(self, reference: Admitted, current: Admitted, bins: int) -> None:
        samples = on_one_scale([*reference.samples, *current.samples], narrow=True)
        if not all(sizes_of(sample).totals.sum() for sample in samples):
            raise InputError("A sample has zero total weight. Give both samples some weight.")
        cuts = stability_cuts(samples[0], samples[1], bins)
        spreads = [_binned(sample, cuts) for sample in samples]
        totals = [spread.totals.sum(axis=1) for spread in spreads]
        first, second = (total / total.sum() for total in totals)
        counted = [psi_shares(t, s.sizes.rows.sum()) for t, s in zip(totals, spreads, strict=True)]
        terms = psi_terms(*counted) * (first + second > 0)
        edges = samples[0].scale.scores(cuts).tolist()
        rows = [
            total.astype(int) if sample.weight is None else total
            for sample, total in zip(samples, totals, strict=True)
        ]
        columns = {
            "bin": np.arange(len(terms)) + 1,
            "lower": [None, *edges],
            "upper": [*edges, None],
        }
        columns |= {"reference_rows": rows[0], "current_rows": rows[1]}
        columns |= {"reference_share": first, "current_share": second, "psi": terms}
        self._set(
            psi=float(terms.sum()),
            table=Table(columns),
            _spreads=spreads,
            _provenances=[reference.provenance, current.provenance],
            _rows=[sample.rows.count for sample in samples],
            _score=reference.provenance.names.get(reference.samples[0].score),
        )

    @property
    def shift(self) -> str:
        """The customary reading: "small" under 0.1, "moderate" under 0.25, else "large"."""
        return next(name for limit, name in SHIFTS if self.psi < limit)

    @property
    def n_dropped(self) -> int:
        return sum(provenance.n_dropped for provenance in self._provenances)

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        is_empty = np.array([self.table["reference_share"], self.table["current_share"]]) == 0
        is_empty &= ~is_empty.all(axis=0)
        rows = np.array([spread.sizes.rows.sum() for spread in self._spreads])
        own = []
        if is_empty.any():
            floor = float(0.5 / rows[is_empty.any(axis=1)].min())
            own.append(Finding("empty_bins", {"count": int(is_empty.sum()), "floor": floor}))
        return (*own, *about_dropped_rows(self.n_dropped))

    def interval(self, figure: str = "psi", *, level: float = 0.95) -> Interval:
        if figure != "psi":
            raise InputError(f'Stability has no figure {quoted(figure)}; its one figure is "psi".')
        return psi_interval(self.psi, self._spreads[0], self._spreads[1], level)

    def to_dict(self, *, lang: str = "en") -> Document:
        reference, current = (provenance.file for provenance in self._provenances)
        body = {
            "source": {"reference": reference, "current": current, "score": self._score},
            "n_reference": self._rows[0],
            "n_current": self._rows[1],
            "n_dropped": self.n_dropped,
            "psi": self.psi,
            "intervals": {"psi": self.interval()},
            "shift": self.shift,
            "table": self.table,
        }
        return document("stability", body, self.findings, lang)

    def _report(self, *, lang: str = "en", full: bool = True, **contents: Any) -> Report:
        from rarescore.output.views import Report

        return Report(self.to_dict(lang=lang, **contents), inputs=self._inputs)

    def _charts(self, **contents: Any) -> Mapping[str, Callable[[], list[Any]]]:
        return {"stability": lambda: [self.to_dict(**contents)]}

    @property
    def _inputs(self) -> tuple[Path, ...]:
        return tuple(path for provenance in self._provenances for path in provenance.paths)


def _binned(sample: Sample, cuts: Array) -> Spread:
    return spread_of(sample, cells_around(sample, cuts)).merged(np.arange(0, 2 * len(cuts) + 1, 2))
