"""Codes many files into a folder, and takes up where an earlier run stopped."""

import os
import warnings
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

from numpy.typing import ArrayLike

import facsfast
from facsfast.batch.dispatch import as_they_end
from facsfast.batch.finding import Finder, Input, full_path
from facsfast.batch.job import MODEL, PROGRESS, Job
from facsfast.batch.naming import assign_names
from facsfast.batch.publishing import publish, replace_record, work_folder
from facsfast.batch.records import Origin, Recipe, Record, output_path
from facsfast.batch.summary import Outcome, publish_summary, summary_columns, withdraw_summary
from facsfast.batch.workers import Processes
from facsfast.exports.kinds import checked_exports
from facsfast.files import cause_of, make_folder
from facsfast.model import Model, ModelSource, as_model
from facsfast.neutral import Neutral
from facsfast.settings import Settings
from facsfast.spans import Span
from facsfast.tables import Columns
from facsfast.video.progress import ShareBar

type Location = str | os.PathLike[str]

_NAME_THEIR_INPUT = {"eaf", "page"}


@dataclass(frozen=True)
class Batch:
    summary: Columns
    """Column name to array, as in ``summary.csv``."""
    tables: dict[Path, Path]
    """Each finished input's frame table."""
    skipped: list[Path]
    """Those of them that an earlier run had finished."""
    failures: dict[Path, str]
    """Each of the others, and the cause."""


def _warn_of(outcome: Outcome) -> None:
    for note in outcome.notes:
        warnings.warn(f"{outcome.file}: {note}", stacklevel=2)


def analyze_files(
    inputs: Location | Iterable[Location],
    output: Location,
    model: ModelSource = None,
    *,
    neutral: Neutral = None,
    camera_matrix: ArrayLike | None = None,
    max_faces: int | None = None,
    span: Span | None = None,
    fps: float | None = None,
    stills: bool = False,
    exports: str | Iterable[str] = (),
    executor: Executor | None = None,
    progress: bool = False,
    report: Callable[[Outcome], None] = _warn_of,
) -> Batch:
    """What ``facsfast analyze`` does. A file that fails does not stop the rest.

    Parameters
    ----------
    inputs : paths
        Videos, pictures, and folders to search. The settings are as for `analyze`.
    stills : bool
        Code numbered pictures one by one. With `fps` they are frames; else their look decides.
    exports : names
        From ``eaf``, ``parquet``, ``landmarks``, ``crops``, ``overlay`` and ``page``.
    executor : concurrent.futures.Executor, optional
        Its workers must see the inputs and the output under the same paths. By default, a process
        for each of `get_num_threads`.
    report : callable
        Is given each input's outcome as it comes. By default, failures and notes become warnings.
    """
    kinds, finder = checked_exports(exports) - {"csv"}, Finder(fps, stills)
    model_file = None if isinstance(model, Model | None) else os.path.abspath(model)
    model = as_model(model)
    settings = Settings.of(model, neutral, camera_matrix, max_faces, span)
    recipe = Recipe(facsfast.__version__, model.digest(), model_file, settings)
    found = finder.find(map(Path, [inputs] if isinstance(inputs, str | os.PathLike) else inputs))
    if not found:
        raise ValueError("there are no inputs")
    folder = full_path(make_folder(output))

    outcomes: dict[int, Outcome] = {}
    with ExitStack() as workers, work_folder(folder) as work:
        run = _Run(found, folder, work, recipe, kinds)
        bar = workers.enter_context(closing(ShareBar("coding", progress)))
        with closing(run.outcomes(model, executor, workers, bar)) as ended:
            for number, outcome in ended:
                outcomes[number] = outcome
                report(outcome)
        ordered = [outcomes[number] for number in range(len(found))]
        summary = summary_columns(ordered)
        publish_summary(summary, recipe, work)
    return Batch(
        summary,
        {each.file: Path(output, each.table) for each in ordered if each.record},
        [each.file for each in ordered if each.skipped],
        {each.file: each.notes[0] for each in ordered if not each.record},
    )


class _Run:
    def __init__(
        self, inputs: list[Input], folder: Path, work: Path, recipe: Recipe, kinds: set[str]
    ) -> None:
        self._inputs, self._folder, self._work = inputs, folder, work
        self._recipe, self._kinds = recipe, kinds
        self._names, self._earlier = zip(*assign_names(inputs, folder), strict=True)

    def outcomes(
        self, model: Model, executor: Executor | None, workers: ExitStack, bar: ShareBar
    ) -> Generator[tuple[int, Outcome]]:
        """Each input's, by its number, in the order in which they end."""
        withdraw_summary(self._folder)
        jobs = []
        for number, (given, earlier) in enumerate(zip(self._inputs, self._earlier, strict=True)):
            try:
                if given.fault:
                    raise given.fault
                job = self._job(number)
            except (OSError, ValueError) as error:
                yield number, self._failed(number, error)
                continue
            if job.known_sha256 and replace(job.origin, sha256=job.known_sha256) == earlier.input:
                yield number, self._outcome(number, earlier, skipped=True)
            else:
                jobs.append(job)
        if not jobs:
            return
        model.save(self._work / MODEL)
        (self._work / PROGRESS).mkdir()
        if executor is None:
            threads = facsfast.get_num_threads()
            jobs = [replace(job, threads=max(threads // len(jobs), 1)) for job in jobs]
            executor = Processes(min(threads, len(jobs))) if jobs[1:] else ThreadPoolExecutor(1)
            workers.enter_context(executor)
        for job, future in as_they_end(jobs, executor, bar):
            try:
                outcome = self._take_in(job, future.result())
            except Exception as error:  # an executor has failures of its own
                outcome = self._failed(job.number, error)
            yield job.number, outcome

    def _job(self, number: int) -> Job:
        origin, earlier = Origin.of(self._inputs[number].footage), self._earlier[number]
        destination, kinds, known = self._folder / self._names[number], self._kinds, None
        if earlier:
            kinds = kinds | set(earlier.exports)  # or they would be lost, or left out of date
            if (
                (earlier.recipe, earlier.input.fps) == (self._recipe, origin.fps)
                and kinds == set(earlier.exports)
                and (earlier.input.path == origin.path or not kinds & _NAME_THEIR_INPUT)
                and earlier.outputs_stand(destination)
            ):
                known = earlier.input.sha256
        exports = sorted(checked_exports(kinds))
        return Job(number, origin, self._recipe, exports, destination, self._work, known)

    def _take_in(self, job: Job, result: tuple[Path, Record] | None) -> Outcome:
        earlier = self._earlier[job.number]
        if result is None:
            record = replace(earlier, input=replace(job.origin, sha256=job.known_sha256))
            replace_record(job.destination, record.to_json(), self._work)
            return self._outcome(job.number, record, skipped=True)
        scratch, record = result
        record.notes.extend(filter(None, [self._inputs[job.number].note]))
        if earlier and not earlier.input.is_same_as(record.input):
            earlier = None
        outcome = self._outcome(job.number, record)
        for path in publish(scratch, job.destination, record, earlier):
            outcome.notes.append(f"an edited or unknown file was in the way, and is now {path}")
        return outcome

    def _outcome(self, number: int, record: Record | None, skipped: bool = False) -> Outcome:
        table = output_path(self._names[number], "csv")
        notes = list(record.notes) if record else []
        return Outcome(self._inputs[number].label, table, record, notes, skipped)

    def _failed(self, number: int, error: Exception) -> Outcome:
        cause = cause_of(error).removeprefix(f"{self._inputs[number].footage.path}: ")
        if isinstance(error, OSError) and str(self._work) in str(error.filename):
            cause = f"its outputs cannot be written: {error.strerror}"
        return replace(self._outcome(number, None), notes=[cause])
