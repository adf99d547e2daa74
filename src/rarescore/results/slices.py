"""`Evaluation.weak_slices`, and the object that it returns."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

from rarescore.analysis import statements
from rarescore.analysis.point import leading_point
from rarescore.errors import InputError, option, quoted
from rarescore.report.language import Words
from rarescore.results.finding import Finding, worded
from rarescore.results.keywords import Column
from rarescore.results.point import Point
from rarescore.results.result import Result
from rarescore.results.table import Table
from rarescore.results.threshold_methods import ThresholdMethods

if TYPE_CHECKING:
    from rarescore.analysis.slices import Slices  # noqa: F401 - named in a string
    from rarescore.report.report import Outline


class WeakSlices(Result["Slices"]):
    """The slices on which a model does clearly worse than on the rest, the clearest first.

    Examples:
        >>> y, shop = [0, 1] * 200, ["a"] * 300 + ["b"] * 100
        >>> scores = [0.2, 0.8] * 150 + [0.5, 0.5] * 50
        >>> weak = rs.evaluate(y, scores).weak_slices({"shop": shop})
        >>> weak.conditions
        [[{'column': 'shop', 'value': 'b'}]]
    """

    def table(self) -> Table:
        """A row for each weak slice, the clearest first.

        Returns:
            `slice` in words; `n_positive`, `n_negative`, `share` and `positive_share`; its exact
            ROC AUC or recall as `value`, beside that of the `rest` and of its `peers`;
            `p_adjusted`, corrected for the whole search; and how many slices were `merged` into it.
            `value_high` allows for the slice having been picked.

        Examples:
            >>> weak.table()["slice"].tolist()
            ['shop = b']
        """
        from rarescore.report.sections.slices import COLUMNS, record_of

        words = Words("en")
        rows = [record_of(each, words.statement(each.statement())) for each in self.analysis.found]
        return Table({key: [row[key] for row in rows] for key in COLUMNS})

    @property
    def conditions(self) -> list[list[dict[str, Any]]]:
        """Each slice's one or two conditions, for programs.

        A condition has its `column`, and a `value` (None if missing), the numbers `above` and
        `up_to`, or the days `from` and `to`.
        """
        return [[own.facts() for own in each.conditions] for each in self.analysis.found]

    @property
    def metric(self) -> str:
        """What was searched: "roc_auc" or "recall"."""
        return self.analysis.metric

    @property
    def n_tested(self) -> int:
        """The slices that had enough rows to be tested."""
        return self.analysis.n_tested

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Each weak slice, and what limited the search."""
        return worded(map(_with_text, self.analysis.findings))

    def outline(self) -> Outline:
        """What this result can show."""
        from rarescore.report.sections.slices import slices_outline

        return slices_outline(self.analysis)

    def __len__(self) -> int:
        return len(self.analysis.found)


class SliceMethods(ThresholdMethods):
    def weak_slices(
        self,
        columns: str | Sequence[Column] | Mapping[Hashable, Column],
        *,
        threshold: float | Point | None = None,
        metric: Literal["roc_auc", "recall"] | None = None,
        bins: int = 8,
        categorical: Sequence[Hashable] = (),
        min_gap: float = 0.05,
        pairs: bool = True,
    ) -> WeakSlices:
        """Search single conditions and pairs for rows on which the model does clearly worse.

        Where no slice is weak, the chance that any is reported is at most 5%.

        Args:
            columns: The names of columns in `data`, or a dict or data frame of their values.
            threshold: Search for low recall at this threshold, in place of low ROC AUC.
            metric: "recall" without a threshold uses the K-S point.
            bins: The quantile bins of numbers and dates, up to 20. Every run of bins is tried.
            categorical: The columns whose numbers are codes, and have no order.
            min_gap: How far below the rest a slice has to be.
            pairs: False to try single conditions only.

        Returns:
            Up to ten slices. Those that are weak for the same rows are merged.

        Raises:
            InputError: A column is unknown, or there are over 100.

        Examples:
            >>> len(ev.weak_slices({"shop": ["a", "b", "b", "a", "a"]}).table())
            0
        """
        from rarescore.analysis.slices import weak_slices

        if metric not in (None, "roc_auc", "recall"):
            raise InputError(f"{option('metric', metric)} is not valid; use roc_auc or recall.")
        if metric == "roc_auc" and threshold is not None:
            raise InputError(f"ROC AUC has no threshold. Leave out {option('threshold')}.")
        is_recall = metric == "recall" or threshold is not None
        point = leading_point(self.analysis, self._score_for(threshold)) if is_recall else None
        codes = [categorical] if isinstance(categorical, str) else list(categorical)
        return WeakSlices(
            weak_slices(
                self.analysis, point, _by_title(columns),
                bins=bins, categorical=codes, min_gap=min_gap, pairs=pairs,
            )
        )  # fmt: skip


def _with_text(finding: statements.Finding) -> statements.Finding:
    """A program gets the slice as the text that the table has."""
    if "segment" not in finding.values:
        return finding
    text = Words("en").paragraph(finding.values["segment"])
    return replace(finding, values={**finding.values, "segment": text})


def _by_title(columns: Any) -> dict[Any, object]:
    if isinstance(columns, Mapping):
        return dict(columns)
    if hasattr(columns, "columns"):
        return {name: columns[name] for name in getattr(columns, "column_names", columns.columns)}
    is_one = isinstance(columns, str) or getattr(columns, "name", None) is not None
    titled: dict[Any, object] = {}
    for column in [columns] if is_one else columns:
        title = column if isinstance(column, str | int) else getattr(column, "name", None)
        if title is None:
            raise InputError(
                "A slice is described by its columns' names. Give names with data=, or a dict "
                'such as {"country": values}.'
            )
        if titled.setdefault(title, column) is not column and not isinstance(column, str | int):
            raise InputError(f"Two columns are named {quoted(title)}. Rename one.")
    return titled
