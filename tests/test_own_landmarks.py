"""`Analyzer` with the caller's landmarks."""

import subprocess
import sys

import numpy as np
import pytest

import facsfast
from facsfast import demo
from facsfast.layouts import from_mesh

POINTS = facsfast.Model.shipped().head.points


@pytest.fixture(scope="module")
def tracked(demo_frames):
    analyzer = facsfast.Analyzer()
    return [
        (rgb, analyzer.process(rgb, i / 25)[0].landmarks) for i, rgb in enumerate(demo_frames[:100])
    ]


@pytest.mark.parametrize("layout", [8, 68, 468, slice(None, None, 19), slice(1, None, 4)])
def test_each_layout_gives_the_events_one_frame_after_they_end(tracked, layout):
    own = isinstance(layout, slice)
    analyzer, events = facsfast.Analyzer(layout=POINTS[layout] if own else None), []
    for index, (rgb, mesh) in enumerate(tracked):
        points = None if index < 5 else mesh[layout] if own else from_mesh(mesh, layout)
        assert len(analyzer.process(rgb, index / 25, landmarks=points)) == (index >= 5)
        for event in analyzer.take_events():
            assert (event.offset_frame, event.offset_s) == (index, (index - 1) / 25)
            events.append(event)
    for unit, acted in (("AU45", demo.BLINKS[:2]), ("AU02", demo.BROW_RAISES[:1])):
        onsets = [event.onset_s for event in events if event.au == unit]
        assert onsets == pytest.approx([start + 0.1 for start, _ in acted], abs=0.2)


def test_a_layout_that_is_the_models_own_changes_little(tracked):
    rgb, mesh = tracked[60]
    own, mapped = (
        facsfast.Analyzer(layout=layout).process(rgb, 0, landmarks=from_mesh(mesh, 8))[0]
        for layout in (None, from_mesh(POINTS, 8))
    )
    assert mapped.scores == pytest.approx(own.scores, abs=0.05)


def test_a_layout_of_the_upper_face_alone_is_taken(tracked):
    (rgb, mesh), chosen = tracked[0], [33, 133, 362, 263, 70, 300, 105, 334, 168, 4]
    assert facsfast.Analyzer(layout=POINTS[chosen]).process(rgb, 0, landmarks=mesh[chosen])


@pytest.mark.parametrize("layout", [8, 68, 468])
def test_finite_nonsense_is_no_face_and_leaves_no_trace(tracked, layout):
    rng, rigid = np.random.default_rng(0), facsfast.Model.shipped(layout).head.rigid
    clean, disturbed = facsfast.Analyzer(), facsfast.Analyzer()
    for index, (rgb, mesh) in enumerate(tracked[:20]):
        points = from_mesh(mesh, layout)
        (expected,) = clean.process(rgb, index / 25, landmarks=points)
        (face,) = disturbed.process(rgb, index / 25, landmarks=points)
        np.testing.assert_allclose(face.pose.rotation, expected.pose.rotation, atol=0.02)
        assert face.scores == pytest.approx(expected.scores, abs=0.3)
        spoilt = rng.permutation(points) if index % 2 else points.copy()
        spoilt[rng.choice(rigid)] = 0
        assert disturbed.process(rgb, (index + 0.5) / 25, landmarks=spoilt) == []


def test_a_clock_in_milliseconds_is_refused_until_it_is_right(tracked):
    analyzer, (rgb, mesh) = facsfast.Analyzer(), tracked[0]
    for index in range(10):
        analyzer.process(rgb, 40 * index, landmarks=mesh)
    with pytest.raises(ValueError, match="must be in seconds"):
        analyzer.process(rgb, 400, landmarks=mesh)
    assert analyzer.process(rgb, 0.44, landmarks=mesh)


def test_a_neutral_from_the_callers_landmarks(tracked):
    rgb, points = tracked[0][0], from_mesh(tracked[0][1], 68)
    analyzer = facsfast.Analyzer(neutral=facsfast.measure_neutral(rgb, landmarks=points))
    assert [*analyzer.process(rgb, 0, landmarks=points)[0].scores.values()] == pytest.approx(
        [0] * 20, abs=1e-6
    )


@pytest.mark.parametrize(
    ("layout", "count", "message"),
    [
        (None, 51, "8, 68 or 468 points"),
        (POINTS[:51], 50, r"must have shape \(51, 2\)"),
        (POINTS[::9] / 10, 52, "in mm"),
        (POINTS[::9] * [1, -1, -1], 52, "y down"),
        (POINTS[::9] * [1, -1, 1], 52, "y down"),
        (POINTS[::9] * [1, 1, -1], 52, "z away"),
        (POINTS[::9] * [1, 1, 0], 52, "one plane"),
    ],
)
def test_landmarks_that_do_not_fit_are_refused(tracked, layout, count, message):
    with pytest.raises(ValueError, match=message):
        facsfast.Analyzer(layout=layout).process(tracked[0][0], 0, landmarks=tracked[0][1][:count])


def test_one_stream_cannot_mix_the_two_ways(tracked):
    rgb, mesh = tracked[0]
    for first, second in ((..., mesh), (mesh, ...)):
        analyzer = facsfast.Analyzer()
        analyzer.process(rgb, 0, landmarks=first)
        with pytest.raises(ValueError, match="every frame or with none"):
            analyzer.process(rgb, 0.04, landmarks=second)


@pytest.mark.whole_program
def test_it_needs_no_video_extra(tracked, tmp_path):
    np.savez(tmp_path / "face", *tracked[60])
    script = """
import sys, numpy, facsfast
rgb, mesh = numpy.load(sys.argv[1]).values()
print(facsfast.Analyzer().process(rgb, 0, landmarks=mesh)[0].present["AU02"])
print([name for name in ("av", "ai_edge_litert", "PIL", "facsfast.video") if name in sys.modules])
"""
    printed = subprocess.check_output(
        [sys.executable, "-c", script, tmp_path / "face.npz"], text=True
    )
    assert printed.split() == ["True", "[]"]
