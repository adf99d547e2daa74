"""What was evaluated."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from rarescore.analysis.model import Model
from rarescore.analysis.statements import Finding
from rarescore.inputs.admission import Provenance
from rarescore.inputs.checks import CLUSTER, COUNT, LABEL, WEIGHT
from rarescore.inputs.sample import Sample
from rarescore.report.formats import formatted, printable
from rarescore.report.report import Section
from rarescore.report.writer import Writer

_MOST_NAMES = 8
_COUNTS = ("n_rows", "n_reference", "n_current", "n_dropped")


@dataclass(frozen=True)
class SourceSection(Section):
    """`names` are those of the files and columns, and `values` the rest, by JSON key.

    It `explains` the general methods that its report uses.
    """

    names: Mapping[str, Any]
    values: Mapping[str, Any]
    own_findings: tuple[Finding, ...] = ()
    design: tuple[str, ...] = ()
    explains: tuple[str, ...] = ("flagging", "figures")

    @classmethod
    def of(cls, model: Model, findings: tuple[Finding, ...] = (), **names: Any) -> SourceSection:
        sample, origin = model.sample, model.provenance
        keys = {"label": LABEL, "score": sample.score, "weight": WEIGHT, "cluster": CLUSTER}
        keys |= {"count": COUNT} if COUNT in origin.names else {}
        own = {"file": origin.file} | {role: origin.names.get(key) for role, key in keys.items()}
        values = {
            "pos_label": origin.pos_label,
            "neg_label": origin.neg_label,
            "direction": model.direction,
            "n_dropped": origin.n_dropped,
            "stated_prevalence": sample.stated_prevalence,
            "n_positive": sample.n_positive,
            "n_negative": sample.n_negative,
            "prevalence": model.prevalence,
            "imbalance_ratio": model.imbalance_ratio,
            **selection(origin),
            **grades_of(origin, sample),
        }
        if "scores" in names:
            del own["score"]
        design = tuple(role for role in ("weight", "cluster") if getattr(sample, role) is not None)
        return cls(own | names, values, findings, design)

    def json(self) -> Mapping[str, Any]:
        return {"source": self.names, **self.values}

    def metrics(self) -> Mapping[str, Any]:
        names = ("n_positive", "n_negative", "n_dropped", "prevalence")
        return {name: self.values[name] for name in names if name in self.values}

    def findings(self) -> tuple[Finding, ...]:
        return self.own_findings

    def facts(self, write: Writer) -> Mapping[str, str]:
        facts, values = {}, self.values
        for key, name in self.names.items():
            if names := name if isinstance(name, list) else [name] * (name is not None):
                shown = names[:_MOST_NAMES] + ["..."] * (len(names) > _MOST_NAMES)
                facts[key] = write("join.comma").join(printable(each, 200) for each in shown)
        for side, size in ("pos_label", "n_positive"), ("neg_label", "n_negative"):
            if side in values:
                facts[side] = write("word.label_rows", label=values[side], rows=values[size])
        facts |= {key: formatted(values[key], "count") for key in _COUNTS if key in values}
        if key := next((key for key in ("stated_prevalence", "prevalence") if values.get(key)), ""):
            facts[key] = formatted(values[key], "share")
        if "direction" in values:
            facts["direction"] = write(
                f"word.{values['direction']}", models=values.get("lower_models")
            )
        for model, grades in values.get("model_grades", {None: values.get("grades")}).items():
            if grades:
                key = write("join.comma").join(
                    f"{n} = {printable(g, 40)}" for n, g in enumerate(grades, 1)
                )
                facts["grades"] = write("join.clauses").join(
                    filter(None, [facts.get("grades"), write.named(model, key)])
                )
        if values.get("where"):
            facts["where"] = write("join.clauses").join(
                f"{printable(column, 60)} = {printable(' | '.join(map(str, own)), 200)}"
                for column, own in values["where"].items()
            )
        if left_out := values.get("rows_left_out"):
            each = [write(f"left_out.{reason}", rows=rows) for reason, rows in left_out.items()]
            facts["rows_left_out"] = write("join.comma").join(each)
        return facts

    def paper(self, write: Writer) -> Iterator[str]:
        values = self.values
        if "n_positive" in values:
            rows = values["n_positive"] + values["n_negative"]
            yield write("paper.sample", **values, rows=rows, share=values["n_positive"] / rows)
        if values.get("n_dropped"):
            yield write("paper.dropped", **values)
        if left_out := self.facts(write).get("rows_left_out"):
            yield write("paper.left_out", rows=left_out)
        yield from (write(f"paper.{key}") for key in self.design)
        if values.get("stated_prevalence"):
            yield write("paper.prevalence", **values)

    def methods(self, write: Writer) -> Iterator[str]:
        if "direction" in self.values:
            yield from (write(f"method.{topic}") for topic in self.explains)

    def omissions(self, write: Writer) -> Iterator[str]:
        if self.values.get("stated_prevalence"):
            yield write("note.at_prevalence")
        elif "weight" in self.design:
            yield write("note.weighted")


def selection(*origins: Provenance) -> dict[str, Any]:
    """The filter, and the rows left out for each reason, where there are any."""
    where = {column: kept for origin in origins for column, kept in origin.where.items()}
    left_out = sum((Counter(origin.left_out) for origin in origins), Counter[str]())
    return {key: dict(own) for key, own in (("where", where), ("rows_left_out", left_out)) if own}


def grades_of(origin: Provenance, sample: Sample) -> dict[str, Any]:
    return {"grades": origin.grades[sample.score]} if sample.score in origin.grades else {}


def scales_of(models: Mapping[Any, Model]) -> dict[str, Any]:
    """What replaces one model's direction and grades, where several differ in them."""
    lower = [name for name, model in models.items() if model.direction == "lower"]
    found: dict[str, Any] = {}
    if 0 < len(lower) < len(models):
        found |= {"direction": "mixed", "lower_models": lower}
    grades = {name: m.provenance.grades.get(m.sample.score) for name, m in models.items()}
    return found | (
        {"model_grades": grades, "grades": None} if len(set(grades.values())) > 1 else {}
    )
