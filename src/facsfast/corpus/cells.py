"""The headings and cells of a manifest, as people type them. Errors give the cause alone."""

import math
import os
import re
from functools import lru_cache
from pathlib import Path, PureWindowsPath

LAST_FRAME = 10_000_000

_HEADINGS = {
    "file": ("filename", "filepath", "path", "image", "picture", "video"),
    "subject": ("subjectid", "person", "participant", "participantid"),
    "label": (),
    "neutral": ("neutralfile", "neutralpath", "neutralimage", "neutralpicture"),
    "landmarks": ("landmark", "landmarkfile", "landmarksfile"),
    "frame": ("framenumber", "frameno"),
    "onset": ("onsetframe", "startframe", "firstframe"),
    "apex": ("apexframe", "peakframe"),
    "offset": ("offsetframe", "endframe", "lastframe"),
    "fps": (),
    "face": (),
}
_UNKNOWN = {"", "?", "na", "n/a", "#n/a", "nan", "null"}
_PRESENT = {"p", "x", "y", "yes", "true", "present"}
_ABSENT = {"n", "no", "false", "absent"}
_UNIT = re.compile(r"(?<![a-z])(?:au|action ?unit)[ _.-]?(\d+)")
_ASIDE = re.compile(r"comment|note|remark|confidence|onset|offset|apex|duration")
_SIDE = re.compile(r"(?<![a-z])([lr]|left|right)(?![a-z])")
_NUMBER = re.compile(r"[+]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d{1,2})?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,' ]\d{3})+")


def tidy(cell: str) -> str:
    """Without the spaces and invisible marks that pasting leaves at the ends."""
    return cell.strip(" \t\r\n\xa0\u202f\u200b\ufeff")


def unit_named(text: str, sides: bool = False) -> str | None:
    """``AU01`` for ``au1``, ``AU 1`` or ``Inner brow raiser (AU1)``; None if it holds no codes.

    A name for one side of the face is refused, unless `sides`.
    """
    plain = " ".join(tidy(text).split()).casefold()
    match = _UNIT.search(plain)
    if match is None or is_aside(plain):
        return None
    before, after = plain[: match.start()], plain[match.end() :]
    rest = f"{before} {after.removesuffix('_r')}"  # OpenFace's name for an intensity
    if len(match[1]) > 3 or re.match(r"\s*[+&/_]\s*\d", after) or _UNIT.search(after):
        raise ValueError(f"{text!r} is not one action unit; name it like AU01")
    if _SIDE.search(rest) and not sides:
        raise ValueError(f"{text!r} codes one side; give one column for both, named like AU01")
    return f"AU{int(match[1]):02}"


def is_aside(text: str) -> bool:
    """Whether a column or tier by this name is about the codes, and holds none."""
    return bool(_ASIDE.search(text.casefold()))


def standard_headings(row: list[str]) -> list[str]:
    """Each heading's standard name, such as ``file``, or "" if it has none."""
    keys = [re.sub(r"[\W_]", "", cell.casefold()) for cell in row]
    names = [key if key in _HEADINGS else "" for key in keys]
    for name, others in _HEADINGS.items():
        for other in others:
            if name not in names and other in keys:
                names[keys.index(other)] = name
    return names


def is_unknown(cell: str) -> bool:
    return cell.casefold() in _UNKNOWN


def number(cell: str) -> float:
    """Not negative, with a decimal point or a decimal comma."""
    if not _NUMBER.fullmatch(cell):
        raise ValueError(f"{cell!r} is not a number of 0 or more")
    return float(cell.replace(",", "."))


@lru_cache(4096)
def code(cell: str) -> tuple[float, float]:
    """Presence (0 or 1) and intensity (0 to 5). NaN is unknown."""
    text = cell.casefold()
    if text in _UNKNOWN:
        return math.nan, math.nan
    if text in _PRESENT:
        return 1, math.nan
    if text in _ABSENT:
        return 0, 0
    if text in list("abcde"):
        return 1, "abcde".index(text) + 1
    value = number(text) if _NUMBER.fullmatch(text) else -1
    if not (value == 0 or 1 <= value <= 5):
        raise ValueError(
            f"{cell!r} is not a code: write 0 for absent, 1 to 5 or A to E for an intensity, "
            "P for present, or nothing for unknown"
        )
    return float(value > 0), value


def frame_index(cell: str) -> int:
    """From 0, of a frame counted from 1; -1 if the cell is empty."""
    if is_unknown(cell):
        return -1
    if _THOUSANDS.fullmatch(cell):
        raise ValueError(f"{cell!r} is ambiguous: write frame numbers as plain whole numbers")
    value = number(cell)
    if not (1 <= value <= LAST_FRAME and value.is_integer()):
        raise ValueError(f"{cell!r} is not a frame number: they count from 1 to {LAST_FRAME:,}")
    return int(value) - 1


def located(cell: str, folder: Path) -> Path:
    """The file that a cell means, which may not exist.

    A full Windows path from another machine is matched by its longest end that is in `folder`.
    """
    windows = PureWindowsPath(cell)
    choices = [folder / cell, folder / cell.replace("\\", "/")]
    if windows.drive:
        choices += [folder.joinpath(*windows.parts[i:]) for i in range(1, len(windows.parts))]
    return next((path for path in choices if os.path.exists(path)), choices[1])
