"""The tasks that a manifest poses, the pose solvers, and one whole study."""

import json

import numpy as np
import pytest
from coded_sets import as_subject, write_rows
from videos import write_video

import facsfast
from facsfast.comparisons import pose_solvers, tasks
from facsfast.comparisons.trials import Trials
from facsfast.corpus.manifest import read_manifest
from facsfast.layouts import from_mesh

pytestmark = pytest.mark.whole_program


def test_tasks_follow_the_codes_and_match_negatives_by_subject(tmp_path):
    actions = [(1, 2), (1, 2), (4,), (1, 4), (6, 12), (6, 12), (12,), (12,), *[()] * 5]
    rows = [
        {"file": f"{subject}-{index}.png", "subject": subject}
        | {f"AU{unit}": int(unit in action) for unit in (1, 2, 4, 6, 12)}
        for subject in range(3)
        for index, action in enumerate(actions)
    ]
    manifest = read_manifest(write_rows(tmp_path / "m.csv", rows))
    found = {task.name: task for task in tasks.upper_face_tasks(manifest)}
    assert {name: task.codes.sum(axis=0).tolist() for name, task in found.items()} == {
        tasks.RAISE: [6, 6],
        tasks.LOWER: [6, 6],
        tasks.RAISE_OR_LOWER: [6, 6],
        tasks.THREE_WAY: [6, 6, 12],
        tasks.DUCHENNE: [6, 6],
    }
    assert np.bincount(manifest.subject[found[tasks.THREE_WAY].rows]).tolist() == [8, 8, 8]
    smiles = found[tasks.DUCHENNE]
    assert set(smiles.rows[smiles.codes[:, 0] == 1] % len(actions)) == {4, 5}
    assert tasks.whole_face_tasks(manifest)[0].classes == ("AU01+AU02", "AU06+AU12", "AU12")


@pytest.mark.parametrize("solve", pose_solvers.SOLVERS.values())
def test_each_solver_recovers_a_track_without_noise(solve):
    head, track = (
        from_mesh(facsfast.Model.shipped().head.points, 8),
        pose_solvers.swaying_tracks()[0],
    )
    found = solve(head, pose_solvers.project(head, track), pose_solvers.CAMERA)
    np.testing.assert_allclose(found[..., :3], track[..., :3], atol=1e-3)
    np.testing.assert_allclose(found[..., 3], track[..., 3], atol=0.5)


def test_a_verdict_needs_the_whole_interval():
    trials = Trials(None, None)
    for low, high in ((0.01, 0.2), (-0.05, 0.2), (-0.2, -0.01)):
        trials.finding("claim", "task", np.linspace(low, high, 200))
    assert [found["verdict"] for found in trials.findings] == ["holds", "undecided", "reversed"]


def test_a_study_of_blinks(demo_frames, tmp_path, monkeypatch):
    monkeypatch.setattr(pose_solvers, "_MOST_TRACKS", 4)
    rows = []
    for subject in range(3):
        frames = [as_subject(rgb, subject) for rgb in demo_frames[:100]]
        write_video(tmp_path / f"{subject}.mp4", frames)
        rows += [
            {"file": f"{subject}.mp4", "subject": subject, "AU45": blink}
            | {"onset": apex - 5, "apex": apex, "offset": apex + 5}
            for apex, blink in ((24, 1), (94, 1), (8, 0), (38, 0))
        ]
    results = facsfast.study(write_rows(tmp_path / "m.csv", rows), tmp_path)
    assert results == json.loads((tmp_path / "study.json").read_text())
    assert results["tasks"] == {"blink": {"subjects": 3, "classes": {"blink": 6, "none": 6}}}
    tables = {table["title"]: table["rows"] for table in results["tables"]}
    assert [title.split(":")[0] for title in tables] == [
        *("Table 4", "Table 5", "Section 7.4", "Section 7.3"),
        *["Figure 6"] * 4,
    ]
    cell = tables["Table 5: SVMs on peak frames"]["Gabors, linear"]["blink"]
    assert (cell["value"], cell["reported"]) == (1, pytest.approx(0.948))
    # Least squares leaves about sqrt(6 / 16) of the noise on 16 coordinates, whose mean length
    # at a point is sqrt(pi / 2) deviations.
    errors = tables["Figure 6: error in pixels by pixels of noise, simulated sway"]
    assert errors["SQPnP"]["2"]["value"] == pytest.approx(2 * (6 / 16 * np.pi / 2) ** 0.5, rel=0.1)
    assert (tmp_path / "study.html").read_text().count("<img") == 4
