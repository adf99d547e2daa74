"""The HTML templates, which escape every value they are given."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from rarescore.report.formats import printable

templates = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters["printable"] = printable
templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
