"""Fits the linear SVMs: one for each unit, for each lean, and for each part that may be covered."""

from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facsfast.synthesis.acting import SIDED, STRENGTHS
from facsfast.training.bands import Components
from facsfast.training.examples import Examples
from facsfast.training.features import FeatureMap, Floats
from facsfast.training.units import NEIGHBOURS, UNITS, ZONES, Band, Zone

_LEAN_PENALTY, _COVER_PENALTY = 2.5e-4, 3e-5  # for features of total variance 1
_STEPS = 6
_BALANCE = 0.6  # 1 would give the two classes equal weight
_EVEN = 0.25  # sides that differ by less in strength act together
_ABSENT_BELOW, _GAP = 0.08, 0.3


class Linear(NamedTuple):
    weights: Floats
    """(outputs, features)."""
    intercepts: Floats

    def margins(self, features: Floats) -> Floats:
        return np.asarray(features @ self.weights.T + self.intercepts)


def fit_svm(
    samples: Floats,
    targets: Floats,
    exact: NDArray[np.bool_],
    penalty: float,
    intercept: bool = True,
) -> tuple[Floats, float]:
    """A squared-hinge SVM by Newton's method, in which each sample has a margin of its own.

    A positive target is a least margin and any other a most, but those that are `exact` are to be
    met. NaN is ignored. libsvm has neither kind of target.
    """
    known = ~np.isnan(targets)
    wanted, exact = targets[known].astype(np.float32), exact[known]
    rare = wanted > 0
    emphasis = np.where(rare, max(1, float((~rare).sum() / (rare.sum() or 1))) ** _BALANCE, 1)
    roots = np.sqrt(emphasis / emphasis.mean(), dtype=np.float32)
    rows = (
        np.column_stack([samples[known], np.full(len(wanted), 10 * intercept, np.float32)])
        * roots[:, None]
    )
    wanted *= roots
    ridge, counted = penalty * len(rows) * np.eye(rows.shape[1]), np.ones(len(rows), bool)
    for _ in range(_STEPS):
        active = rows[counted]
        weights = np.linalg.solve(ridge + active.T @ active, wanted[counted] @ active)
        counted = exact | ((rows @ weights.astype(np.float32) < wanted) == (wanted > 0))
    return weights[:-1].astype(np.float32), 10 * float(weights[-1])


def targets_for(strengths: Floats) -> Floats:
    """A stronger action must lie further from rest, so that margins tell intensity."""
    present, absent = strengths >= STRENGTHS[1] - 0.02, strengths < _ABSENT_BELOW
    return np.select([present, absent], [_GAP + strengths, 0], np.nan)


class Detectors:
    """Fits them all to any choice of the examples' rows."""

    def __init__(self, examples: Examples, layout: FeatureMap) -> None:
        self._examples = examples
        self._components = cache(partial(Components, examples.features, layout))
        # Each row is also learnt as its change from a row of the same look at rest.
        rng, at_rest = np.random.default_rng(0), examples.at_rest
        self._rest_of = np.full(len(at_rest), -1)
        for look in np.unique(examples.looks[at_rest]):
            rows = np.flatnonzero(examples.looks == look)
            self._rest_of[rows] = rng.choice(rows[at_rest[rows]], len(rows))
        self._rest_of[self._rest_of == np.arange(len(at_rest))] = -1

    def fit(self, chosen: NDArray[np.bool_]) -> Linear:
        """With outputs in the order of a model file's."""
        rows, paired = np.flatnonzero(chosen), np.flatnonzero(chosen & (self._rest_of >= 0))
        labels = self._examples.labels
        # Adding 0 keeps a doubt about the resting row.
        strengths = np.r_[labels[rows], labels[paired] + 0 * labels[self._rest_of[paired]]]
        units, leans = [], []
        for index, (name, unit) in enumerate(UNITS.items()):
            band, (right, left) = unit.band or unit.zone.band, strengths[:, index].T
            targets = targets_for(np.where(abs(left - right) < _EVEN, (left + right) / 2, np.nan))
            # A calm face is held at 0, which makes a person's resting margin worth subtracting.
            near = [other.zone in NEIGHBOURS[unit.zone] for other in UNITS.values()]
            activity = np.nan_to_num(strengths[:, near]).max(axis=(1, 2))
            targets = np.where(targets == 0, -unit.clearance * activity, targets)
            samples, scale = self._samples(band, 1, rows, paired)
            weights, intercept = fit_svm(samples * scale, targets, activity == 0, unit.penalty)
            units.append(self._plain(band, 1, weights * scale, intercept))
            if name in SIDED:
                margins = (samples @ weights * scale + intercept).astype(np.float32)
                leans.append(self._fit_lean(band, rows, paired, left - right, margins))
        covers = [each for zone in ZONES for each in self._fit_covers(zone, rows)]
        table = np.array(units + leans + covers, np.float32)
        return Linear(table[:, :-1], table[:, -1])

    def _fit_lean(
        self,
        band: Band,
        rows: NDArray[np.intp],
        paired: NDArray[np.intp],
        excess: Floats,
        margins: Floats,
    ) -> Floats:
        """Scaled so that it cancels the margin on the side that sits an action out."""
        samples, scale = self._samples(band, -1, rows, paired)
        samples *= scale * np.where(excess < 0, -1, 1).astype(np.float32)[:, None]
        targets = targets_for(abs(excess))
        weights, _ = fit_svm(samples, targets, targets == 0, _LEAN_PENALTY, intercept=False)
        gain = margins[targets > 0].sum() / (samples[targets > 0] @ weights).sum()
        return self._plain(band, -1, weights * scale * gain, 0)

    def _fit_covers(self, zone: Zone, rows: NDArray[np.intp]) -> tuple[Floats, Floats]:
        """One detector, and its mirror image: the right side's, then the left's."""
        (even, scale), (odd, _) = (
            self._samples(zone.band, sign, rows, rows[:0]) for sign in (1, -1)
        )
        targets = 2 * self._examples.covered[rows, ZONES.index(zone)].T.ravel() - 1
        samples = np.block([[even, -odd], [even, odd]]) * scale
        weights, intercept = fit_svm(samples, targets, np.zeros(len(targets), bool), _COVER_PENALTY)
        parts = np.split(weights * scale, [even.shape[1]])
        shared, lean = (
            self._plain(zone.band, 1, parts[0], intercept),
            self._plain(zone.band, -1, parts[1], 0),
        )
        return shared - lean, shared + lean

    def _samples(
        self, band: Band, parity: int, rows: NDArray[np.intp], paired: NDArray[np.intp]
    ) -> tuple[Floats, float]:
        """The rows and then the changes, and the factor that gives the rows a variance of 1."""
        values = self._components(band, parity).values
        usual = values[rows][self._examples.at_rest[rows]].mean(axis=0) * (parity > 0)
        changes = values[paired] - values[self._rest_of[paired]] + usual
        return np.r_[values[rows], changes], float(values[rows].var(axis=0).sum() ** -0.5)

    def _plain(self, band: Band, parity: int, weights: Floats, intercept: float) -> Floats:
        plain, offset = self._components(band, parity).on_features(weights)
        return np.append(plain, np.float32(intercept + offset))
