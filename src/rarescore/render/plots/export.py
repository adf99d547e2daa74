"""Figures as files. The same report gives the same bytes, whatever the user's settings."""

from __future__ import annotations

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib import style
from matplotlib.figure import Figure
from PIL import Image

from rarescore.render.plots.draw import fill_overview
from rarescore.render.plots.fonts import Fonts
from rarescore.report.charts import ALARM
from rarescore.report.report import Report
from rarescore.report.writer import Writer

_SETTINGS: dict[str, Any] = {
    "svg.hashsalt": "rarescore",  # else ids are random
    "svg.fonttype": "none",  # text stays text, to be searched and edited
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
}
_UNDATED: dict[str, dict[str, None]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
# In an SVG, the resolution is only that of a large confusion matrix.
_DOTS_PER_INCH = {"svg": 100, "tiff": 600}
_settings_in_use = threading.Lock()


@contextmanager
def own_settings() -> Iterator[None]:
    """matplotlib takes these only from its global settings, so threads must take turns."""
    with _settings_in_use, style.context(["default", _SETTINGS]), warnings.catch_warnings():
        # Only SVG text reaches matplotlib with missing glyphs, and the viewer draws that.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        yield


def render(report: Report, lang: str, log_fpr: bool, file_format: str) -> bytes:
    with own_settings():
        write, figure = Writer(lang, report.field, log_fpr=log_fpr), Figure()
        fonts = Fonts(write, for_browser=file_format == "svg")
        fill_overview(figure, report, write, fonts)
        if unmet := [each for each in report.verdict if each.code == "alarm.unmet"]:
            text = fonts.literal(write.paragraph(unmet))
            figure.suptitle(text, color=ALARM, fontfamily=fonts.families, fontsize=11, wrap=True)
        if fonts.uses_cjk_font:
            # Most are OpenType CFF fonts, which matplotlib would mislabel as TrueType.
            mpl.rcParams["pdf.fonttype"] = 3
        return rendered(figure, file_format)


def rendered(figure: Figure, file_format: str) -> bytes:
    buffer = io.BytesIO()
    dpi = _DOTS_PER_INCH.get(file_format, 200)
    if file_format == "tiff":
        # Journals ask for lossless compression, and refuse an alpha channel.
        figure.savefig(drawn := io.BytesIO(), format="tiff", dpi=dpi)
        Image.open(drawn).convert("RGB").save(
            buffer, "tiff", compression="tiff_lzw", dpi=(dpi, dpi)
        )
    else:
        figure.savefig(buffer, format=file_format, dpi=dpi, metadata=_UNDATED.get(file_format))
    return buffer.getvalue()
