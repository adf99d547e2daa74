"""Print a result, write its files, and hold it to the requirements."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from rarescore.analysis.requirements import Requirement
from rarescore.cli.running import PRINTING_FAILURES, UNMET, clear_progress, note
from rarescore.errors import InputError
from rarescore.render.saving import check_target, format_of, save
from rarescore.report.language import Words

_MOST_UNMET_NOTED = 20

require_each_option = click.option(
    "--require-each",
    multiple=True,
    metavar="RULE",
    help='As --require, for every segment, class or feature. "recall.high>=0.5" spares those too '
    "small to judge. Repeatable.",
)


class Delivery:
    """Takes its options out of `given` and checks them first, before any long work."""

    def __init__(self, given: dict[str, Any]) -> None:
        self._as_json, self._outputs = given.pop("as_json"), given.pop("outputs")
        self._lang, self._log_fpr = given.pop("lang"), given.pop("log_fpr")
        self._field = given.pop("field")
        self._requirements = [Requirement.parse(text) for text in given.pop("requirements", ())]
        self._requirements += [
            Requirement.parse(text, is_for_each=True) for text in given.pop("require_each", ())
        ]
        words = self._words = Words(self._lang)
        warnings.showwarning = lambda text, *_, **__: note(words("command.note", text=text))
        if self._log_fpr and all(
            Path(output).suffix.lower() in (".json", ".xlsx", ".md") for output in self._outputs
        ):
            raise InputError("--log-fpr goes with -o and a .html, .png, .svg or .pdf file.")

    @property
    def needs_calibration(self) -> bool:
        from rarescore.measures.calibration import CALIBRATION  # NumPy would slow --help
        from rarescore.measures.isotonic import BrierParts

        names = {*CALIBRATION, *BrierParts._fields}
        return any(requirement.metric in names for requirement in self._requirements)

    def protect(self, inputs: Sequence[Path]) -> None:
        for output in self._outputs:
            check_target(output, inputs)

    def deliver(self, result: Any, **contents: Any) -> None:
        """One report serves every output."""
        from rarescore.report.fields import field_named
        from rarescore.report.report import Scope
        from rarescore.report.sections.requirements import held_to

        scope = max((Scope[format_of(path).scope] for path in self._outputs), default=Scope.SUMMARY)
        report = result.outline(**contents).report(scope).in_field(field_named(self._field))
        report, judged = held_to(report, self._requirements)
        for output in self._outputs:
            save(report, output, self._lang, self._log_fpr)
        unmet = [each for each in judged if not each.outcome.met]
        try:
            self._print(report)
        except PRINTING_FAILURES:
            if not unmet:  # a closed pipe must not hide a failed gate
                raise
        for output in self._outputs:
            note(self._words("command.wrote", file=click.format_filename(output)))
        for each in unmet[:_MOST_UNMET_NOTED]:
            value = each.outcome.value
            shown = f"{value:.7g}" if value == value else self._words("word.undefined")
            note(self._words("command.unmet", requirement=each.subject, value=shown))
        if len(unmet) > _MOST_UNMET_NOTED:
            note(self._words("each.more_unmet", count=len(unmet) - _MOST_UNMET_NOTED))
        if unmet:
            raise click.exceptions.Exit(UNMET)

    def _print(self, report: Any) -> None:
        clear_progress()
        if self._as_json:
            from rarescore.render.json import render

            click.echo(render(report, self._lang), nl=False)
        else:
            from rarescore.render.terminal import print_summary

            print_summary(report, self._lang)
