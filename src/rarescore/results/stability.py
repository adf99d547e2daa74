"""`stability`, and the object that it returns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal

from rarescore.analysis.stability import USUAL_BINS, Drift, measure_drift
from rarescore.errors import InputError, option, quoted
from rarescore.inputs.admission import admit
from rarescore.inputs.grades import score_for
from rarescore.options import check_choice
from rarescore.results.finding import Finding, worded
from rarescore.results.keywords import Bins, Column, Data, Direction, Missing, Order
from rarescore.results.result import Result
from rarescore.results.table import Table
from rarescore.tally.binning import checked_bins
from rarescore.uncertainty.interval import Interval

if TYPE_CHECKING:
    from rarescore.report.report import Outline


def stability(
    reference: Column | Data,
    current: Column | Data,
    *,
    data: Data | None = None,
    score: str | None = None,
    features: Sequence[str] | Mapping[str, tuple[Column, Column]] | None = None,
    categorical: Sequence[str] = (),
    bins: Bins = USUAL_BINS,
    threshold: float | str | None = None,
    direction: Direction = "higher",
    order: Order | None = None,
    sample_weight: str | tuple[Column, Column] | None = None,
    cluster: str | tuple[Column, Column] | None = None,
    count: str | tuple[Column, Column] | None = None,
    missing: Missing = "error",
) -> Stability:
    """Measure how far the scores have drifted. No labels are needed.

    Args:
        reference: The earlier scores: an array, a column of `data` or, with `score`, a file or
            frame.
        current: The later scores, in the same form.
        data: One table that has both columns.
        score: The column of scores in two tables.
        features: Further columns of both tables, or a dict of (reference, current) tuples. They may
            hold numbers, categories or dates, and their missing values are a bin.
        categorical: The features whose numbers are codes, and have no order.
        bins: How many quantiles of the reference make the bins, unless the scores are grades. Or
            the scores' edges, each of which closes a bin; features then get 10 quantiles.
        threshold: A threshold whose share of flagged rows is watched too.
        direction: "lower" if that threshold flags the scores at or below it.
        order: For scores that are grades, all of them, lowest score first.
        sample_weight: A column of both tables, or a (reference, current) tuple.
        cluster: What rows that are not independent share, in either of those forms.
        count: How many identical rows each row stands for, likewise.
        missing: "drop" to leave out rows with a missing value instead of raising.

    Returns:
        The population stability index, with its bins.

    Raises:
        InputError: A score is missing, or a sample has no weight.

    Examples:
        >>> round(stability([0] * 50 + [1] * 950, [0] * 400 + [1] * 600).psi, 3)
        0.889
    """
    if data is not None and score is not None:
        raise InputError("Give data= for two columns of one table, or score= for two tables.")
    cuts, columns = checked_bins(bins), _features(features, has_tables=score is not None)
    codes = [categorical] if isinstance(categorical, str) else list(categorical)
    if strays := [name for name in codes if not columns or name not in columns[0]]:
        raise InputError(f"{quoted(strays[0])} is not a feature. Add it to {option('features')}.")
    check_choice("direction", direction, ("higher", "lower"))
    first, second = (
        admit(
            None,
            [scores if score is None else score],
            data=data if score is None else scores,
            direction="lower",
            orders=[order],
            sample_weight=_own(sample_weight, place),
            cluster=_own(cluster, place),
            count=_own(count, place),
            missing=missing,
            labelled=False,
        )
        for place, scores in enumerate([reference, current])
    )
    grades, others = (own.provenance.grades.get(own.samples[0].score) for own in (first, second))
    if grades != others:
        raise InputError(f"The two samples have different grades. List all with {option('order')}.")
    edge = score_for(threshold, grades)
    if edge is not None and not _is_number(edge):
        raise InputError(f"The threshold is {quoted(threshold)}; give a number.")
    return Stability(measure_drift(first, second, cuts, edge, direction, columns, codes))


def _features(features: Any, *, has_tables: bool) -> list[dict[Any, Any]]:
    """Each sample's columns by title, or nothing."""
    if features is None or not len(features):
        return []
    if isinstance(features, Mapping):
        if all(isinstance(own, tuple) and len(own) == 2 for own in features.values()):
            return [{title: own[place] for title, own in features.items()} for place in (0, 1)]
    elif has_tables:
        names = [features] if isinstance(features, str) else list(features)
        if all(isinstance(name, str) for name in names):
            return [dict(zip(names, names, strict=True))] * 2
    raise InputError(
        "features= takes the names of columns in two tables, which need score= too, or a dict "
        "with a (reference, current) tuple for each feature."
    )


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and value == value


def _own(column: Any, place: int) -> Any:
    if isinstance(column, tuple) and len(column) == 2:
        return column[place]
    if column is not None and not isinstance(column, str):
        raise InputError(
            "Give weights, clusters or counts as a column name, or a (reference, current) tuple."
        )
    return column


class Stability(Result[Drift]):
    """How far the current scores have moved from the reference, from `stability`.

    Examples:
        >>> drift = rs.stability([0] * 50 + [1] * 950, [0] * 400 + [1] * 600)
        >>> drift.shift
        'large'
    """

    @property
    def psi(self) -> float:
        """The population stability index."""
        return self.analysis.psi

    @property
    def shift(self) -> Literal["small", "moderate", "large", "unclear"]:
        """Under 0.1, under 0.25, or over; "unclear" where noise alone could reach past 0.1."""
        return self.analysis.shift

    @property
    def table(self) -> Table:
        """A row a bin, which holds the scores above `lower`, up to and including `upper`."""
        return Table.of_rows(self.analysis.bins)

    @property
    def tails(self) -> Table:
        """The shares beyond the reference's outer 1% and 0.1%, and beyond any threshold."""
        return Table.of_rows(self.analysis.tails)

    @property
    def features(self) -> Table:
        """A row a feature, the furthest moved first: its `psi`, `p_adjusted` and `shift`.

        The chance that any unchanged feature is called "moderate" or "large" is at most 5%.
        """
        return Table.of_rows(self.analysis.features.shifts)

    @property
    def feature_bins(self) -> Table:
        """A row for each bin of each feature. The `bin` of the missing values is None."""
        return Table.of_rows(self.analysis.features.every_bin)

    @property
    def n_dropped(self) -> int:
        """The rows of both samples left out under `missing="drop"`."""
        return self.analysis.n_dropped

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What a reader should know about the shift."""
        return worded(self.analysis.findings)

    def interval(self, figure: Literal["psi"] = "psi", *, level: float = 0.95) -> Interval:
        """The interval of the index. Noise alone does not lift its lower limit.

        Args:
            figure: Always "psi".
            level: The confidence of the interval.

        Returns:
            The estimate and its limits.

        Examples:
            >>> round(drift.interval().low, 1)
            0.7
        """
        if figure != "psi":
            raise InputError(f'Stability has no figure {quoted(figure)}; its one figure is "psi".')
        return self.analysis.interval(level)

    def outline(self) -> Outline:
        """What this result can show."""
        from rarescore.report.stability_outline import stability_outline

        return stability_outline(self.analysis)
