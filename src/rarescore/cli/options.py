"""The options that several commands share. Each is named after its keyword in the library."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import click


class NumberOr(click.ParamType):  # type: ignore[type-arg]
    """A number, whole where it is typed so. With `column`, other text is a column's name."""

    def __init__(self, *, column: bool = False) -> None:
        self.name = "number|column" if column else "number"
        self._column = column

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        for number in int, float:
            try:
                return number(value)
            except ValueError:
                continue
        if not self._column:
            self.fail(f"{value!r} is not a number. Write it as in 0.25.", param, ctx)
        return value


def split_numbers(ctx: Any, param: Any, text: str | None) -> Any:
    """One whole number stays a count; several numbers, or a fraction, are a list."""
    if text is None:
        return None
    numbers = [NumberOr().convert(part, param, ctx) for part in text.strip(",").split(",")]
    return numbers[0] if "," not in text and isinstance(numbers[0], int) else numbers


def taken(given: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Remove these options from `given`, and return the ones that were set."""
    return {name: value for name in names if (value := given.pop(name, None)) is not None}


def _group(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def decorate(command: Any) -> Any:
        for add in reversed(options):
            command = add(command)
        return command

    return decorate


def _column(*names: str, help: str) -> Any:
    return click.option(*names, metavar="COLUMN", help=help)


FILE = ("encoding", "sheet", "header", "decimal", "day_first")
file_options = _group(
    click.option("--encoding", metavar="NAME", help="The text encoding, if the guess is wrong."),
    click.option("--sheet", metavar="NAME", help="A workbook's sheet, by name or number."),
    click.option(
        "--header/--no-header", default=True, help="With no header, columns are 1, 2, ..."
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="The mark in 1,234 or 1.234."),
    click.option("--day-first/--month-first", default=None, help="How to read 01/02/2024."),
)

ROWS = ("sample_weight", "cluster", "missing")
row_options = _group(
    _column("--weight", "sample_weight", help="How many rows each row stands for."),
    _column("--cluster", help="What related rows share, such as a customer."),
    click.option(
        "--drop-missing",
        "missing",
        is_flag=True,
        callback=lambda ctx, param, is_set: "drop" if is_set else "error",
        help="Drop rows with a missing value instead of stopping.",
    ),
)

direction_option = click.option(
    "--direction",
    type=click.Choice(["higher", "lower"], case_sensitive=False),
    help="Which scores point to the positive class.  [default: higher]",
)
CLASSES = ("pos_label", "direction", "prevalence")
class_options = _group(
    click.option("--positive", "pos_label", metavar="LABEL", help="The class of concern."),
    direction_option,
    click.option("--prevalence", type=float, help="The positives' share of the real population."),
)
label_option = _column(
    "--label", help="The true classes. Found for you if the name is a usual one."
)

RULE = (
    "maximize", "beta", "min_precision", "min_recall", "max_fpr", "confidence", "max_flagged",
    "date", "cost_fp", "cost_fn",
)  # fmt: skip
rule_options = _group(
    click.option("--maximize", metavar="RATE", help="f1, youden, mcc, g_mean, or f_beta."),
    click.option("--beta", type=float, help="For f_beta: recall's worth against precision's."),
    click.option("--min-precision", type=float, help="The best recall with this precision."),
    click.option("--min-recall", type=float, help="The best precision with this recall."),
    click.option("--max-fpr", type=float, help="The best recall within this false-positive rate."),
    click.option("--confidence", type=float, help="Meet that limit with this confidence: 0.95."),
    click.option("--max-flagged", type=float, help="A review budget, in rows."),
    _column("--date", help="Make the budget one for each day of this column."),
    click.option(
        "--per",
        type=click.Choice(["day", "week", "month"], case_sensitive=False),
        help="The period of --date or, without it, of --by.",
    ),
    click.option("--cost-fp", type=NumberOr(column=True), help="The cost of a false alarm."),
    click.option("--cost-fn", type=NumberOr(column=True), help="The cost of a missed positive."),
)

require_option = click.option(
    "--require",
    "requirements",
    multiple=True,
    metavar="RULE",
    help='Exit with 1 unless this holds: "roc_auc>=0.8", "ks.low>0.2". Repeatable.',
)

output_options = _group(
    click.option("--json", "as_json", is_flag=True, help="Print one JSON document."),
    click.option(
        "-o",
        "--output",
        "outputs",
        multiple=True,
        type=click.Path(readable=False),
        help="Also write .html, .xlsx, .md, .json, .png, .svg or .pdf. Repeatable.",
    ),
    click.option("--lang", default="en", metavar="LANG", help="en, zh-TW or zh-CN."),
    click.option("--log-fpr", is_flag=True, help="Draw ROC with a logarithmic FPR axis."),
)
