"""What surrounds every command: its exit status, and progress on a terminal."""

from __future__ import annotations

import io
import sys
import time
import warnings
from contextvars import copy_context
from typing import Any

import click

from rarescore import runtime
from rarescore.errors import InputError

UNMET, BAD_INPUT, INTERRUPTED = 1, 2, 130
_QUIET_SECONDS = 1.0
_REDRAW_SECONDS = 0.1


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        return copy_context().run(self._invoke, ctx)

    def _invoke(self, ctx: click.Context) -> Any:
        runtime.on_command_line.set(True)
        if isinstance(sys.stdout, io.TextIOWrapper):  # names that the terminal cannot show
            sys.stdout.reconfigure(errors="backslashreplace")
        if sys.stderr.isatty():
            runtime.progress.set(_ProgressLine())
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: note(f"Note: {message}")
                return super().invoke(ctx)
        except InputError as error:
            note(f"Error: {error}")
            ctx.exit(BAD_INPUT)
        except KeyboardInterrupt:  # click's own status for this, 1, is an unmet requirement here
            note("Interrupted.")
            ctx.exit(INTERRUPTED)


def note(message: str) -> None:
    clear_progress()
    click.echo(message, err=True)


def clear_progress() -> None:
    if isinstance(line := runtime.progress.get(), _ProgressLine):
        line.show("")


class _ProgressLine:
    """One line on standard error, which appears only once the work has proved slow."""

    def __init__(self) -> None:
        self._due, self._width = time.monotonic() + _QUIET_SECONDS, 0

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + _REDRAW_SECONDS
            self.show(f"{stage} {done:,}" + (f" of {total:,} rows" if total else " rows"))

    def show(self, text: str) -> None:
        if text or self._width:
            click.echo(f"\r{text:{self._width}}\r", err=True, nl=False)
        self._width = len(text)
