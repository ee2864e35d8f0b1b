"""Small coded sets, made from the demonstration clip. Its one face plays every subject."""

import csv

import numpy as np
from PIL import Image

from facsfast import demo
from facsfast.synthesis.expression import pulse

TIMES = np.arange(demo.SECONDS * demo.FRAME_RATE) / demo.FRAME_RATE
CURVES = {
    unit: sum(pulse(TIMES, *span) for span in spans)
    for unit, spans in (("AU02", demo.BROW_RAISES), ("AU45", demo.BLINKS))
}
_STILLS = [0, 10, 23, 49, 55, 60, 80, 93, 118, 153, 200, 206]


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def as_subject(rgb, subject):
    """Mirrored, stretched and lit differently for each."""
    image = Image.fromarray(rgb[:, ::-1] if subject % 2 else rgb).resize((288 + 8 * subject, 300))
    return (255 * (np.asarray(image) / 255) ** (0.7 + 0.15 * subject)).astype(np.uint8)


def codes_at(frame):
    return {
        unit: round(5 * curve[frame]) if curve[frame] > 0.3 else "" if curve[frame] else 0
        for unit, curve in CURVES.items()
    }


def write_stills(folder, frames, subjects):
    rows = []
    for subject in range(subjects):
        for frame in _STILLS:
            name = f"{subject}-{frame}.png"
            Image.fromarray(as_subject(frames[frame], subject)).save(
                folder / name, compress_level=1
            )
            row = {"file": name, "subject": f"s{subject}", "neutral": f"{subject}-0.png"}
            rows.append(row | codes_at(frame))
    return rows
