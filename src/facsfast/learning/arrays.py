"""Puts together the arrays of a model file."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from facsfast.model import Arrays, Model, svm_arrays
from facsfast.svm import Svm

_USUAL_UNIT = "AU04"
# These describe the shipped detectors, or the project's reading of FACS, and not the user's codes.
_NOT_BORROWED = (
    "zone",
    "turn_doubt",
    "lean_noise",
    "lean_at_rest",
    "wait_seconds",
    "longest_seconds",
    "still_score",
    "least_peak",
    "rival",
    "rival_gain",
)


def unit_names(labels: Sequence[str]) -> list[str]:
    """What a model can call them: letters, digits and underscores."""
    names = [re.sub(r"[^A-Za-z0-9]+", "_", label).strip("_")[:64] for label in labels]
    if all(names) and len(set(names)) == len(names):
        return names
    return [f"class{index}_{name}".rstrip("_") for index, name in enumerate(names, 1)]


def borrowed_unit(name: str) -> dict[str, Any]:
    """The shipped model's arrays for this unit, or for one that is neither quick nor common."""
    shipped = Model.shipped()
    prefix = f"{name if name in shipped.units else _USUAL_UNIT}/"
    return {
        f"{name}/{key.removeprefix(prefix)}": value
        for key, value in shipped.arrays.items()
        if key.startswith(prefix) and key.removeprefix(prefix) not in _NOT_BORROWED
    }


def blank_model(arrays: Arrays, width: int, names: Sequence[str]) -> Model:
    """One whose SVMs say nothing. It can measure features, and code margins from elsewhere."""
    svm = Svm(np.zeros((1, width)), np.zeros((len(names), 1)), np.zeros(len(names)))
    units = {key: value for name in names for key, value in borrowed_unit(name).items()}
    return Model({**units, **arrays, **svm_arrays(svm), "units": " ".join(names)})
