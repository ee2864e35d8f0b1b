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
    action_seconds: tuple[float, float]
    """The shortest and longest rendered event."""
    cost: float = 1.0
    """The SVM's C, for features scaled to a total variance of 1."""
    threshold: float = 0.55
    """Presence starts this share of the way from rest to the median action."""
    rest_quantile: float = 0.5
    rest_seconds: float = 60.0
    """The resting level is this quantile of the levels in a window of this length."""
    lowest_rest: float = 0.0
    """Nobody is taken to rest below this quantile of people."""
    extra_rest: float = 0.0
    """How much higher, in scores, a face may rest than the training people suggest."""
    shortest_seconds: float = 0.15
    ends_at_limit: bool = False


_BROWS = Region(-56, 8)

UNITS = {
    # Brows that rest high are far more common than a raise held through a whole clip.
    "AU01": Unit(_BROWS, (0.5, 2.5), extra_rest=0.6),
    "AU02": Unit(_BROWS, (0.5, 2.5), extra_rest=0.6),
    "AU04": Unit(_BROWS, (0.6, 3.0)),
    # Speech rounds the lips below their true rest.
    "AU12": Unit(
        Region(20, 100),
        (0.8, 3.0),
        threshold=0.5,
        rest_quantile=0.3,
        rest_seconds=120,
        lowest_rest=0.4,
    ),
    # A short running median follows the step of the lids as the gaze drops, which is no blink.
    "AU45": Unit(
        Region(-14, 12, 10, 54),
        (0.16, 0.36),
        cost=2.0,
        threshold=0.36,
        rest_seconds=1.2,
        shortest_seconds=0,
        ends_at_limit=True,
    ),
}
