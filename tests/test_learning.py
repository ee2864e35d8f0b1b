"""`train` and `evaluate`, from a manifest to the scores that the product gives."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from coded_sets import as_subject, codes_at, write_rows, write_stills
from PIL import Image
from videos import write_video

import facsfast
from facsfast.corpus import cache, measuring
from facsfast.corpus.cache import Cache
from facsfast.corpus.manifest import read_manifest
from facsfast.layouts import from_mesh
from facsfast.learning.arrays import unit_names
from facsfast.learning.features import ModelFeatures
from facsfast.learning.samples import Samples
from facsfast.learning.takes import takes_of
from facsfast.pipeline import FeatureExtractor

pytestmark = [
    pytest.mark.whole_program,
    pytest.mark.filterwarnings("ignore::facsfast.ManifestWarning"),
]

ROOT = Path(__file__).parents[1]
CLOSE = 0.005  # of a score, whose threshold is 1


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("coded")


@pytest.fixture(scope="module")
def stills(folder, demo_frames):
    return write_stills(folder, demo_frames, 4)


@pytest.fixture(scope="module")
def clips(folder, demo_frames):
    """Per-frame codes. The last clip loses its face for a while, and has a cut."""
    rows = []
    for subject in range(3):
        frames = [as_subject(rgb, subject) for rgb in demo_frames]
        if subject == 2:
            frames[100:105] = [np.zeros_like(frames[0])] * 5
            frames[170:] = [255 - np.roll(rgb, 20, axis=1) // 2 * 2 for rgb in frames[170:]]
        write_video(folder / f"{subject}.mp4", frames)
        row = {"file": f"{subject}.mp4", "subject": f"s{subject}"}
        rows += [row | {"frame": frame + 1} | codes_at(frame) for frame in range(len(frames))]
    return rows


def without(rows, *columns):
    return [{name: cell for name, cell in row.items() if name not in columns} for row in rows]


def held_out(folder, rows, subject):
    """What `evaluate` says of a subject, and the model that `train` makes of the others."""
    evaluation = facsfast.evaluate(write_rows(folder / "all.csv", rows))
    others = [row for row in rows if row["subject"] != subject]
    facsfast.train(write_rows(folder / "others.csv", others), folder / "model")
    own = evaluation.manifest.subject == evaluation.manifest.subjects.index(subject)
    tested = [rows[line - 2] for line in evaluation.manifest.lines[own]]
    return evaluation, own, tested, facsfast.Model.load(folder / "model")


@pytest.mark.parametrize("dropped", [(), ("neutral",)])
def test_a_fold_of_stills_is_train_on_the_others_then_analyze_image(folder, stills, dropped):
    evaluation, own, rows, model = held_out(folder, without(stills, *dropped), "s1")
    neutral = None if dropped else Image.open(folder / rows[0]["neutral"])
    faces = [
        facsfast.analyze_image(Image.open(folder / r["file"]), neutral, model=model) for r in rows
    ]
    scores = [list(found[0].scores.values()) for found in faces]
    np.testing.assert_allclose(evaluation.predictions.scores[own], scores, atol=CLOSE)
    assert evaluation.metrics["mean_auc"] > 0.95
    assert evaluation.metrics["agreement"] > 0.85


def test_a_fold_of_video_is_train_on_the_others_then_analyze(folder, clips):
    evaluation, own, rows, model = held_out(folder, clips, "s2")
    result, frames = facsfast.analyze(folder / "2.mp4", model), [row["frame"] - 1 for row in rows]
    for index, unit in enumerate(model.units):
        scores, present = evaluation.predictions.scores, evaluation.predictions.present
        np.testing.assert_allclose(scores[own, index], result.scores[unit][frames], atol=CLOSE)
        np.testing.assert_array_equal(present[own, index], result.frames[f"{unit}_c"][frames])
    assert {entry["row"] for entry in evaluation.metrics["skipped"]} >= set(range(602, 607))
    shipped = facsfast.Model.shipped().arrays
    assert not np.array_equal(model.arrays["AU02/hmm/means"], shipped["AU02/hmm/means"])
    events = facsfast.analyze(folder / "0.mp4", model).events
    assert events["au"].tolist() == ["AU45", "AU02", "AU45", "AU45", "AU02", "AU45"]
    assert evaluation.metrics["mean_event_f1"] > 0.8
    assert evaluation.metrics["mean_intensity_correlation"] > 0.7


def test_segmented_sequences_with_labels(folder, clips):
    spans = {"blink": [(17, 24, 31), (87, 94, 100)], "brow raise": [(42, 60, 80)]}
    spans["none"] = [(1, 8, 15), (32, 36, 40), (125, 135, 145)]
    rows = [
        {"file": f"{subject}.mp4", "subject": subject, "label": label}
        | dict(zip(("onset", "apex", "offset"), span, strict=True))
        for subject in range(3)
        for label, own in spans.items()
        for span in own
    ]
    manifest = write_rows(folder / "spans.csv", rows)
    with pytest.warns(facsfast.ManifestWarning, match="none is the background"):
        metrics = facsfast.evaluate(manifest).metrics
    assert metrics["threshold_accuracy"] == 1
    assert metrics["confusion"] == {"classes": list(spans), "matrix": np.diag([6, 3, 9]).tolist()}
    assert facsfast.train(manifest).units == ("blink", "brow_raise")


def test_a_sequence_without_an_apex_is_learnt_where_it_changes_most(folder, clips):
    rows = [
        {"file": f"{subject}.mp4", "subject": subject, "onset": 10, "offset": end, "AU45": code}
        for subject in range(2)
        for end, code in ((26, 1), (18, 0))
    ]
    assert facsfast.evaluate(write_rows(folder / "a.csv", rows)).manifest.spans[0, 1] in (22, 23)


def test_a_neutral_picture_with_video_is_what_analyze_does_with_one(folder, stills, clips):
    rows = [row | {"neutral": row["file"].replace(".mp4", "-0.png")} for row in clips[:500]]
    rows += [row | {"file": "2.mp4", "subject": "s2", "neutral": "2-0.png"} for row in clips[:99]]
    evaluation, own, tested, model = held_out(folder, rows, "s0")
    result = facsfast.analyze(folder / "0.mp4", model, neutral=folder / "0-0.png")
    scores = result.scores["AU02"][[row["frame"] - 1 for row in tested]]
    np.testing.assert_allclose(evaluation.predictions.scores[own, 0], scores, atol=CLOSE)


@pytest.fixture
def stirling(data):
    folder = data / "test_only/stirling"
    with (ROOT / "benchmarks/labels/stirling.csv").open() as file:
        rows = [r | {k: folder / r[k] for k in ("file", "neutral")} for r in csv.DictReader(file)]
    return without(rows, "AU09", "AU20", "AU24", "AU43")  # too rare for a steady AUC


def test_a_model_of_stills_spares_resting_faces_and_keeps_a_held_smile(data, stirling, tmp_path):
    model = facsfast.train(write_rows(tmp_path / "m.csv", stirling))
    for name in ("bbaf2n", "lwbsza", "swiz3n"):
        frames = facsfast.analyze(data / f"open/grid/{name}.mpg", model).frames
        assert max(frames[f"{unit}_c"].mean() for unit in ("AU01", "AU02", "AU04")) < 0.1
    frames = facsfast.analyze(data / "test_only/clips/smile.mp4", model).frames
    assert frames["AU12_c"][30:].mean() > 0.9


@pytest.mark.parametrize("method", [None, facsfast.Method("fisher", "svm")])
def test_labels_shuffled_within_subjects_score_at_chance(stirling, tmp_path, method):
    rows = stirling
    true = facsfast.evaluate(write_rows(tmp_path / "m.csv", rows), folds=5, method=method).metrics
    assert true["mean_auc"] > (0.95 if method is None else 0.8)
    rng, areas = np.random.default_rng(0), []
    for _ in range(3):
        order = np.concatenate([start + rng.permutation(8) for start in range(0, len(rows), 8)])
        mixed = [
            rows[index] | {"file": row["file"]} for row, index in zip(rows, order, strict=True)
        ]
        manifest = write_rows(tmp_path / "m.csv", mixed)
        areas.append(facsfast.evaluate(manifest, folds=5, method=method).metrics["mean_auc"])
    assert np.mean(areas) == pytest.approx(0.5, abs=0.05)


def test_folds_that_share_a_tuning_learn_nothing_from_their_own_codes(folder, stills):
    rows = [row | {"subject": index // 4} for index, row in enumerate(without(stills, "neutral"))]
    before = facsfast.evaluate(write_rows(folder / "a.csv", rows))
    rows[40:44] = [row | {"AU02": 3, "AU45": 0} for row in rows[40:44]]
    after = facsfast.evaluate(write_rows(folder / "a.csv", rows))
    assert before.metrics["choices"][0]["folds"] == [0, 10]
    changes = abs(after.predictions.scores - before.predictions.scores)
    assert changes[40:44].max() < 0.001 < 0.1 < changes[:40].max()


@pytest.mark.parametrize("points", [8, 68])
def test_supplied_landmarks(folder, stills, points):
    rows = without(stills, "neutral")
    for row in rows:
        mesh = facsfast.analyze_image(Image.open(folder / row["file"]))[0].landmarks
        row["landmarks"] = f"{row['file']}.npy"
        np.save(folder / row["landmarks"], from_mesh(mesh, points))
    np.save(folder / rows[1]["landmarks"], np.full((points, 2), 50.0))
    with pytest.warns(facsfast.ManifestWarning, match=r"0-10.png: no face was found \(row 3\)"):
        evaluation, own, tested, model = held_out(folder, rows, "s3")
    assert len(model.head.points) == points
    assert evaluation.metrics["mean_auc"] > 0.9
    face = facsfast.analyze_image(Image.open(folder / tested[0]["file"]), model=model)[0]
    scores = evaluation.predictions.scores[own][0]
    np.testing.assert_allclose(scores, list(face.scores.values()), atol=CLOSE)


def test_a_trained_model_gives_the_same_scores_from_cpp(folder, stills, tmp_path, cpp_program):
    program = cpp_program("score_picture")
    model = facsfast.train(write_rows(folder / "all.csv", stills), tmp_path / "model")
    grey = np.asarray(Image.open(folder / "0-55.png").convert("L"))
    face = facsfast.analyze_image(grey, model=model)[0]
    call = [program, tmp_path / "model", *map(str, grey.shape)]
    printed = subprocess.check_output(call, input=grey.tobytes() + face.landmarks.tobytes())
    assert list(map(float, printed.split())) == pytest.approx(list(face.scores.values()), abs=1e-5)
    assert face.present == {"AU02": True, "AU45": False}


def test_the_cache_follows_content_and_survives_damage(folder, stills, tmp_path, monkeypatch):
    rows = [row | {"file": folder / row["file"]} for row in without(stills, "neutral")]
    measured, original = [], measuring._described
    monkeypatch.setattr(measuring, "_described", lambda *a: measured.append(a[0]) or original(*a))

    def run():
        measured.clear()
        manifest = write_rows(tmp_path / "m.csv", rows)
        return facsfast.train(manifest, cache=tmp_path / "cache").arrays["svm/vectors"]

    first = run()
    assert len(list((tmp_path / "cache").iterdir())) == len({r["file"].read_bytes() for r in rows})
    for entry, size in zip(sorted((tmp_path / "cache").iterdir()), (0, 1000, -8), strict=False):
        entry.write_bytes(entry.read_bytes()[:size])
    (tmp_path / "moved.png").write_bytes(rows[3]["file"].read_bytes())
    rows[3]["file"] = tmp_path / "moved.png"
    np.testing.assert_array_equal(run(), first)
    assert len({source.path.read_bytes() for source in measured}) == 3
    Image.open(rows[3]["file"]).rotate(5).save(rows[3]["file"])
    assert not np.array_equal(run(), first)
    assert [source.path.name for source in measured] == ["moved.png"]


def test_too_little_room_and_a_picture_cut_short_are_named(folder, stills, tmp_path, monkeypatch):
    (folder / "cut.png").write_bytes((folder / "0-0.png").read_bytes()[:5000])
    manifest = write_rows(folder / "a.csv", [*stills, stills[0] | {"file": "cut.png"}])
    with pytest.raises(ValueError, match=r"row 50: .*cut.png: not a picture, or damaged"):
        facsfast.train(manifest)
    monkeypatch.setattr(cache, "disk_usage", lambda _: SimpleNamespace(free=10**6))
    with pytest.raises(OSError, match="GB are free"):
        facsfast.train(manifest, cache=tmp_path)
    assert not list(tmp_path.iterdir())


def test_the_default_cache_is_private_and_forgets(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    folder = Cache().folder
    assert folder.stat().st_mode & 0o777 == 0o700
    for name in ("old.facsfast-measured", "new.facsfast-measured", "old.txt"):
        (folder / name).touch()
        if name.startswith("old"):
            os.utime(folder / name, (0, 0))
    assert {path.name for path in Cache().folder.iterdir()} == {"new.facsfast-measured", "old.txt"}
    temporary = Cache(False).folder
    assert not temporary.exists()


def test_a_large_manifest_is_sampled_evenly_by_subject_and_keeps_rare_codes(folder, clips):
    features = ModelFeatures(468)
    manifest = read_manifest(write_rows(folder / "all.csv", clips))
    corpus = measuring.measure(manifest, features, Cache(), [])
    samples = Samples(takes_of(corpus), corpus.manifest.present, features, most=120)
    assert np.bincount(samples.subjects).tolist() == [40, 40, 40]
    assert (samples.labels[:, 1] == 1).mean() > 1.5 * (manifest.present[:, 1] == 1).mean()


def test_the_weighting_is_its_own_transpose_and_pairs_mirrored_features(demo_frames):
    features, rgb = ModelFeatures(468), demo_frames[112]
    a, b = np.random.default_rng(0).standard_normal((2, features.width), np.float32)
    assert features.weighted(a) @ b == pytest.approx(a @ features.weighted(b), rel=1e-3)
    one, other = (
        FeatureExtractor(features.arrays).extract(v, facsfast.analyze_image(v)[0].landmarks)
        for v in (rgb, rgb[:, ::-1])
    )
    turned = one - other
    kept = np.linalg.norm(features.weighted(turned)) / np.linalg.norm(turned)
    assert kept < 0.6 * np.linalg.norm(features.weighted(one)) / np.linalg.norm(one)


def test_names_that_a_model_can_hold():
    assert unit_names(["AU01", "brow raise", "=1+1"]) == ["AU01", "brow_raise", "1_1"]
    assert unit_names(["笑", "a b", "a-b"]) == ["class1", "class2_a_b", "class3_a_b"]


def command(*arguments):
    call = [sys.executable, "-m", "facsfast", *map(str, arguments)]
    return subprocess.run(call, capture_output=True, text=True, timeout=120)


def test_the_commands(folder, stills, demo_clip, tmp_path):
    hostile = "=<script>$a_{$</script>"
    Image.new("RGB", (64, 64)).save(folder / "<b>.png")
    rows = [row | {"subject": hostile} if row["subject"] == "s0" else row for row in stills]
    manifest = write_rows(folder / "<i>.csv", [*rows, rows[0] | {"file": "<b>.png"}])
    run = command("evaluate", manifest, "-o", tmp_path, "--folds", 2, "--threads", 1)
    assert run.returncode == 0
    assert run.stderr == (
        "facsfast: 1 of 49 rows are left out:\n  <b>.png: no face was found (row 50)\n"
    )
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert metrics["skipped"] == [{"row": 50, "file": "<b>.png", "reason": "no face was found"}]
    assert (metrics["folds"], list(metrics["per_au"])) == (2, ["AU02", "AU45"])
    page = (tmp_path / "report.html").read_text()
    assert page.count("<img") == 3
    assert not any(text in page for text in ("<b>", "<i>", "<script", "http"))
    assert (
        (tmp_path / "predictions.csv")
        .read_text()
        .splitlines()[1]
        .startswith(f"2,0-0.png,'{hostile},0,")
    )

    assert command("train", manifest, "-o", tmp_path / "own.model").returncode == 0
    run = command("analyze", demo_clip, "-o", tmp_path, "--model", tmp_path / "own.model")
    assert ": 6 events" in run.stdout
    run = command("analyze", demo_clip, "-o", tmp_path, "--neutral", folder / "<b>.png")
    assert (run.returncode, run.stderr) == (1, "facsfast: neutral shows no face\n")
    run = command("train", manifest, "-o", manifest)
    assert (run.returncode, "is not a model" in run.stderr) == (1, True)
    assert manifest.read_text().startswith("file,")

    method = "--representation", "pca", "--classifier", "nearest", "--alignment", "2d"
    assert command("evaluate", manifest, "-o", tmp_path, *method).returncode == 0
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert (metrics["method"]["alignment"], metrics["mean_auc"] > 0.9) == ("2d", True)


def test_only_some_methods_need_the_study_extra(folder, stills, tmp_path):
    code = (
        "import sys; sys.modules.update(sklearn=None, cv2=None, skimage=None, hmmlearn=None)\n"
        "from facsfast.cli import main\n"
        "extras = [], ['--classifier', 'svm'], ['--representation', 'ica']\n"
        "print(*(main(['evaluate', sys.argv[1], '-o', sys.argv[2], *e]) for e in extras))"
    )
    call = [sys.executable, "-c", code, write_rows(folder / "all.csv", stills), tmp_path]
    run = subprocess.run(call, capture_output=True, text=True, timeout=120)
    assert run.stdout.endswith("0 0 1\n")
    assert "'study' extra" in run.stderr
