"""What the recipe needs to know about each action unit. A new unit starts with a row here."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Region:
    """A band of the generic face, in mm from the point between the eyes, on both sides."""

    top: float
    bottom: float
    inner: float = 0
    outer: float = 100


@dataclass(frozen=True)
class Unit:
    region: Region
    """Features elsewhere are left out, so that a unit is not guessed from its usual company."""
    rest_quantile: float
    rest_seconds: float
    """The resting level is this quantile of the levels in a window of this length."""
    action_seconds: tuple[float, float]
    """The shortest and longest rendered event."""


_BROWS = Region(-56, 8)

UNITS = {
    "AU01": Unit(_BROWS, 0.4, 60, (0.5, 2.5)),
    "AU02": Unit(_BROWS, 0.4, 60, (0.5, 2.5)),
    "AU04": Unit(_BROWS, 0.4, 60, (0.6, 3.0)),
    "AU12": Unit(Region(20, 100), 0.25, 120, (0.8, 3.0)),
    # A short window follows the lids as the gaze drops, which is not a blink.
    "AU45": Unit(Region(-14, 12, 10, 54), 0.4, 2, (0.16, 0.36)),
}
