"""The frame, event and blink tables as CSV."""

from contextlib import ExitStack

from facsfast.coded import Coded
from facsfast.exports.writer import Task, Writer
from facsfast.tables import as_csv, frame_columns
from facsfast.tally import Tally


class CsvTables(Writer):
    def __init__(self, task: Task, stack: ExitStack) -> None:
        super().__init__(task, stack)
        self._frames = stack.enter_context(task.text_file("csv"))

    def add(self, run: Coded) -> None:
        self._frames.write(as_csv(frame_columns(run, self.task.model), not self._frames.tell()))

    def finish(self, tally: Tally) -> None:
        self.task.write_text("events.csv", as_csv(tally.events))
        self.task.write_text("blinks.csv", as_csv(tally.blinks()))
