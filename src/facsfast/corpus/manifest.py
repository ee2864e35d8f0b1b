"""A manifest: which frames of which files show whom, with what codes."""

import math
import os
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from facsfast.corpus import cells
from facsfast.corpus.sources import ChosenFace, Source
from facsfast.corpus.table import read_table
from facsfast.footage import checked_rate

MOST_ROWS, MOST_UNITS = 2_000_000, 256

Indices = NDArray[np.intp]

_TIMES = re.compile(r"(onset|offset|apex|start|begin|end|stop|time)(stamp|[\W_]|$)", re.IGNORECASE)
_FACE = re.compile(r"(\d{1,9})(?:[.,]0+)?(?: of (\d{1,9}))?(?: from (\S+?) ?s?)?")
_QUIET = ("", "event", "side", "status", "fingerprint")  # the viewer keeps its own state in these
_BACKGROUNDS = ("neutral", "none", "rest", "baseline", "absent")
_NEGATION = re.compile(r"0|no|false|other|negative|(non?|not)[ _-].*")


@dataclass(frozen=True)
class Manifest:
    """The arrays have a row for each row of the file. Frames count from 0."""

    path: Path
    sources: tuple[Source, ...]
    subjects: tuple[str, ...]
    units: tuple[str, ...]
    """Action units, or the classes of the ``label`` column."""
    exclusive: bool
    """Whether they are classes, of which each row has one."""
    lines: Indices
    """Row numbers, as a spreadsheet shows them."""
    source: Indices
    subject: Indices
    neutral: Indices
    """Into `sources`, or -1."""
    spans: Indices
    """(rows, 3): onset, apex and offset, or -1 where the file does not say."""
    present: NDArray[np.float32]
    """(rows, units): 0, 1, or NaN for unknown."""
    intensity: NDArray[np.float32]
    ignored: tuple[str, ...] = ()
    """The headings that were not used."""

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def background(self) -> int | None:
        """The class that means that nothing happens, which needs no detector."""
        names = [name.casefold() for name in self.units]
        named = [names.index(name) for name in _BACKGROUNDS if name in names]
        if len(names) == 2:
            named += [
                index
                for index, (name, other) in enumerate((names, names[::-1]))
                if _NEGATION.fullmatch(name) or name in (f"no{other}", f"non{other}")
            ]
        return named[0] if self.exclusive and named else None

    def with_rows(self, rows: Indices) -> Self:
        fields = ("lines", "source", "subject", "neutral", "spans", "present", "intensity")
        return replace(self, **{name: getattr(self, name)[rows] for name in fields})

    def with_units(self, columns: Indices) -> Self:
        return replace(
            self,
            units=tuple(self.units[i] for i in columns),
            present=self.present[:, columns],
            intensity=self.intensity[:, columns],
        )

    def name_of(self, source: int) -> str:
        """The file's path from the manifest's folder, if it is in there."""
        path, folder = self.sources[source].path, self.path.parent
        return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()


def read_manifest(path: str | os.PathLike[str]) -> Manifest:
    """Reads the CSV file that ``docs/manifest.md`` describes, but none of the files it lists.

    A `ValueError` names the row and the cause.
    """
    path = Path(path)
    rows = read_table(path, _is_header, "the columns 'file' and 'subject'")
    line, header = next(rows)
    try:
        reader = _RowReader(header, path.parent)
    except ValueError as error:
        raise ValueError(f"{path}, row {line}: {error}") from None
    for line, row in rows:
        try:
            reader.add(line, row)
        except ValueError as error:
            raise ValueError(f"{path}, row {line}: {error}") from None
    if not reader.numbers:
        raise ValueError(f"{path}: there are no rows under the header")
    return reader.finish(path)


def _is_header(row: list[str]) -> bool:
    return {"file", "subject"} <= set(cells.standard_headings(row))


class _Names:
    """Numbers names in the order that they come. ``S1`` and ``s1`` are one name."""

    def __init__(self) -> None:
        self._known: dict[str, int] = {}
        self.spellings: list[str] = []

    def index(self, name: str, key: str = "") -> int:
        words = unicodedata.normalize("NFKC", key or name).casefold().split()
        index = self._known.setdefault(" ".join(words), len(self._known))
        if index == len(self.spellings):
            self.spellings.append(name)
        return index


class _RowReader:
    def __init__(self, header: list[str], folder: Path) -> None:
        standard = cells.standard_headings(header)
        names = [cells.unit_named(text) or standard[i] for i, text in enumerate(header)]
        self._columns = {name: i for i, name in enumerate(names) if name}
        for index, name in enumerate(names):
            if name and self._columns[name] != index:
                other = header[self._columns[name]]
                raise ValueError(f"the columns {header[index]!r} and {other!r} are both {name}")
        self._units = sorted(name for name in self._columns if name.startswith("AU"))
        if not self._units and "label" not in self._columns:
            raise ValueError("the header needs action units, such as AU01, or a 'label' column")
        if len(self._units) > MOST_UNITS:
            raise ValueError(f"there are over {MOST_UNITS} action units")
        used = [name and not (name == "label" and self._units) for name in names]
        self._ignored = tuple(
            text for text, use in zip(header, used, strict=True) if not use and text not in _QUIET
        )
        self._has_times = any(_TIMES.match(text) for text in self._ignored)
        self._whole_clips: set[int] = set()
        self._locate = cache(lambda cell: cells.located(cell, folder))
        self._sources: list[Source] = []
        self._source_at: dict[tuple[Path, ChosenFace | None], int] = {}
        self._subjects, self._labels = _Names(), _Names()
        self._codes: list[list[tuple[float, float]]] = []
        self._row: list[str] = []
        self.numbers: list[tuple[int, ...]] = []

    def add(self, line: int, row: list[str]) -> None:
        if len(self.numbers) == MOST_ROWS:
            raise ValueError(f"a manifest may have at most {MOST_ROWS:,} rows")
        self._row = row
        for name in ("file", "subject"):
            if not self._cell(name, str):
                raise ValueError(f"its {name} is empty")
        source = self._source(self._cell("file", str), self._cell("face", _chosen_face))
        self._describe(source)
        neutral = self._cell("neutral", self._neutral)
        subject = self._cell("subject", self._subject)
        span = (0, 0, 0) if self._sources[source].is_still else self._span()
        if max(span) < 0:
            self._check_whole_clip(source)
        label = -1 if self._units else self._cell("label", self._label)
        self.numbers.append((line, source, subject, neutral, label, *span))
        self._codes.append([self._cell(unit, cells.code) for unit in self._units])

    def _cell[Parsed](self, name: str, parse: Callable[[str], Parsed]) -> Parsed:
        try:
            return parse(self._row[self._columns[name]] if name in self._columns else "")
        except ValueError as error:
            raise ValueError(f"column {name}: {error}") from None

    def _source(self, cell: str, face: ChosenFace | None = None) -> int:
        path = self._locate(cell)
        index = self._source_at.setdefault((path, face), len(self._sources))
        if index == len(self._sources):
            self._sources.append(Source(path, face=face))
        return index

    def _check_whole_clip(self, source: int) -> None:
        """A row without frames codes its whole clip. That is wrong if it meant a part."""
        if source in self._whole_clips or self._has_times:
            raise ValueError(
                "a video's row needs a frame, or an onset and offset, as frame numbers, "
                "unless one row codes the whole clip and no column gives times"
            )
        self._whole_clips.add(source)

    def _describe(self, index: int) -> None:
        """Gives the source the row's landmarks and rate."""
        given = {
            "landmarks": self._cell("landmarks", self._landmarks),
            "fps": self._cell("fps", _frame_rate),
        }
        for name, value in given.items():
            before = getattr(self._sources[index], name)
            if value is not None and value != before:
                if before is not None:
                    raise ValueError(f"an earlier row gives this file other {name}: {before}")
                self._sources[index] = replace(self._sources[index], **{name: value})  # type: ignore[arg-type]

    def _landmarks(self, cell: str) -> Path | None:
        return None if cells.is_unknown(cell) else self._locate(cell)

    def _neutral(self, cell: str) -> int:
        index = -1 if cells.is_unknown(cell) else self._source(cell)
        if index >= 0 and not self._sources[index].is_still:
            raise ValueError(f"{cell!r} is not a picture, such as a .jpg or .png file")
        return index

    def _subject(self, cell: str) -> int:
        """A spreadsheet turns 001 into 1."""
        return self._subjects.index(cell, re.sub(r"(?<!\d)0+(?=\d)", "", cell))

    def _label(self, cell: str) -> int:
        index = -1 if cells.is_unknown(cell) else self._labels.index(cell)
        if index == MOST_UNITS:
            raise ValueError(f"there are over {MOST_UNITS} different labels")
        return index

    def _span(self) -> tuple[int, int, int]:
        frame, onset, apex, offset = (
            self._cell(name, cells.frame_index) for name in ("frame", "onset", "apex", "offset")
        )
        if frame >= 0 and max(onset, apex, offset) >= 0:
            raise ValueError("give either a frame, or an onset, apex and offset")
        if max(onset, offset) < 0:
            return (max(frame, apex),) * 3
        given = [index for index in (onset, apex, offset) if index >= 0]
        if given != sorted(given):
            raise ValueError("onset, apex and offset are out of order")
        return onset, apex, offset

    def finish(self, path: Path) -> Manifest:
        numbers = np.array(self.numbers, np.intp)
        lines, source, subject, neutral, label = numbers.T[:5]
        units = self._units or sorted(self._labels.spellings)
        if self._units:
            present, intensity = np.array(self._codes, np.float32).transpose(2, 0, 1)
        else:
            order = [self._labels.index(name) for name in units]
            present = np.where(label[:, None] < 0, math.nan, label[:, None] == order)
            present = present.astype(np.float32)
            intensity = np.full_like(present, math.nan)
        return Manifest(
            path,
            tuple(self._sources),
            tuple(self._subjects.spellings),
            tuple(units),
            not self._units,
            lines,
            source,
            subject,
            _filled(neutral, source, subject),
            numbers[:, 5:],
            present,
            intensity,
            self._ignored,
        )


def _filled(neutral: Indices, source: Indices, subject: Indices) -> Indices:
    """A blank takes the subject's neutral picture, lest the blanks give codes away."""
    given = np.flatnonzero(neutral >= 0)[::-1]
    firsts = np.full(subject.max() + 1, -1)
    firsts[subject[given]] = neutral[given]
    own = np.where(np.isin(source, neutral), source, firsts[subject])
    return np.where(neutral >= 0, neutral, own)


@lru_cache(4096)
def _chosen_face(cell: str) -> ChosenFace | None:
    if cells.is_unknown(cell):
        return None
    found = _FACE.fullmatch(" ".join(cell.casefold().split()))
    if not found:
        raise ValueError(f"{cell!r} is not a face: write its face_id, or like 1 of 2 from 60 s")
    return ChosenFace(int(found[1]), int(found[2] or 0) or None, cells.number(found[3] or "0"))


def _frame_rate(cell: str) -> float | None:
    return None if cells.is_unknown(cell) else checked_rate(cells.number(cell))
