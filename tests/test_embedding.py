"""Programs built against the installed package: the examples, and the real-time promises."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from conftest import go_without

import facsfast

pytestmark = pytest.mark.whole_program

EXAMPLES = Path(__file__).parents[1] / "examples"
PREDICTOR = Path("/usr/share/dlib/shape_predictor_68_face_landmarks.dat")
CLIP, BOX = "test_only/clips/smile.mp4", ["215", "125", "160", "160"]


def output_of(*call, **options):
    done = subprocess.run(call, capture_output=True, **options)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()
    return done.stdout.decode()


def built_by_cmake(name, folder):
    cmake = Path(sys.executable).with_name("cmake")
    output_of(
        cmake,
        "-S",
        EXAMPLES / name,
        "-B",
        folder,
        f"-Dfacsfast_DIR={facsfast.get_cmake_dir()}",
        "-DCMAKE_CXX_FLAGS=-O1",
    )
    output_of(cmake, "--build", folder)
    return folder


@pytest.fixture(scope="module")
def y4m(data):
    with av.open(data / CLIP) as container:
        frames = [frame.to_ndarray(format="yuv420p") for frame in container.decode(video=0)]
    return b"YUV4MPEG2 W640 H360 F30:1 Ip\n" + b"".join(b"FRAME\n" + f.tobytes() for f in frames)


def assert_smile_and_blink(printed):
    onsets = {unit: float(onset) for unit, onset, _ in map(str.split, printed.splitlines()[::-1])}
    assert (onsets["AU12"], onsets["AU45"]) == pytest.approx((0.6, 0.85), abs=0.15)


def test_the_c_example_by_cmake_and_by_pkg_config(y4m, tmp_path):
    printed = output_of(
        built_by_cmake("c", tmp_path) / "events", facsfast.get_model_dir(), *BOX, input=y4m
    )
    assert_smile_and_blink(printed)
    if not shutil.which("pkg-config"):
        go_without("needs pkg-config")
    libraries = facsfast.get_library_dir()
    paths = os.environ | {"PKG_CONFIG_PATH": f"{libraries}/pkgconfig", "LD_LIBRARY_PATH": libraries}
    flags, models = (
        output_of("pkg-config", *each, "facsfast", env=paths).split()
        for each in (["--cflags", "--libs"], ["--variable=modeldir"])
    )
    output_of(
        "cc",
        "-std=c99",
        "-pedantic",
        "-Wall",
        "-Werror",
        EXAMPLES / "c/events.c",
        *flags,
        "-o",
        tmp_path / "plain",
    )
    assert output_of(tmp_path / "plain", *models, *BOX, input=y4m, env=paths) == printed


def test_the_cpp_example_with_dlibs_landmarks(y4m, tmp_path):
    if not PREDICTOR.exists():
        go_without("needs Debian's libdlib-dev, libdlib-data, liblapack-dev and libjpeg-dev")
    assert_smile_and_blink(
        output_of(built_by_cmake("cpp", tmp_path) / "dlib_events", PREDICTOR, input=y4m)
    )


def test_the_cython_example_gives_pythons_scores(data, tmp_path, monkeypatch):
    folder = shutil.copytree(EXAMPLES / "cython", tmp_path / "cython")
    output_of(
        sys.executable,
        "setup.py",
        "build_ext",
        "--inplace",
        cwd=folder,
        env=os.environ | {"CFLAGS": "-O0"},
    )
    monkeypatch.syspath_prepend(folder)
    from coder import Coder

    coder, finder, own = (
        Coder(f"{facsfast.get_model_dir()}/shipped.facsfast"),
        facsfast.Analyzer(),
        facsfast.Analyzer(),
    )
    with av.open(data / CLIP) as container:
        for frame in container.decode(video=0):
            rgb = frame.to_ndarray(format="rgb24")
            mesh = finder.process(rgb, frame.time)[0].landmarks
            (face,) = own.process(rgb, frame.time, landmarks=mesh)
            np.testing.assert_array_equal(
                coder.scores(rgb, mesh, frame.time), [*face.scores.values()]
            )
    with pytest.raises(ValueError, match="landmarks must have"):
        coder.scores(rgb, mesh[1:], 9)


def test_the_camera_example_on_a_file(data):
    assert_smile_and_blink(output_of(sys.executable, EXAMPLES / "python/camera.py", data / CLIP))


def test_threads_share_a_model_and_a_frame_neither_allocates_nor_locks(demo_frames, cpp_program):
    frames = np.array(demo_frames)[..., 1]
    frames[100:105], frames[120:130, 170:] = 0, 90
    call = cpp_program("real_time"), facsfast.get_model_dir(), str(frames.shape[1])
    counts, *outcomes = output_of(*call, input=frames.tobytes()).splitlines()
    assert counts == "0 0 0"
    assert outcomes == outcomes[:1] * 4
    assert int(outcomes[0].split()[0]) >= 6
    one = os.environ | {"ALLOCATE_ONCE": "1", "OMP_NUM_THREADS": "1"}
    assert output_of(*call, input=frames.tobytes(), env=one).splitlines() == ["4 0 0", *outcomes]
