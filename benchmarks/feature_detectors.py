"""A' of the feature detectors, on real portraits of people left out of their training."""

import numpy as np
from report import Report, data_folder

from facsfast.detectors import IRIS_WIDTHS, JetDetector
from facsfast.learning.machines import auc
from facsfast.training.pupils import Marked, marked_portraits, marked_smiles, train_detectors

FOLDS = 4
NEAREST, FARTHEST = 0.5, 3  # iris widths from the mark, for the places that are not it
FEATURES = {"pupils": [0, 1], "philtrum": [2]}
REPORTED = {"jets": (0.89, 0.87), "SNoW": (0.98, 0.98)}


def responses(detector: JetDetector, portrait: Marked) -> list[tuple[float, np.ndarray, float]]:
    """For each feature: at its mark, around it, and the highest one's distance in iris widths."""
    values, places = detector.responses(portrait.image, portrait.eye_distance)
    rows, columns = np.indices(values.shape[1:]) * places[0, 0]
    found = []
    for own, (x, y) in zip(values, portrait.marks, strict=True):
        apart = np.hypot(columns - x, rows - y) / portrait.eye_distance * IRIS_WIDTHS
        near = apart <= FARTHEST
        best = apart[near][own[near].argmax()]
        found.append((own.flat[apart.argmin()], own[near & (apart >= NEAREST)], best))
    return found


if __name__ == "__main__":
    portraits, report, results = list(marked_portraits(data_folder())), Report(), {}
    smiles = list(marked_smiles(data_folder()))
    for fold in range(FOLDS):
        left_out = {each.person for each in portraits[fold::FOLDS]}
        seen = [each for each in portraits + smiles if each.person not in left_out]
        detectors = dict(zip(REPORTED, train_detectors(seen), strict=True))
        for wavelength in (5.5, 7.5):
            detectors[f"jets of {wavelength} alone"] = JetDetector.train(
                *zip(*(each[:3] for each in seen), strict=True), wavelengths=[wavelength]
            )
        for name, detector in detectors.items():
            results.setdefault(name, []).extend(
                responses(detector, each) for each in portraits[fold::FOLDS]
            )
    for name, rows in results.items():
        targets = REPORTED.get(name, (None, None))
        for (feature, indices), target in zip(FEATURES.items(), targets, strict=True):
            marks, others, errors = zip(*(row[i] for row in rows for i in indices), strict=True)
            scores = np.concatenate([marks, *others])
            report.figure(
                f"{name}, {feature}: A'", auc(scores, np.arange(len(scores)) < len(marks)), target
            )
            report.figure("  median error of the peak, in iris widths", np.median(errors))
    report.finish()
