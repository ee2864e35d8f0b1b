"""From a manifest to a model."""

import errno
import os
from pathlib import Path

import numpy as np

from facsfast.corpus.cache import Cache, CacheChoice
from facsfast.corpus.checks import check_files, learnable, note_readings
from facsfast.corpus.manifest import read_manifest
from facsfast.corpus.measuring import measure
from facsfast.files import make_folder
from facsfast.learning.features import ModelFeatures
from facsfast.learning.learner import Learner
from facsfast.model import Model
from facsfast.parallel import within_thread_limit


@within_thread_limit()
def train(
    manifest: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    cache: CacheChoice = True,
    progress: bool = False,
) -> Model:
    """Trains a detector for each action unit or class in a manifest.

    What is left out, such as a picture with no face, is listed in a `ManifestWarning`.

    Parameters
    ----------
    output : path, optional
        Where to save the model.
    cache : bool or path
        Where features are kept between runs: the user's cache folder, nowhere, or this folder.
    progress : bool
        Show a progress bar, if standard error is a terminal.

    Raises
    ------
    ValueError
        If the manifest or a file that it lists cannot be used. The message names the row.
    """
    notes: list[str] = []
    rows = learnable(read_manifest(manifest), notes)
    features = ModelFeatures(check_files(rows))
    note_readings(rows, notes)
    if output is not None:
        _check_output(Path(output))
    corpus = measure(rows, features, Cache(cache), notes, progress)
    model = Learner(corpus, features).model(np.ones(len(rows.subjects), bool))
    if output is not None:
        model.save(output)
    return model


def _check_output(path: Path) -> None:
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, "Is a folder; name the model's file", str(path))
    if path.is_file():
        with path.open("rb") as file:
            if file.read(8) not in (b"", b"FACSFAST"):
                raise ValueError(f"{path}: it exists and is not a model, so it is not replaced")
    make_folder(path.parent)
