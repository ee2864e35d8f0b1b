"""Stretches of a video's time."""

import math

Span = tuple[float, float]
"""Seconds from a video's first frame: from the start, up to but not including the end."""

WHOLE: Span = (0.0, math.inf)


def reaches(time: float, moment: float) -> bool:
    """Allows for the rounding of stamps."""
    return time >= moment - 1e-7


def within(time: float, span: Span) -> bool:
    return reaches(time, span[0]) and not reaches(time, span[1])
