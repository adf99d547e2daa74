"""What every result can do: stay unchanged, print, draw and save itself."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from rarescore.errors import InputError, quoted

if TYPE_CHECKING:
    from rarescore.output.views import Document, Report


class Immutable:
    """Cached properties still work, as they write to the instance's dict."""

    def _set(self, **attributes: Any) -> None:
        self.__dict__.update(attributes)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"Results cannot be changed, so {name} cannot be set.")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"Results cannot be changed, so {name} cannot be deleted.")


class Result(Immutable, ABC):
    @abstractmethod
    def to_dict(self, *, lang: str = "en") -> Document:
        """The document that `--json` prints."""

    @abstractmethod
    def _report(self, *, lang: str = "en", full: bool = True, **contents: Any) -> Report:
        """What a figure needs and, if `full`, the further sections of a page or workbook."""

    @abstractmethod
    def _charts(self, **contents: Any) -> Mapping[str, Callable[[], list[Any]]]:
        """For each kind of plot, a function that gives the items to overlay."""

    @property
    @abstractmethod
    def _inputs(self) -> tuple[Path, ...]: ...

    def plot(
        self,
        kind: str | None = None,
        *,
        ax: Any = None,
        label: str | None = None,
        lang: str = "en",
        log_fpr: bool = False,
        **contents: Any,
    ) -> Any:
        """Draw one chart and return its axes, or with no `kind`, the overview figure.

        Calls that share `ax` overlay, and `label` names this one in the legend.
        """
        from rarescore.output import plots

        if kind is None and ax is None:
            report = self._report(lang=lang, full=False, **contents)
            return plots.overview(report, lang=lang, log_fpr=log_fpr)
        charts = self._charts(**contents)
        if kind is None or kind not in charts:
            raise InputError(f"There is no plot {quoted(kind)}. Choose from {', '.join(charts)}.")
        items = charts[kind]()
        if label is not None and len(items) == 1:
            items = [named(items[0], label)]
        return plots.draw(kind, items, ax=ax, lang=lang, log_fpr=log_fpr)

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        lang: str = "en",
        log_fpr: bool = False,
        **contents: Any,
    ) -> None:
        """Write .html, .xlsx, .json, .png, .svg or .pdf. Other keywords are those of `to_dict`."""
        from rarescore.output.saving import check_target, save
        from rarescore.output.views import Report

        target = check_target(path, self._inputs)
        suffix = Path(path).suffix.lower()
        if suffix == ".json":
            report = Report(self.to_dict(lang=lang, **contents), inputs=self._inputs)
        else:
            report = self._report(lang=lang, full=suffix in (".html", ".xlsx"), **contents)
        save(report, target, lang=lang, log_fpr=log_fpr)

    def __repr__(self) -> str:
        from rarescore.output.terminal import summary_text

        return summary_text(self.to_dict(), "en")

    def _repr_html_(self) -> str:
        from rarescore.output.notebook import summary_html

        return summary_html(self.to_dict(), "en")


def named(item: Any, name: str) -> Any:
    import dataclasses

    if isinstance(item, tuple):
        return name, item[1]
    return item if isinstance(item, dict) else dataclasses.replace(item, name=name)
