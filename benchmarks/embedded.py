"""A frame's cost with landmarks supplied, through each interface, beside MediaPipe's."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image
from recovery import pictures
from report import Report, data_folder
from speed import mediapipe, use_cores

import facsfast
from facsfast.demo import write_clip
from facsfast.model import SHIPPED_FILE

HERE = Path(__file__).parent
# Columns, rows, and how much the face is enlarged.
SCENES = [
    (640, 480, 1),
    (1280, 720, 1),
    (1920, 1080, 1),
    (3840, 2160, 1),
    (1920, 1080, 3),
    (3840, 2160, 6),
]
FRAMES, LOOPS, ROUNDS = 30, 20, 5


def build(folder: Path) -> None:
    libraries = facsfast.get_library_dir()
    flags = [
        f"-I{facsfast.get_include()}",
        f"-L{libraries}",
        f"-Wl,-rpath,{libraries}",
        "-lfacsfast",
    ]
    subprocess.run(
        ["c++", "-std=c++20", "-O2", HERE / "frame_cost.cpp", *flags, "-o", folder / "frame_cost"],
        check=True,
    )
    shutil.copytree(HERE.parent / "examples/cython", folder, dirs_exist_ok=True)
    subprocess.run(
        [sys.executable, "setup.py", "-q", "build_ext", "--inplace"],
        cwd=folder,
        check=True,
        capture_output=True,
    )
    sys.path.append(str(folder))


def staged(clip: np.ndarray, columns: int, rows: int, zoom: int) -> np.ndarray:
    frames = np.zeros((len(clip), rows, columns, 3), np.uint8)
    height, width = zoom * clip.shape[1], zoom * clip.shape[2]
    frames[:, :height, :width] = [Image.fromarray(each).resize((width, height)) for each in clip]
    return frames


def timed(
    call: Callable[[np.ndarray, np.ndarray, float], object], frames: np.ndarray, meshes: np.ndarray
) -> np.ndarray:
    seconds = []
    for index, (rgb, mesh) in enumerate(list(zip(frames, meshes, strict=True)) * LOOPS):
        start = time.perf_counter()
        result = call(rgb, mesh, index / 25)
        seconds.append(time.perf_counter() - start)
        assert result
    return np.array(seconds)


def each_interface(folder: Path, frames: np.ndarray, meshes: np.ndarray) -> dict[str, np.ndarray]:
    from coder import Coder

    def native(interface: str) -> np.ndarray:
        sizes = map(str, [*frames.shape[1:3], FRAMES, LOOPS])
        call = [folder / "frame_cost", interface, SHIPPED_FILE, *sizes]
        return np.array(
            subprocess.check_output(call, input=frames.tobytes() + meshes.tobytes()).split(), float
        )

    analyzer = facsfast.Analyzer()
    return {
        "C": native("c"),
        "C++": native("cpp"),
        "Cython": timed(Coder(SHIPPED_FILE).scores, frames, meshes),
        "Python": timed(
            lambda rgb, mesh, at: analyzer.process(rgb, at, landmarks=mesh), frames, meshes
        ),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python", required=True, help="has mediapipe==0.10.21 and av")
    options, report, finder = parser.parse_args(), Report(), facsfast.Analyzer()
    # There and back: at the jump of a plain loop, a face is measured twice, as a new person's.
    forth = pictures(data_folder() / "test_only/clips/smile.mp4")[10 : 10 + FRAMES // 2]
    source = np.array(forth + forth[::-1])
    points = np.array([finder.process(rgb, i / 25)[0].landmarks for i, rgb in enumerate(source)])
    use_cores(1)
    with tempfile.TemporaryDirectory() as scratch, mediapipe(options.peer_python) as peer:
        build(Path(scratch))
        for *size, factor in SCENES:
            scene, clip = staged(source, *size, factor), Path(scratch) / "clip.mp4"
            write_clip(clip, scene)
            rounds = [
                (
                    peer(clip)[1] / FRAMES,
                    each_interface(Path(scratch), scene, (points + 0.5) * factor - 0.5),
                )
                for _ in range(ROUNDS)
            ]
            theirs = min(seconds for seconds, _ in rounds)
            best = {
                name: min((own[name] for _, own in rounds), key=np.mean) for name in rounds[0][1]
            }
            print(
                "{}x{},".format(*size),
                f"face enlarged {factor} times: MediaPipe takes {1e3 * theirs:.2f} ms",
            )
            for name, own in best.items():
                report.figure(
                    f"  {name}: {1e3 * own.mean():.3f} ms; as a share of that",
                    own.mean() / theirs,
                    most=0.1,
                )
                report.figure(
                    "    99th percentile over the median",
                    np.quantile(own, 0.99) / np.median(own),
                    most=2,
                )
            report.figure("  Python over C++", best["Python"].mean() / best["C++"].mean(), most=1.1)
    report.finish()
