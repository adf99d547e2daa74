"""What comparisons, segments and many-class results share: evaluations by name."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from rarescore.errors import InputError, quoted
from rarescore.inputs.source import listed
from rarescore.results.evaluation import Evaluation
from rarescore.results.intervals import RANKED_ON
from rarescore.results.result import Result, named
from rarescore.uncertainty.interval import Interval

if TYPE_CHECKING:
    from rarescore.output.views import ModelViews

# More curves than this on one chart cannot be told apart.
MOST_DRAWN = 8
_OVERLAID = ("roc", "pr", "ks", "gains", "lift", "calibration", "net_benefit")


class UnknownNameError(InputError, KeyError):
    """Also a KeyError, so that `in` and `get` work as on any mapping."""

    def __str__(self) -> str:
        return str(self.args[0])


class Several(Result, Mapping[Any, Evaluation]):
    _members: Mapping[Any, Evaluation]

    def __getitem__(self, name: Any) -> Evaluation:
        if name in self._members:
            return self._members[name]
        for own, member in self._members.items():
            if str(own) == str(name):  # a text file has "2026" where a frame has 2026
                return member
        raise UnknownNameError(f"There is no {quoted(name)} among {listed(list(self._members))}.")

    def __iter__(self) -> Iterator[Any]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def _drawn(self) -> list[Any]:
        """The names whose curves are drawn: those with the most positives, in their own order."""
        largest = sorted(self, key=lambda name: -self[name].n_positive)[:MOST_DRAWN]
        return [name for name in self if name in largest]

    def _views(self, threshold: Any = None) -> list[ModelViews]:
        from rarescore.results.charts import model_views
        from rarescore.results.contents import Contents

        return [
            model_views(Contents(self[name], threshold).lead, str(name)) for name in self._drawn()
        ]

    def _charts(self, **contents: Any) -> Mapping[str, Callable[[], list[Any]]]:
        def overlaid(kind: str) -> list[Any]:
            charts = {str(name): self[name]._charts(**contents)[kind] for name in self._drawn()}
            return [named(items()[0], name) for name, items in charts.items()]

        return {kind: partial(overlaid, kind) for kind in _OVERLAID}


def ranked_figures(ev: Evaluation) -> dict[str, Interval]:
    return {name: ev.interval(name) for name in RANKED_ON}
