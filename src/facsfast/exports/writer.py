"""What every kind of output is given, and the calls that it gets."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO, ClassVar

from facsfast.coded import Coded
from facsfast.coding import SeenFace
from facsfast.footage import Footage
from facsfast.model import Model
from facsfast.settings import Settings
from facsfast.tally import Tally
from facsfast.video.decoding import Frame

PARTIAL = ".partial"


@dataclass(frozen=True)
class Task:
    footage: Footage
    model: Model
    settings: Settings
    scratch: Path
    """An empty folder to write in."""
    destination: Path
    """What the outputs will be called, less their endings."""

    @property
    def fingerprint(self) -> str:
        """Of the input's content. Its letter keeps a spreadsheet from taking it for a number."""
        return "v" if self.footage.path.is_fifo() else f"v{self.footage.digest[:8]}"

    @property
    def title(self) -> str:
        """Tells apart the people in inputs that have one stem."""
        return f"{self.destination.name}-{self.fingerprint}"

    def path(self, ending: str) -> Path:
        """Until it is published, no output has the name of a finished one."""
        return self.scratch / (ending + PARTIAL)

    def text_file(self, ending: str) -> IO[str]:
        return self.path(ending).open("w", encoding="utf-8", newline="")

    def write_text(self, ending: str, text: str) -> None:
        with self.text_file(ending) as file:
            file.write(text)


class Writer:
    """`stack` closes what it opens. `see` may be called on another thread than the rest."""

    watches: ClassVar[bool] = False
    """Whether it needs `see`, which takes time."""

    def __init__(self, task: Task, stack: ExitStack) -> None:
        self.task, self.stack = task, stack

    def see(self, frame: Frame, faces: list[SeenFace]) -> None:
        """Each frame, before the run that holds it."""

    def add(self, run: Coded) -> None:
        pass

    def finish(self, tally: Tally) -> None:
        pass
