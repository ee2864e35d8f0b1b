"""Makes a manifest from the folders of a coded data set."""

import csv
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from facsfast.corpus.checks import listing, notify
from facsfast.files import atomic_file, make_folder, spreadsheet_text
from facsfast.footage import pictures_in

Row = dict[str, Any]
"""A manifest's cells by heading. ``others`` is the code of the units that it does not name."""

_FIRST = ("file", "subject", "neutral", "fps", "frame", "onset", "apex", "offset")


def convert(
    kind: str,
    folder: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    least_intensity: int = 1,
    overwrite: bool = False,
) -> int:
    """Writes the manifest `output`, and returns its number of rows.

    Parameters
    ----------
    kind : {"ck+", "disfa", "bp4d", "unbc", "elan"}
    folder : path
        The data set's top folder. For ELAN, one with ``.eaf`` files, or one such file.
    least_intensity : int
        Weaker codes are written as absent. Work on DISFA often takes 2.
    """
    folder, output = Path(folder), Path(output)
    if kind.lower() not in KINDS:
        raise ValueError(f"the kind of data set must be one of {', '.join(KINDS)}")
    if not 1 <= least_intensity <= 5:
        raise ValueError("the least intensity must be from 1 to 5")
    if output.exists() and not overwrite:
        raise ValueError(f"{output}: it exists, and may hold edits; remove it or ask to overwrite")
    folder.stat()
    lacking: list[str] = []
    rows = list(KINDS[kind.lower()](folder, lacking))
    if not rows:
        raise ValueError(f"{folder}: no {kind} codes with pictures were found{listing(lacking)}")
    if lacking:
        notify([], f"some codes need attention:{listing(lacking)}")
    _write(rows, output, least_intensity)
    return len(rows)


def _write(rows: list[Row], output: Path, least_intensity: int) -> None:
    names = {name for row in rows for name in row}
    first = [name for name in _FIRST if name in names]
    units = sorted(name for name in names if name.startswith("AU"))
    home = make_folder(output.parent).resolve()
    paths = {row[name] for row in rows for name in ("file", "neutral") if name in row}
    cells: dict[Any, str] = {path: _path_cell(path, home) for path in paths}
    cells |= {row["subject"]: spreadsheet_text(row["subject"]) for row in rows}
    weak = range(least_intensity)
    with atomic_file(output) as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(first + units)
        for row in rows:
            codes = (row.get(unit, row.get("others", "")) for unit in units)
            values = (row.get(name, "") for name in first)
            writer.writerow(
                [*(cells.get(v, v) for v in values), *(0 if c in weak else c for c in codes)]
            )


def _path_cell(path: Path, home: Path) -> str:
    text = Path(os.path.relpath(path.parent.resolve() / path.name, home)).as_posix()
    return text if spreadsheet_text(text) == text else f"./{text}"


def _ck_plus(top: Path, lacking: list[str]) -> Iterator[Row]:
    """A sequence runs from neutral to peak, and its last frame is coded."""
    for file in _files(top, "FACS/*/*/*_facs.txt"):
        folder = file.parents[3] / "cohn-kanade-images" / file.parts[-3] / file.parts[-2]
        pictures = _pictures(folder)
        peak = next((i for i, path in enumerate(pictures, 1) if _codes(path) == file.name), None)
        if peak is None:
            lacking.append(f"{file}: its picture is not in {folder}")
            continue
        row = {"file": folder, "subject": file.parts[-3], "neutral": pictures[0], "fps": 30}
        yield row | {"onset": 1, "apex": peak, "offset": peak} | _listed_units(file)


def _unbc(top: Path, lacking: list[str]) -> Iterator[Row]:
    for labels in _files(top, "Frame_Labels/FACS/*/*/"):
        folder = labels.parents[3] / "Images" / labels.parts[-2] / labels.name
        frames = {_codes(path): index for index, path in enumerate(_pictures(folder), 1)}
        for file in _files(labels, "*_facs.txt"):
            if file.name in frames:
                row = {"file": folder, "subject": labels.parts[-2], "frame": frames[file.name]}
                yield row | _listed_units(file)
            else:
                lacking.append(f"{file}: its picture is not in {folder}")


def _disfa(top: Path, lacking: list[str]) -> Iterator[Row]:
    for labels in _files(top, "ActionUnit_Labels/SN*/"):
        videos = _files(labels.parents[1], f"Videos_LeftCamera/LeftVideo{labels.name}_[Cc]omp.*")
        if not videos:
            lacking.append(f"{labels}: its video is not in Videos_LeftCamera")
            continue
        frames: dict[int, Row] = {}
        for file in _files(labels, "*_au[0-9]*.txt"):
            with _numbers_in(file) as lines:
                unit = f"AU{int(file.stem.rpartition('_au')[2]):02}"
                for frame, intensity in lines:
                    frames.setdefault(frame, {})[unit] = intensity
        for frame, codes in sorted(frames.items()):
            yield {"file": videos[0], "subject": labels.name, "frame": frame} | codes


def _bp4d(top: Path, lacking: list[str]) -> Iterator[Row]:
    """A code belongs to the picture with its frame's number in its name."""
    folders = {f"{path.parent.name}_{path.name}": path for path in _files(top, "[FM][0-9]*/T*/")}
    for file in _files(top, "AUCoding/*_T*.csv") or _files(top, "AUCoding/AU_OCC/*_T*.csv"):
        pictures = _pictures(folders[file.stem]) if file.stem in folders else []
        frames = {int(p.stem): index for index, p in enumerate(pictures, 1) if p.stem.isdecimal()}
        with _numbers_in(file) as (header, *lines):
            table = [dict(zip(header, line, strict=True)) for line in lines]
            numbers = [codes.pop(0) for codes in table]
        for number, codes in zip(numbers, table, strict=True):
            if number in frames:
                row = {"file": folders[file.stem], "subject": file.stem.partition("_")[0]}
                known = {f"AU{n:02}": ("P" if v else 0) for n, v in codes.items() if v in (0, 1)}
                yield row | {"frame": frames[number]} | known
        if missing := len(set(numbers) - set(frames)):
            lacking.append(f"{file}: {missing} of its frames have no picture")


def _elan(top: Path, lacking: list[str]) -> Iterator[Row]:
    from facsfast.corpus.elan import elan_rows

    return elan_rows([top] if top.is_file() else _files(top, "*.eaf"), lacking)


def _files(top: Path, pattern: str) -> list[Path]:
    """Anywhere below `top`, since archives unpack into folders of their own."""
    return sorted(path for path in top.glob(f"**/{pattern}") if not path.name.startswith("."))


def _pictures(folder: Path) -> list[Path]:
    return pictures_in(folder) if folder.is_dir() else []


def _codes(picture: Path) -> str:
    return f"{picture.stem}_facs.txt"


def _listed_units(file: Path) -> Row:
    """A line for each unit that is present. An intensity of 0 was not graded."""
    with _numbers_in(file) as lines:
        listed = {f"AU{unit:02}": grade if 1 <= grade <= 5 else "P" for unit, grade, *_ in lines}
    listed.pop("AU00", None)
    return listed | {"others": 0}


@contextmanager
def _numbers_in(file: Path) -> Iterator[list[list[int]]]:
    """The numbers on each line. A fault in them, also found within the block, names the file."""
    try:
        lines = [re.split(r"[,\s]+", s.strip()) for s in file.read_text("utf-8-sig").splitlines()]
        yield [[round(float(cell)) for cell in line if cell] for line in lines if any(line)]
    except (ValueError, KeyError, OverflowError) as error:
        raise ValueError(f"{file}: not laid out as this data set's codes are ({error})") from None


KINDS: dict[str, Callable[[Path, list[str]], Iterator[Row]]] = {
    "ck+": _ck_plus,
    "disfa": _disfa,
    "bp4d": _bp4d,
    "unbc": _unbc,
    "elan": _elan,
}
