"""Per-frame codes from the tiers of ELAN files."""

import math
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from facsfast.corpus import cells
from facsfast.corpus.table import MOST_BYTES
from facsfast.video.decoding import Video

Code = int | str
Annotation = tuple[float, float, str]
"""Start and end in ms, and the text."""

_STRENGTHS: list[Code] = ["", 0, "P", 1, 2, 3, 4, 5]
_SCORE = re.compile(r"(?:AU ?)?[LRUV]?(\d{1,3}) ?([A-E])?", re.IGNORECASE)
_CODE_TIER = re.compile(r"\b(facs|aus?|action units?)\b", re.IGNORECASE)


def elan_rows(files: list[Path], lacking: list[str]) -> Iterator[dict[str, Any]]:
    coders: dict[tuple[Path, str, str], Path] = {}
    for file in files:
        try:
            rows = list(_rows(file, lacking))
            first = rows[0] if rows else {}
            for unit in (key for key in first if key.startswith("AU")):
                other = coders.setdefault((first["file"].resolve(), first["subject"], unit), file)
                if other != file:
                    raise ValueError(f"{other} codes {unit} of the same video too; keep one")
            yield from rows
        except (ElementTree.ParseError, KeyError, RecursionError) as error:
            raise ValueError(f"{file}: not an ELAN file, or damaged ({error})") from None
        except ValueError as error:
            raise ValueError(f"{file}: {error}") from None


def _rows(file: Path, lacking: list[str]) -> Iterator[dict[str, Any]]:
    if file.stat().st_size > MOST_BYTES:
        raise ValueError(f"the file is over the limit of {MOST_BYTES >> 20} MB")
    document = ElementTree.parse(file).getroot()
    tiers = [tier for tier in document.iter("TIER") if _holds_codes(tier.get("TIER_ID", ""))]
    if not tiers:
        lacking.append(f"{file}: it has no tier named like AU12, or FACS")
        return
    people = {tier.get("PARTICIPANT", "").strip() for tier in tiers} - {""}
    if len(people) > 1:
        raise ValueError(f"its tiers code several participants ({', '.join(sorted(people))})")
    if not people:
        # Taking the file's name could put one person's two videos on both sides of a fold.
        lacking.append(f"{file}: its tiers name no participant, so fill in its subject column")
    path, origin = _video(file, document)
    with Video(path) as video:
        times = np.array([round(1000 * frame.time) - origin for frame in video])

    frames: list[dict[str, Code]] = [{} for _ in times]
    absent: dict[str, Code] = {}
    annotations = _Annotations(document)
    for tier in tiers:
        name = tier.get("TIER_ID", "")
        unit = cells.unit_named(name, sides=True)
        absent[unit or "others"] = 0
        for start, end, text in annotations.of(tier):
            try:
                codes = [(unit, _code(text, unit))] if unit else _scores(text)
            except ValueError as error:
                raise ValueError(f"tier {name}, at {start / 1000:g} s: {error}") from None
            first, last = times.searchsorted([start, end]).tolist()
            if first == last < len(frames):  # it falls between two frames
                first, last = max(first - 1, 0), max(first, 1)
            for frame in frames[first:last]:
                for key, code in codes:
                    frame[key] = max(code, frame.get(key, ""), key=_STRENGTHS.index)
    row = {"file": path, "subject": next(iter(people), "")}
    for index in np.flatnonzero(times >= 0).tolist():
        yield row | {"frame": index + 1} | absent | frames[index]


def _holds_codes(name: str) -> bool:
    named = cells.unit_named(name, sides=True) or _CODE_TIER.search(name.replace("_", " "))
    return bool(named) and not cells.is_aside(name)


def _video(file: Path, document: Element) -> tuple[Path, float]:
    """The first linked video, and how far into it the annotations' time starts, in ms."""
    for media in document.iter("MEDIA_DESCRIPTOR"):
        if not media.get("MIME_TYPE", "").startswith("audio"):
            urls = [media.get(key, "") for key in ("RELATIVE_MEDIA_URL", "MEDIA_URL")]
            names = [re.sub(r"^file:(//)?(/(?=\w:))?", "", url) for url in urls if url]
            names += [unquote(name) for name in names]
            for name in [*names, *map(os.path.basename, names)]:
                if (path := cells.located(name, file.parent)).is_file():
                    return path, float(media.get("TIME_ORIGIN", 0))
            raise ValueError(f"its video, {urls[0] or urls[1]}, is missing")
    raise ValueError("it links to no video")


class _Annotations:
    def __init__(self, document: Element) -> None:
        self._slots = {
            s.get("TIME_SLOT_ID"): s.get("TIME_VALUE") for s in document.iter("TIME_SLOT")
        }
        self._by_id = {a.get("ANNOTATION_ID"): a for a in document.iterfind("TIER/ANNOTATION/*")}

    def of(self, tier: Element) -> list[Annotation]:
        return [
            (*self._span(annotation), annotation.findtext("ANNOTATION_VALUE", "").strip())
            for annotation in tier.iterfind("ANNOTATION/*")
        ]

    def _span(self, annotation: Element) -> tuple[float, float]:
        if parent := annotation.get("ANNOTATION_REF"):
            return self._span(self._by_id[parent])
        start, end = (self._slots[annotation.get(f"TIME_SLOT_REF{i}")] for i in (1, 2))
        if start is None or end is None:
            raise ValueError(f"annotation {annotation.get('ANNOTATION_ID')} has no times")
        return float(start), float(end)


def _code(text: str, unit: str) -> Code:
    """On a unit's own tier: nothing, an intensity, or the unit's score."""
    if len(text) > 1 and (match := _SCORE.fullmatch(text)) and f"AU{int(match[1]):02}" == unit:
        text = match[2] or ""
    present, intensity = cells.code(text or "P")
    return "" if math.isnan(present) else "P" if math.isnan(intensity) else round(intensity)


def _scores(text: str) -> list[tuple[str, Code]]:
    """A score as coders write it, such as ``1+2+R12C``. Sides are not told apart."""
    matches = [_SCORE.fullmatch(part.strip()) for part in re.split(r"[+,;]", text) if text]
    if not all(matches):
        raise ValueError(f"{text!r} is not a FACS score, such as 1+2+5B")
    return [(f"AU{int(m[1]):02}", _code(m[2] or "", "")) for m in matches if m and int(m[1])]
