"""Fits the linear SVMs, and puts their margins on the scale of scores."""

import numpy as np
from numpy.typing import NDArray

from facsfast.head import Head
from facsfast.svm import Svm
from facsfast.training.features import Examples, columns_in
from facsfast.training.units import UNITS, Unit

_FRAMES_TO_CLOSE = 3
_LEAST_AT_REST = 3  # shots, to estimate a person's resting face


def fit_detectors(
    examples: Examples, chosen: NDArray[np.bool_], clips: list[Examples], head: Head
) -> Svm:
    """One output per unit, learnt from the chosen rows and the clips of the same people."""
    units = list(UNITS.values())
    weights = np.zeros((len(units), examples.features.shape[1]), np.float32)
    intercepts = np.zeros(len(units), np.float32)
    rows = np.flatnonzero(chosen)
    groups = np.char.add(examples.people, examples.looks.astype(str))[chosen]
    for region in dict.fromkeys(unit.region for unit in units):
        outputs = np.flatnonzero([unit.region == region for unit in units])
        columns = columns_in(region, head)
        features = examples.features[np.ix_(rows, columns)]
        labels = examples.labels[np.ix_(rows, outputs)]
        _make_half_relative(features, (labels == 0).all(axis=1), groups)
        costs = np.array([units[index].cost for index in outputs]) / features.var(axis=0).sum()
        svm = Svm.fit(features, labels, C=costs, tolerance=0.01)
        weights[np.ix_(outputs, columns)] = svm.vectors
        intercepts[outputs] = svm.intercepts
    people = set(examples.people[chosen])
    _discount_blinks(weights, [clip for clip in clips if clip.people[0] in people])
    return Svm(weights, np.eye(len(units)), intercepts)


def _discount_blinks(weights: NDArray[np.float32], clips: list[Examples]) -> None:
    """Takes from each other unit as much of the blink detector as makes real blinks leave it still.

    A closed lid bares skin below the brow, as a raise does, and rendered lids show less of it.
    """
    blink = list(UNITS).index("AU45")
    changes = [
        clip.features[apex] - clip.features[max(int(apex) - _FRAMES_TO_CLOSE, 0)]
        for clip in clips
        for apex in np.flatnonzero(clip.labels[:, blink] == 1)
    ]
    effects = np.median(np.array(changes) @ weights.T, axis=0)
    others = np.arange(len(weights)) != blink
    weights[others] -= np.outer(effects[others] / effects[blink], weights[blink])


def _make_half_relative(
    features: NDArray[np.float32], at_rest: NDArray[np.bool_], groups: NDArray[np.str_]
) -> None:
    """Swaps the person's resting face for the mean one, in every other row.

    A linear margin minus the person's resting margin equals the margin of such a row. So one SVM
    learns to work both with a resting level and without.
    """
    mean_face = features[at_rest].mean(axis=0)
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group)
        if at_rest[rows].sum() >= _LEAST_AT_REST:
            features[rows[::2]] -= features[rows[at_rest[rows]]].mean(axis=0) - mean_face


def calibrate(
    unit: Unit, margins: NDArray[np.float32], labels: NDArray[np.float32], people: NDArray[np.str_]
) -> dict[str, float]:
    """A unit's numbers in the model file, from margins of people that their SVM never saw."""
    resting = [margins[(people == person) & (labels == 0)] for person in np.unique(people)]
    rests = np.array([np.median(own) for own in resting if len(own) >= _LEAST_AT_REST], float)
    usual, active = np.median(rests), margins[labels == 1].astype(float)
    gain = 1 / (unit.threshold * (np.median(active) - usual))
    rests, active = gain * (rests - usual), gain * (active - usual)
    slope = 1 / np.quantile(active, 0.85) if unit.ends_at_limit else 0.0

    def rest_that_spares(share: float) -> float:
        """The resting level whose threshold only the other share of resting people exceed."""
        return float((np.quantile(rests, share) - 1) / (1 - slope))

    # An eye that stays half closed is resting; only one near its limit is not.
    high = np.quantile(rests, 0.98) if unit.ends_at_limit else max(rest_that_spares(0.99), 0.4)
    return {
        "gain": gain,
        "offset": -gain * usual,
        "full_score": np.quantile(active, 0.85 if unit.ends_at_limit else 0.98),
        "rest_quantile": float(unit.rest_quantile),
        "rest_seconds": float(unit.rest_seconds),
        "rest_low": np.quantile(rests, unit.lowest_rest),
        "rest_high": high + unit.extra_rest,
        "rest_default": max(rest_that_spares(0.97), 0.0),
        "rest_slope": slope,
        "shortest_seconds": float(unit.shortest_seconds),
    }
