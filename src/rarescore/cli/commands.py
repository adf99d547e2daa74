"""The commands. They import the library only when they run, so that help is instant."""

from __future__ import annotations

from typing import Any

import click

from rarescore import __version__
from rarescore.cli import options
from rarescore.cli.delivery import Delivery
from rarescore.cli.options import CLASSES, ROWS, RULE, taken
from rarescore.cli.running import Commands
from rarescore.errors import InputError, option


@click.group(
    cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, prog_name="rarescore")
def main() -> None:
    """How good is a classifier when the class you care about is rare?

    \b
    Examples:
      rarescore demo -o demo.html
      rarescore report scored.csv --label fraud --score score -o report.html

    Exit status is 0, 1 for an unmet --require, 2 for bad input, or higher for other failures.

    \b
    For shell completion, add this to ~/.bashrc (or use zsh_source, fish_source):
      eval "$(_RARESCORE_COMPLETE=bash_source rarescore)"
    """


@main.command()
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
@click.option("--by", metavar="COLUMN", help="Add figures for each value of this column.")
@click.option("--gains", is_flag=True, help="Add the gains table.")
@click.option("--calibration", is_flag=True, help="Add calibration.")
@click.option(
    "--bins",
    metavar="N|T1,T2",
    callback=options.split_numbers,
    help="Bands for those two: a count, or thresholds.",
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
@options.output_options
@options.file_options
def report(file: str, label: str | None, scores: tuple[str, ...], **given: Any) -> None:
    """Evaluate the scores in FILE, which may be a folder, a glob, or - for standard input.

    A page or workbook always has gains, calibration and net benefit, where they apply.

    \b
    Examples:
      rarescore report scored.csv -o report.html
      rarescore report loans.xlsx --label status --positive bad --score points \\
          --direction lower --by sample -o validation.xlsx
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
    ev = evaluate_file(file, label, scores[0] if scores else None, given, delivery)
    by, threshold = given.pop("by"), given.pop("threshold")
    per = given.pop("per") if by is not None and given["date"] is None else None
    point = _point(ev, threshold, taken(given, (*RULE, "per")))
    segments = None if by is None else ev.by(by, per=per, threshold=point)
    delivery.deliver(ev, threshold=point, by=segments, **_sections(given, delivery))


@main.command()
@click.argument("file", type=click.Path(allow_dash=True, readable=False))
@options.label_option
@click.option(
    "--score", metavar="COLUMN", help="The scores. Found for you if the name is a usual one."
)
@options.rule_options
@options.scale_options
@options.class_options
@options.count_options
@options.row_options
@options.require_option
@options.output_options
@options.file_options
def threshold(file: str, label: str | None, score: str | None, **given: Any) -> None:
    """Choose a threshold by one rule, and show what it achieves.

    \b
    Examples:
      rarescore threshold scored.csv --min-precision 0.9 --confidence 0.95
      rarescore threshold scored.csv --max-flagged 500 --date day --prevalence 0.002
      rarescore threshold scored.csv --cost-fp 5 --cost-fn amount
    """
    from rarescore.cli.opening import evaluate_file

    delivery = Delivery(given)
    ev = evaluate_file(file, label, score, given, delivery)
    delivery.deliver(ev.choose(**taken(given, (*RULE, "per"))))


@main.command()
@click.argument("file", type=click.Path(allow_dash=True, readable=False))
@options.label_option
@click.option(
    "--score",
    "scores",
    multiple=True,
    required=True,
    metavar="COLUMN",
    help="A model's scores. Repeat it for each model.",
)
@click.option(
    "--metric",
    metavar="FIGURE",
    callback=lambda ctx, param, name: name and name.lower(),
    help="The one that decides: roc_auc, average_precision, ks, gini, pr_auc, recall or cost.",
)
@click.option("--baseline", metavar="COLUMN", help="The model that the others are held against.")
@click.option(
    "--method",
    type=click.Choice(["delong", "bootstrap"], case_sensitive=False),
    help="A test to match other tools.",
)
@options.model_scale_options
@options.class_options
@options.row_options
@options.rule_options
@options.require_option
@options.output_options
@options.file_options
def compare(file: str, label: str | None, scores: tuple[str, ...], **given: Any) -> None:
    """Say which of several models is better on the same rows, if the data can tell.

    A budget adds a test of recall, and costs a test of cost. --require applies to every model
    but the --baseline, and with one it may name a difference from it.

    \b
    Examples:
      rarescore compare scored.csv --label fraud --score champion --score challenger
      rarescore compare scored.csv --score a --score b --cluster customer --max-flagged 500
      rarescore compare scored.csv --score new --baseline old --metric average_precision \\
          --require "average_precision.difference.low>-0.01" -o summary.md
    """
    from rarescore.cli.guessing import guess_columns
    from rarescore.cli.opening import open_file
    from rarescore.results.comparison import compare as compare_models

    delivery = Delivery(given)
    source = open_file(file, given, delivery)
    if (baseline := given["baseline"]) is not None:
        same = [score for score in scores if score.casefold() == baseline.casefold()]
        given["baseline"] = baseline if baseline in scores or not same else same[0]
        scores = scores if same else (baseline, *scores)
    label, _ = guess_columns(source, label, scores, given)
    for name, convert in ("direction", str.lower), ("order", options.split_grades):
        given[name] = options.by_model(given[name], scores, convert)
    keywords = taken(given, (*CLASSES, *ROWS, *RULE, "per", "metric", "baseline", "method"))
    delivery.deliver(compare_models(label, list(scores), data=source, **keywords))


@main.command()
@click.argument("reference", type=click.Path(allow_dash=True, readable=False))
@click.argument("current", type=click.Path(allow_dash=True, readable=False))
@click.option(
    "--score", metavar="COLUMN", help="The scores. Found for you if the name is a usual one."
)
@click.option("--bins", type=int, help="How many quantile bins.  [default: 10]")
@click.option(
    "--threshold", type=options.NumberOr(text="grade"), help="Also watch the share that this flags."
)
@options.scale_options
@options.row_options
@options.require_option
@options.output_options
@options.file_options
def stability(reference: str, current: str, score: str | None, **given: Any) -> None:
    """Measure how far the scores in CURRENT have drifted from those in REFERENCE (PSI).

    \b
    Example:
      rarescore stability development.csv march.csv --score points --require "psi<0.1"
    """
    from rarescore.cli.guessing import guess_score
    from rarescore.cli.opening import open_file
    from rarescore.results.stability import stability as measure_stability

    if given["log_fpr"]:
        raise InputError("--log-fpr is for ROC charts, and stability draws none.")
    delivery = Delivery(given)
    sources = [open_file(file, given, delivery) for file in (reference, current)]
    score = guess_score(sources[0], given) if score is None else score
    keywords = taken(given, ("bins", "threshold", "direction", "order", *ROWS))
    delivery.deliver(measure_stability(*sources, score=score, **keywords))


@main.command()
@click.option("--tp", type=int, required=True, help="Positives that were flagged.")
@click.option("--fp", type=int, required=True, help="Negatives that were flagged.")
@click.option("--fn", type=int, required=True, help="Positives that were missed.")
@click.option("--tn", type=int, required=True, help="Negatives that were cleared.")
@options.require_option
@options.output_options
def confusion(**given: Any) -> None:
    """Give the rates of a confusion matrix, with their intervals.

    \b
    Example:
      rarescore confusion --tp 17 --fp 1 --fn 81 --tn 900
    """
    from rarescore.results.counts import from_confusion

    delivery = Delivery(given)
    delivery.protect(())
    delivery.deliver(from_confusion(**given))


@main.command()
@options.output_options
def demo(**given: Any) -> None:
    """Show why ROC flatters: one model, then the same with ten times the negatives.

    \b
    Example:
      rarescore demo -o demo.png
    """
    from rarescore.results.demo import run_demo

    delivery = Delivery(given)
    delivery.protect(())
    delivery.deliver(run_demo())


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
    calibration = given["calibration"] or delivery.needs_calibration
    wanted = {
        "gains": (given["gains"] or (bins is not None and not given["calibration"]), bins),
        "calibration": (calibration, bins),
        "net_benefit": (given["net_benefit"] or risks is not None, risks),
    }
    sections = {
        name: True if how is None else how for name, (asked, how) in wanted.items() if asked
    }
    return sections | taken(given, ["partial_auc"])
