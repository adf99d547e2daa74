"""Guessing the encoding of text that is not UTF-8, and saying where the guess is in doubt."""

from __future__ import annotations

import codecs
import re
from collections.abc import Sequence
from itertools import islice

from rarescore.errors import InputError, option, quoted

_USUAL = ["cp1252", "big5hkscs", "gb18030"]
# The detector takes all encodings as equally likely. These are the odds of meeting each.
_ODDS = {
    **dict.fromkeys(_USUAL, 1.0),
    "cp1254": 0.5,
    **dict.fromkeys(["cp1250", "cp932", "cp949"], 0.2),
    **dict.fromkeys(["cp1251", "cp1253", "cp1255", "cp1256", "cp1257", "cp874"], 0.1),
    **dict.fromkeys(["euc_jis_2004", "mac-roman", "cp850"], 0.1),
}
_WIDE = ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
# What Windows writes. GB18030 could also take a digit for part of a character.
_READ_AS = {"big5hkscs": "cp950", "gb18030": "gbk"}
# A guess is sure when it is this many times as likely as any that reads the text otherwise.
_MARGIN = 3
_NON_ASCII_WORD = re.compile(rb"(?<![A-Za-z])[A-Za-z]*+(?:[\x80-\xff][@-\xff]?[A-Za-z]*+)++")


def likely_encodings(sample: bytes) -> list[str]:
    """The best guess, then those too close to it to rule out. Empty for UTF-8."""
    # UTF-16 puts a zero byte beside every digit and separator.
    is_wide = sample[:1000].count(0) > len(sample[:1000]) / 8
    if not is_wide and _is_utf8(sample):
        return []

    import chardet

    guesses = chardet.detect_all(
        sample[:4096] if is_wide else _non_ascii_words(sample),
        ignore_threshold=True,
        compat_names=False,
        prefer_superset=False,
        include_encodings=_WIDE if is_wide else _ODDS,
        no_match_encoding=None,
        empty_input_encoding=None,
    )
    odds = {name: g["confidence"] * _ODDS.get(name, 1) for g in guesses if (name := g["encoding"])}
    # Text that the detector can make nothing of is most often a few Western signs.
    odds["cp1252"] = max(odds.get("cp1252", 0), 0.001)
    ranked = sorted(odds, key=lambda name: -odds[name])
    if is_wide:
        return ranked[:1]
    usual = next(name for name in ranked if name in _USUAL)
    close = [name for name in ranked if name == usual or odds[name] * _MARGIN >= odds[ranked[0]]]
    return [_READ_AS.get(name, name) for name in close]


def check_sure(cells: Sequence[str], encodings: Sequence[str], where: str) -> None:
    """Refuse cells, decoded by the first encoding, that another would read differently."""
    stored = [cell.encode(encodings[0], errors="replace") for cell in cells]
    # One stray byte elsewhere is enough to hide that a file is UTF-8.
    if all(_reading(raw, "utf-8") for raw in stored):
        encodings = [*encodings, "utf-8"]
    for cell, raw in zip(cells, stored, strict=True):
        if "\ufffd" in cell:
            raise unknown_encoding(raw, [], where)
        if any(_reading(raw, other) not in (cell, None) for other in encodings[1:]):
            raise unknown_encoding(raw, encodings, where)


def unknown_encoding(raw: bytes, encodings: Sequence[str], where: str) -> InputError:
    readings: dict[str | None, str] = {}
    for encoding in encodings:
        readings.setdefault(_reading(raw, encoding), encoding)
    shown = [f"{quoted(text)} with {option('encoding', e)}" for text, e in readings.items() if text]
    cure = f"One cell reads {', or '.join(shown[:4])}. Add the right one" if shown else ""
    return InputError(
        f"The encoding of {where} cannot be told for sure. "
        f"{cure or 'Name it with ' + option('encoding')}, or save the file as UTF-8."
    )


def _reading(raw: bytes, encoding: str) -> str | None:
    try:
        return raw.decode(encoding)
    except UnicodeError:
        return None


def _is_utf8(sample: bytes) -> bool:
    try:
        return sample.isascii() or bool(codecs.getincrementaldecoder("utf-8")().decode(sample))
    except UnicodeDecodeError:
        return False


def _non_ascii_words(sample: bytes) -> bytes:
    """Digits say nothing about an encoding, and mislead the detector if they are most of a file."""
    lines = sample.splitlines()
    telling = islice((line for line in lines[:-1] if not line.isascii()), 5000)
    words = _NON_ASCII_WORD.findall(b" ".join([*telling, lines[-1]]))
    # A sign on its own, such as £, would be taken for some alphabet's letter.
    distinct = [word for word in dict.fromkeys(words) if len(word) > 1 or word >= b"\xc0"]
    return b" ".join([b"", *distinct[:1000], b""])
