"""Events as an ELAN file, with a tier for each face and unit."""

import os
from pathlib import Path
from urllib.parse import quote
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import numpy as np

from facsfast.exports.writer import Writer
from facsfast.tally import Tally

_TYPE = "action unit"
_DOCUMENT = {
    "AUTHOR": "facsfast",
    "DATE": "1970-01-01T00:00:00Z",  # so that a rerun gives the same bytes
    "FORMAT": "2.8",
    "VERSION": "2.8",
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv2.8.xsd",
}


class ElanFile(Writer):
    def finish(self, tally: Tally) -> None:
        document = Element("ANNOTATION_DOCUMENT", _DOCUMENT)
        header = SubElement(document, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
        if self.task.footage.is_video:
            SubElement(header, "MEDIA_DESCRIPTOR", self._media(self.task.footage.path))
        events = tally.events
        SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(len(events["au"]))
        slots = _time_slots(SubElement(document, "TIME_ORDER"), tally)
        name = "".join(c if c.isprintable() else " " for c in self.task.title)
        tiers = {
            (face_id, unit): SubElement(
                document,
                "TIER",
                TIER_ID=f"face{face_id} {unit}",
                LINGUISTIC_TYPE_REF=_TYPE,
                PARTICIPANT=f"{name} face{face_id}",
                ANNOTATOR="facsfast",
            )
            for face_id in tally.face_ids
            for unit in self.task.model.units
        }
        rows = zip(*(events[key] for key in ("face_id", "au", "side", "peak")), slots, strict=True)
        for number, (face_id, unit, side, peak, (start, end)) in enumerate(rows, 1):
            aligned = SubElement(
                SubElement(tiers[face_id, unit], "ANNOTATION"),
                "ALIGNABLE_ANNOTATION",
                ANNOTATION_ID=f"a{number}",
                TIME_SLOT_REF1=f"ts{start}",
                TIME_SLOT_REF2=f"ts{end}",
            )
            SubElement(aligned, "ANNOTATION_VALUE").text = _score(unit, side, peak)
        SubElement(document, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID=_TYPE, TIME_ALIGNABLE="true")
        indent(document)
        with self.task.path("eaf").open("wb") as file:
            ElementTree(document).write(file, "UTF-8", xml_declaration=True)

    def _media(self, video: Path) -> dict[str, str]:
        relative = os.path.relpath(video, self.task.destination.parent)
        return {
            "MEDIA_URL": video.as_uri(),
            "RELATIVE_MEDIA_URL": "./" + quote(os.fsencode(relative)),
            "MIME_TYPE": "video/mp4" if video.suffix.lower() == ".mp4" else "video/*",
        }


def _time_slots(order: Element, tally: Tally) -> list[list[int]]:
    """Each event's two. ELAN wants them in order of time, and no annotation without length."""
    starts = np.round(1000 * tally.events["onset_s"])
    times = np.column_stack([starts, np.maximum(np.round(1000 * tally.event_ends), starts + 1)])
    ranks = times.ravel().argsort(kind="stable").argsort() + 1
    for number, time in enumerate(np.sort(times, axis=None), 1):
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=f"ts{number}", TIME_VALUE=f"{time:.0f}")
    slots: list[list[int]] = ranks.reshape(-1, 2).tolist()
    return slots


def _score(unit: str, side: str, peak: float) -> str:
    """As coders write it, such as ``R12C``."""
    number = unit[2:].lstrip("0") if unit[:2] == "AU" and unit[2:].isdecimal() else ""
    return {"left": "L", "right": "R"}.get(side, "") + number + "ABCDE"[int(peak + 0.5) - 1]
