"""The imbalance experiment as a result."""

from __future__ import annotations

from rarescore.analysis.demo import Experiment, run_experiment
from rarescore.report.outlines import demo_outline
from rarescore.report.report import Outline
from rarescore.results.result import Result


class Demo(Result[Experiment]):
    def outline(self) -> Outline:
        return demo_outline(self.analysis)


def run_demo() -> Demo:
    return Demo(run_experiment())
