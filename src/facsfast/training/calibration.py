"""Puts each unit's margins on the scale of scores, by people whom its SVM never saw."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from facsfast.synthesis.acting import SIDED, STRENGTHS
from facsfast.training.examples import FRONTAL, Examples
from facsfast.training.features import Floats
from facsfast.training.units import UNITS, ZONES, Unit

_BARELY_TURNED, _TURNED = np.sin(np.radians([10, 35])) ** 2
# The shares of turned faces at rest that show no action, and of bare ones that show no cover.
_SPARED_TURNED, _SPARED_BARE = 0.998, 0.997
_LEAST_TURN_DOUBT = 1
_RESTING_SPREAD = 3  # deviations between people that a face with no history is allowed


@dataclass(frozen=True)
class HeldOut:
    """`Examples`, with margins in place of their features."""

    margins: Floats
    labels: Floats
    covered: Floats
    people: NDArray[np.str_]
    looks: NDArray[np.intp]
    clear: NDArray[np.bool_]
    at_rest: NDArray[np.bool_]
    turns: Floats
    times: NDArray[np.float64]

    @classmethod
    def of(cls, examples: Examples, margins: Floats) -> Self:
        return cls(margins, *(getattr(examples, name) for name in list(cls.__annotations__)[1:]))

    @cached_property
    def rises(self) -> Floats:
        """Margins less those of the look's other frontal rows at rest; NaN if it has none."""
        rises = np.full_like(self.margins, np.nan)
        resting = self.at_rest & (self.turns < FRONTAL)
        for look in np.unique(self.looks[resting]):
            rows = self.looks == look
            own = resting[rows, None]
            others = np.where(own.sum() > own, own.sum() - own, np.nan)
            margins = self.margins[rows]
            rises[rows] = margins - ((margins * own).sum(axis=0) - margins * own) / others
        return rises

    def frontal_rises(self, output: int, chosen: NDArray[np.bool_]) -> Floats:
        rises = self.rises[chosen & self.clear & (self.turns < FRONTAL), output]
        return np.asarray(rises[~np.isnan(rises)])


def calibrate(varied: HeldOut, originals: HeldOut) -> dict[str, Any]:
    """The units' numbers in the model file. `originals` are the real faces, untouched."""
    arrays = {
        f"{name}/{field}": value
        for index, (name, unit) in enumerate(UNITS.items())
        for field, value in _numbers(index, name, unit, varied, originals).items()
    }
    arrays["occlusion/frontal_turn"] = _BARELY_TURNED
    # Without the motion, only shut eyes suggest a blink: lower ones are a squint or a glance down.
    return arrays | {"AU45/still_score": arrays["AU45/gain"] / arrays["AU43/gain"]}


def cover_thresholds(varied: HeldOut) -> Floats:
    """For each part. A false cover empties its units, so they are set high."""
    margins = varied.margins[:, -2 * len(ZONES) :].reshape(-1, len(ZONES), 2)
    bare = np.where(varied.clear[:, None, None] & (varied.covered == 0), margins, np.nan)
    least = [zone.least_cover for zone in ZONES]
    return np.asarray(np.nanquantile(bare, _SPARED_BARE, axis=(0, 2)).clip(least).repeat(2))


def _numbers(
    index: int, name: str, unit: Unit, varied: HeldOut, originals: HeldOut
) -> dict[str, Any]:
    absent, really_absent = (each.labels[:, index].max(axis=1) == 0 for each in (varied, originals))
    active = varied.frontal_rises(index, varied.labels[:, index].min(axis=1) >= STRENGTHS[1])
    threshold = max(
        np.quantile(originals.frontal_rises(index, really_absent), unit.spared),
        np.quantile(varied.frontal_rises(index, absent), 1 - 1.5 * (1 - unit.spared)),
        unit.least_threshold * np.median(active),
    )
    gain, resting = 1 / float(threshold), varied.at_rest & absent
    rests = varied.margins[resting & (varied.turns < FRONTAL), index].astype(float)
    spread = gain * rests.std()
    full_score = max(gain * float(np.quantile(active, 0.85 if unit.ends_at_limit else 0.97)), 1.5)
    slope = 1 / full_score if unit.ends_at_limit else 0.0
    default = max(_RESTING_SPREAD * spread - 1, 0)
    turned = resting & (varied.turns > FRONTAL) & (varied.turns < _TURNED)
    doubts = (gain * varied.rises[turned, index] - 1) / (varied.turns[turned] - _BARELY_TURNED)
    numbers = {
        "gain": gain,
        "offset": -gain * rests.mean(),
        "full_score": full_score,
        "rest_quantile": unit.rest_quantile,
        "rest_seconds": unit.rest_seconds,
        "rest_low": -2 * spread,
        # An eye that stays half closed is resting; only one near its limit is not.
        "rest_high": 2.5 * spread if unit.ends_at_limit else default + unit.extra_rest,
        "rest_default": default + min(unit.extra_rest, 0),
        "rest_slope": slope,
        "turn_doubt": np.clip(
            np.nanquantile(doubts, _SPARED_TURNED), _LEAST_TURN_DOUBT, unit.most_turn_doubt
        ),
        "shortest_seconds": unit.shortest_seconds,
        "wait_seconds": unit.wait_seconds,
        "least_peak": unit.least_peak,
    }
    if np.isfinite(unit.longest_seconds):
        numbers["longest_seconds"] = unit.longest_seconds
    if name in SIDED:
        lean = len(UNITS) + SIDED.index(name)
        even = abs(np.diff(varied.labels[:, index])[:, 0]) < 0.05
        numbers["lean_noise"] = gain * np.quantile(abs(varied.frontal_rises(lean, even)), 0.99)
        numbers["lean_at_rest"] = gain * np.quantile(abs(varied.margins[resting, lean]), 0.99)
    return {key: float(value) for key, value in numbers.items()} | {"zone": ZONES.index(unit.zone)}
