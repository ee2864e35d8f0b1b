"""The rows of a CSV file under its header, whatever its separator and whatever stands above."""

import csv
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from facsfast.corpus.cells import tidy

MOST_BYTES = 256 << 20
_ROWS_ABOVE = 50


def read_table(
    path: Path, is_header: Callable[[list[str]], bool], needed: str
) -> Iterator[tuple[int, list[str]]]:
    """The header and then each row that is not blank, with its number in a spreadsheet.

    Every row has the header's length. `needed` says what `is_header` looks for.
    """
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"{path}: the file is over the limit of {MOST_BYTES >> 20} MB")
    header: list[str] = []
    for line, row in _rows(path, _separator(path, is_header, needed)):
        if not header:
            if is_header(row):
                header = row
                yield line, row
        elif any(row) and row != header:
            if len(row) < len(header) and any(header[len(row) :]):
                raise ValueError(
                    f"{path}, row {line}: it has {len(row)} cells, and the header has {len(header)}"
                )
            if any(row[len(header) :]):
                raise ValueError(
                    f"{path}, row {line}: it has more cells than the header's {len(header)}; "
                    "put quotes around a cell that holds the separator"
                )
            yield line, (row + [""] * len(header))[: len(header)]


def _separator(path: Path, is_header: Callable[[list[str]], bool], needed: str) -> str:
    for separator in ",;\t|":
        if any(is_header(row) for _, row in islice(_rows(path, separator, False), _ROWS_ABOVE)):
            return separator
    raise ValueError(f"{path}: none of its first {_ROWS_ABOVE} rows is a header with {needed}")


def _rows(path: Path, separator: str, closed: bool = True) -> Iterator[tuple[int, list[str]]]:
    """With `closed`, a cell may not run to the end of the file, as after a stray quote."""
    line = 0
    with path.open(encoding="utf-8-sig", newline="") as file:
        try:
            reader = csv.reader(file, delimiter=separator, skipinitialspace=True, strict=closed)
            for line, row in enumerate(reader, 1):
                yield line, [tidy(cell) for cell in row]
        except UnicodeDecodeError:
            raise ValueError(f"{path}: it is not UTF-8 text; save it as 'CSV UTF-8'") from None
        except csv.Error as error:
            if closed:
                raise ValueError(f"{path}, row {line + 1}: check its quotes ({error})") from None
