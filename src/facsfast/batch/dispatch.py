"""Hands jobs to an executor, and follows their progress."""

from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue

from facsfast.batch.job import PROGRESS, REPORT_SECONDS, Job, run_job
from facsfast.batch.records import Record
from facsfast.video.progress import ShareBar


def as_they_end(
    jobs: list[Job], executor: Executor, bar: ShareBar
) -> Iterator[tuple[Job, Future[tuple[Path, Record] | None]]]:
    """The largest start first, so that none is left running alone for long."""
    sizes = {job.number: job.origin.bytes + 1 for job in jobs}
    total, done = sum(sizes.values()), 0
    pending, ended = {}, SimpleQueue[Future[tuple[Path, Record] | None]]()
    try:
        for job in sorted(jobs, key=lambda job: -job.origin.bytes):
            try:
                future = executor.submit(run_job, job)
            except BrokenExecutor as error:
                (future := Future()).set_exception(error)
            pending[future] = job
            future.add_done_callback(ended.put)
        while pending:
            with suppress(Empty):
                future = ended.get(timeout=REPORT_SECONDS)
                done += sizes.pop(pending[future].number)
                yield pending.pop(future), future
            begun = 0.0
            for report in (jobs[0].work / PROGRESS).iterdir():
                with suppress(OSError, ValueError, KeyError):
                    begun += float(report.read_text()) * sizes[int(report.name)]
            bar((done + begun) / total, f"{len(jobs) - len(pending):,} of {len(jobs):,} files")
    finally:
        for future in pending:
            future.cancel()
