"""One table for a whole run."""

import csv
import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from facsfast.batch.publishing import put_aside
from facsfast.batch.records import Record
from facsfast.files import spreadsheet_text
from facsfast.tables import Columns
from facsfast.tally import SUMMARY_HEADINGS

SUMMARY = "summary"

_HEADINGS = ("file", "status", *SUMMARY_HEADINGS, "table", "note")
_TEXTS = ("file", "status", "au", "table", "note")


@dataclass(frozen=True)
class Outcome:
    file: Path
    table: Path
    """Of its frames, within the output folder."""
    record: Record | None
    """None if it failed."""
    notes: list[str]
    """After a failure, the cause."""
    skipped: bool = False


def summary_columns(outcomes: Iterable[Outcome]) -> Columns:
    rows = [row for outcome in outcomes for row in _rows(outcome)]
    return {
        name: np.array([row.get(name, "") for row in rows], str)
        if name in _TEXTS
        else np.array([row.get(name) for row in rows], float)
        for name in _HEADINGS
    }


def summary_csv(columns: Columns) -> str:
    def cell(value: str | float) -> str:
        if isinstance(value, str):
            return spreadsheet_text(value)
        return "" if np.isnan(value) else f"{value:.4f}".rstrip("0").rstrip(".")

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(zip(*(map(cell, each.tolist()) for each in columns.values()), strict=True))
    return text.getvalue()


def withdraw_summary(folder: Path) -> None:
    """An earlier run's would pass for this one's, should this be stopped. Another's is kept."""
    path, heading = folder / f"{SUMMARY}.csv", ",".join(_HEADINGS).encode() + b"\n"
    with suppress(FileNotFoundError):
        with path.open("rb") as file:
            own = file.read(len(heading)) == heading
        if own:
            path.unlink()
        else:
            warnings.warn(f"{path} was in the way, and is now {put_aside(path)}", stacklevel=2)


def _rows(outcome: Outcome) -> Iterator[dict[str, Any]]:
    row, record = {"file": str(outcome.file)}, outcome.record
    if record is None:
        yield row | {"status": "failed", "note": outcome.notes[0]}
        return
    row |= {"table": str(outcome.table), "note": "; ".join(record.notes)}
    if not record.summary["au"]:
        yield row | {"status": "no face", "share_tracked": 0}
    for values in zip(*record.summary.values(), strict=True):
        yield row | {"status": "coded"} | dict(zip(record.summary, values, strict=True))
