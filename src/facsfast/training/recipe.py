"""From the open data to a model: render, measure, fit the SVMs, calibrate, fit the HMMs."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from tqdm import tqdm

from facsfast.head import Head
from facsfast.model import Model, hmm_arrays, svm_arrays
from facsfast.pipeline import FeatureExtractor, Pipeline
from facsfast.training import dynamics, sources
from facsfast.training.acting import FRAME_RATE
from facsfast.training.detectors import calibrate, fit_detectors
from facsfast.training.features import Examples, feature_settings, measure
from facsfast.training.generic_head import mean_head
from facsfast.training.shapes import load_shapes
from facsfast.training.shots import Studio, read_photograph
from facsfast.training.units import UNITS

_FOLDS = 3
_ACTORS, _ACTED_SECONDS = 24, 10


@dataclass(frozen=True)
class Material:
    head: Head
    stills: Examples
    clips: list[Examples]
    acted: list[Examples]


def gather(data: Path, seed: int = 0) -> Material:
    """Renders and measures everything. It reads ``open/`` and ``blinks.csv`` alone."""
    stills, clips = list(sources.stills(data)), list(sources.clips(data))
    neutral = [still for still in stills if still.neutral]
    head = mean_head(read_photograph(s) for s in neutral if s.person.startswith("london/"))
    shapes = load_shapes(data / "open" / "ict_facekit" / "ict_light.npz", head.points)
    studio = Studio(head, shapes, np.random.default_rng(seed))
    extractor = FeatureExtractor(feature_settings(head))

    varied = [*map(studio.vary_still, stills), *map(studio.vary_clip, clips)]
    actors = neutral[:: len(neutral) // _ACTORS][:_ACTORS]
    return Material(
        head,
        measure(chain.from_iterable(tqdm(varied, "stills", disable=None)), extractor, False),
        [measure(studio.replay(clip), extractor, True) for clip in clips],
        [
            measure(studio.perform(actor, _ACTED_SECONDS), extractor, True)
            for actor in tqdm(actors, "sequences", disable=None)
        ],
    )


def train(material: Material, left_out: Collection[str] = ()) -> Model:
    """No SVM, threshold or HMM is fitted to the people `left_out`."""
    stills = material.stills
    used = ~np.isin(stills.people, list(left_out))
    fold_of = {person: i % _FOLDS for i, person in enumerate(np.unique(stills.people[used]))}
    folds = np.array([fold_of.get(person, -1) for person in stills.people])
    fit = partial(fit_detectors, stills, clips=material.clips, head=material.head)
    blind = [fit(used & (folds != k)) for k in range(_FOLDS)]
    margins = np.choose(
        folds[used, None], [svm.decision_function(stills.features)[used] for svm in blind]
    )

    arrays = {**feature_settings(material.head), "units": " ".join(UNITS)}
    arrays |= svm_arrays(fit(used))
    for index, (name, unit) in enumerate(UNITS.items()):
        numbers = calibrate(
            unit, margins[:, index], stills.labels[used, index], stills.people[used]
        )
        arrays |= {f"{name}/{field}": value for field, value in numbers.items()}
        arrays |= hmm_arrays(name, dynamics.placeholder(), 1 / FRAME_RATE)

    # As in section 7.1 of the report, the HMMs learn from margins of people the SVMs never saw.
    draft = Model(arrays)
    sequences = [s for s in material.clips + material.acted if s.people[0] in fold_of]
    runs = []
    for sequence in sequences:
        pipeline = Pipeline(draft, look_ahead=True)
        svm = blind[fold_of[sequence.people[0]]]
        pipeline.push_margins(svm.decision_function(sequence.features), sequence.times)
        runs.append(pipeline.take(finish=True))
    for index, name in enumerate(UNITS):
        seen = [np.column_stack([run.scores[:, index], run.changes[:, index]]) for run in runs]
        labels = [sequence.labels[:, index] for sequence in sequences]
        arrays |= hmm_arrays(name, dynamics.fit_dynamics(seen, labels), 1 / FRAME_RATE)
    return Model(arrays)
