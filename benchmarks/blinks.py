"""Blink events against the listed closures. left_out.py runs it."""

from collections import Counter
from pathlib import Path

import av
import numpy as np
from report import Report

import facsfast
from facsfast.tables import event_columns
from facsfast.training.sources import clips, read_rows

EXCESS = 10  # frames by which an event may outlast its closure
SLACK = 2  # frames by which a listed apex may lie outside an event


def count_matches(events: dict, listed: list[dict[str, str]], title: str) -> Counter[str]:
    """Matches one event of AU45 or AU43 to one closure. A doubtful closure counts neither way."""
    blinks = np.isin(events["au"], ["AU43", "AU45"])
    unmatched = list(
        zip(events["onset_frame"][blinks], events["offset_frame"][blinks], strict=True)
    )
    counts = Counter[str]()
    for row in sorted(listed, key=lambda row: row["kind"]):  # blink, closure, partial
        first = last = int(row["apex_frame"])
        if row["kind"] != "blink":
            first, last = int(row["onset_frame"]), int(row["offset_frame"])
        near = [(a, b) for a, b in unmatched if a - SLACK <= last and first <= b + SLACK]
        longest = int(row["offset_frame"]) - int(row["onset_frame"]) + EXCESS
        near = [(a, b) for a, b in near if b - a <= longest]
        if near:
            unmatched.remove(near[0])
        if row["kind"] != "partial":
            counts["found" if near else "missed"] += 1
            if not near:
                print(f"  missed: {row['kind']} at frame {row['apex_frame']} of {title}")
    for first, last in unmatched:
        print(f"  extra: frames {first}-{last} of {title}")
    return counts + Counter(extra=len(unmatched))


def streamed_events(path: Path, model: facsfast.Model) -> dict:
    analyzer = facsfast.Analyzer(model)
    with av.open(path) as container:
        for frame in container.decode(video=0):
            analyzer.process(frame.to_ndarray(format="rgb24"), frame.time)
    return event_columns(analyzer.take_events(finish=True))


def measure(data: Path, models: dict[str, facsfast.Model], report: Report) -> None:
    """`models` has, for each person, one that did not learn from them."""
    listed = read_rows(data / "blinks.csv")
    offline, streaming = Counter[str](), Counter[str]()
    for video in clips(data):
        own, model = (
            [row for row in listed if data / row["file"] == video.path],
            models[video.person],
        )
        offline += count_matches(facsfast.analyze(video.path, model).events, own, video.path.name)
        streaming += count_matches(
            streamed_events(video.path, model), own, f"{video.path.name}, streamed"
        )
    for name, counts, target in (("analyze", offline, 0.98), ("Analyzer", streaming, None)):
        found, missed, extra = counts["found"], counts["missed"], counts["extra"]
        title = f"{name}: blink F1 ({found} found, {missed} missed, {extra} extra)"
        report.figure(title, 2 * found / (2 * found + missed + extra), least=target)
