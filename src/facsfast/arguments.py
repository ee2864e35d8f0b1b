"""The arguments of the ``facsfast`` command."""

import argparse
import os
import re
from pathlib import Path

from facsfast import __version__
from facsfast.exports.kinds import EXPORTS
from facsfast.methods.method import CHOICES

_TIME = r"\s*((?:\d+:){0,2}(?:\d+\.?\d*|\.\d+))\s*s?\s*"
_SECONDS = re.compile(rf"{_TIME}[-\N{{EN DASH}}](?:{_TIME})?")


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser("facsfast", description="Face video to FACS action units.")
    top.add_argument("--version", action="version", version=__version__)
    commands = top.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str, description: str, output: str) -> argparse.ArgumentParser:
        own = commands.add_parser(name, help=summary, description=description)
        made = "made if it is missing" if output == "DIR" else None
        own.add_argument(
            "-o", "--output", required=name != "view", type=Path, metavar=output, help=made
        )
        if name != "convert":
            own.add_argument("--threads", type=int, metavar="N", help="default: every core")
        return own

    analyze = command(
        "analyze",
        "code the faces in videos and pictures",
        "Writes DIR/<stem>.csv, a row a face and frame, <stem>.events.csv and <stem>.blinks.csv "
        "for each input, and DIR/summary.csv. A rerun skips what is finished.",
        "DIR",
    )
    analyze.add_argument(
        "inputs", nargs="+", type=Path, metavar="INPUT", help="a video, a picture or a folder"
    )
    _add_coding(analyze)
    analyze.add_argument("--stills", action="store_true", help="numbered pictures are not frames")
    analyze.add_argument(
        "--export",
        action="append",
        default=[],
        metavar="LIST",
        help=f"more outputs, from {','.join(EXPORTS)}",
    )
    analyze.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")

    view = command(
        "view",
        "make a page on which to check and correct the codes",
        "Writes DIR/<stem>.view.html and its video, which open in a browser with no server.",
        "DIR",
    )
    view.add_argument(
        "input",
        type=Path,
        metavar="INPUT",
        help="a table that analyze wrote, for the same codes; or a video, with the options below",
    )
    _add_coding(view)

    train = command(
        "train", "train detectors on your own codes", "Writes a model for analyze --model.", "FILE"
    )
    evaluate = command(
        "evaluate",
        "estimate how such detectors do on new people",
        "Writes DIR/metrics.json, DIR/predictions.csv and DIR/report.html.",
        "DIR",
    )
    study = command(
        "study",
        "rerun the comparisons of Bartlett et al. 2001",
        "Writes DIR/study.json and DIR/study.html.",
        "DIR",
    )
    for own in (train, evaluate, study):
        _add_manifest(own)
    for own in (evaluate, study):
        own.add_argument("--folds", type=int, metavar="N", help="default: leave one subject out")
    _add_method(evaluate)

    augment = command(
        "augment",
        "render coded expressions on your own photographs",
        "Writes pictures and DIR/manifest.csv, which train takes.",
        "DIR",
    )
    augment.add_argument("inputs", nargs="+", type=Path, metavar="PICTURE", help="a face at rest")
    augment.add_argument("--count", type=int, default=50, metavar="N", help="each; default: 50")
    augment.add_argument("--seed", type=int, default=0, metavar="N")

    convert = command(
        "convert", "make a manifest from a coded data set", "Writes a manifest.", "MANIFEST"
    )
    convert.add_argument("kind", metavar="KIND", help="ck+, disfa, bp4d, unbc or elan")
    convert.add_argument("folder", type=Path, metavar="FOLDER", help="the data set's top folder")
    convert.add_argument(
        "--least-intensity", type=int, default=1, metavar="N", help="weaker codes become absent"
    )
    convert.add_argument("--overwrite", action="store_true", help="replace an existing manifest")
    return top


def _add_coding(command: argparse.ArgumentParser) -> None:
    command.add_argument("--model", type=Path, metavar="FILE", help="default: the shipped model")
    command.add_argument(
        "--max-faces", type=_at_least_one, metavar="N", help="follow only the N largest at once"
    )
    command.add_argument(
        "--neutral",
        type=_neutral,
        default=(None, None),
        metavar="WHERE",
        help="the person at rest: a picture or video, such as rest.jpg; seconds of each input, "
        "such as 0-2.5 or 1:05-1:08; or seconds of one video for all, such as first.mp4@0-2.5",
    )
    command.add_argument(
        "--range",
        dest="span",
        type=_seconds,
        metavar="START-END",
        help="code only these seconds, such as 90-120, 1:30-2:00 or 1:30-",
    )
    command.add_argument(
        "--fps", type=float, metavar="N", help="numbered pictures are frames at this rate"
    )


def _add_manifest(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "manifest",
        type=Path,
        metavar="MANIFEST",
        help="a CSV file with the columns file, subject, and AU01, AU02, ... or label",
    )
    command.add_argument(
        "--cache",
        type=Path,
        default=True,
        metavar="DIR",
        help="where features are kept between runs; default: your cache folder",
    )
    command.add_argument("--no-cache", dest="cache", action="store_false", help="keep none")


def _add_method(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group(
        "the report's methods",
        "Any of these tests one of the report's methods, in place of what train makes. "
        "The first choice of each is its default.",
        argument_default=argparse.SUPPRESS,
    )
    for name, choices in CHOICES.items():
        group.add_argument(f"--{name}", choices=choices)
    group.add_argument(
        "--frequencies",
        type=_span,
        metavar="LOW-HIGH",
        help="cycles across the face; default: 6-24",
    )
    group.add_argument("--components", type=int, metavar="N", help="default: as in the report")
    group.add_argument(
        "--states", type=_counts, metavar="LIST", help="such as 1-10; default: 1,3,5"
    )
    group.add_argument("--mixtures", type=_counts, metavar="LIST", help="default: 1,3")
    for name, meaning in (("difference", "subtract no neutral"), ("derivatives", "for HMMs")):
        group.add_argument(f"--no-{name}", dest=name, action="store_false", help=meaning)


def _at_least_one(text: str) -> int:
    if not text.strip().isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number from 1, not {text!r}")
    return int(text)


def _neutral(text: str) -> tuple[Path | None, tuple[float, float] | None]:
    file, _, span = text.rpartition("@")
    if os.path.exists(text) or re.search(r"[^\d\s:.,s\N{EN DASH}-]", span):
        return Path(text), None
    return Path(file) if file else None, _seconds(span)


def _seconds(text: str) -> tuple[float, float]:
    found = _SECONDS.fullmatch(text)
    if not found:
        raise argparse.ArgumentTypeError(f"write a span like 0-2.5 or 1:05-1:08, not {text!r}")
    start, end = (
        sum(float(part) * 60**place for place, part in enumerate(reversed(time.split(":"))))
        for time in found.groups("inf")
    )
    if start >= end:
        raise argparse.ArgumentTypeError(f"the span {text!r} must end after it starts")
    return start, end


def _span(text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split("-"))
    except ValueError:
        raise argparse.ArgumentTypeError(f"write it like 6-24, not {text!r}") from None
    return low, high


def _counts(text: str) -> tuple[int, ...]:
    try:
        ends = [[min(int(end), 1000) for end in part.split("-", 1)] for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"write it like 1-10 or 1,3,5, not {text!r}") from None
    return tuple(count for part in ends for count in range(part[0], part[-1] + 1))
