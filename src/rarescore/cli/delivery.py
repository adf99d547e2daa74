"""Print a result, write its files, and hold it to the requirements."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from rarescore.cli.requirements import Requirement
from rarescore.cli.running import PRINTING_FAILURES, UNMET, clear_progress, note
from rarescore.errors import InputError
from rarescore.output.language import words_in
from rarescore.output.saving import check_target, json_bytes


class Delivery:
    """Takes its options out of `given` and checks them first, before any long work."""

    def __init__(self, given: dict[str, Any]) -> None:
        self._as_json, self._outputs = given.pop("as_json"), given.pop("outputs")
        self._lang, self._log_fpr = given.pop("lang"), given.pop("log_fpr")
        self._requirements = [Requirement.parse(text) for text in given.pop("requirements", ())]
        words_in(self._lang)
        if self._log_fpr and all(
            Path(output).suffix.lower() in (".json", ".xlsx") for output in self._outputs
        ):
            raise InputError("--log-fpr goes with -o and a .html, .png, .svg or .pdf file.")

    @property
    def needs_calibration(self) -> bool:
        return any(requirement.is_on_calibration for requirement in self._requirements)

    def protect(self, inputs: Sequence[Path]) -> None:
        for output in self._outputs:
            check_target(output, inputs)

    def deliver(self, result: Any, **contents: Any) -> None:
        document = result.to_dict(lang=self._lang, **contents)
        outcomes = [outcome for each in self._requirements for outcome in each.outcomes(document)]
        if outcomes:
            document["requirements"] = outcomes
        for output in self._outputs:
            result.save(output, lang=self._lang, log_fpr=self._log_fpr, **contents)
        unmet = [outcome for outcome in outcomes if not outcome["met"]]
        try:
            self._print(document)
        except PRINTING_FAILURES:
            if not unmet:  # a closed pipe must not hide a failed gate
                raise
        for output in self._outputs:
            note(f"Wrote {click.format_filename(output)}")
        for outcome in unmet:
            value = "undefined" if outcome["value"] is None else f"{float(outcome['value']):.7g}"
            note(f"Requirement not met: {outcome['requirement']} (it is {value}).")
        if unmet:
            raise click.exceptions.Exit(UNMET)

    def _print(self, document: dict[str, Any]) -> None:
        clear_progress()
        if self._as_json:
            click.echo(json_bytes(document), nl=False)
        else:
            from rarescore.output.terminal import print_summary

            print_summary(document, self._lang)
