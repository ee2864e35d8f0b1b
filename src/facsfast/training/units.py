"""What the recipe needs to know about each action unit."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from facsfast.synthesis.acting import ACTIONS


class Box(NamedTuple):
    """On the generic face, in mm from the point between the eyes, on both sides."""

    top: float
    bottom: float
    inner: float = 0
    outer: float = 100


class Band(NamedTuple):
    """Where a detector looks. Elsewhere, a unit could only be guessed from its company."""

    box: Box
    geometry: float = 1.3
    """The landmarks' weight. They follow brows and smiles well, and other lip shapes poorly."""


class Zone(NamedTuple):
    core: Box
    """With this hidden, the zone's units are not scored."""
    band: Band
    least_cover: float = 0.0
    """The least margin that counts as a cover. Beards raise it, and the open data has few."""


BROWS = Zone(Box(-32, -12, 5, 52), Band(Box(-58, 40), 3))
EYES = Zone(Box(-7, 6, 18, 46), Band(Box(-34, 32, 4), 3))
NOSE = Zone(Box(5, 42, 0, 22), Band(Box(-22, 62, 0, 50)), 1)
MOUTH = Zone(Box(56, 80, 0, 28), Band(Box(28, 115)), 0.8)
ZONES = (BROWS, EYES, NOSE, MOUTH)
NEIGHBOURS = {BROWS: (BROWS,), EYES: (EYES,), NOSE: (NOSE, MOUTH), MOUTH: (NOSE, MOUTH)}
"""Whose actions are most easily taken for a zone's own."""


@dataclass(frozen=True)
class Unit:
    zone: Zone
    band: Band | None = None
    """In place of the zone's."""
    clearance: float = 0.0
    """How far below 0 its margin must lie for a strong action of a neighbour. Real ones leak more
    than rendered ones do."""
    penalty: float = 2.5e-4
    """On the SVM's weights, for features of total variance 1. A high one leaves fine texture
    aside, in which rendered faces are least like real ones."""
    most_turn_doubt: float = math.inf
    spared: float = 0.99
    """The share of faces without the action that stay below the threshold."""
    least_threshold: float = 0.3
    """As a share of the median action's rise from rest. False alarms may call for more."""
    extra_rest: float = 1.0
    """How much higher, in scores, a face may rest once it has been watched. It is low for the
    actions that people do hold through a whole clip."""
    rest_quantile: float = 0.5
    rest_seconds: float = 60.0
    """The resting level is this quantile of the levels in a window of this length."""
    shortest_seconds: float = 0.25
    wait_seconds: float = 0.0
    least_peak: float = 1.0
    longest_seconds: float = math.inf
    ends_at_limit: bool = False


_LONGEST_BLINK = 0.5  # seconds, by FACS
_CLOSURE = Unit(EYES, Band(Box(-14, 12, 10, 54)), ends_at_limit=True)
# Speech passes through these shapes too, and a blink moves the lids and cheeks, but briefly.
_HELD_MOUTH = Unit(MOUTH, clearance=0.25, shortest_seconds=0.4)
_HELD_EYES = Unit(EYES, penalty=1e-3, shortest_seconds=0.35)
# These may fill most of a conversation.
_COMMON = Unit(MOUTH, extra_rest=0.2, rest_quantile=0.3, rest_seconds=120)
_OPEN_MOUTH = replace(
    _COMMON, clearance=0.25, extra_rest=0.5, rest_quantile=0.15, shortest_seconds=0.08
)

_UNITS = {
    **dict.fromkeys(["AU01", "AU02"], Unit(BROWS, penalty=1e-3)),
    "AU04": Unit(BROWS, spared=0.97, extra_rest=-0.2),
    "AU05": _HELD_EYES,
    "AU07": replace(_HELD_EYES, penalty=3e-3, spared=0.975),
    "AU06": replace(_HELD_EYES, extra_rest=0.1, rest_quantile=0.2),
    "AU09": Unit(NOSE, clearance=0.25, least_threshold=0.45),
    **dict.fromkeys(["AU14", "AU18", "AU20", "AU23", "AU24"], _HELD_MOUTH),
    "AU10": replace(_HELD_MOUTH, least_threshold=0.5),
    # Real ones are fainter than rendered ones.
    **dict.fromkeys(["AU15", "AU17"], replace(_HELD_MOUTH, spared=0.965)),
    # Some of the turned faces that are taken to be at rest do smile.
    "AU12": replace(_COMMON, band=Band(MOUTH.band.box, 3), shortest_seconds=0.4, most_turn_doubt=1),
    # Real lips often part only just. So do closed ones seem to, as the light changes.
    "AU25": replace(_OPEN_MOUTH, penalty=1e-3, spared=0.95, least_threshold=0.08, least_peak=2.5),
    "AU26": replace(_OPEN_MOUTH, least_threshold=0.6),
    "AU43": replace(
        _CLOSURE, least_threshold=0.75, shortest_seconds=_LONGEST_BLINK, wait_seconds=_LONGEST_BLINK
    ),
    # A short running median follows the step of the lids as the gaze drops, which is no blink.
    "AU45": replace(
        _CLOSURE,
        least_threshold=0.42,
        rest_seconds=1.2,
        shortest_seconds=0,
        longest_seconds=_LONGEST_BLINK,
    ),
}
UNITS = {name: _UNITS[name] for name in ACTIONS}
# To a linear detector, lids that are merely shut look tight.
RIVALS = {"AU07/rival": ACTIONS.index("AU43"), "AU07/rival_gain": 0.6}
