"""What a column's name says about its role."""

from __future__ import annotations

import re
import unicodedata
from typing import NamedTuple


class Vocabulary(NamedTuple):
    """Patterns for the words that state a role, that only hint at it, and that rule it out."""

    states: str
    hints: str
    denies: str

    def fits(self, name: str) -> bool:
        return mentions(name, f"{self.states}|{self.hints}") and not mentions(name, self.denies)

    def is_plain(self, name: str) -> bool:
        """True of "y_true" and "is_fraud", but not of "status" or "prior_fraud"."""
        known = f"{self.states}|{self.hints}|{_FILLERS}"
        return (
            self.fits(name)
            and mentions(name, self.states)
            and all(re.fullmatch(f"(?:{known})+", word) for word in _words(name))
        )


def mentions(name: str, words: str) -> bool:
    # Chinese has no spaces, so its words are sought anywhere.
    return any(
        (re.fullmatch if word.isascii() else re.search)(words, word) for word in _words(name)
    )


def _words(name: str) -> list[str]:
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return re.findall(r"[a-z]+|[^\W\da-z_]+", spaced.casefold())


_FILLERS = "y|is|has|flag|test|val|ground|model|是否|模型"
TRUTH = "y?true|(?:ground)?truth|actuals?|observed|obs|gt|gold|真[實实]|[實实][際际]"
NOT_A_MEASURE = "ids?|index|date|time|timestamp|name|type|reason|[編编][號号]|日期|[時时][間间]"
_SCORE = "y?scores?|y?prob(?:as?|s|ability|abilities)?|pd|logits?|分[數数]|[評评得]分|[機机概几]率"
_PREDICTION = "y?preds?|predict(?:ed|ions?)?|y?hat|risk|confidence|[預预][測测]|[風风][險险]"

LABEL = Vocabulary(
    states=f"{TRUTH}|y|labels?|targets?|outcomes?|(?:is)?fraud|[標标][籤签簽]|目[標标]|好[壞坏]",
    hints=(
        "status|events?|class|kind|category|response|result|diagnosis|disease|cancer|death|dead|died|survived"
        "|default(?:ed)?|bad|churn(?:ed)?|chargeback|fraudulent|spam|anomaly|defect|failure"
        "|positive|purchased?|clicked|converted"
        "|[狀状][態态]|[結结][果局]|[類类][別别]|[違违][約约]|逾期|[詐诈]|[壞坏]|事件|死亡|流失"
    ),
    denies=f"{_SCORE}|{_PREDICTION}|{NOT_A_MEASURE}|flagged|decision|threshold|amount|count",
)
SCORE = Vocabulary(
    states=_SCORE, hints=f"{_PREDICTION}|points|margin|p|s", denies=f"{TRUTH}|{NOT_A_MEASURE}"
)
