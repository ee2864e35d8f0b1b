"""The ``facsfast`` command."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from facsfast import __version__
from facsfast.analysis import code_video
from facsfast.model import as_model
from facsfast.runtime import set_num_threads
from facsfast.tables import table_paths, write_tables

_USER_ERRORS = (OSError, ValueError, ImportError)


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a file's name may not fit the encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    options = _parser().parse_args(arguments)
    try:
        return _analyze(options)
    except _USER_ERRORS as error:
        _report(error)
        return 1
    except KeyboardInterrupt:
        print("facsfast: interrupted", file=sys.stderr)
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("facsfast", description="Face video to FACS action units.")
    parser.add_argument("--version", action="version", version=__version__)
    analyze = parser.add_subparsers(dest="command", required=True).add_parser(
        "analyze",
        help="code the main face in videos",
        description="Writes DIR/<stem>.csv, a row a frame, and DIR/<stem>.events.csv.",
    )
    analyze.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help="a video file")
    analyze.add_argument(
        "-o", "--output", required=True, type=Path, metavar="DIR", help="made if it is missing"
    )
    analyze.add_argument("--model", type=Path, metavar="FILE", help="default: the shipped model")
    analyze.add_argument("--threads", type=int, metavar="N", help="default: every core")
    return parser


def _analyze(options: argparse.Namespace) -> int:
    if options.threads is not None:
        set_num_threads(options.threads)
    _refuse_shared_outputs(options.inputs, options.output)
    model = as_model(options.model)
    _hush_litert()
    if options.output.is_file():
        raise ValueError(f"{options.output}: -o needs a folder, and this is a file")
    options.output.mkdir(parents=True, exist_ok=True)
    status = 0
    for path in options.inputs:
        try:
            runs = code_video(path, model, progress=True)
            count = write_tables(runs, model.units, options.output, path.stem)
        except _USER_ERRORS as error:
            _report(error, path)
            status = 1
        else:
            frames, events = table_paths(options.output, path.stem)
            print(f"{path}: wrote {frames} and {events} ({count} events)")
    return status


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
