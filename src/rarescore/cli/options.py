"""The options that several commands share. Each is named after its keyword in the library."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import click


class NumberOr(click.ParamType):  # type: ignore[type-arg]
    """A number, whole where it is typed so. `text` says what anything else may name."""

    def __init__(self, *, text: str = "") -> None:
        self.name = f"number|{text}" if text else "number"
        self._text = text

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        for number in int, float:
            try:
                return number(value)
            except ValueError:
                continue
        if not self._text:
            self.fail(f"{value!r} is not a number. Write it as in 0.25.", param, ctx)
        return value


def split_numbers(ctx: Any, param: Any, text: str | None) -> Any:
    """One whole number stays a count; several numbers, or a fraction, are a list."""
    if text is None:
        return None
    numbers = [NumberOr().convert(part, param, ctx) for part in text.strip(",").split(",")]
    return numbers[0] if "," not in text and isinstance(numbers[0], int) else numbers


def _pairs(ctx: Any, param: Any, texts: tuple[str, ...]) -> dict[str, list[str]] | None:
    found: dict[str, list[str]] = {}
    for column, equals, value in (text.partition("=") for text in texts):
        if not equals:
            raise click.BadParameter("write it as COLUMN=VALUE, as in sample=test.")
        found.setdefault(column, []).append(value)
    return found or None


def stated_values(ctx: Any, param: Any, texts: tuple[str, ...]) -> dict[str, float] | None:
    found: dict[str, float] = {}
    for pair in (pair for text in texts for pair in text.split(",")):
        figure, equals, value = pair.lower().partition("=")
        if not equals or figure.strip() in found:
            raise click.BadParameter("give each figure once, as FIGURE=VALUE, as in gini=0.62.")
        found[figure.strip()] = NumberOr().convert(value, param, ctx)
    return found or None


def _keys(ctx: Any, param: Any, texts: tuple[str, ...]) -> dict[str, str] | None:
    return {own: other or own for own, _, other in (t.partition("=") for t in texts)} or None


def by_model(texts: Sequence[str], scores: Sequence[str], convert: Callable[[str], Any]) -> Any:
    """Each text is a value for all the models, or COLUMN=VALUE for one."""
    named = {score.casefold(): score for score in scores}
    found: dict[str, Any] = {}
    for text in sorted(texts, key=lambda text: text.partition("=")[0].casefold() in named):
        column, _, value = text.partition("=")
        is_one = column.casefold() in named
        found |= (
            {named[column.casefold()]: convert(value)}
            if is_one
            else dict.fromkeys(scores, convert(text))
        )
    return found or None


def split_grades(text: str | None) -> list[str] | None:
    return None if text is None else [grade.strip() for grade in text.split(",")]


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


FILE = ("encoding", "sheet", "header", "decimal", "day_first", "where", "na_values")
file_options = _group(
    click.option("--encoding", metavar="NAME", help="The text encoding, if the guess is wrong."),
    click.option("--sheet", metavar="NAME", help="A workbook's sheet, by name or number."),
    click.option(
        "--header/--no-header", default=True, help="With no header, columns are 1, 2, ..."
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="The mark in 1,234 or 1.234."),
    click.option("--day-first/--month-first", default=None, help="How to read 01/02/2024."),
    click.option(
        "--where",
        multiple=True,
        metavar="COLUMN=VALUE",
        callback=_pairs,
        help="Keep only these rows. Repeatable.",
    ),
    click.option(
        "--na",
        "na_values",
        multiple=True,
        metavar="VALUE",
        callback=lambda ctx, param, codes: list(codes) or None,
        help="A code for missing, such as -99. Repeatable.",
    ),
)

ROWS = ("count", "sample_weight", "cluster", "missing")
row_options = _group(
    _column("--count", help="How many identical rows each row sums up."),
    _column("--weight", "sample_weight", help="Each row's sampling weight."),
    _column("--cluster", help="What related rows share, such as a customer."),
    click.option(
        "--drop-missing",
        "missing",
        is_flag=True,
        callback=lambda ctx, param, is_set: "drop" if is_set else "error",
        help="Drop rows with a missing value instead of stopping.",
    ),
)

scale_options = _group(
    click.option(
        "--direction",
        type=click.Choice(["higher", "lower"], case_sensitive=False),
        help="Which scores point to the positive class.  [default: higher]",
    ),
    click.option(
        "--order",
        metavar="A,B,C",
        callback=lambda ctx, param, text: split_grades(text),
        help="Scores that are grades: all of them, lowest first.",
    ),
)
model_scale_options = _group(
    click.option(
        "--direction",
        multiple=True,
        metavar="[COLUMN=]higher|lower",
        help="Which scores point to the positive class: for all models, or one. Repeatable.",
    ),
    click.option(
        "--order",
        multiple=True,
        metavar="[COLUMN=]A,B,C",
        help="Scores that are grades: all of them, lowest first. Repeatable.",
    ),
)
CLASSES = ("pos_label", "neg_label", "other_labels", "direction", "order", "prevalence")
class_options = _group(
    click.option("--positive", "pos_label", metavar="LABEL", help="The class of concern."),
    click.option("--negative", "neg_label", metavar="LABEL", help="The other class."),
    click.option(
        "--other-labels",
        type=click.Choice(["error", "drop", "negative"], case_sensitive=False),
        metavar="ACTION",
        help="For any further label: error, drop or negative.",
    ),
    click.option(
        "--prevalence",
        type=float,
        metavar="SHARE",
        help="The positives' share of the real population.",
    ),
    click.option(
        "--truth",
        type=click.Path(allow_dash=True, readable=False),
        help="A second file with the labels, or with only the positives' keys.",
    ),
    click.option(
        "--on",
        multiple=True,
        metavar="COLUMN[=COLUMN]",
        callback=_keys,
        help="The key of both files. Repeatable. Without it, rows pair by position.",
    ),
    click.option(
        "--unmatched",
        type=click.Choice(["error", "drop", "negative"], case_sensitive=False),
        metavar="ACTION",
        help="For a row that one file lacks: error, drop or negative.",
    ),
)
count_options = _group(
    _column("--positive-count", "positives", help="In place of labels: positives at each score."),
    _column("--negative-count", "negatives", help="With it: the negatives, or else give --count."),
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
        type=click.Choice(["day", "week", "month", "quarter", "year"], case_sensitive=False),
        metavar="PERIOD",
        help="day, week, month, quarter or year: for --date, or else --by.",
    ),
    click.option("--cost-fp", type=NumberOr(text="column"), help="The cost of a false alarm."),
    click.option("--cost-fn", type=NumberOr(text="column"), help="The cost of a missed positive."),
)

POINT = ("value", "case", "review")
point_options = _group(
    _column("--value", help="Each row's amount: add the share of the positives' value caught."),
    _column("--case", help="What a case's rows share: add the share of the cases caught."),
    click.option(
        "--review",
        type=NumberOr(text="grade"),
        help="A looser threshold: add a band for review, from it up to the blocking one.",
    ),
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
        help="Also write .html, .xlsx, .md, .json, .png, .svg, .pdf or .tiff. Repeatable.",
    ),
    click.option("--lang", default="en", metavar="LANG", help="en, zh-TW or zh-CN."),
    click.option(
        "--field",
        type=click.Choice(["credit", "clinical"], case_sensitive=False),
        help="Use this trade's words, leading figures and order.",
    ),
    click.option("--log-fpr", is_flag=True, help="Draw ROC with a logarithmic FPR axis."),
)


def listed_columns(texts: tuple[str, ...], known: list[str]) -> list[str]:
    """Split at commas, unless the whole text is a column's name."""
    parts = (part for text in texts for part in ([text] if text in known else text.split(",")))
    return [part.strip() for part in parts if part.strip()]
