"""Where `analyze` spends a frame's time, on one core."""

import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from report import data_folder
from speed import SMALL_CLIPS, code_and_write, decode, use_cores

import facsfast
from facsfast import tables
from facsfast.video import landmarks, people, scene

seconds, calls = Counter[str](), Counter[str]()
_inner = [0.0]


def watch(owner: object, name: str, stage: str) -> None:
    """Charges the stage with each call's time, less that of the watched calls within it."""
    original: Callable[..., object] = getattr(owner, name)

    def timed(*arguments: object, **options: object) -> object:
        _inner.append(0.0)
        start = time.perf_counter()
        result = original(*arguments, **options)
        whole = time.perf_counter() - start
        seconds[stage] += whole - _inner.pop()
        calls[stage] += 1
        _inner[-1] += whole
        return result

    setattr(owner, name, timed)


if __name__ == "__main__":
    use_cores(1)
    clips = [Path(name) for name in sys.argv[1:]] or [data_folder() / n for n in SMALL_CLIPS]
    facsfast.analyze(clips[0])  # loads the networks
    watch(landmarks.LandmarkFinder, "refine", "mesh network")
    watch(landmarks.FaceDetector, "detect", "face detectors")
    for method in ("start", "follow", "correct"):
        watch(facsfast.FlexibleFlow, method, "flow")
    watch(people.People, "identify", "identity")
    watch(scene.Scene, "is_cut", "cuts")
    watch(facsfast.Pipeline, "push", "pose, warp, Gabor and SVMs")
    watch(facsfast.Pipeline, "take", "resting levels, HMMs and events")
    watch(tables, "_as_csv", "tables")
    watch(sys.modules[__name__], "decode", "decoding")
    watch(sys.modules[__name__], "code_and_write", "the rest")
    frames = sum(len(decode(clip)) for clip in clips)
    with tempfile.TemporaryDirectory() as folder:
        for clip in clips:
            code_and_write(clip, Path(folder))
    seconds["the rest"] -= seconds["decoding"]
    print(f"{frames} frames; ms a frame, share, and calls in 100 frames")
    for stage, own in seconds.most_common():
        share = own / seconds.total()
        print(
            f"{stage:<36}{1000 * own / frames:7.3f}{share:6.0%}{100 * calls[stage] / frames:7.1f}"
        )
    print(f"{'all':<36}{1000 * seconds.total() / frames:7.3f}")
