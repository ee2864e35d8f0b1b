"""How a trained model finds a person's resting level in a video."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from facsfast.learning.machines import auc
from facsfast.learning.takes import Coder, Floats, Margins, row_scores
from facsfast.parallel import parallel_map

# The quantile of the levels that is taken for rest, and the highest that rest may be, in
# deviations between people. In another studio, resting faces often lie 3 of those out.
# A high bound spares a face unlike those in training, and a low one reports an expression held
# throughout. A low quantile suits clips that are mostly expression.
_RULES = np.array([(0.5, 3.5), (0.2, 3.5), (0.5, 12), (0.2, 12), (0.2, 1), (0.02, 12)])
_LEAST_GAIN = 0.005  # in AUC, to leave the first rule


def choose_rules(videos: list[Margins], codes: Floats, coder: Callable[[Floats], Coder]) -> Floats:
    """(units, 2): the rule that best tells each unit's rows apart, with no neutral picture.

    `codes` has every row of the manifest, and `coder` takes such rules.
    """
    choices = np.tile(_RULES[:, None], (1, codes.shape[1], 1))
    if not videos:
        return np.asarray(choices[0])
    videos = [replace(each, neutral=None) for each in videos]
    truth = codes[np.concatenate([each.take.rows for each in videos])]
    merits = np.array(
        [
            list(
                map(
                    auc,
                    row_scores(videos, parallel_map(coder(rules), videos)).T,
                    truth.T,
                    strict=True,
                )
            )
            for rules in choices
        ]
    )
    merits[0] += _LEAST_GAIN
    return np.asarray(_RULES[merits.argmax(axis=0)])


def resting_margins(margins: Floats, subjects: NDArray[np.intp]) -> tuple[float, float]:
    """The typical person's, and the standard deviation between people."""
    if not len(margins):
        return -1.0, 0.0
    people = np.unique(subjects, return_inverse=True)[1]
    rests = np.bincount(people, margins) / np.bincount(people)
    return float(np.median(rests)), float(rests.std())
