"""From margins of people that their SVM never saw, to each unit's scale, threshold and HMM."""

import math
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from facsfast import _core
from facsfast.corpus.manifest import Manifest
from facsfast.hmm import UnvisitedStateWarning
from facsfast.learning.resting import choose_rules, resting_margins
from facsfast.learning.takes import Coder, Codes, Floats, Margins, row_scores
from facsfast.model import Model, hmm_arrays
from facsfast.parallel import parallel_map
from facsfast.training import dynamics

# In margins above rest. The SVM's own two margins are 2 apart.
_LEAST_THRESHOLD, _MOST_THRESHOLD = 0.2, 3.0
_PRIOR_POSITIVES = 6
_LEEWAY = 0.5  # in log odds: how far a threshold may lean
_LEAST_IN_A_PHASE = 10  # frames


def calibrate(
    manifest: Manifest,
    held_out: list[Margins],
    names: Sequence[str],
    as_model: Callable[[dict[str, Any]], Model],
) -> dict[str, Any]:
    """The units' arrays. `as_model` fills in the ones that are missing."""
    rows = np.concatenate([each.take.rows for each in held_out])
    truth, intensity = manifest.present[rows], manifest.intensity[rows]
    apexes = np.concatenate([each.frames[each.take.spans[:, 1]] for each in held_out])
    usual, spread = np.array(
        [
            resting_margins(margins[codes == 0], manifest.subject[rows][codes == 0])
            for margins, codes in zip(apexes.T, truth.T, strict=True)
        ]
    ).T
    peaks = np.concatenate([each.take.peaks(each.frames) for each in held_out])
    alone = _thresholds(peaks - usual, truth, -usual, manifest.exclusive)
    # A few people understate how much others differ.
    spread = np.hypot(spread, alone / np.sqrt(4 * len(np.unique(manifest.subject[rows]))))

    def scaled(thresholds: Floats, rules: Floats) -> dict[str, Any]:
        fields = {
            "gain": 1 / thresholds,
            "offset": -usual / thresholds,
            "rest_default": alone / thresholds - 1,
            "rest_quantile": rules[:, 0],
            "rest_low": -(3 * alone + 3 * spread) / thresholds,
            "rest_high": rules[:, 1] * spread / thresholds,
            "rest_slope": np.zeros(len(names)),
        }
        return {
            f"{name}/{field}": values[index]
            for field, values in fields.items()
            for index, name in enumerate(names)
        }

    def draft_coder(rules: Floats) -> Coder:
        return Coder(as_model(scaled(alone, rules)))

    moving = [each for each in held_out if not each.take.is_still]
    rules = choose_rules(moving, manifest.present, draft_coder)
    # A draft shows how far each row rises above its own person's rest.
    drafts = parallel_map(draft_coder(rules), held_out)
    rises = alone * row_scores(held_out, drafts)
    thresholds = _thresholds(rises, truth, -usual, manifest.exclusive)
    arrays = scaled(thresholds, rules)

    videos = [pair for pair in zip(held_out, drafts, strict=True) if not pair[0].take.is_still]
    frame_truths = [each.take.truth(manifest.present) for each, _ in videos]
    for index, name in enumerate(names):
        positive = truth[:, index] == 1
        scores = rises[positive, index] / thresholds[index]
        arrays[f"{name}/full_score"] = _full_score(scores, intensity[positive, index])
        arrays |= _timing(name, index, alone[index] / thresholds[index], videos, frame_truths)
    return arrays


def _thresholds(rises: Floats, truth: Floats, boundaries: Floats, exclusive: bool) -> Floats:
    """Where a sigmoid of the rise reaches the chance that makes it worth reporting the unit.

    That is a half for classes. For action units it is half the agreement index, which maximises
    that index (Lipton, Elkan and Naryanaswamy 2014). `boundaries`, the SVMs' own, stand in
    where the rise tells nothing.
    """
    rises = rises.clip(0)  # how far below rest a row lies says nothing of the threshold
    sigmoids = [
        _core.fit_sigmoid(own[codes == 1].astype(float), own[codes == 0].astype(float))
        if (codes == 1).any() and (codes == 0).any()
        else (0.0, 0.0)
        for own, codes in zip(rises.T, truth.T, strict=True)
    ]

    # Few positives say little, so a rare unit's threshold leans towards the usual one.
    doubt = _PRIOR_POSITIVES / (_PRIOR_POSITIVES + (truth == 1).sum(axis=0))

    leeway = _LEEWAY / np.array([max(-slope, 0.1) for slope, _ in sigmoids])

    def at(chance: float) -> Floats:
        found = [
            (math.log(1 / chance - 1) - offset) / slope if slope < -0.1 else boundary
            for (slope, offset), boundary in zip(sigmoids, boundaries, strict=True)
        ]
        own = np.clip(found, _LEAST_THRESHOLD, _MOST_THRESHOLD)
        return np.asarray(own + (doubt * (np.median(own) - own)).clip(-leeway, leeway))

    if exclusive:
        return at(0.5)
    said, coded = (rises >= at(0.4)) & ~np.isnan(truth), truth == 1
    return at(max(float((said & coded).sum() / (said.sum() + coded.sum() or 1)), 0.2))


def _full_score(scores: Floats, intensities: Floats) -> float:
    """The score of intensity 5: by least squares if the codes are graded, else a high one."""
    graded = ~np.isnan(intensities)
    steps = (intensities[graded] - 1) / 4
    if steps.any():
        full = 1 + float(steps @ (scores[graded] - 1) / (steps @ steps))
    else:
        full = float(np.quantile(scores, 0.98)) if len(scores) else 0
    return max(full, 1.5)


def _timing(
    name: str,
    index: int,
    rescale: float,
    videos: list[tuple[Margins, Codes]],
    truths: Sequence[Floats],
) -> dict[str, Any]:
    """The HMM and the shortest event, as far as the videos show them."""
    if not videos:
        return {}
    seen, labels, steps = [], [], []
    for (margins, draft), truth in zip(videos, truths, strict=True):
        measured = margins.take.measured
        observations = np.column_stack([draft.scores[:, index], draft.changes[:, index]])
        seen.append(rescale * observations[measured.found])
        labels.append(np.asarray(truth[measured.found, index], np.float32))
        steps.append(np.diff(measured.times))
    paths = [dynamics.phases(own[:, 0], known) for own, known in zip(seen, labels, strict=True)]
    states = np.concatenate([np.append(path, -1) for path in paths])
    intervals = np.concatenate(steps)
    if not (states > 0).any() or not (intervals > 0).any():
        return {}
    step = float(np.median(intervals[intervals > 0]))
    starts, ends = np.flatnonzero(np.diff(states > 0, prepend=False)).reshape(-1, 2).T
    shortest = min(0.15, float(np.quantile(ends - starts - 1, 0.1)) * step / 2)
    arrays: dict[str, Any] = {f"{name}/shortest_seconds": shortest}
    if np.bincount(states[states >= 0], minlength=4).min() >= _LEAST_IN_A_PHASE:
        with warnings.catch_warnings(action="ignore", category=UnvisitedStateWarning):
            arrays |= hmm_arrays(name, dynamics.fit_dynamics(seen, labels), step)
    return arrays
