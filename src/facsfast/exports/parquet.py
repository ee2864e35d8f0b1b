"""The frame and event tables as Parquet: unrounded, with nulls for empty cells."""

from contextlib import ExitStack

import numpy as np
import pyarrow
from pyarrow.parquet import ParquetWriter, write_table

from facsfast.coded import Coded
from facsfast.exports.writer import Task, Writer
from facsfast.tables import Columns, frame_columns
from facsfast.tally import Tally

_GROUP_ROWS = 8192


class ParquetTables(Writer):
    def __init__(self, task: Task, stack: ExitStack) -> None:
        super().__init__(task, stack)
        self._file: ParquetWriter | None = None
        self._waiting: list[Coded] = []

    def add(self, run: Coded) -> None:
        self._waiting.append(run)
        if sum(len(each.table) for each in self._waiting) >= _GROUP_ROWS:
            self._write_group()

    def finish(self, tally: Tally) -> None:
        if self._waiting:
            self._write_group()
        with self.task.path("events.parquet").open("wb") as file:
            write_table(_table(tally.events), file)

    def _write_group(self) -> None:
        table = _table(frame_columns(Coded.joined(self._waiting), self.task.model))
        if self._file is None:
            file = self.stack.enter_context(self.task.path("parquet").open("wb"))
            self._file = self.stack.enter_context(ParquetWriter(file, table.schema))
        self._file.write_table(table)
        self._waiting.clear()


def _table(columns: Columns) -> pyarrow.Table:
    return pyarrow.table(
        {
            name: pyarrow.array(values, mask=np.isnan(values) if values.dtype.kind == "f" else None)
            for name, values in columns.items()
        }
    )
