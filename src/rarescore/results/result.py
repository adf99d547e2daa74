"""What every result can do: stay unchanged, print, draw and save itself."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, NoReturn, TypeVar, Unpack

from rarescore.analysis.model import Model
from rarescore.errors import InputError, quoted
from rarescore.inputs.source import listed
from rarescore.report.fields import field_named
from rarescore.results.keywords import Contents, FieldName, Language

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from rarescore.report.report import Outline, Report, Section

Analysis = TypeVar("Analysis")
Member = TypeVar("Member")


class Immutable:
    """Cached properties still work, as they write to the instance's dict."""

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"Results cannot be changed, so {name} cannot be set.")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"Results cannot be changed, so {name} cannot be deleted.")


class Result(Immutable, ABC, Generic[Analysis]):
    """`analysis` and `outline` are for the package's own use, and may change in any release.

    Reports and renderers are imported when first used, so that a bare metric never pays for them.
    """

    analysis: Analysis

    def __init__(self, analysis: Analysis) -> None:
        vars(self)["analysis"] = analysis

    @abstractmethod
    def outline(self, *args: Any, **contents: Any) -> Outline:
        """What this result can show."""

    @property
    def verdict(self) -> str:
        """The outcome in words, with anything that has gone wrong first."""
        from rarescore.report.language import Words

        return Words("en").paragraph(self._summary().verdict)

    def metrics(self, prefix: str = "") -> dict[str, float]:
        """The figures as flat floats, for MLflow's `log_metrics` or a `compute_metrics` function.

        The limits of `x` are `x_low` and `x_high`. The figures of a model, segment or class start
        with its name, in which anything but letters, digits and hyphens becomes an underscore.

        Args:
            prefix: What every key starts with, such as `"val_"`.

        Returns:
            Each figure by name. One that is undefined is NaN.

        Examples:
            >>> round(ev.metrics("val_")["val_roc_auc"], 3)
            0.833
        """
        from rarescore.render.metrics import flat_metrics

        return flat_metrics(self._measured(), prefix)

    def to_dict(
        self, *, lang: Language = "en", field: FieldName | None = None, **contents: Unpack[Contents]
    ) -> dict[str, Any]:
        """The document that `--json` prints, as plain values.

        Args:
            lang: The language of the verdict and the findings' messages.
            field: "credit" or "clinical", for that trade's words, leading figures and order.
            **contents: For an evaluation: `threshold` (a number or a point, which then leads), `by`
                (a column or segments), `partial_auc` (an FPR), `against` (stated values by metric),
                `reference` (a segment), `grade` (a column to calibrate by), `value` and `case`
                (columns), `review` (a looser threshold, for a review band), and `gains`,
                `strategy`, `calibration` and `net_benefit` (True, or that method's argument). A
                point takes the same but `threshold`, and a comparison takes the keywords of
                `Evaluation.choose`, `calibration`, and the `threshold`, `margin` and `approval` of
                `compare`.

        Returns:
            The document, which `json.dumps` can write as strict JSON.

        Raises:
            InputError: The language is unknown, or a section's setting is not valid.

        Examples:
            >>> ev.to_dict(gains=2)["gains"][0]["positives"]
            2
        """
        from rarescore.render.json import document
        from rarescore.report.language import Words

        words = Words(lang, field_named(field))
        return document(self._summary(field, **contents), words)

    def to_markdown(
        self, *, lang: Language = "en", field: FieldName | None = None, **contents: Unpack[Contents]
    ) -> str:
        """The summary as Markdown for a pull request.

        Args:
            lang: The report's language.
            field: "credit" or "clinical", for that trade's words.
            **contents: What the report holds, as in `to_dict`.

        Returns:
            GitHub-flavoured Markdown.

        Examples:
            >>> ev.to_markdown().splitlines()[0]
            '## Model evaluation'
        """
        from rarescore.render.markdown import render

        return render(self._summary(field, **contents), lang).decode()

    def methods(
        self, *, lang: Language = "en", field: FieldName | None = None, **contents: Unpack[Contents]
    ) -> str:
        """What was done, as a paragraph for a paper.

        Args:
            lang: The report's language.
            field: "credit" or "clinical", for that trade's words.
            **contents: What the report holds, as in `to_dict`.

        Returns:
            The paragraph. It cannot know the study's design, so add that.

        Examples:
            >>> ev.methods(field="clinical")[:55]
            'The analysis included 5 observations, 2 (40.0%) of them'
        """
        from rarescore.report.writer import Writer

        write = Writer(lang, field_named(field))
        return self._summary(field, **contents).paper(write)

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        lang: Language = "en",
        field: FieldName | None = None,
        log_fpr: bool = False,
        **contents: Unpack[Contents],
    ) -> None:
        """Write a report, whole or not at all.

        Args:
            path: Its ending is the format: .html, .xlsx, .md, .json, .png, .svg, .pdf or .tiff.
            lang: The report's language.
            field: "credit" or "clinical", for that trade's words.
            log_fpr: Whether ROC charts get a logarithmic FPR axis.
            **contents: What the report holds, as in `to_dict`.

        Raises:
            InputError: The path is an input file, has another ending, or cannot be written.

        Examples:
            >>> ev.save("report.xlsx", lang="zh-TW", threshold=0.35)
        """
        from rarescore.render.saving import check_target, format_of, save
        from rarescore.report.report import Scope

        own, outline = field_named(field), self.outline(**contents)
        target = check_target(path, outline.inputs)
        save(outline.report(Scope[format_of(target).scope]).in_field(own), target, lang, log_fpr)

    def plot(
        self,
        kind: str | None = None,
        *,
        ax: Axes | None = None,
        label: str | None = None,
        lang: Language = "en",
        field: FieldName | None = None,
        log_fpr: bool = False,
        **contents: Unpack[Contents],
    ) -> Any:
        """Draw with matplotlib.

        Args:
            kind: One chart, such as "roc" or "pr"; by default, the main ones in one figure.
            ax: The axes to draw on. Calls that share them overlay.
            label: This result's name in the legend, or above the figure.
            lang: The report's language.
            field: "credit" or "clinical", for that trade's words.
            log_fpr: Whether ROC charts get a logarithmic FPR axis.
            **contents: What the report holds, as in `to_dict`.

        Returns:
            The chart's axes or, without `kind`, the figure.

        Raises:
            InputError: This result has no such chart. The message lists those that it has.

        Examples:
            >>> ev.plot("pr").get_xlabel()
            'Recall'
        """
        from rarescore.render.plots import pyplot
        from rarescore.report.report import Scope
        from rarescore.report.writer import Writer

        own, outline = field_named(field), self.outline(**contents)
        if kind is None and ax is None:
            return pyplot.overview(outline.report(Scope.FIGURE).in_field(own), label, lang, log_fpr)
        if kind is None or kind not in outline.plots:
            kinds = ", ".join(outline.plots)
            raise InputError(f"There is no plot {quoted(kind)}. Choose from {kinds}.")
        return pyplot.draw(outline.plots[kind](), ax, label, Writer(lang, own, log_fpr=log_fpr))

    def _summary(self, field: str | None = None, **contents: Any) -> Report:
        from rarescore.report.report import Scope

        return self.outline(**contents).report(Scope.SUMMARY).in_field(field_named(field))

    def _measured(self) -> Sequence[Section]:
        return self._summary().sections

    def __repr__(self) -> str:
        from rarescore.render.terminal import summary_text

        return summary_text(self._summary())

    def _repr_html_(self) -> str:
        from rarescore.render.notebook import summary_html

        return summary_html(self._summary())


class UnknownNameError(InputError, KeyError):
    """Also a KeyError, so that `in` and `get` work as on any mapping."""

    def __str__(self) -> str:
        return str(self.args[0])


def name_among(name: Hashable, names: Collection[Any]) -> Any:
    """The name as it stands among them: a text file has "2026" where a frame has 2026."""
    if name in names:
        return name
    for own in names:
        if str(own) == str(name):
            return own
    raise UnknownNameError(f"There is no {quoted(name)} among {listed(list(names))}.")


class ResultByName(Result[Analysis], Mapping[Any, Member]):
    """A result that maps the names of its analysis's `models` to their evaluations."""

    _members: dict[Any, Member]

    def __init__(self, analysis: Any, evaluation: Callable[[Model], Member]) -> None:
        members = {name: evaluation(model) for name, model in analysis.models.items()}
        vars(self).update(analysis=analysis, _members=members)

    def __getitem__(self, name: Hashable) -> Member:
        return self._members[name_among(name, self._members)]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)
