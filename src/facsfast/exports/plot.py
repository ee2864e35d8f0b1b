"""A Matplotlib figure of one face's units and head."""

from collections.abc import Sequence

import numpy as np
from matplotlib import pyplot
from matplotlib.figure import Figure

from facsfast.tables import Columns


def plot_face(
    frames: Columns,
    events: Columns,
    known: list[str],
    units: str | Sequence[str] | None,
    face_id: int | None,
) -> Figure:
    measured = frames["success"] == 1
    if face_id is None:
        face_id = int(np.bincount(frames["face_id"][measured], minlength=1).argmax())
    elif face_id not in frames["face_id"]:
        raise ValueError(f"there is no face with the face_id {face_id}")
    own = events["face_id"] == face_id
    if units is None:
        units = [unit for unit in known if unit in events["au"][own]]
    units = [units] if isinstance(units, str) else list(units)
    if unknown := [unit for unit in units if unit not in known]:
        raise ValueError(f"there is no unit {unknown[0]!r}; choose from {', '.join(known)}")

    # Every frame gets a place, so that a line breaks where the face is away.
    _, firsts, places = np.unique(frames["frame"], return_index=True, return_inverse=True)
    times, rows = frames["timestamp"][firsts], measured & (frames["face_id"] == face_id)

    def curve(name: str) -> np.ndarray:
        values = np.full(len(times), np.nan)
        values[places[rows]] = frames[name][rows]
        return values

    figure = pyplot.figure(figsize=(10, 2 + 0.6 * len(units)), layout="constrained")
    *lanes, head = figure.subplots(
        len(units) + 1, sharex=True, squeeze=False, height_ratios=[1] * len(units) + [2]
    )[:, 0]
    for lane, unit in zip(lanes, units, strict=True):
        chosen = own & (events["au"] == unit)
        onsets, offsets = events["onset_s"][chosen], events["offset_s"][chosen]
        lane.broken_barh(np.c_[onsets, offsets - onsets], (0, 5.5), color="C0", alpha=0.2)
        lane.plot(times, curve(f"{unit}_r"), linewidth=1)
        lane.plot(events["apex_s"][chosen], events["peak"][chosen], ".", color="C3")
        lane.set(ylim=(0, 5.5), yticks=(1, 5))
        lane.set_ylabel(unit, rotation=0, ha="right", va="center", parse_math=False)
    for axis, name in zip("xyz", ("pitch", "yaw", "roll"), strict=True):
        head.plot(times, np.degrees(curve(f"pose_R{axis}")), linewidth=1, label=name)
    head.set(xlabel="seconds", ylabel="degrees")
    head.legend(loc="upper right", ncols=3, frameon=False)
    figure.suptitle(f"face {face_id}")
    return figure
