"""The page that shows an evaluation."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from facsfast.corpus.manifest import Manifest
from facsfast.evaluation.predictions import Predictions
from facsfast.pages import estimate, heading, page, paragraph, plot, table

_OVERALL = {
    "accuracy": "Accuracy",
    "threshold_accuracy": "Rows in which the right class alone passes its threshold",
    "joint_accuracy": "Rows with every code right",
    "agreement": "FACS agreement index",
    "mean_auc": "Mean AUC",
    "mean_f1": "Mean F1",
    "mean_a_prime": "Mean A'",
    "mean_intensity_correlation": "Mean intensity correlation",
    "mean_event_f1": "Mean event F1",
}
_PER_UNIT = {
    "auc": "AUC",
    "f1": "F1",
    "a_prime": "A'",
    "accuracy": "Accuracy",
    "intensity_correlation": "Intensity r",
    "event_f1": "Event F1",
}
_MOST_CURVES = 48
_ACROSS = 8


def evaluation_page(metrics: dict[str, Any], manifest: Manifest, predictions: Predictions) -> str:
    return page(f"Evaluation on {metrics['manifest']}", _parts(metrics, manifest, predictions))


def _parts(metrics: dict[str, Any], manifest: Manifest, predictions: Predictions) -> Iterator[str]:
    method, units = metrics["method"], metrics["per_au"]
    if isinstance(method, dict):
        method = ", ".join(f"{name} {value}" for name, value in method.items())
    else:
        method = "the model that facsfast train makes"
    yield paragraph(
        f"{metrics['rows']:,} rows of {metrics['subjects']:,} subjects, in {metrics['folds']:,} "
        "folds. No subject was tested by anything fitted to them. Brackets hold 95% intervals "
        f"over subjects.\nMethod: {method}."
    )
    same = ("joint_accuracy", "agreement") if manifest.exclusive else ()
    shown = [key for key in _OVERALL if metrics.get(key) is not None and key not in same]
    yield table(["Figure", "Value"], ([_OVERALL[key], _cell(metrics, key, ".3f")] for key in shown))
    if metrics["notes"]:
        yield heading("Notes")
        yield from map(paragraph, metrics["notes"])

    yield heading("Each class" if manifest.exclusive else "Each action unit")
    keys = [key for key in _PER_UNIT if any(unit[key] is not None for unit in units.values())]
    yield table(
        ["", *(_PER_UNIT[key] for key in keys)],
        ([name, *(_cell(unit, key, ".2f") for key in keys)] for name, unit in units.items()),
    )
    height = 1 + 0.22 * len(units)
    yield plot("AUC and F1 with their intervals", (9, height), partial(_intervals, units))
    rows = -(-min(len(units), _MOST_CURVES) // _ACROSS)
    size = (0.6 + 1.3 * min(max(len(units), 2), _ACROSS), 0.5 + 1.45 * rows)
    yield plot("ROC curves", size, partial(_roc_curves, manifest, predictions))

    yield heading("Confusions")
    if manifest.exclusive:
        classes, matrix = metrics["confusion"].values()
        lines = ([name, *row] for name, row in zip(classes, matrix, strict=True))
        yield table(["Coded \\ detected", *classes], lines)
    else:
        yield table(
            ["", "Rightly absent", "False alarms", "Misses", "Hits"],
            ([name, *np.ravel(unit["confusion"])] for name, unit in units.items()),
        )
    yield heading("Subjects")
    yield plot("Accuracy by subject", (9, 2.8), partial(_subjects, metrics["per_subject"]))


def _cell(figures: dict[str, Any], key: str, form: str) -> str:
    return estimate(figures[key], figures["intervals"][key], form)


def _intervals(units: dict[str, Any], figure: Figure) -> None:
    for axes, key in zip(figure.subplots(1, 2, sharey=True), ("auc", "f1"), strict=True):
        for place, unit in enumerate(units.values()):
            if unit["intervals"][key]:
                axes.hlines(place, *unit["intervals"][key], "0.6")
            axes.plot(unit[key], place, "o", color="C0")
        axes.set(xlabel=_PER_UNIT[key], xlim=(-0.02, 1.02), ylim=(len(units) - 0.5, -0.5))
        axes.set_yticks(range(len(units)), [name[:24] for name in units])


def _roc_curves(manifest: Manifest, predictions: Predictions, figure: Figure) -> None:
    """The dot is the threshold in use."""
    names = manifest.units[:_MOST_CURVES]
    across = min(len(names), _ACROSS)
    for index, name in enumerate(names):
        axes = figure.add_subplot(-(-len(names) // across), across, index + 1, aspect=1)
        truth, said = manifest.present[:, index], predictions.present[:, index]
        ordered = truth[np.argsort(-predictions.scores[:, index], kind="stable")]
        curve = (np.r_[0, np.cumsum(ordered == code)] / (truth == code).sum() for code in (0, 1))
        axes.plot(*curve)
        axes.plot(*(said[truth == code].mean() for code in (0, 1)), "o", color="C1", markersize=4)
        axes.set(xticks=[], yticks=[])
        axes.set_title(name[:16], fontsize=9)
    figure.supxlabel("False alarms, 0 to 1", fontsize=9)
    figure.supylabel("Hits, 0 to 1", fontsize=9)


def _subjects(subjects: dict[str, Any], figure: Figure) -> None:
    names = sorted(subjects, key=lambda name: subjects[name]["accuracy"])
    axes = figure.subplots()
    axes.plot([subjects[name]["accuracy"] for name in names], ".")
    axes.set(xlabel="Subjects, from the hardest", ylabel="Accuracy")
    if len(names) <= 60:
        axes.set_xticks(range(len(names)), [name[:12] for name in names], rotation=90, fontsize=8)
