"""Numbers as people write them: 1.5, 1,5, 1 234,5, 15%, $1,234.50, (1.5), TRUE."""

from __future__ import annotations

import re

import pyarrow as pa
import pyarrow.compute as pc

from rarescore.errors import option, quoted

# Spellings of "no value" from R, pandas, databases, SAS and spreadsheets.
MISSING = [
    *("", "NA", "N/A", "NaN", "-NaN", "null", "None", "<NA>", "\\N", "."),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!", "#SPILL!", "#CALC!"),
]
_MISSING = "(?i)^(?:" + "|".join(map(re.escape, MISSING)) + ")$"

_SPACES = " \u00a0\u202f\u2009"
_CURRENCIES = "$€£¥￥₹₩"
_GROUPERS = _SPACES + "'’"

# (characters that make the rewrite worth trying, pattern, replacement)
_REWRITES = [
    ("−", "−", "-"),
    ("(", r"^\((.+)\)$", r"-\1"),
    (_CURRENCIES, f"^([-+]?)[{_CURRENCIES}][{_SPACES}]?|[{_SPACES}]?[{_CURRENCIES}]$", r"\1"),
    ("-", r"^(.*\d)-$", r"-\1"),
    ("+", r"^\+([^-])", r"\1"),
    # As an exponent, 12.3% is the very float that 0.123 is. Dividing by 100 would round twice.
    ("%", f"[{_SPACES}]?%$", "e-2"),
    ("uU", "(?i)^true$", "1"),
    ("sS", "(?i)^false$", "0"),
]

_NUMBER_LIKE = re.compile(
    rf"(?i)[-+−({_CURRENCIES} ]{{0,3}}[.,]?\d[\d.,{_GROUPERS}]{{0,400}}+(?:e[-+]?\d+)?"
    rf"[-%){_CURRENCIES}]?|[-+]?inf(?:inity)?|true|false"
)


def looks_like_number(cell: str) -> bool:
    """A loose test, for telling rows of data from titles and names."""
    return _NUMBER_LIKE.fullmatch(cell) is not None


def looks_missing(cell: str) -> bool:
    return re.match(_MISSING, cell) is not None


def null_where(mask: pa.Array, values: pa.Array) -> pa.Array:
    # A Python None as the scalar would make pyarrow import pandas.
    return pc.if_else(mask, pa.nulls(1, values.type)[0], values)


def empty_as_null(text: pa.Array) -> pa.Array:
    return null_where(pc.invert(pc.binary_length(text).cast(pa.bool_())), text)


def cast_plain(text: pa.Array, *types: pa.DataType) -> pa.Array | None:
    """The text as the first of the types that holds all of it."""
    for number_type in types:
        if number_type == pa.int64() and may_hold_hexadecimal(characters_of(text)):
            continue
        try:
            # Arrow tries every value before it fails, and failures are slow.
            text[:100].cast(number_type)
            return text.cast(number_type)
        except pa.ArrowInvalid:
            continue
    return None


def first_rounded(values: pa.Array) -> int | None:
    """The position of the largest float, if it is too large to tell whole numbers apart."""
    if not pa.types.is_floating(values.type):
        return None
    sizes = pc.abs(values.cast(pa.float64()))
    largest, digits = pc.max(sizes), {16: 11, 32: 24, 64: 53}[values.type.bit_width]
    return pc.index(sizes, largest).as_py() if (largest.as_py() or 0) >= 2**digits else None


def may_hold_hexadecimal(text: bytes) -> bool:
    """Arrow takes 0x10 for the integer 16. The search for one letter is far the faster."""
    return any(letter in text and b"0" + letter in text for letter in (b"x", b"X"))


def advice_on(cell: str) -> str:
    """Why a cell is no number, and a cure that keeps its row: such rows are seldom typical."""
    if bound := re.match(r"\s*(?:([<≤＜])|[>≥＞])", cell):
        side = "below" if bound[1] else "above"
        return (
            f"which is a limit, not a number. Replace such cells with a number {side} every "
            "measured value. Dropping their rows would bias the figures."
        )
    marked = re.fullmatch(r"([^\w\s.,+-]*)\s*(.*\d)\s*([^\d.,]*)", cell.strip()[:100])
    if marked and looks_like_number(marked[2]) and (marked[1] or marked[3]):
        mark = f"{quoted(marked[1])} before" if marked[1] else f"{quoted(marked[3])} after"
        return (
            f"a number with {mark} it. Write the column's numbers bare and on one scale, and "
            "keep their rows."
        )
    return (
        "which is not a number. Correct it, or delete the row if it only gives units. If it means "
        "too low or too high to measure, put a number beyond every measured value. Only if the "
        f"value is unknown, empty the cell and add {option('missing', 'drop')}. If the scores are "
        f"grades, list them with {option('order')}."
    )


def cast_decimal_commas(text: pa.Array) -> pa.Array | None:
    """The short way for values such as 0,25 that have nothing else odd about them."""
    characters = characters_of(text)
    if b"." in characters or b"," not in characters:
        return None
    return cast_plain(pc.replace_substring(text, ",", "."), pa.float64())


def without_ornaments(text: pa.Array) -> pa.Array:
    """Leave only a minus, digits, their marks and an exponent. Missing values become null."""
    text = pc.utf8_trim_whitespace(text)
    # Chinese and Japanese keyboards type ０．５. Normalising other cells would turn 10² into 102.
    if "０".encode()[:2] in characters_of(text):
        is_wide = pc.match_substring_regex(text, "^[ -~！-～]+$")
        text = pc.if_else(is_wide, pc.utf8_normalize(text, "NFKC"), text)
    text = null_where(pc.match_substring_regex(text, _MISSING), text)
    characters = characters_of(text)
    for triggers, pattern, replacement in _REWRITES:
        if any(trigger.encode() in characters for trigger in triggers):
            text = pc.replace_substring_regex(text, pattern, replacement)
    return text


def fits(text: pa.Array, mark: str) -> pa.Array:
    """Which values are numbers if `mark` is the decimal mark."""
    thousands = [rf"[1-9]\d{{0,2}}(?:[{g}]\d{{3}})+" for g in _GROUPERS + other_mark(mark)]
    if mark == ".":
        thousands.append(r"[1-9]\d?(?:,\d\d)+,\d{3}")  # lakhs and crores
    grouped = rf"(?:{'|'.join(thousands)})(?:[{mark}]\d*)?"
    ungrouped = rf"(?:\d+(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[-+]?\d+)?"
    return pc.match_substring_regex(text, f"(?i)^-?(?:{ungrouped}|{grouped}|inf|infinity)$")


def marks_shown(text: pa.Array) -> list[str]:
    """The decimal marks that some value can only be read with, the commonest first."""
    point, comma = fits(text, "."), fits(text, ",")
    counts = {".": pc.and_not(point, comma).true_count, ",": pc.and_not(comma, point).true_count}
    return sorted((mark for mark in counts if counts[mark]), key=lambda mark: -counts[mark])


def with_point(text: pa.Array, mark: str) -> pa.Array:
    """Values that fit the mark, as Arrow reads them: no thousands, and a decimal point."""
    characters = characters_of(text)
    for grouper in _GROUPERS + other_mark(mark):
        if grouper.encode() in characters:
            text = pc.replace_substring(text, grouper, "")
    return pc.replace_substring(text, ",", ".") if mark == "," else text


def other_mark(mark: str) -> str:
    return "," if mark == "." else "."


def characters_of(text: pa.Array) -> bytes:
    """All the values end to end: searching these once can spare a pass over each value."""
    return bytes(text.buffers()[2] or b"")
