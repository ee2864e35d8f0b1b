"""The ``facsfast`` command."""

from __future__ import annotations

import argparse
import io
import sys
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import facsfast
from facsfast.arguments import parser
from facsfast.files import cause_of
from facsfast.methods.method import Method

if TYPE_CHECKING:
    from facsfast.batch.summary import Outcome

_HEADLINES = ("accuracy", "threshold_accuracy", "agreement", "mean_auc", "mean_f1", "mean_event_f1")
_USER_ERRORS = (OSError, ValueError, ImportError)


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a file's name may not fit the encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    options = parser().parse_args(arguments)
    try:
        if getattr(options, "threads", None) is not None:
            facsfast.set_num_threads(options.threads)
        if options.command != "convert":
            from facsfast.video.landmarks import load_quietly

            load_quietly()
        with warnings.catch_warnings():
            warnings.showwarning = _say
            return _COMMANDS[options.command](options)
    except _USER_ERRORS as error:
        _say(cause_of(error))
        return 1
    except KeyboardInterrupt:
        _say("interrupted")
        return 130


def _analyze(options: argparse.Namespace) -> int:
    from tqdm import tqdm

    from facsfast.batch.workers import dask_cluster

    failures: dict[Path, str] = {}

    def report(outcome: Outcome) -> None:
        if outcome.record is None:
            failures[outcome.file] = outcome.notes[0]
            return
        table, events = options.output / outcome.table, sum(outcome.record.summary["count"])
        if not outcome.skipped:
            tqdm.write(f"{outcome.file}: {events:,} events; wrote {table}")
        for note in outcome.notes:
            tqdm.write(f"facsfast: {outcome.file}: {note}", sys.stderr)

    try:
        with dask_cluster(options.scheduler) if options.scheduler else nullcontext() as executor:
            batch = facsfast.analyze_files(
                options.inputs,
                options.output,
                stills=options.stills,
                exports=options.export,
                executor=executor,
                report=report,
                **_coding(options),
            )
        failures, skipped = batch.failures, len(batch.skipped)
        print(
            f"{len(batch.tables) - skipped:,} coded, {skipped:,} finished before, "
            f"{len(failures):,} failed; wrote {options.output / 'summary.csv'}",
            flush=True,
        )
    finally:  # last, where they are seen, even if the summary found no room
        for path, cause in failures.items():
            _say(f"{path}: {cause}")
    return min(len(failures), 1)


def _view(options: argparse.Namespace) -> int:
    print(f"wrote {facsfast.view(options.input, options.output, **_coding(options))}")
    return 0


def _coding(options: argparse.Namespace) -> dict[str, Any]:
    file, span = options.neutral
    neutral = file or span
    if file and span:
        neutral = facsfast.measure_neutral(file, span, model=options.model)
    chosen = {name: getattr(options, name) for name in ("model", "max_faces", "span", "fps")}
    return chosen | {"neutral": neutral, "progress": True}


def _train(options: argparse.Namespace) -> int:
    model = facsfast.train(options.manifest, options.output, cache=options.cache, progress=True)
    print(f"wrote {options.output}, with detectors for {', '.join(model.units)}")
    return 0


def _evaluate(options: argparse.Namespace) -> int:
    from facsfast.pages import estimate

    chosen = {f.name: getattr(options, f.name) for f in fields(Method) if f.name in options}
    method = Method(**chosen) if chosen else None
    metrics = facsfast.evaluate(
        options.manifest, options.output, method=method, **_testing(options)
    ).metrics
    print(f"{metrics['rows']:,} rows, {metrics['subjects']:,} subjects, {metrics['folds']:,} folds")
    for name in _HEADLINES:
        if metrics.get(name) is not None:
            print(f"{name:<20}{estimate(metrics[name], metrics['intervals'][name], '.3f')}")
    print(f"wrote metrics.json, predictions.csv and report.html in {options.output}")
    return 0


def _study(options: argparse.Namespace) -> int:
    for finding in facsfast.study(options.manifest, options.output, **_testing(options))[
        "findings"
    ]:
        print(f"{finding['verdict']:<10}{finding['claim']} ({finding['task']})")
    print(f"wrote study.json and study.html in {options.output}")
    return 0


def _testing(options: argparse.Namespace) -> dict[str, Any]:
    return {"folds": options.folds, "cache": options.cache, "progress": True}


def _convert(options: argparse.Namespace) -> int:
    count = facsfast.convert(
        options.kind,
        options.folder,
        options.output,
        least_intensity=options.least_intensity,
        overwrite=options.overwrite,
    )
    print(f"wrote {options.output} ({count:,} rows)")
    return 0


def _augment(options: argparse.Namespace) -> int:
    path = facsfast.augment(options.inputs, options.output, count=options.count, seed=options.seed)
    print(f"wrote {path} ({options.count * len(options.inputs):,} rows)")
    return 0


_COMMANDS = {
    "analyze": _analyze,
    "view": _view,
    "train": _train,
    "evaluate": _evaluate,
    "study": _study,
    "augment": _augment,
    "convert": _convert,
}


def _say(message: Warning | str, *_: object, **__: object) -> None:
    print(f"facsfast: {message}", file=sys.stderr)
