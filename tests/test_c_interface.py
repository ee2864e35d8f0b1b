"""The C interface gives what Python does, and a status for whatever it cannot use."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from c_interface import HEADER, as_argument, c, call, create, ffi, image_of, options
from skimage.data import astronaut

import facsfast
from facsfast.layouts import from_mesh
from facsfast.model import SHIPPED_FILE

RNG = np.random.default_rng(0)
RGB = astronaut()[:256, 96:352].copy()
GREY = RGB[..., 1].copy()
HEAD = facsfast.Model.shipped(8).head
MATRIX = np.array([[700.0, 0, 128], [0, 720, 120], [0, 0, 1]])
CAMERA = ffi.new("facsfast_camera*", [700, 720, 128, 120])


@pytest.fixture(scope="module")
def mesh():
    return facsfast.analyze_image(RGB)[0].landmarks


@pytest.fixture(scope="module")
def model():
    return create("model", bytes(SHIPPED_FILE), by="load")


def run(pipeline, image, landmarks, time=0.0, mask=None):
    frame = ffi.new("facsfast_frame**")
    call("pipeline_run", pipeline, image, landmarks, landmarks.size, time, mask, frame)
    return frame[0]


def scores(frame, field="units"):
    return [getattr(frame, field)[i].score for i in range(frame.unit_count)]


@pytest.mark.parametrize("layout", ["GREY", "RGB", "BGR", "RGBA", "BGRA"])
@pytest.mark.parametrize("upwards", [False, True])
def test_each_format_and_stride_gives_pythons_scores(model, mesh, layout, upwards):
    (face,) = facsfast.Analyzer().process(GREY if layout == "GREY" else RGB, 0, landmarks=mesh)
    pixels = GREY if layout == "GREY" else RGB[..., ["RGB".find(each) for each in layout]]
    stored = np.zeros((256, 300, *pixels.shape[2:]), np.uint8)[:: -1 if upwards else 1, 3:259]
    stored[:] = pixels
    pipeline = create("pipeline", model, None)
    frame = run(pipeline, image_of(stored, layout), mesh)
    assert scores(frame) == pytest.approx([*face.scores.values()], abs=1e-3 * ("BGR" in layout))
    assert (frame.pose.yaw, [*frame.pose.translation]) == (face.pose.yaw, [*face.pose.translation])


def test_options_masks_sides_and_events_match_pythons(mesh):
    stored, points = SHIPPED_FILE.with_stem("shipped-68").read_bytes(), mesh[::9].copy()
    layout, levels = facsfast.Model.shipped().head.points[::9].copy(), np.zeros(24, np.float32)
    own = {"neutral_levels": as_argument(levels), "layout": as_argument(layout)}
    settings = options(
        "pipeline", camera=CAMERA, neutral_level_count=24, layout_value_count=layout.size, **own
    )
    pipeline = create("pipeline", create("model", stored, len(stored), by="parse"), settings)
    neutral = facsfast.NeutralFace(facsfast.Model.shipped(68), levels)
    analyzer = facsfast.Analyzer(neutral=neutral, camera_matrix=MATRIX, layout=layout)
    mask = np.zeros_like(GREY)
    mask[:115, :128] = 1
    for time in (0, 0.04, 0.08):
        frame = run(pipeline, image_of(GREY), points, time, image_of(mask))
        (face,) = analyzer.process(GREY, time, mask, landmarks=points)
    sided = [analyzer.model.units.index(unit) for unit in analyzer.model.sided]
    for side in ("left", "right"):
        np.testing.assert_array_equal(
            np.take(scores(frame, side), sided), [*getattr(face, side).scores.values()]
        )
    assert np.isnan(face.right.scores["AU45"])
    events, count = ffi.new("facsfast_event**"), ffi.new("size_t*")
    call("pipeline_finish", pipeline, events, count)
    found = [
        (analyzer.model.units[e.unit], e.offset_frame, e.peak) for e in events[0][0 : count[0]]
    ]
    assert "AU12" in [unit for unit, _, _ in found]
    assert found == [(e.au, e.offset_frame, e.peak) for e in analyzer.take_events(finish=True)]


def test_a_bad_frame_gives_a_status_or_no_success_and_the_next_good_one_works(model, mesh):
    pipeline, image, clock = create("pipeline", model, None), image_of(GREY), iter(range(99))
    expected = scores(run(pipeline, image, mesh))

    def spoiled(**fields):
        result = image_of(GREY)
        for name, value in fields.items():
            setattr(result, name, value)
        return result

    def recovers():
        frame = run(pipeline, image, mesh, 1e3 * (-1) ** next(clock))
        return scores(frame) == pytest.approx(expected, abs=0.05)

    refused = [
        (None, mesh),
        (image, mesh[1:]),
        (image, mesh, np.nan),
        (image, mesh, 0, spoiled(width=9)),
    ]
    for name, value in (
        ("data", ffi.NULL),
        ("width", -1),
        ("height", 0),
        ("format", 9),
        ("stride", 255),
    ):
        refused.append((spoiled(**{name: value}), mesh))
    for arguments in refused:
        with pytest.raises(ValueError, match=r"^1: .* must|format"):
            run(pipeline, *arguments)
        assert recovers()
    line = np.linspace([0, 0], [99, 99], 468)
    for landmarks in (
        mesh[:0],
        mesh * np.nan,
        mesh * np.inf,
        0 * mesh,
        line,
        mesh + 200,
        mesh * 1e300,
    ):
        frame = run(pipeline, image, landmarks)
        assert (frame.success, np.isnan([*scores(frame), frame.pose.yaw]).all()) == (0, True)
        assert recovers()


@pytest.mark.parametrize(
    "name", re.findall(r"^facsfast_status facsfast_(\w+)", HEADER, re.MULTILINE)
)
def test_null_pointers_give_a_status(name):
    kinds = ffi.typeof(getattr(c, f"facsfast_{name}")).args
    with pytest.raises(ValueError, match=r"^1: .* must not be NULL"):
        call(name, *(None if kind.kind == "pointer" else 8 for kind in kinds))


def test_model_files_that_cannot_be_used(tmp_path):
    with pytest.raises(ValueError, match=r"^2: .*absent"):
        create("model", bytes(tmp_path / "absent"), by="load")
    whole = SHIPPED_FILE.read_bytes()
    for stored, cause in (
        (whole[:-1], "truncated"),
        (whole[:-1] + b"?", "corrupt"),
        (whole[:8] + b"\2" + whole[9:], "newer"),
    ):
        with pytest.raises(ValueError, match=f"^1: .*{cause}"):
            create("model", stored, len(stored), by="parse")


def test_options_may_come_from_an_older_or_a_newer_header():
    def outputs(*fields):
        given = ffi.new("size_t[]", fields)
        bank = create("gabor", 4, 4, np.array([4.0]), 1, ffi.cast("facsfast_gabor_options*", given))
        return c.facsfast_gabor_output_count(bank)

    assert (outputs(16, 3, 2), outputs(40, 3, 2, 0, 0), outputs(8)) == (48, 12, 128)
    with pytest.raises(ValueError, match="need a newer facsfast"):
        outputs(40, 3, 2, 0, 1)
    for size in (0, 12):
        with pytest.raises(ValueError, match=r"options\.size"):
            outputs(size, 3)


def test_the_pose_filter_and_the_warp(mesh):
    points, pose, face = (
        from_mesh(mesh, 8),
        ffi.new("facsfast_pose*"),
        np.zeros((40, 192), np.float32),
    )
    tracker = create("pose_filter", HEAD.points, 24, CAMERA, options("pose_filter", seed=3))
    call("pose_filter_run", tracker, points * np.nan, 16, pose)
    assert np.isnan(pose.yaw)
    warp = create("warp", HEAD.points, 24, HEAD.rigid, 8, 63, options("warp", rows=40))
    with pytest.raises(ValueError, match="pose must be finite"):
        call("warp_run", warp, image_of(GREY), pose, CAMERA, None, 0, face, face.size)
    call("pose_filter_run", tracker, points, 16, pose)
    expected = facsfast.ParticleFilter(HEAD.points, MATRIX, seed=3).step(points)
    assert [*pose.rotation, pose.roll] == [*expected.rotation.flat, expected.roll]
    call("warp_run", warp, image_of(GREY), pose, CAMERA, points, 16, face, face.size)
    own = facsfast.FrontalWarp(HEAD, facsfast.Crop(rows=40))
    np.testing.assert_array_equal(face, own(GREY, expected, MATRIX, points_2d=points)[0])
    pose.rotation = [0] * 9
    with pytest.raises(ValueError, match="must be a rotation"):
        call("warp_run", warp, image_of(GREY), pose, CAMERA, None, 0, face, face.size)


def test_the_gabor_bank():
    pixels, out = RNG.random((9, 14), np.float32), np.zeros((2, 8, 5, 7), np.float32)
    bank = create("gabor", 9, 14, np.array([4.0, 6]), 2, options("gabor", stride=2))
    call("gabor_run", bank, pixels, pixels.size, out, out.size)
    np.testing.assert_array_equal(out, facsfast.GaborBank((9, 14), [4, 6], stride=2).energy(pixels))
    with pytest.raises(ValueError, match="must have"):
        call("gabor_run", bank, pixels, pixels.size, out, out.size - 1)


def test_the_svm():
    arrays = [RNG.random(shape, np.float32) for shape in ((5, 7), (2, 5), 2)]
    sample, margins, kernel = (
        RNG.random(7, np.float32),
        np.zeros(2, np.float32),
        ffi.new("char[]", b"gaussian"),
    )
    svm = create("svm", *arrays, 5, 7, 2, options("svm", kernel=kernel, gamma=0.3))
    call("svm_run", svm, sample, 7, margins, 2)
    expected = arrays[1] @ np.exp(-0.3 * ((arrays[0] - sample) ** 2).sum(axis=1)) + arrays[2]
    np.testing.assert_allclose(margins, expected, rtol=1e-5)
    kernel = ffi.new("char[]", b"inverse_quadratic")
    call(
        "svm_run",
        create("svm", *arrays, 5, 7, 2, options("svm", kernel=kernel)),
        sample,
        7,
        margins,
        2,
    )
    expected = arrays[1] @ (1 / (1 + ((arrays[0] - sample) ** 2).sum(axis=1))) + arrays[2]
    np.testing.assert_allclose(margins, expected, rtol=1e-5)
    with pytest.raises(ValueError, match="need a newer facsfast"):
        create("svm", *arrays, 5, 7, 2, options("svm", reserved=7))
    with pytest.raises(ValueError, match="at most"):
        create("svm", *arrays, 2**40, 2**40, 2, None)


def test_the_hmm():
    frames, found, likelihood = RNG.normal(size=(30, 3)), np.zeros(2), np.zeros(1)
    own = facsfast.GaussianMixtureHMM.from_data(frames, states=2, mixtures=2)
    hmm = create("hmm", own.start, own.transitions, own.weights, own.means, own.variances, 2, 2, 3)
    call("hmm_run", hmm, frames[9], 3, found, 2, None)
    c.facsfast_hmm_reset(hmm)
    for frame in frames:
        call("hmm_run", hmm, frame, 3, found, 2, likelihood)
    assert [*found, *likelihood] == pytest.approx([*own.posteriors(frames)[-1], own.score(frames)])


def test_the_library_exports_its_own_names_alone_and_cython_knows_them_all():
    library = Path(facsfast.get_library_dir()) / "libfacsfast.so"
    names = subprocess.check_output(
        ["nm", "-D", "--defined-only", "-j", library], text=True
    ).split()
    declared = set(re.findall(r"\b(facsfast_\w+)\(", HEADER))
    assert {name for name in names if not re.match(r"_Z(T[ISV])?NK?8facsfast", name)} == declared
    pxd = Path(facsfast.__file__).with_suffix(".pxd").read_text()
    assert set(re.findall(r"\b(facsfast_\w+)\(", pxd)) == declared
    assert ffi.string(c.facsfast_version()).decode() == facsfast.__version__
