"""Questions about rows, and a planner that asks many of them in one pass.

A plan is a generator that yields the questions it needs answered next. `together` advances several
plans in step, so that their questions share each pass, and `run` makes the passes.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from functools import partial
from typing import Any, ClassVar, Generic, TypeVar

from rarescore.inputs.rows import Batch, Batches
from rarescore.inputs.sample import Sample

Answer = TypeVar("Answer")


class Question(ABC, Generic[Answer]):
    """What to work out for each batch of rows, and how two batches' answers merge."""

    # A kept question is hashable, and its small answer does not depend on a stated prevalence.
    is_kept: ClassVar[bool] = False

    @abstractmethod
    def of_batch(self, sample: Sample, batch: Batch) -> Answer: ...

    def merge(self, first: Any, second: Any) -> Answer:
        return first + second

    def batches(self, sample: Sample) -> tuple[Batches, int]:
        """What to visit, and the fewest rows that are worth a batch."""
        return sample.rows, 0


Asked = tuple[Sample, Question[Any]]
Plan = Generator[list[Asked], list[Any], Answer]


def ask(sample: Sample, question: Question[Answer]) -> Plan[Answer]:
    if question.is_kept and question in sample.answers:
        return sample.answers[question]
    (answer,) = yield [(sample, question)]
    if question.is_kept:
        sample.answers[question] = answer
    return answer


def known(answer: Answer) -> Plan[Answer]:
    """A plan that needs no pass."""
    yield from ()
    return answer


def together(*plans: Plan[Any] | None) -> Plan[list[Any]]:
    """Each plan's result, in order. A plan that is None gives None."""
    results: list[Any] = [None] * len(plans)
    replies: dict[int, Any] = {place: None for place, plan in enumerate(plans) if plan}
    while True:
        waiting = {}
        for place, reply in replies.items():
            try:
                waiting[place] = plans[place].send(reply)  # type: ignore[union-attr]
            except StopIteration as done:
                results[place] = done.value
        if not waiting:
            return results
        answers = iter((yield [asked for each in waiting.values() for asked in each]))
        replies = {place: [next(answers) for _ in each] for place, each in waiting.items()}


def run(plan: Plan[Answer]) -> Answer:
    answers: Any = None
    while True:
        try:
            asked = plan.send(answers)
        except StopIteration as done:
            return done.value
        answers = _answered(asked)


def _answered(asked: Sequence[Asked]) -> list[Any]:
    """One pass for all the questions that visit the same batches."""
    keys = [(id(sample.answers), q if q.is_kept else id(q)) for sample, q in asked]
    passes: dict[tuple[int, int], tuple[Batches, dict[Any, Asked]]] = {}
    for key, (sample, question) in zip(keys, asked, strict=True):
        batches, least_rows = question.batches(sample)
        passes.setdefault((id(batches), least_rows), (batches, {}))[1][key] = sample, question
    answers: dict[Any, Any] = {}
    for (_, least_rows), (batches, distinct) in passes.items():
        shared = list(distinct.values())
        found = batches.reduce(partial(_of_batch, shared), partial(_merge, shared), least_rows)
        answers.update(zip(distinct, found, strict=True))
    return [answers[key] for key in keys]


def _of_batch(asked: Sequence[Asked], batch: Batch) -> list[Any]:
    return [question.of_batch(sample, batch) for sample, question in asked]


def _merge(asked: Sequence[Asked], first: list[Any], second: list[Any]) -> list[Any]:
    return [q.merge(a, b) for (_, q), a, b in zip(asked, first, second, strict=True)]
