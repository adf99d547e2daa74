"""The message catalogue: one file a language under messages/, all with the same keys."""

from __future__ import annotations

import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any

from rarescore.errors import InputError, option, quoted
from rarescore.output.formats import spell

LANGUAGES = ("en", "zh-TW", "zh-CN")


class _Filler(Formatter):
    """A placeholder names its style: `{ks:figure}`, `{model:name}`, or `{rows:row|rows}`."""

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec == "name":
            return quoted(str(value))
        if "|" in format_spec:
            return format_spec.split("|")[value != 1]
        return spell(value, format_spec)


class Words:
    """One language's messages. Call it with a key, such as "column.recall", and the values."""

    def __init__(self, lang: str) -> None:
        self.lang = lang
        text = (Path(__file__).parent / "messages" / f"{lang}.toml").read_text(encoding="utf-8")
        self.messages: dict[str, str] = {
            f"{group}.{key}": message
            for group, messages in tomllib.loads(text).items()
            for key, message in messages.items()
        }

    def __call__(self, key: str, /, **values: Any) -> str:
        return _Filler().vformat(self.messages[key], (), values)

    def __contains__(self, key: str) -> bool:
        return key in self.messages

    def listing(self, items: Iterable[str]) -> str:
        """Join as "a, b and c"."""
        *others, last = items
        return self("join.comma").join(others) + self("join.and") + last if others else last

    def paragraph(self, sentences: Iterable[str]) -> str:
        return self("join.sentences").join(sentences)


_load = cache(Words)


def words_in(lang: str) -> Words:
    """The messages of a language, named in any letter case, with a hyphen or an underscore."""
    for known in LANGUAGES:
        if known.lower() == str(lang).lower().replace("_", "-"):
            return _load(known)
    choices = ", ".join(option("lang", known) for known in LANGUAGES)
    raise InputError(f"There are no messages in the language {quoted(lang)}. Use one of {choices}.")
