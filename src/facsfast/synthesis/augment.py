"""From photographs of resting faces to a manifest of rendered expressions."""

import csv
import os
from collections.abc import Iterable
from operator import index
from pathlib import Path
from zlib import crc32

from PIL import Image

from facsfast.files import atomic_file, make_folder, spreadsheet_text
from facsfast.parallel import parallel_map
from facsfast.synthesis.acting import ACTIONS
from facsfast.synthesis.synthesiser import Synthesiser

MOST_VARIANTS = 10_000


def augment(
    pictures: Iterable[str | os.PathLike[str]],
    folder: str | os.PathLike[str],
    *,
    count: int = 50,
    seed: int = 0,
) -> Path:
    """Renders `count` expressions on each picture, and returns the path of their manifest.

    Each picture's stem is its subject. `folder` must be new or empty.
    """
    paths = [
        Path(each) for each in ([pictures] if isinstance(pictures, str | os.PathLike) else pictures)
    ]
    if not paths or not 1 <= index(count) <= MOST_VARIANTS or index(seed) < 0:
        raise ValueError("it takes one or more pictures, a count of 1 to 10,000, and a seed from 0")
    if len({path.stem.casefold() for path in paths}) < len(paths):
        raise ValueError("two pictures have the same stem, which is to name their subject")
    if Path(folder).is_dir() and any(Path(folder).iterdir()):
        raise ValueError(f"{folder}: the folder is not empty")
    for path in paths:  # a bad picture is found before anything is written
        Synthesiser(path)
    output = make_folder(folder)

    def rows_of(number: int) -> list[list[str | int | None]]:
        path = paths[number]
        synthesiser, rows = Synthesiser(path), []
        neutral, subject = f"{number + 1}-neutral.png", spreadsheet_text(path.stem)
        Image.fromarray(synthesiser.render({})).save(output / neutral)
        own_seed = seed << 32 | crc32(os.fsencode(path.stem))
        for serial, (image, codes) in enumerate(synthesiser.variants(count, own_seed), 1):
            name = f"{number + 1}-{serial}.png"
            Image.fromarray(image).save(output / name, compress_level=1)
            rows.append([name, subject, neutral, *codes.values()])
        return rows

    try:
        tables = parallel_map(rows_of, range(len(paths)))
    except BaseException:  # the folder was empty, and a rerun needs it so
        for picture in output.glob("*-*.png"):
            picture.unlink()
        raise
    with atomic_file(output / "manifest.csv") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["file", "subject", "neutral", *ACTIONS])
        writer.writerows(row for rows in tables for row in rows)
    return output / "manifest.csv"
