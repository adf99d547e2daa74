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
from itertools import combinations
from pathlib import Path

from click.testing import CliRunner

from rarescore.cli import main

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
PAGES = [page for page in PAGES if page.exists()]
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
        return bool(re.fullmatch(pattern, _text(self.printed)))

    def refreshed(self):
        """The printed lines that are most like those shown, with gaps where there were gaps."""
        if self.is_current:
            return self.shown
        parts = re.split(rf"^{re.escape(GAP)}\n", _text(self.shown), flags=re.M)
        kept, done = [], 0
        for place, part in enumerate(parts):
            spans = [
                (start, stop)
                for start, stop in combinations(range(done, len(self.printed) + 1), 2)
                if (place > 0 or start == 0)
                and (place < len(parts) - 1 or stop == len(self.printed))
            ]
            if part and spans:
                start, stop = max(spans, key=lambda s: _likeness(part, self.printed[slice(*s)]))
                kept += [GAP] * any(self.printed[done:start]) or self.printed[done:start]
                kept, done = kept + self.printed[start:stop], stop
        return kept + [GAP] * (done < len(self.printed))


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


def _likeness(part, lines):
    return SequenceMatcher(None, part.split(), _text(lines).split(), autojunk=False).ratio(), -len(
        lines
    )


def _lines(text):
    return [line.rstrip() for line in text.strip("\n").splitlines()]


def _text(lines):
    return "".join(line + "\n" for line in lines)
