"""The message catalogue: a folder for each topic under messages/, with a file a language."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any

from rarescore.analysis.statements import Finding, Statement
from rarescore.errors import InputError, option, quoted
from rarescore.report.fields import GENERAL, Field
from rarescore.report.formats import LONGEST_TEXT, formatted, printable
from rarescore.report.glossary import in_own_words

LANGUAGES = ("en", "zh-TW", "zh-CN")
# Chinese sets Latin words off with spaces, but not its own, and a placeholder may hold either. A
# null marks each end of a nested statement; users' text has none, as it is made printable.
_NEEDLESS_SPACE = re.compile(r"(?<=[一-鿿]) \0(?=[一-鿿])|(?<=[一-鿿])\0 (?=[一-鿿])|\0")


class Words(Formatter):
    """One language's messages. Call it with a key, such as "column.recall", and the values.

    A placeholder names its style: `{ks:figure}`, `{model:name}`, or `{rows:row|rows}`, and
    `{side:in word}` looks the value up in that group. A list is joined as "a, b and c". The
    language may be in any letter case, with a hyphen or an underscore.
    """

    def __init__(self, lang: str, field: Field = GENERAL) -> None:
        known = {name.lower(): name for name in LANGUAGES}.get(str(lang).lower().replace("_", "-"))
        if known is None:
            choices = ", ".join(option("lang", name) for name in LANGUAGES)
            raise InputError(
                f"There are no messages in the language {quoted(lang)}. Use one of {choices}."
            )
        self.lang, self.field, self.messages = known, field, _catalogue(known, field.name)

    def __call__(self, key: str, /, **values: Any) -> str:
        return _NEEDLESS_SPACE.sub("", self.vformat(self.messages[key], (), values))

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, list):
            *others, last = (self.format_field(item, format_spec) for item in value)
            return self("join.comma").join(others) + self("join.and") + last if others else last
        if isinstance(value, Statement):
            return f"\0{self.statement(value)}\0"
        if "|" in format_spec:
            return format_spec.split("|")[bool(value != 1)]
        if format_spec == "other_direction":
            return option("direction", "lower" if value == "higher" else "higher")
        if format_spec == "name":
            return self("join.quoted", text=printable(value, LONGEST_TEXT))
        if format_spec.startswith("in "):
            return self(f"{format_spec[3:]}.{value}")
        return formatted(value, format_spec)

    def statement(self, statement: Statement) -> str:
        return self(statement.code, **statement.values)

    def paragraph(self, statements: Iterable[Statement]) -> str:
        return self("join.sentences").join(filter(None, map(self.statement, statements)))

    def finding(self, finding: Finding) -> str:
        return self(f"finding.{finding.code}_{finding.variant}".rstrip("_"), **finding.values)

    def method(self, code: str) -> str:
        """In words, the method that an interval or a test names."""
        text = self(f"method_name.{code.removesuffix('-chosen')}")
        return self("method.chosen", method=text) if code.endswith("-chosen") else text

    def name(self, name: object) -> str:
        return self.statement(name) if isinstance(name, Statement) else printable(name)

    def named(self, name: object, text: str) -> str:
        return text if name is None else self("join.label", label=self.name(name), text=text)

    def qualified(self, text: str, qualifier: str | None) -> str:
        return self("join.qualified", text=text, qualifier=qualifier) if qualifier else text


@cache
def _catalogue(lang: str, field: str | None) -> dict[str, str]:
    if field is None:
        return _messages(f"messages/*/{lang}.toml")
    return in_own_words(_catalogue(lang, None), _messages(f"glossaries/{field}/{lang}.toml"))


def _messages(files: str) -> dict[str, str]:
    return {
        f"{group}.{key}": message
        for file in sorted(Path(__file__).parent.glob(files))
        for group, messages in tomllib.loads(file.read_text(encoding="utf-8")).items()
        for key, message in messages.items()
    }
