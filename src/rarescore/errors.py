"""The one error for bad input, and the helpers that word it."""

from rarescore.runtime import on_command_line

_FLAGS = {
    "pos_label": "positive",
    "neg_label": "negative",
    "na_values": "na",
    "sample_weight": "weight",
    "positives": "positive_count",
    "negatives": "negative_count",
}
_SWITCHES: dict[tuple[str, object], str] = {
    ("missing", "drop"): "--drop-missing",
    ("header", False): "--no-header",
    ("day_first", True): "--day-first",
    ("day_first", False): "--month-first",
}


class InputError(ValueError):
    """The data or an argument cannot be used. The message gives the cause and the cure."""


def option(keyword: str, value: object = ...) -> str:
    """Spell an option as this user would type it: `pos_label="bad"` or `--positive bad`."""
    if not on_command_line.get():
        return f"{keyword}=" if value is ... else f"{keyword}={quoted(value)}"
    if (keyword, value) in _SWITCHES:
        return _SWITCHES[keyword, value]
    flag = "--" + _FLAGS.get(keyword, keyword).replace("_", "-")
    if value is ...:
        return flag
    is_one_word = str(value).replace("-", "").replace("_", "").replace(".", "").isalnum()
    return f"{flag} {value if is_one_word else quoted(value)}"


def quoted(value: object) -> str:
    """Show a user's value in a message: text in quotes, cut short, control characters escaped."""
    if not isinstance(value, str):
        return str(value)
    shown = value if len(value) <= 60 else value[:57] + "..."
    return '"' + "".join(c if c.isprintable() else repr(c)[1:-1] for c in shown) + '"'


def counted_rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


class UnsoundRowsError(Exception):
    """Rows that were counted unchecked hold a bad value. Checking them will say which."""
