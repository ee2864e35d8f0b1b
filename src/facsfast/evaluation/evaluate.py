"""From a manifest to an estimate of accuracy on new people."""

import csv
import json
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facsfast import __version__
from facsfast.corpus.cache import Cache, CacheChoice
from facsfast.corpus.checks import (
    check_files,
    check_files_have_one_subject,
    learnable,
    note_readings,
)
from facsfast.corpus.manifest import Manifest, read_manifest
from facsfast.corpus.measuring import measure
from facsfast.evaluation.metrics import compute_metrics
from facsfast.evaluation.predictions import Predictions
from facsfast.evaluation.trained import cross_validate_trained
from facsfast.files import atomic_file, make_folder, spreadsheet_text
from facsfast.learning.features import ModelFeatures
from facsfast.learning.folds import check_fold_count, deal
from facsfast.methods.method import Method
from facsfast.parallel import within_thread_limit


@dataclass(frozen=True)
class Evaluation:
    metrics: dict[str, Any]
    """As in ``metrics.json``."""
    manifest: Manifest
    """The rows and units that were tested."""
    folds: NDArray[np.intp]
    predictions: Predictions

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes ``predictions.csv``, ``report.html`` and, last, ``metrics.json``."""
        from facsfast.evaluation.page import evaluation_page

        folder = make_folder(folder)
        with (
            atomic_file(folder / "metrics.json") as metrics,
            atomic_file(folder / "report.html") as page,
            atomic_file(folder / "predictions.csv") as table,
        ):
            json.dump(self.metrics, metrics, indent=1, allow_nan=False)
            page.write(evaluation_page(self.metrics, self.manifest, self.predictions))
            csv.writer(table, lineterminator="\n").writerows(self._table())
            metrics.flush()  # a full disk must show before any file is named
            page.flush()

    def _table(self) -> Iterator[list[object]]:
        manifest, predictions = self.manifest, self.predictions
        names = [spreadsheet_text(f"{u}_{end}") for end in ("score", "c") for u in manifest.units]
        yield ["row", "file", "subject", "fold", *names]
        files = [spreadsheet_text(manifest.name_of(i)) for i in range(len(manifest.sources))]
        for row, line in enumerate(manifest.lines):
            yield [
                line,
                files[manifest.source[row]],
                spreadsheet_text(manifest.subjects[manifest.subject[row]]),
                self.folds[row],
                *(f"{score:.4f}" for score in predictions.scores[row].tolist()),
                *predictions.present[row].astype(int).tolist(),
            ]


@within_thread_limit()
def evaluate(
    manifest: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    folds: int | None = None,
    method: Method | None = None,
    cache: CacheChoice = True,
    progress: bool = False,
) -> Evaluation:
    """Tests each subject with detectors that learnt only from others.

    Parameters
    ----------
    output : path, optional
        A folder for `Evaluation.save`.
    folds : int, optional
        Deal the subjects into this many folds. By default, one subject is left out at a time.
    method : Method, optional
        One of the report's methods. By default, what `train` makes.
    cache, progress
        As for `train`, whose errors and warnings it shares.
    """
    notes: list[str] = []
    rows, points = read_for_testing(manifest, folds, notes)
    if output is not None:
        make_folder(output)
    if method is None:
        features = ModelFeatures(points)
        corpus = measure(rows, features, Cache(cache), notes, progress)
        dealt = deal(corpus.manifest.subject, folds or len(rows.subjects))
        predictions = cross_validate_trained(corpus, features, dealt, progress)
    else:
        from facsfast.methods.cross_validation import cross_validate
        from facsfast.methods.sequences import Sequences, measure_faces

        method.check(rows)
        corpus = measure_faces(rows, points, method, Cache(cache), notes, progress)
        dealt = deal(corpus.manifest.subject, folds or len(rows.subjects))
        tested = corpus.manifest
        sequences = Sequences.of(corpus, method.window)
        predictions = cross_validate(sequences, tested.present, tested.exclusive, dealt, method)

    tested = corpus.manifest
    metrics = {
        "facsfast": __version__,
        "manifest": Path(manifest).name,
        "method": "train" if method is None else asdict(method),
        "rows": len(tested),
        "subjects": len(np.unique(tested.subject)),
        "folds": int(dealt.max()) + 1,
        **compute_metrics(tested, predictions),
        "choices": predictions.choices,
        "skipped": corpus.skipped,
        "notes": notes,
    }
    evaluation = Evaluation(json.loads(json.dumps(metrics)), tested, dealt, predictions)
    if output is not None:
        evaluation.save(output)
    return evaluation


def read_for_testing(
    manifest: str | os.PathLike[str], folds: int | None, notes: list[str]
) -> tuple[Manifest, int]:
    """The checked manifest, and the number of points in its landmarks."""
    rows = learnable(read_manifest(manifest), notes)
    check_fold_count(rows.subject, folds)
    points = check_files(rows)
    check_files_have_one_subject(rows)
    note_readings(rows, notes)
    if own := np.count_nonzero(rows.source == rows.neutral):
        notes.append(f"{own:,} rows are their own neutral picture, which makes them easy negatives")
    return rows, points
