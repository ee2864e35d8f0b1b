import os
import subprocess
from pathlib import Path

import pytest
from videos import write_video

import facsfast
from facsfast import _svm_route, demo


@pytest.fixture(params=facsfast.supported_instruction_sets())
def instruction_set(request):
    """Runs a test once on every instruction set that this CPU has."""
    before = facsfast.get_instruction_set()
    facsfast.set_instruction_set(request.param)
    yield request.param
    facsfast.set_instruction_set(before)


@pytest.fixture(autouse=True)
def _restore_threads():
    """Lets any test call `set_num_threads`."""
    before = facsfast.get_num_threads()
    yield
    if facsfast.get_num_threads() != before:
        facsfast.set_num_threads(before)


@pytest.fixture(scope="session", autouse=True)
def _own_cache_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(params=["libsvm", "core"])
def svm_solver(request, monkeypatch):
    """Runs a test once with each solver, whatever the problem's size."""
    monkeypatch.setattr(_svm_route, "suits_libsvm", lambda *_: request.param == "libsvm")


def go_without(reason):
    (pytest.fail if os.environ.get("FACSFAST_REQUIRE_DATA") else pytest.skip)(reason)


@pytest.fixture
def cpp_program(tmp_path):
    """Builds a source file, or a program of tests/cpp by name, against the installed library."""

    def build(name):
        source = name if isinstance(name, Path) else Path(__file__).parent / f"cpp/{name}.cpp"
        compiler = ["cc"] if source.suffix == ".c" else ["c++", "-std=c++20"]
        libraries, program = facsfast.get_library_dir(), tmp_path / source.stem
        flags = [f"-I{facsfast.get_include()}", f"-L{libraries}", f"-Wl,-rpath,{libraries}"]
        subprocess.run([*compiler, source, *flags, "-lfacsfast", "-o", program], check=True)
        return program

    return build


@pytest.fixture(scope="session")
def data():
    """The folder of real faces. CI must have it; anyone else may go without."""
    folder = os.environ.get("FACSFAST_DATA")
    if not folder:
        go_without("needs real faces: set FACSFAST_DATA (see docs/development.md)")
    return Path(folder)


@pytest.fixture(scope="session")
def demo_frames():
    return list(demo.frames())


@pytest.fixture(scope="session")
def demo_clip(demo_frames, tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("demo") / "demo.mp4", demo_frames)


@pytest.fixture(scope="session")
def blink_clip(demo_frames, tmp_path_factory):
    """The first 36 frames, with one blink."""
    return write_video(tmp_path_factory.mktemp("demo") / "blink.mp4", demo_frames[:36])
