"""Text in figures: shown as it was given, in a font that has its characters."""

from __future__ import annotations

import warnings

import matplotlib as mpl
from matplotlib import font_manager

from rarescore.report.language import Words

_TRADITIONAL = ("Noto Sans CJK TC", "Noto Sans TC", "PingFang TC", "Microsoft JhengHei", "Heiti TC")
_SIMPLIFIED = ("Noto Sans CJK SC", "Noto Sans SC", "PingFang SC", "Microsoft YaHei", "SimHei")
# Before 3.11, matplotlib lists only the first face of a collection, which for Noto is JP.
_OTHER_CJK = ("Noto Sans CJK JP", "Hiragino Sans GB", "WenQuanYi Zen Hei", "WenQuanYi Micro Hei",
              "Source Han Sans", "Arial Unicode MS")  # fmt: skip
_BOX = "\N{WHITE SQUARE}"


class Fonts:
    """The words and fonts of one figure. A `for_browser` figure leaves the glyphs to the viewer."""

    def __init__(self, words: Words, *, for_browser: bool = False) -> None:
        self.words = words
        self._for_browser = for_browser
        self._has_hinted = False
        self.uses_cjk_font = False
        installed = {font.name for font in font_manager.fontManager.ttflist}
        first = _TRADITIONAL if words.lang == "zh-TW" else _SIMPLIFIED
        wanted = (*first, *_SIMPLIFIED, *_TRADITIONAL, *_OTHER_CJK)
        self._cjk = [name for name in wanted if name in installed][:1]
        self._usual: list[str] = list(mpl.rcParams["font.family"])
        self.families = self._usual + self._cjk

    def literal(self, text: str) -> str:
        """Escape what matplotlib would take for mathematics, or for a label to hide."""
        if not (self._for_browser or text.isascii()):
            text = "".join(map(self._drawable, text))
        text = text.replace("$", r"\$")
        return "\N{ZERO WIDTH SPACE}" + text if text.startswith("_") else text

    def _drawable(self, character: str) -> str:
        if character.isascii() or _has_glyph(self._usual, character):
            return character
        if _has_glyph(self._cjk, character):
            self.uses_cjk_font = True
            return character
        # A box in its place spares the user matplotlib's warning for each glyph at each redraw.
        if not self._has_hinted:
            self._has_hinted = True
            warnings.warn(self.words("plot.font_hint", cache=mpl.get_cachedir()), stacklevel=1)
        return _BOX


def _has_glyph(families: list[str], character: str) -> bool:
    paths = (font_manager.findfont(font_manager.FontProperties(family=[name])) for name in families)
    return any(font_manager.get_font(path).get_char_index(ord(character)) for path in paths)
