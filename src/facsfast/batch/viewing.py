"""Makes the viewer's page for one video, alone or as its tables were coded."""

import os
import warnings
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from numpy.typing import ArrayLike

import facsfast
from facsfast.batch.finding import Finder, full_path
from facsfast.batch.publishing import replace_record, sealed, work_folder
from facsfast.batch.records import RECORD, Origin, Recipe, Record, output_path
from facsfast.exports.kinds import write_outputs
from facsfast.exports.writer import Task
from facsfast.files import make_folder
from facsfast.footage import Footage
from facsfast.model import Model, ModelSource, as_model
from facsfast.neutral import Neutral
from facsfast.settings import Settings
from facsfast.spans import Span
from facsfast.video.progress import ShareBar

_TABLES = (RECORD, "events.csv", "blinks.csv", "csv")


def view(
    source: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    model: ModelSource = None,
    *,
    neutral: Neutral = None,
    camera_matrix: ArrayLike | None = None,
    max_faces: int | None = None,
    span: Span | None = None,
    fps: float | None = None,
    progress: bool = False,
) -> Path:
    """Writes a page and the video that it plays, and returns the page's path.

    Parameters
    ----------
    source : path
        A table that `analyze_files` wrote, whose input and settings are then used. Or anything
        that `analyze` takes, with the same settings.
    output : path, optional
        A folder, or a name that ends in ``.html``. By default, the table's folder or the current.
    """
    path = Path(source)
    if ending := next((each for each in _TABLES if path.name.endswith(f".{each}")), None):
        if any(each is not None for each in (neutral, camera_matrix, max_faces, span, fps)):
            raise ValueError(f"{path}: a table has its own settings; for others, give the video")
        destination = path.with_name(path.name.removesuffix(f".{ending}"))
        footage, model, settings = _as_recorded(path, destination, model)
    else:
        (given, *others), model = Finder(fps).find([path]), as_model(model)
        if others or given.fault:
            raise ValueError(
                f"{path}: name one video or table, or use analyze with the page export"
            )
        footage, destination = given.footage, given.name
        settings = Settings.of(model, neutral, camera_matrix, max_faces, span)

    target = Path(destination.parent if output is None else output)
    named = target.suffix.lower() in (".html", ".htm")
    folder = make_folder(target.parent if named else target)
    name = target.stem.removesuffix(".view") if named else destination.name
    with work_folder(full_path(folder)) as work, closing(ShareBar(name, progress)) as bar:
        task = Task(footage, model, settings, work, folder / name)
        record = None if named else Record.read(task.destination)
        if not named and _is_taken(task, record):
            task, record = replace(task, destination=folder / task.title), None
        write_outputs(task, ["page"], None, bar, warnings.warn)
        outputs = {ending: sealed(task.path(ending)) for ending in ("view.html", "view.mp4")}
        page = target if named else output_path(task.destination, "view.html")
        page.unlink(missing_ok=True)  # an old page must never play the new video
        task.path("view.mp4").replace(output_path(task.destination, "view.mp4"))
        task.path("view.html").replace(page)
        if record:  # so that it is made again whenever the tables are
            exports = sorted({*record.exports, "page"})
            record = replace(record, exports=exports, outputs=record.outputs | outputs)
            replace_record(task.destination, record.to_json(), work)
    return page


def _is_taken(task: Task, record: Record | None) -> bool:
    """By tables with other codes, or by the page of another input."""
    if record:
        recipe = Recipe(facsfast.__version__, task.model.digest(), None, task.settings)
        same_input = record.input.sha256 and task.fingerprint[1:] == record.input.sha256[:8]
        return not (same_input and (record.recipe, record.input.fps) == (recipe, task.footage.fps))
    page = output_path(task.destination, "view.html")
    return page.exists() and f'"{task.fingerprint}"'.encode() not in page.read_bytes()


def _as_recorded(
    table: Path, destination: Path, model: ModelSource
) -> tuple[Footage, Model, Settings]:
    """Anything else would show codes that the table does not hold."""
    table.stat()
    if (record := Record.read(destination)) is None:
        missing = output_path(destination, RECORD).name
        raise ValueError(f"{table}: its record, {missing}, is missing or damaged; give the video")
    footage = Footage(Path(record.input.path), record.input.fps)
    model = as_model(record.recipe.model_file if model is None else model)
    if record.recipe.version != facsfast.__version__:
        raise ValueError(f"{table}: facsfast {record.recipe.version} wrote it; run analyze again")
    if model.digest() != record.recipe.model_sha256:
        raise ValueError(f"{table}: it was coded with another model; name that one's file")
    if Origin.of(footage).stamp != record.input.stamp and footage.digest != record.input.sha256:
        raise ValueError(f"{table}: {footage.path} has changed since; run analyze again")
    return footage, model, record.recipe.settings
