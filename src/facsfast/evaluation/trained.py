"""Cross-validates what `train` makes, through the code that will run it."""

import numpy as np
from numpy.typing import NDArray

from facsfast.corpus.measuring import Corpus
from facsfast.evaluation.events import count_events
from facsfast.evaluation.predictions import Predictions, highest
from facsfast.learning.features import ModelFeatures
from facsfast.learning.learner import Learner
from facsfast.learning.takes import Coder, margins_of
from facsfast.video.progress import counted

# More folds than this share tunings, each of which has seen none of the folds that it serves.
_MOST_TUNINGS = 10


def cross_validate_trained(
    corpus: Corpus, features: ModelFeatures, folds: NDArray[np.intp], progress: bool
) -> Predictions:
    manifest, learner = corpus.manifest, Learner(corpus, features)
    fold_of = np.full(len(manifest.subjects), -1)
    fold_of[manifest.subject] = folds
    count, columns = int(folds.max()) + 1, learner.columns
    scores, present = np.zeros((2, *manifest.present.shape))
    events, choices = np.zeros((len(fold_of), len(manifest.units), 3)), []
    truth = manifest.present[:, columns]
    tunings = min(count, _MOST_TUNINGS)
    for first in counted(range(tunings), "folds", tunings, progress):
        served = range(first, count, tunings)
        tuning = learner.tune(~np.isin(fold_of, served))
        coder = Coder(tuning.blank)
        choices.append({"folds": list(served), "C": tuning.cost})
        machines = learner.fit(tuning, [fold_of != fold for fold in served])
        for fold, (weights, intercepts) in zip(served, machines, strict=True):
            for take in (take for take in learner.takes if fold_of[take.subject] == fold):
                codes = coder(margins_of(take, weights, intercepts))
                scores[np.ix_(take.rows, columns)] = take.peaks(codes.scores)
                present[np.ix_(take.rows, columns)] = take.peaks(codes.present)
                if not take.is_still:
                    pairs = zip(truth[take.rows].T, codes.present.T == 1, strict=True)
                    events[take.subject, columns] += [count_events(take.spans, *p) for p in pairs]
    if manifest.background is not None:
        scores[:, manifest.background] = 2 - scores[:, columns].max(axis=1)  # wins below 1
        present[:, manifest.background] = ~present[:, columns].any(axis=1)
    flagged = present == 1
    said = highest(scores) if manifest.exclusive else flagged
    return Predictions(scores, said, events if events.any() else None, choices, flagged)
