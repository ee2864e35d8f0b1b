"""Runs methods on tasks, and collects the tables and findings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facsfast.comparisons.tasks import ACTIONS, LABELS, Task
from facsfast.corpus.manifest import Manifest
from facsfast.corpus.measuring import Corpus
from facsfast.evaluation.bootstrap import Bootstrap, Draws, interval_of, value_of
from facsfast.evaluation.predictions import Predictions
from facsfast.learning.folds import deal
from facsfast.methods.cross_validation import cross_validate
from facsfast.methods.method import Method
from facsfast.methods.sequences import Sequences

Cell = dict[str, Any]
"""``value``, ``interval`` and the report's ``reported``; any may be None."""


def cell(draws: Draws, reported: float | None = None) -> Cell:
    return {"value": value_of(draws), "interval": interval_of(draws), "reported": reported}


class Trials:
    def __init__(self, measure: Callable[[Method], Corpus], folds: int | None) -> None:
        self.tables: list[dict[str, Any]] = []
        self.findings: list[dict[str, Any]] = []
        self._measure, self._folds = measure, folds
        self._faces: dict[tuple[str, str], tuple[Manifest, Sequences]] = {}
        self._results: dict[tuple[str, Method], Predictions] = {}

    def faces(self, method: Method) -> tuple[Manifest, Sequences]:
        key = method.crop, method.alignment
        if key not in self._faces:
            corpus = self._measure(method)
            self._faces[key] = corpus.manifest, Sequences.of(corpus, method.window)
        return self._faces[key]

    def sequences(self, task: Task, method: Method) -> Sequences:
        return self.faces(_cropped(task, method))[1].with_rows(task.rows)

    def predict(
        self, sequences: Sequences, codes: NDArray[np.float32], exclusive: bool, method: Method
    ) -> Predictions:
        folds = deal(sequences.subjects, self._folds or len(codes))
        return cross_validate(sequences, codes, exclusive, folds, method)

    def said(self, task: Task, method: Method) -> NDArray[np.intp]:
        """Each row's predicted class."""
        if (task.name, method) not in self._results:
            sequences = self.sequences(task, method)
            self._results[task.name, method] = self.predict(sequences, task.codes, True, method)
        return np.asarray(self._results[task.name, method].scores.argmax(axis=1))

    def accuracy(self, task: Task, method: Method) -> Draws:
        right = self.said(task, method) == task.codes.argmax(axis=1)
        return Bootstrap(self.sequences(task, method).subjects).mean(right)

    def table(self, title: str, rows: Mapping[str, Mapping[str, Cell]], form: str = ".1%") -> None:
        if rows:
            self.tables.append({"title": title, "format": form, "rows": dict(rows)})

    def accuracies(
        self,
        title: str,
        tasks: Sequence[Task],
        methods: Mapping[str, Method],
        reported: Mapping[str, Sequence[float | None]],
    ) -> None:
        """A row for each method and a column for each task. `reported` has percentages by task."""
        rows: dict[str, dict[str, Cell]] = {}
        for task in tasks:
            figures = reported.get(task.name, [None] * len(methods))
            for (name, method), figure in zip(methods.items(), figures, strict=True):
                share = None if figure is None else figure / 100
                rows.setdefault(name, {})[task.name] = cell(self.accuracy(task, method), share)
        self.table(title, rows)

    def compare(self, claim: str, tasks: Sequence[Task], better: Method, worse: Method) -> None:
        for task in tasks:
            self.finding(claim, task.name, self.accuracy(task, better) - self.accuracy(task, worse))

    def finding(self, claim: str, task: str, gain: Draws) -> None:
        """`gain` is positive if the claim holds. Both sides come from the same draws of people."""
        low, high = interval_of(gain) or (0, 0)
        verdict = "holds" if low > 0 else "reversed" if high < 0 else "undecided"
        self.findings.append({"claim": claim, "task": task, "verdict": verdict, **cell(gain)})


def _cropped(task: Task, method: Method) -> Method:
    return replace(method, crop="face" if task.name in (ACTIONS, LABELS) else "upper")
