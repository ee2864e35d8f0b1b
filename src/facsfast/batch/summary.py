"""One table for a whole run."""

import csv
import io
import json
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from facsfast.batch.publishing import put_aside, replace_record, write_durably
from facsfast.batch.records import RECORD, Recipe, Record, output_path
from facsfast.files import spreadsheet_text
from facsfast.footage import file_digest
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


def _as_csv(columns: Columns) -> str:
    def cell(value: str | float) -> str:
        if isinstance(value, str):
            return spreadsheet_text(value)
        return "" if np.isnan(value) else f"{value:.4f}".rstrip("0").rstrip(".")

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(zip(*(map(cell, each.tolist()) for each in columns.values()), strict=True))
    return text.getvalue()


def publish_summary(columns: Columns, recipe: Recipe, work: Path) -> None:
    """Its record comes first, so that it is never taken for somebody's own table."""
    staged, destination = work / SUMMARY, work.parent / SUMMARY
    path = output_path(destination, "csv")
    try:
        write_durably(staged, _as_csv(columns))
        record = {"recipe": asdict(recipe), "sha256": file_digest(staged)}
        replace_record(destination, json.dumps(record, indent=1) + "\n", work)
        staged.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def withdraw_summary(folder: Path) -> None:
    """An earlier run's would pass for this one's, should this be stopped. An edited one is kept."""
    path, record = (output_path(folder / SUMMARY, ending) for ending in ("csv", RECORD))
    with suppress(FileNotFoundError):
        if record.exists() and file_digest(path).encode() in record.read_bytes():
            path.unlink()
        else:
            warnings.warn(f"{path} was in the way, and is now {put_aside(path)}", stacklevel=2)
    record.unlink(missing_ok=True)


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
