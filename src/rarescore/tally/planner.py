"""Questions about rows, and a planner that asks many of them in one pass.

A plan is a generator that yields the questions it needs answered next. `together` advances several
plans in step, so that their questions share each pass, and `run` makes the passes. `in_step` does
the same for a function that runs its own plans, on many parts of a remote table.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator, Sequence
from contextvars import ContextVar
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Generic, TypeVar

from rarescore.inputs.remote import RemoteTable, as_remote, reduce_together
from rarescore.inputs.rows import Batch, Batches, Merge
from rarescore.inputs.sample import Answers, Sample
from rarescore.tally.distinct import ValueCounts

Answer = TypeVar("Answer")

_MOST_PARTS_SENT = 8
# Within `in_step`, the answers that `run` is to give in place of making passes.
_recorded: ContextVar[Iterator[list[Any]] | None] = ContextVar("recorded", default=None)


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
        if (recorded := _recorded.get()) is None:
            answers = _answered(asked)
        elif (answers := next(recorded, None)) is None:
            raise _UnansweredError(asked)


def in_step(work: Callable[[Sample], Answer], samples: Sequence[Sample]) -> list[Answer]:
    """`work` on each sample. Parts of a remote table share the passes that it makes.

    There it is stopped at each new question and later started afresh with the answers so far, so
    it must depend on the sample that it is given and keep what it learns nowhere else.
    """
    if not samples or not isinstance(samples[0].rows.table, RemoteTable):
        return list(map(work, samples))
    return run(together(*(_as_plan(work, sample) for sample in samples)))


class _UnansweredError(Exception):
    """Carries the questions that stopped the work."""


def _as_plan(work: Callable[[Sample], Answer], sample: Sample) -> Plan[Answer]:
    known_before = dict(sample.answers)
    recorded: list[list[Any]] = []
    while True:
        trial = replace(sample, answers=Answers(known_before))
        token = _recorded.set(map(deepcopy, recorded))  # using an answer may change it
        try:
            result = work(trial)
        except _UnansweredError as stop:
            (asked,) = stop.args
        else:
            sample.answers.update(trial.answers)
            return result
        finally:
            _recorded.reset(token)
        recorded.append((yield asked))


def _answered(asked: Sequence[Asked]) -> list[Any]:
    """One pass for all the questions that visit the same batches, or the same remote table."""
    keys = [(id(sample.answers), q if q.is_kept else id(q)) for sample, q in asked]
    passes: dict[tuple[int, int], tuple[Batches, dict[Any, Asked]]] = {}
    for key, (sample, question) in zip(keys, asked, strict=True):
        batches, least_rows = question.batches(sample)
        passes.setdefault((id(batches), least_rows), (batches, {}))[1][key] = sample, question
    answers: dict[Any, Any] = {}
    by_source: dict[int, list[tuple[Any, Any]]] = {}
    for (_, least_rows), (batches, distinct) in passes.items():
        shared = list(distinct.values())
        work, merge = partial(_of_batch, shared), partial(_merge, [q for _, q in shared])
        if table := as_remote(batches):
            visit = table, work, partial(_compactly, merge)
            by_source.setdefault(id(table.source), []).append((distinct, visit))
        else:
            answers.update(zip(distinct, batches.reduce(work, merge, least_rows), strict=True))
    for waiting in by_source.values():
        each_keys, visits = zip(*waiting, strict=True)
        for own_keys, found in zip(each_keys, reduce_together(visits), strict=True):
            answers.update(zip(own_keys, found, strict=True))
    return [answers[key] for key in keys]


def _of_batch(asked: Sequence[Asked], batch: Batch) -> list[Any]:
    return [question.of_batch(sample, batch) for sample, question in asked]


def _merge(questions: Sequence[Question[Any]], first: list[Any], second: list[Any]) -> list[Any]:
    return [q.merge(a, b) for q, a, b in zip(questions, first, second, strict=True)]


def _compactly(merge: Merge, first: list[Any], second: list[Any]) -> list[Any]:
    """Values that are only gathered would reach the driver once for each task that saw them."""
    merged = merge(first, second)
    for answer in merged:
        if isinstance(answer, ValueCounts) and len(answer.parts) > _MOST_PARTS_SENT:
            answer.parts = [answer.distinct()]
    return merged
