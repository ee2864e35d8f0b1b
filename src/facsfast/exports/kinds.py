"""The kinds of output by name, and the pass that writes them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from facsfast.extras import require_extra
from facsfast.tally import Tally

if TYPE_CHECKING:
    from facsfast.coding import SeenFace
    from facsfast.exports.writer import Task, Writer
    from facsfast.video.decoding import Frame

# Each is imported when it is asked for, since some take longer to load than a clip to code.
_WRITERS = {
    "csv": "exports.csv_tables:CsvTables",
    "eaf": "exports.elan:ElanFile",
    "parquet": "exports.parquet:ParquetTables",
    "landmarks": "exports.faces:LandmarkTable",
    "crops": "exports.faces:Crops",
    "overlay": "exports.overlay:Overlay",
    "page": "viewer.page:Page",
}
EXPORTS = tuple(_WRITERS)[1:]


def checked_exports(names: str | Iterable[str]) -> set[str]:
    """Each name may be several, with commas between."""
    joined = names if isinstance(names, str) else ",".join(names)
    chosen = set(joined.lower().replace(",", " ").split())
    if unknown := sorted(chosen - _WRITERS.keys()):
        raise ValueError(f"there is no export {unknown[0]!r}; choose from {', '.join(EXPORTS)}")
    if "parquet" in chosen:
        require_extra("tables", "Parquet", "pyarrow")
    return chosen


def write_outputs(
    task: Task,
    kinds: Iterable[str],
    threads: int | None,
    progress: Callable[[float], None] | None,
    notify: Callable[[str], None],
) -> Tally:
    tally = Tally(task.model)
    with ExitStack() as stack:
        writers: list[Writer] = [
            resolve_name(f"facsfast.{_WRITERS[kind]}")(task, stack) for kind in kinds
        ]
        watchers = [writer for writer in writers if writer.watches]

        def watch(frame: Frame, faces: list[SeenFace]) -> None:
            for writer in watchers:
                writer.see(frame, faces)

        runs = task.settings.code(
            task.footage, task.model, threads, progress, watch if watchers else None, notify
        )
        with closing(runs):  # its threads must stop before the files close
            for run in (each for each in runs if len(each.table) or each.events):
                tally.add(run)
                for writer in writers:
                    writer.add(run)
        for writer in writers:
            writer.finish(tally)
    return tally
