"""The arguments of the ``facsfast`` command."""

import argparse
from pathlib import Path

from facsfast import __version__
from facsfast.methods.method import CHOICES


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser("facsfast", description="Face video to FACS action units.")
    top.add_argument("--version", action="version", version=__version__)
    commands = top.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str, description: str, output: str) -> argparse.ArgumentParser:
        own = commands.add_parser(name, help=summary, description=description)
        made = "made if it is missing" if output == "DIR" else None
        own.add_argument("-o", "--output", required=True, type=Path, metavar=output, help=made)
        if name != "convert":
            own.add_argument("--threads", type=int, metavar="N", help="default: every core")
        return own

    analyze = command(
        "analyze",
        "code the main face in videos",
        "Writes DIR/<stem>.csv, a row a frame, and DIR/<stem>.events.csv.",
        "DIR",
    )
    analyze.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help="a video file")
    analyze.add_argument("--model", type=Path, metavar="FILE", help="default: the shipped model")
    analyze.add_argument(
        "--neutral", type=Path, metavar="PICTURE", help="the person at rest, in every input"
    )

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
