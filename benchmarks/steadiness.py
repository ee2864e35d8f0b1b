"""A resting face that turns, nods or changes its light should make no events.

The people are Stirling's, left out of training. The turns and the light are rendered.
"""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from report import Report, data_folder

import facsfast
from facsfast.demo import FRAME_RATE, write_clip
from facsfast.synthesis.expression import pulse
from facsfast.training.sources import read_rows

TURN = np.radians(25)
TIMES = np.arange(7 * FRAME_RATE) / FRAME_RATE
SWING = pulse(TIMES, 1.5, 1.8) - pulse(TIMES, 4, 1.8)

Movie = Callable[[facsfast.Synthesiser], Iterator[np.ndarray]]


def turning(axis: str) -> Movie:
    return lambda face: (face.render({}, **{axis: TURN * share}) for share in SWING)


def lit(factor: Callable[[float, np.ndarray, np.ndarray], np.ndarray]) -> Movie:
    def frames(face: facsfast.Synthesiser) -> Iterator[np.ndarray]:
        still = face.render({})
        y, x = np.mgrid[-1 : 1 : len(still) * 1j, -1 : 1 : len(still) * 1j][..., None]
        return ((still * factor(share, x, y)).clip(0, 255).astype(np.uint8) for share in SWING)

    return frames


MOVIES = {
    "turning by 25 degrees": turning("yaw"),
    "nodding by 25 degrees": turning("pitch"),
    "light from 0.4 to 1.3 times": lit(lambda s, x, y: 1 + s * (0.3 if s > 0 else 0.6) + 0 * x),
    "light from either side, 3 to 1": lit(lambda s, x, y: 1 - abs(s) / 3 + s * np.tanh(5 * x) / 3),
    "light from above and below": lit(lambda s, x, y: 1 - abs(s) / 3 + s * np.tanh(3 * y) / 3),
}


def measure(data: Path, report: Report) -> None:
    rows = read_rows(Path(__file__).parent / "labels/stirling.csv")
    names = sorted({row["neutral"] for row in rows})
    faces = [facsfast.Synthesiser(data / "test_only/stirling" / name) for name in names]
    with tempfile.TemporaryDirectory() as folder:
        clip = Path(folder) / "clip.mp4"
        for title, movie in MOVIES.items():
            found = []
            for face in faces:
                write_clip(clip, movie(face))
                events = facsfast.analyze(clip).events
                # One person's lips are parted in the photograph itself.
                found.append(events["au"][events["onset_frame"] > 1].tolist())
            counts = Counter(unit for units in found for unit in units)
            report.figure(
                f"{title}: clips with a new event, of {len(faces)}", sum(map(bool, found)), most=0
            )
            print(
                *(f"  {unit} x{count}" for unit, count in sorted(counts.items())),
                end="\n" * bool(counts),
            )


if __name__ == "__main__":
    results = Report()
    measure(data_folder(), results)
    results.finish()
