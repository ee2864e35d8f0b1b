"""The work on one input, wherever it runs. It writes only in the run's hidden folder."""

import math
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from shutil import rmtree

import facsfast
from facsfast.batch.publishing import sealed
from facsfast.batch.records import Origin, Recipe, Record
from facsfast.exports.kinds import write_outputs
from facsfast.exports.writer import PARTIAL, Task
from facsfast.footage import Footage
from facsfast.model import Model

MODEL, PROGRESS = "model", "progress"
REPORT_SECONDS = 0.25

_load_model = lru_cache(1)(Model.load)


@dataclass(frozen=True)
class Job:
    number: int
    origin: Origin
    recipe: Recipe
    exports: list[str]
    destination: Path
    work: Path
    known_sha256: str | None
    """If the input has this, its outputs still hold."""
    threads: int = 1


def run_job(job: Job) -> tuple[Path, Record] | None:
    """The folder that holds the outputs, and their record; or None if the old ones hold."""
    if facsfast.__version__ != job.recipe.version:
        raise ValueError(f"a worker has facsfast {facsfast.__version__}, not {job.recipe.version}")
    if not job.work.is_dir():
        raise ValueError(f"a worker cannot see {job.work.parent}; all need the same paths")
    footage = Footage(Path(job.origin.path), job.origin.fps)
    digest = job.known_sha256 and footage.digest
    if digest and digest == job.known_sha256:
        return None

    # A cluster may give the job to another worker while this one still has it.
    scratch = job.work / f"{job.number}-{os.urandom(4).hex()}"
    scratch.mkdir()
    task = Task(
        footage, _load_model(job.work / MODEL), job.recipe.settings, scratch, job.destination
    )
    report = job.work / PROGRESS / str(job.number)
    notes: list[str] = []
    try:
        tally = write_outputs(
            task, ["csv", *job.exports], job.threads, _writer_of(report), notes.append
        )
        outputs = {
            path.name.removesuffix(PARTIAL): sealed(path) for path in sorted(scratch.iterdir())
        }
    except BaseException:
        rmtree(scratch, ignore_errors=True)  # the next file may need the room
        raise
    finally:
        report.unlink(missing_ok=True)
    if not footage.path.is_fifo():
        digest = digest or footage.digest
        if Origin.of(footage).bytes != job.origin.bytes:
            raise ValueError("it changed while it was being coded")
    return scratch, Record(
        job.recipe,
        replace(job.origin, sha256=digest),
        facsfast.get_instruction_set(),
        job.exports,
        outputs,
        len(tally.times),
        [note.removeprefix(f"{footage.path}: ") for note in notes],
        {name: list(map(_plain, values.tolist())) for name, values in tally.summary().items()},
    )


def _writer_of(report: Path) -> Callable[[float], None]:
    """Files reach the run from any executor. Once it has ended, writing fails and stops the job."""
    last = time.monotonic()

    def write(share: float) -> None:
        nonlocal last
        if time.monotonic() > last + REPORT_SECONDS:
            report.write_text(f"{share:.4f}")
            last = time.monotonic()

    return write


def _plain(value: object) -> object:
    if isinstance(value, float):
        return round(value, 6) if math.isfinite(value) else None
    return value
