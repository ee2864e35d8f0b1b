"""The figures of ``metrics.json``. ``docs/evaluation.md`` defines them."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facsfast.corpus.manifest import Manifest
from facsfast.evaluation.bootstrap import Bootstrap, Draws, interval_of, ratio, value_of
from facsfast.evaluation.predictions import Predictions


def compute_metrics(manifest: Manifest, predictions: Predictions) -> dict[str, Any]:
    draw, truth = Bootstrap(manifest.subject), manifest.present
    known, coded = ~np.isnan(truth), truth == 1
    said = predictions.present & known
    units = [_unit_figures(draw, manifest, predictions, i) for i in range(len(manifest.units))]

    right = (said == coded) & known
    all_right = (said == coded).all(axis=1)
    joint = draw.mean(all_right)
    agreed, scored = (said & coded).sum(axis=1), said.sum(axis=1) + coded.sum(axis=1)
    figures = {
        "accuracy": joint if manifest.exclusive else _mean(unit["accuracy"] for unit in units),
        "joint_accuracy": joint,
        "agreement": draw.mean(2 * agreed / scored.clip(1), scored > 0),
        "pooled_agreement": ratio(2 * draw.total(agreed), draw.total(scored)),
        **{f"mean_{name}": _mean(unit[name] for unit in units) for name in _AVERAGED},
    }
    if manifest.exclusive and predictions.flagged is not None:
        figures["threshold_accuracy"] = draw.mean((predictions.flagged == coded).all(axis=1))
    metrics = _reported(figures)
    metrics["per_au"] = {
        name: {
            "positives": int(coded[:, i].sum()),
            "negatives": int((truth[:, i] == 0).sum()),
            "confusion": _confusion(coded[known[:, i], i], said[known[:, i], i], 2),
            **_reported(units[i]),
        }
        for i, name in enumerate(manifest.units)
    }
    if manifest.exclusive:
        matrix = _confusion(coded.argmax(axis=1), said.argmax(axis=1), len(manifest.units))
        metrics["confusion"] = {"classes": list(manifest.units), "matrix": matrix}
    counts = np.bincount(manifest.subject)
    shares = all_right if manifest.exclusive else right.sum(axis=1) / known.sum(axis=1)
    totals = np.bincount(manifest.subject, shares)
    metrics["per_subject"] = {
        manifest.subjects[i]: {"rows": int(counts[i]), "accuracy": float(totals[i] / counts[i])}
        for i in np.flatnonzero(counts)
    }
    return metrics


def a_prime(hits: Draws, false_alarms: Draws) -> Draws:
    """The area under the ROC curve as estimated from one point on it (Pollack and Norman 1964)."""
    gap = hits - false_alarms
    room = 4 * np.maximum(hits, false_alarms) * (1 - np.minimum(hits, false_alarms))
    return 0.5 + np.where(gap == 0, 0, ratio(gap * (1 + abs(gap)), room))


_AVERAGED = ("auc", "f1", "a_prime", "intensity_correlation", "event_f1")


def _unit_figures(
    draw: Bootstrap, manifest: Manifest, predictions: Predictions, unit: int
) -> dict[str, Draws]:
    truth, intensity = manifest.present[:, unit], manifest.intensity[:, unit]
    scores, said = predictions.scores[:, unit], predictions.present[:, unit]
    hits, misses, alarms, rejections = (
        draw.total((truth == code) & (said == answer))
        for code, answer in ((1, True), (1, False), (0, True), (0, False))
    )
    graded = ~np.isnan(intensity) & (intensity > 1).any()
    recall = ratio(hits, hits + misses)
    return {
        "accuracy": ratio(hits + rejections, hits + misses + alarms + rejections),
        "precision": ratio(hits, hits + alarms),
        "recall": recall,
        "f1": _f1(hits, misses, alarms),
        "auc": draw.auc(scores, truth),
        "a_prime": a_prime(recall, ratio(alarms, alarms + rejections)),
        "intensity_correlation": draw.correlation(scores, intensity, graded),
        "intensity_correlation_when_present": draw.correlation(
            scores, intensity, graded & (truth == 1)
        ),
        "event_f1": _f1(*map(draw.total, _events_by_row(manifest, predictions, unit).T)),
    }


def _events_by_row(manifest: Manifest, predictions: Predictions, unit: int) -> NDArray[np.float64]:
    """Each subject's counts, in their first row."""
    counts = np.zeros((len(manifest), 3))
    if predictions.events is not None:
        subjects, rows = np.unique(manifest.subject, return_index=True)
        counts[rows] = predictions.events[subjects, unit]
    return counts


def _f1(hits: Draws, misses: Draws, alarms: Draws) -> Draws:
    return ratio(2 * hits, 2 * hits + misses + alarms)


def _mean(figures: Iterable[Draws]) -> Draws:
    """Over the units that have the figure."""
    stacked = np.array(list(figures))
    return ratio(np.nansum(stacked, axis=0), (~np.isnan(stacked)).sum(axis=0, dtype=float))


def _confusion(truth: NDArray[Any], said: NDArray[Any], classes: int) -> list[list[int]]:
    cells = np.bincount(truth * classes + said, minlength=classes**2)
    return list(cells.reshape(classes, classes).tolist())


def _reported(figures: Mapping[str, Draws]) -> dict[str, Any]:
    return {
        **{name: value_of(draws) for name, draws in figures.items()},
        "intervals": {name: interval_of(draws) for name, draws in figures.items()},
    }
