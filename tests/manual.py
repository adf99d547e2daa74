"""Run a page of the manual as its reader would, and set what it shows beside what it prints.

Python and console blocks run in the page's order, in one folder. In a console block, the lines
after a `$` command are its output. A text block right after a Python block is that block's output.
A line of `...` stands for lines left out. A command must exit with 0, unless `$ echo $?` follows.
"""

import io
import os
import re
import shlex
from contextlib import redirect_stdout
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import partial
from itertools import combinations, groupby
from pathlib import Path

from click.testing import CliRunner

from rarescore.cli import main

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
WIDTH = 88
GAP, STATUS = "...", "echo $?"
_BODY = r"(?:(?!```).*\n)*"
BLOCK = re.compile(
    rf"^```python\n(?P<code>{_BODY})```\n(?:\n*```text\n(?P<shown>{_BODY})```)?"
    rf"|^```console\n(?P<session>{_BODY})```",
    re.M,
)
_COMMAND = re.compile(r"^\$ (?P<typed>(?:.*\\\n)*.*)\n(?P<shown>(?:(?!\$ ).*\n)*)", re.M)


@dataclass(frozen=True)
class Output:
    """What a page shows at `span` of its text, and what was really printed."""

    span: tuple[int, int]
    shown: list[str]
    printed: list[str]

    @property
    def is_current(self):
        pattern = "".join(r"(?:.*\n)*" if s == GAP else re.escape(s + "\n") for s in self.shown)
        return self.shown != [GAP] and bool(re.fullmatch(pattern, _text(self.printed)))

    def refreshed(self):
        """All that was printed or, if there were gaps, the paragraphs most like those shown."""
        if self.is_current:
            return self.shown
        parts = [" ".join(part).split() for gap, part in groupby(self.shown, GAP.__eq__) if not gap]
        if GAP not in self.shown or not parts:
            return self.printed
        paragraphs = [each.strip("\n") for each in _text(self.printed).split("\n\n")]

        def likeness(words, span):
            found = " ".join(paragraphs[slice(*span)]).split()
            return SequenceMatcher(None, words, found, autojunk=False).ratio()

        spans = list(combinations(range(len(paragraphs) + 1), 2))
        kept = {place for w in parts for place in range(*max(spans, key=partial(likeness, w)))}
        runs = groupby(range(len(paragraphs)), kept.__contains__)
        return _lines(
            "\n".join("\n\n".join(paragraphs[i] for i in run) if on else GAP for on, run in runs)
        )


def outputs(text):
    """Run a page's examples in the current folder."""
    names = {}
    for block in BLOCK.finditer(text):
        if block["session"] is not None:
            yield from _session(text, *block.span("session"))
            continue
        line = text.count("\n", 0, block.start("code"))
        with redirect_stdout(io.StringIO()) as printed:
            exec(compile("\n" * line + block["code"], "<page>", "exec"), names)
        if block["shown"] is not None:
            yield Output(block.span("shown"), _lines(block["shown"]), _lines(printed.getvalue()))


def refreshed(text, found):
    for output in reversed(found):
        start, stop = output.span
        text = text[:start] + _text(output.refreshed()) + text[stop:]
    return text


def _session(text, start, stop):
    commands, status = list(_COMMAND.finditer(text, start, stop)), None
    for command, following in zip(commands, [*commands[1:], None], strict=True):
        typed = command["typed"].replace("\\\n", "")
        if typed == STATUS:
            # No refresh may change a status, since the page's words depend on it.
            assert command["shown"].strip() == str(status), f"The exit status was {status}."
            continue
        status, printed = _run(shlex.split(typed))
        assert status == 0 or (following and following["typed"] == STATUS), f"{typed}\n{printed}"
        if command["shown"].strip():
            yield Output(command.span("shown"), _lines(command["shown"]), _lines(printed))


def _run(words):
    match words:
        case ["rarescore", *arguments]:
            result = CliRunner().invoke(main, arguments, prog_name="rarescore")
            return result.exit_code, result.output
        case ["cd", folder]:
            os.chdir(folder)
            return 0, ""
        case ["cat", name]:
            return 0, Path(name).read_text(encoding="utf-8")
        case ["head", "-n", count, name]:
            return 0, _text(_lines(Path(name).read_text(encoding="utf-8"))[: int(count)])
    raise AssertionError(f"{shlex.join(words)} cannot be checked. Put it in an sh block.")


def _lines(text):
    return [line.rstrip() for line in text.strip("\n").splitlines()]


def _text(lines):
    return "".join(line + "\n" for line in lines)
