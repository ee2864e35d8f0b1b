"""The ``facsfast`` command."""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import facsfast
from facsfast.arguments import parser
from facsfast.coding import code_video
from facsfast.files import make_folder
from facsfast.methods.method import Method
from facsfast.model import as_model
from facsfast.neutral import for_main_face, levels_by_face, measure_neutral
from facsfast.tables import table_paths, write_tables

_HEADLINES = ("accuracy", "threshold_accuracy", "agreement", "mean_auc", "mean_f1", "mean_event_f1")
_USER_ERRORS = (OSError, ValueError, ImportError)


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a file's name may not fit the encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    options = parser().parse_args(arguments)
    try:
        if getattr(options, "threads", None) is not None:
            facsfast.set_num_threads(options.threads)
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            return _COMMANDS[options.command](options)
    except _USER_ERRORS as error:
        _report(error)
        return 1
    except KeyboardInterrupt:
        print("facsfast: interrupted", file=sys.stderr)
        return 130


def _analyze(options: argparse.Namespace) -> int:
    _refuse_shared_outputs(options.inputs, options.output)
    model = as_model(options.model)
    _hush_litert()
    file, span = options.neutral
    given = measure_neutral(file, span, model=model).levels if file else None
    levels = for_main_face(given, options.max_faces)
    make_folder(options.output)
    status = 0
    for path in options.inputs:
        try:
            if span and not file:
                levels = levels_by_face(path, span, model, max_faces=options.max_faces)
            runs = code_video(
                path, model, neutral_levels=levels, max_faces=options.max_faces, progress=True
            )
            count = write_tables(runs, model, options.output, path.stem)
        except _USER_ERRORS as error:
            _report(error, path)
            status = 1
        else:
            frames, events, blinks = table_paths(options.output, path.stem)
            print(f"{path}: wrote {frames}, {events} ({count} events) and {blinks}")
    return status


def _train(options: argparse.Namespace) -> int:
    _hush_litert()
    model = facsfast.train(options.manifest, options.output, cache=options.cache, progress=True)
    print(f"wrote {options.output}, with detectors for {', '.join(model.units)}")
    return 0


def _evaluate(options: argparse.Namespace) -> int:
    from facsfast.pages import estimate

    chosen = {f.name: getattr(options, f.name) for f in fields(Method) if f.name in options}
    method = Method(**chosen) if chosen else None
    _hush_litert()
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
    _hush_litert()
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
    _hush_litert()
    path = facsfast.augment(options.inputs, options.output, count=options.count, seed=options.seed)
    print(f"wrote {path} ({options.count * len(options.inputs):,} rows)")
    return 0


_COMMANDS = {
    "analyze": _analyze,
    "train": _train,
    "evaluate": _evaluate,
    "study": _study,
    "augment": _augment,
    "convert": _convert,
}


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(f"facsfast: {message}", file=sys.stderr)


def _refuse_shared_outputs(inputs: Sequence[Path], folder: Path) -> None:
    writers: dict[str, Path] = {}
    for path in inputs:
        for table in table_paths(folder, path.stem):
            # Many file systems ignore case.
            other = writers.setdefault(table.name.casefold(), path)
            if other != path:
                raise ValueError(
                    f"{other} and {path} would both write {table}; give them separate folders"
                )


def _hush_litert() -> None:
    """LiteRT greets standard error as it loads its first network, and has no switch for that."""
    from facsfast.video.landmarks import landmark_finder

    original = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            landmark_finder()
    finally:
        os.dup2(original, 2)
        os.close(original)


def _report(error: Exception, path: Path | None = None) -> None:
    message = str(error)
    if isinstance(error, OSError) and error.filename:
        message = f"{error.filename2 or error.filename}: {error.strerror}"
    elif path and not message.startswith(f"{path}: "):
        message = f"{path}: {message}"
    print(f"facsfast: {message}", file=sys.stderr)
