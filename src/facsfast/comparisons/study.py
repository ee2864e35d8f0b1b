"""From a manifest to the report's tables."""

import json
import os
from pathlib import Path
from typing import Any

from facsfast import __version__
from facsfast.corpus.cache import Cache, CacheChoice
from facsfast.corpus.measuring import measure
from facsfast.evaluation.evaluate import read_for_testing
from facsfast.extras import require_extra
from facsfast.files import atomic_file, make_folder
from facsfast.methods.method import Method
from facsfast.methods.sequences import measure_faces
from facsfast.parallel import within_thread_limit
from facsfast.video.progress import counted


@within_thread_limit()
def study(
    manifest: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    folds: int | None = None,
    cache: CacheChoice = True,
    progress: bool = False,
) -> dict[str, Any]:
    """Reruns those of the report's comparisons that the manifest can pose.

    Returns what it writes to ``study.json`` in the folder `output`, beside ``study.html``.
    The parameters are as for `evaluate`.
    """
    require_extra("study", "this", "sklearn", "cv2")
    from facsfast.comparisons import pose_solvers
    from facsfast.comparisons.classification import COMPARISONS
    from facsfast.comparisons.page import study_page
    from facsfast.comparisons.tasks import upper_face_tasks, whole_face_tasks
    from facsfast.comparisons.trials import Trials

    notes: list[str] = []
    rows, points = read_for_testing(manifest, folds, notes)
    folder, store = None if output is None else make_folder(output), Cache(cache)
    trials = Trials(lambda m: measure_faces(rows, points, m, store, notes, progress), folds)
    tasks = upper_face_tasks(trials.faces(Method(crop="upper"))[0])
    tasks += whole_face_tasks(trials.faces(Method(crop="face"))[0])
    for comparison in counted(COMPARISONS, "comparisons", len(COMPARISONS), progress):
        comparison(trials, tasks)

    pose_solvers.compare_solvers(trials, "simulated sway", pose_solvers.swaying_tracks())
    if not all(source.is_still for source in rows.sources):
        describer = pose_solvers.RigidLandmarks(points)
        tracks = pose_solvers.seen_tracks(
            measure(rows, describer, store, notes, progress), describer
        )
        if tracks:
            pose_solvers.compare_solvers(trials, "the videos' motion", tracks)

    results = {
        "facsfast": __version__,
        "manifest": Path(manifest).name,
        "tasks": {
            task.name: {
                "subjects": len(set(trials.sequences(task, Method()).subjects)),
                "classes": dict(zip(task.classes, map(int, task.codes.sum(axis=0)), strict=True)),
            }
            for task in tasks
        },
        "findings": trials.findings,
        "tables": trials.tables,
        "notes": notes,
    }
    if folder:
        with atomic_file(folder / "study.json") as data, atomic_file(folder / "study.html") as page:
            json.dump(results, data, indent=1, allow_nan=False)
            page.write(study_page(results))
            data.flush()
    return results
