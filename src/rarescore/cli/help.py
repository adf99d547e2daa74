"""Options under headings, so that a long list can be scanned."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import click

# An option that is not listed here is the command's own, and comes where "Options" stands.
_HEADINGS = {
    "Columns": "--label --no-labels --score --labels --features --columns --categorical",
    "Labels and scores": "--positive --negative --other-labels --direction --order",
    "Labels in another file": "--truth --on --unmatched",
    "Counts and sampling": "--count --positive-count --negative-count --weight --prevalence "
    "--cluster",
    "Options": "",
    "Threshold": "--threshold --maximize --beta --min-precision --min-recall --max-fpr "
    "--confidence --max-flagged --date --per --cost-fp --cost-fn",
    "What the threshold catches": "--value --case --review",
    "Segments": "--by --by-bins --reference",
    "Further sections": "--against --strategy --gains --shares --calibration --grade --bins "
    "--net-benefit --risks --partial-auc --approval",
    "Requirements": "--require --require-each",
    "Output": "-o --json --lang --field --log-fpr -h",
    "Reading files": "--where --na --drop-missing --encoding --sheet --header --decimal "
    "--day-first",
}
_HEADING_OF = {flag: heading for heading, flags in _HEADINGS.items() for flag in flags.split()}


class GroupedHelp(click.Command):
    """`-h` lists the `common` flags, if any are named, and `--help` lists all.

    `own` is a heading, and the flags that this command has there and not in their usual place.
    """

    def __init__(
        self, *args: Any, common: str = "", own: tuple[str, str] = ("Options", ""), **rest: Any
    ) -> None:
        super().__init__(*args, **rest)
        self._common, self._own = common.split(), own

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[__name__] = "-h" in args and "--help" not in args
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = {
            param.opts[0]: record
            for param in self.get_params(ctx)
            if isinstance(param, click.Option) and (record := param.get_help_record(ctx))
        }
        if self._common and ctx.meta.get(__name__):
            with formatter.section("Common options"):
                formatter.write_dl([options[flag] for flag in self._common])
            formatter.write_paragraph()
            formatter.write_text(f"For all {len(options)} options: {ctx.command_path} --help")
            return
        for heading, flags in self._grouped(options).items():
            with formatter.section(heading):
                formatter.write_dl([options[flag] for flag in flags], col_max=26)

    def _grouped(self, flags: Collection[str]) -> dict[str, list[str]]:
        title, own = self._own
        groups: dict[str, list[str]] = {heading: [] for heading in _HEADINGS}
        for flag in flags:
            usual = _HEADING_OF.get("-h" if flag == "--help" else flag, "Options")
            groups["Options" if flag in own.split() else usual].append(flag)
        return {title if name == "Options" else name: each for name, each in groups.items() if each}
