"""`rarescore report`: one model's report, or that of a model of many classes."""

from __future__ import annotations

from functools import partial
from typing import Any

import click

from rarescore.cli import options
from rarescore.cli.delivery import Delivery, require_each_option
from rarescore.cli.options import RULE, taken
from rarescore.cli.running import Command
from rarescore.errors import InputError, option


@click.command(
    cls=Command,
    common="--label --score --positive --direction --truth --prevalence --cluster --threshold "
    "--by --require -o --json --lang --field",
)
@click.argument("file", type=click.Path(allow_dash=True, readable=False))
@options.label_option
@click.option(
    "--score",
    "scores",
    multiple=True,
    metavar="COLUMN",
    help="The scores. For many classes, repeat it for each.",
)
@click.option("--labels", metavar="A,B,C", help="Each --score column's class, if not its name.")
@options.scale_options
@options.class_options
@options.count_options
@options.row_options
@click.option(
    "--threshold", type=options.NumberOr(text="grade"), help="Also report at this threshold."
)
@options.rule_options
@options.point_options
@click.option(
    "--by",
    multiple=True,
    metavar="COLUMN",
    callback=lambda ctx, param, names: list(dict.fromkeys(names)) or None,
    help="Add figures for each value of this column. Repeat it to cross columns.",
)
@click.option(
    "--by-bins",
    multiple=True,
    metavar="[COLUMN=]N|E1,E2",
    callback=lambda ctx, param, texts: texts or None,
    help="Cut the numbers of --by into N quantile bins, or at these edges. Repeatable.",
)
@click.option(
    "--reference", metavar="VALUE", help="Add each segment's gains and PSI against this one."
)
@click.option(
    "--against",
    multiple=True,
    metavar="FIGURE=VALUE",
    callback=options.stated_values,
    help="Test for a fall below this value: gini=0.62. Repeatable.",
)
@click.option("--strategy", is_flag=True, help="Add the bad rate at each approval rate.")
@click.option("--gains", is_flag=True, help="Add the gains table.")
@click.option(
    "--shares",
    metavar="S1,S2",
    callback=options.split_numbers,
    help="Add gains at these top shares of the rows: 0.001,0.01.",
)
@click.option("--calibration", is_flag=True, help="Add calibration.")
@click.option("--grade", metavar="COLUMN", help="Add calibration by grade, with traffic lights.")
@click.option(
    "--bins",
    metavar="N|T1,T2",
    callback=options.split_numbers,
    help="Bands of gains, strategy and calibration: a count, or thresholds.",
)
@click.option("--net-benefit", is_flag=True, help="Add net benefit.")
@click.option(
    "--risks",
    metavar="T1,T2",
    callback=options.split_numbers,
    help="The risk thresholds for net benefit.",
)
@click.option("--partial-auc", type=float, metavar="FPR", help="Add the ROC area up to this FPR.")
@options.require_option
@require_each_option
@options.output_options
@options.file_options
def report(file: str, label: str | None, scores: tuple[str, ...], **given: Any) -> None:
    """Evaluate the scores in FILE, which may be a folder, a glob, or - for standard input.

    A page or workbook always has gains, calibration and net benefit, where they apply.

    \b
    Examples:
      rarescore report scored.csv -o report.html
      rarescore report loans.xlsx --label status --positive bad --score points \\
          --direction lower --field credit --by sample --against gini=0.62 \\
          -o validation.xlsx
      rarescore report scores.parquet --truth chargebacks.csv --on id
      rarescore report scored.parquet --require "average_precision.low>=0.3" --json
    """
    from rarescore.cli.opening import evaluate_classes, evaluate_file

    delivery = Delivery(given)
    if len(scores) > 1:
        delivery.deliver(evaluate_classes(file, label, scores, given, delivery))
        return
    if given.pop("labels") is not None:
        raise InputError(
            "--labels goes with several --score columns. For two classes, use --positive."
        )
    bins = _segment_bins(given["by"], given.pop("by_bins"))
    ev = evaluate_file(file, label, scores[0] if scores else None, given, delivery)
    by, threshold = given.pop("by"), given.pop("threshold")
    per = given.pop("per") if by is not None and given["date"] is None else None
    point = _point(ev, threshold, taken(given, (*RULE, "per")))
    segments = (
        None
        if by is None
        else ev.by(dict(zip(by, by, strict=True)), bins=bins, per=per, threshold=point)
    )
    delivery.deliver(ev, threshold=point, by=segments, **_sections(given, delivery))


def _segment_bins(by: list[str] | None, texts: tuple[str, ...] | None) -> Any:
    """A count or edges that name no column are for every column of numbers."""
    if texts is None:
        return None
    if by is None:
        raise InputError("--by-bins goes with --by. For the bands of the gains table, use --bins.")
    numbers = partial(options.split_numbers, None, None)
    is_for_all = len(texts) == 1 and "=" not in texts[0]
    return numbers(texts[0]) if is_for_all else options.by_model(texts, by, numbers)


def _point(ev: Any, threshold: float | str | None, rule: dict[str, Any]) -> Any:
    if threshold is None:
        return ev.choose(**rule) if rule else None
    costs = taken(rule, ("cost_fp", "cost_fn"))
    if rule:
        raise InputError(f"Give either --threshold or {option(next(iter(rule)))}, not both.")
    return ev.at(threshold, **costs)


def _sections(given: dict[str, Any], delivery: Delivery) -> dict[str, Any]:
    """The sections asked for. --bins alone asks for gains, and --risks for net benefit."""
    bins, risks = given["bins"], given["risks"]
    # --grade asks for calibration by itself, and leaves the bins to the other sections.
    calibration = (given["calibration"] or delivery.needs_calibration) and given["grade"] is None
    has_other_bands = (calibration and given["calibration"]) or given["strategy"]
    shares = None if given["shares"] is None else {"shares": given["shares"]}
    if shares and bins is not None and not has_other_bands:
        raise InputError("Give the bands of the gains table as either --bins or --shares.")
    wanted = {
        "gains": (
            given["gains"] or shares or (bins is not None and not has_other_bands),
            shares or bins,
        ),
        "strategy": (given["strategy"], bins),
        "calibration": (calibration, bins),
        "net_benefit": (given["net_benefit"] or risks is not None, risks),
    }
    sections = {
        name: True if how is None else how for name, (asked, how) in wanted.items() if asked
    }
    return sections | taken(given, [*options.POINT, "grade", "partial_auc", "against", "reference"])
