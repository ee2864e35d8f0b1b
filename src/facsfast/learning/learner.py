"""Fits detectors to any choice of a corpus's subjects, from one Gram matrix."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facsfast.corpus.measuring import Corpus
from facsfast.learning.arrays import blank_model, unit_names
from facsfast.learning.calibration import calibrate
from facsfast.learning.features import Floats, ModelFeatures
from facsfast.learning.folds import inner_folds
from facsfast.learning.machines import choose_cost, fit_machines
from facsfast.learning.samples import Kernel, Samples
from facsfast.learning.takes import Margins, Take, margins_of, takes_of
from facsfast.model import Model, svm_arrays
from facsfast.parallel import parallel_map
from facsfast.svm import Svm

Subjects = NDArray[np.bool_]
"""A flag for each of the manifest's subjects."""

_OUTPUTS_AT_ONCE = 256


@dataclass(frozen=True)
class Tuning:
    """All that is fitted besides the final SVMs."""

    kernel: Kernel
    cost: float
    blank: Model


class Learner:
    def __init__(self, corpus: Corpus, features: ModelFeatures) -> None:
        whole = corpus.manifest
        self.columns = np.array([i for i in range(len(whole.units)) if i != whole.background])
        """The manifest's units that get a detector."""
        self._manifest = whole.with_units(self.columns)
        self._names = unit_names(self._manifest.units)
        self._features = features
        self.takes = takes_of(corpus)
        self._samples = Samples(self.takes, self._manifest.present, features)

    def tune(self, subjects: Subjects) -> Tuning:
        """The scale of the features, the cost, the thresholds and the HMMs, from these alone."""
        samples = self._samples
        present = np.isin(np.arange(len(subjects)), self._manifest.subject)
        fold_of = inner_folds(np.arange(len(subjects)), subjects & present)
        kernel = samples.centred_on(subjects[samples.subjects])
        folds = fold_of[samples.subjects]
        cost, machines = choose_cost(kernel.matrix, samples.labels, folds)
        weights, intercepts = samples.linear(kernel, machines)

        def unseen(take: Take) -> Margins:
            fold = fold_of[take.subject]
            return margins_of(take, weights[fold], intercepts[fold])

        takes = [take for take in self.takes if 0 <= fold_of[take.subject] < len(weights)]
        held_out = parallel_map(unseen, takes)
        units = calibrate(self._manifest, held_out, self._names, self._blank)
        return Tuning(kernel, cost, self._blank(units))

    def fit(
        self, tuning: Tuning, choices: Sequence[Subjects]
    ) -> Iterator[tuple[Floats, NDArray[np.float64]]]:
        """The SVMs' weights and intercepts, for each choice of subjects."""
        samples, step = self._samples, max(1, _OUTPUTS_AT_ONCE // len(self._names))
        for start in range(0, len(choices), step):
            sets = [subjects[samples.subjects] for subjects in choices[start : start + step]]
            machines = fit_machines(tuning.kernel.matrix, samples.labels, sets, tuning.cost)
            yield from zip(*samples.linear(tuning.kernel, machines), strict=True)

    def model(self, subjects: Subjects) -> Model:
        tuning = self.tune(subjects)
        weights, intercepts = next(self.fit(tuning, [subjects]))
        svm = Svm(weights, np.eye(len(weights)), intercepts)
        return Model({**tuning.blank.arrays, **svm_arrays(svm)})

    def _blank(self, units: dict[str, Any]) -> Model:
        return blank_model(self._features.arrays | units, self._features.width, self._names)
