"""From the open data to a model: render, measure, fit the SVMs, calibrate, fit the HMMs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facsfast.layouts import MESH, head_in_layout
from facsfast.model import Model, banded_svm_arrays, hmm_arrays
from facsfast.pipeline import Pipeline
from facsfast.synthesis.acting import FRAME_RATE
from facsfast.training import dynamics
from facsfast.training.calibration import HeldOut, calibrate, cover_thresholds
from facsfast.training.detectors import Detectors, Linear, targets_for
from facsfast.training.examples import Examples, measure, occlusion_settings
from facsfast.training.features import FeatureMap, feature_settings
from facsfast.training.material import Material
from facsfast.training.shots import Shot
from facsfast.training.units import RIVALS, UNITS

_FOLDS = 3
_ON_THEIR_OWN_CLOCK = ("AU45",)  # the other units share an HMM, since each has few events


@dataclass(frozen=True)
class Fitted:
    """The SVMs, and what they say about people whom they did not learn from."""

    settings: dict[str, Any]
    machines: Linear
    varied: HeldOut
    originals: HeldOut
    sequences: list[HeldOut]


def train(material: Material, landmarks: int = MESH, left_out: Collection[str] = ()) -> Model:
    """Nothing but the generic head is fitted to the people `left_out`."""
    return assemble(fit(material, landmarks, left_out))


def fit(material: Material, landmarks: int, left_out: Collection[str]) -> Fitted:
    def kept(shots: Sequence[Shot]) -> list[Shot]:
        return [shot for shot in shots if shot.person not in left_out]

    head, shots = head_in_layout(material.head, landmarks), kept(material.varied)
    settings = feature_settings(head) | occlusion_settings(head, shots)
    varied = measure(shots, head, settings)
    detectors = Detectors(varied, FeatureMap(head))
    fold_of = {person: i % _FOLDS for i, person in enumerate(np.unique(varied.people))}

    def folds(examples: Examples) -> NDArray[np.intp]:
        return np.array([fold_of.get(person, 0) for person in examples.people])

    blind = [detectors.fit(folds(varied) != fold) for fold in range(_FOLDS)]

    def held_out(examples: Examples) -> HeldOut:
        choices = [machines.margins(examples.features) for machines in blind]
        return HeldOut.of(examples, np.choose(folds(examples)[:, None], choices))

    return Fitted(
        settings,
        detectors.fit(np.ones(len(varied.people), bool)),
        held_out(varied),
        held_out(measure(kept(material.originals), head, settings)),
        [
            held_out(measure(each, head, settings, True))
            for each in material.sequences
            if kept(each)
        ],
    )


def assemble(fitted: Fitted) -> Model:
    weights, intercepts = fitted.machines
    thresholds = cover_thresholds(fitted.varied)
    intercepts = intercepts - np.pad(thresholds, (len(intercepts) - len(thresholds), 0))
    arrays = {**fitted.settings, "units": " ".join(UNITS), **banded_svm_arrays(weights, intercepts)}
    arrays |= calibrate(fitted.varied, fitted.originals)
    for name in UNITS:
        arrays |= hmm_arrays(name, dynamics.placeholder(), 1 / FRAME_RATE)

    # As in section 7.1 of the report, the HMMs learn from margins of people the SVMs never saw.
    draft, seen, labels = Model(arrays), [], []
    for sequence in fitted.sequences:
        pipeline = Pipeline(draft, look_ahead=True)
        pipeline.push_margins(sequence.margins[:, : -len(thresholds)], sequence.times)
        run = pipeline.take(finish=True)
        seen.append(np.dstack([run.scores, run.changes]))
        labels.append(np.sign(targets_for(sequence.labels.max(axis=2))))
    shared = tuple(name for name in UNITS if name not in _ON_THEIR_OWN_CLOCK)
    for names in (_ON_THEIR_OWN_CLOCK, shared):
        columns = [list(UNITS).index(name) for name in names]
        hmm = dynamics.fit_dynamics(
            [each[:, i] for each in seen for i in columns],
            [each[:, i] for each in labels for i in columns],
        )
        for name in names:
            arrays |= hmm_arrays(name, hmm, 1 / FRAME_RATE)
    return Model(arrays | RIVALS)
