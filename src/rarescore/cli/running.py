"""What surrounds every command: its exit status, Ctrl-C, and progress on a terminal."""

from __future__ import annotations

import atexit
import gc
import io
import os
import re
import signal
import sys
import threading
import time
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from typing import Any, NoReturn

import click

from rarescore import runtime
from rarescore.cli.help import GroupedHelp
from rarescore.errors import InputError
from rarescore.render.saving import discard_drafts

UNMET, BAD_INPUT, SYSTEM_FAILURE, BUG, INTERRUPTED, CLOSED_PIPE = 1, 2, 3, 4, 130, 141
# Click and Rich answer a closed pipe by exiting with 1 themselves.
PRINTING_FAILURES = (OSError, SystemExit)
_OBJECTS_BETWEEN_COLLECTIONS = 10_000
_QUIET_SECONDS = 1.0
_REDRAW_SECONDS = 0.1


class Command(GroupedHelp):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Refuse a second value for an option that holds one, where Click would keep the last."""
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            is_switch = getattr(option, "is_flag", False) and not option.secondary_opts
            if times > 1 and not (option.multiple or is_switch or ctx.resilient_parsing):
                name = " or ".join(option.opts + option.secondary_opts)
                ctx.fail(f"{name} is given {times} times, but takes one value. Give it once.")
        return super().parse_args(ctx, args)


class Commands(click.Group):
    """Python and Click exit with 1 for any failure. Here that status is an unmet requirement."""

    def main(self, *args: Any, **keywords: Any) -> NoReturn:
        with _exiting_on_interrupt(), _seldom_collecting():
            status = copy_context().run(self._status, *args, **keywords)
            for stream in filter(None, (sys.stdout, sys.stderr)):
                try:
                    stream.flush()
                except OSError:  # Python would try again on its way out, and change the status
                    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        sys.exit(status)

    def _status(self, *args: Any, **keywords: Any) -> int:
        # On Windows Click would expand even a quoted glob, which is ours to read as one table.
        keywords |= {"standalone_mode": False, "windows_expand_args": False}
        runtime.on_command_line.set(True)
        if isinstance(sys.stdout, io.TextIOWrapper):  # names that the terminal cannot show
            sys.stdout.reconfigure(errors="backslashreplace")
        if sys.stderr and sys.stderr.isatty():
            runtime.progress.set(_ProgressLine())
        try:
            with warnings.catch_warnings():  # a command shows them as notes, in its language
                return super().main(*args, **keywords) or 0
        except SystemExit as stop:
            return CLOSED_PIPE if stop.code else 0
        except click.Abort as error:  # how Click passes on a KeyboardInterrupt or an EOFError
            return _explain(error.__cause__ or error)
        except BaseException as error:  # a panic in a Rust library is no Exception
            return _explain(error)


def _explain(error: BaseException) -> int:
    """Say what went wrong, and give its exit status."""
    match error:
        case click.ClickException():
            error.show(shown := io.StringIO())
            # It repeats what was typed, and an address may hold credentials.
            note(re.sub(r"(?<=://)\S+", "...", shown.getvalue()).rstrip())
            return BAD_INPUT
        case InputError():
            note(f"Error: {error}")
            return BAD_INPUT
        case MemoryError():
            note("Error: There is not enough memory.")
            return SYSTEM_FAILURE
        case OSError():
            note(f"Error: Reading or writing failed: {error}.")
            return SYSTEM_FAILURE
        case KeyboardInterrupt():
            return INTERRUPTED
    import traceback

    note("".join(traceback.format_exception(error)) + "This is a bug in rarescore.")
    return BUG


@contextmanager
def _exiting_on_interrupt() -> Iterator[None]:
    """Exit from the handler itself, because a KeyboardInterrupt can be lost.

    Python drops one that is raised in a finalizer or a C callback, and imports run many of those.
    """

    def stop(*_: object) -> NoReturn:
        discard_drafts()
        with suppress(OSError):
            os.write(2, b"\nInterrupted.\n")
        os._exit(INTERRUPTED)

    usual = signal.getsignal(signal.SIGINT)
    is_ours = usual is signal.default_int_handler and (
        threading.current_thread() is threading.main_thread()
    )
    if is_ours:
        signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        if is_ours:
            signal.signal(signal.SIGINT, usual)


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """Most of a command's objects are modules, so looking for garbage among them only costs time.

    That is a sixth of a short run: part during the imports, and part as Python shuts down.
    """
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, *usual[1:])
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def note(message: str) -> None:
    with suppress(OSError):  # the work and its status matter more than a note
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
