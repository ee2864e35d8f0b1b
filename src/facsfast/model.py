"""A trained model, and the shipped one."""

import hashlib
import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facsfast import _core
from facsfast._arrays import real_array
from facsfast.head import Head
from facsfast.hmm import PARAMETER_GROUPS, GaussianMixtureHMM
from facsfast.layouts import LAYOUTS, MESH, from_mesh
from facsfast.model_file import read_as, to_bytes, write_arrays
from facsfast.svm import Svm

Arrays = Mapping[str, Any]

_LONGEST_GAP = 12  # zeros within a run of weights; the core reads 16 at a time

SHIPPED_LAYOUTS = (MESH, *sorted(LAYOUTS, reverse=True))
SHIPPED_FILE = Path(__file__).parent / "models" / "shipped.facsfast"


def layout_file(file: Path, landmarks: int) -> Path:
    """Where a model's version for a smaller layout of landmarks lies."""
    return file if landmarks == MESH else file.with_stem(f"{file.stem}-{landmarks}")


class Model:
    """Feature settings, SVMs and HMMs. It never changes, so threads may share one.

    `arrays` holds what ``docs/model-file.md`` lists.
    """

    def __init__(self, arrays: Arrays) -> None:
        self.core = _core.Model(to_bytes(arrays))
        self.arrays: Arrays = MappingProxyType(
            {name: _frozen(value) for name, value in arrays.items()}
        )
        self.units: tuple[str, ...] = tuple(arrays["units"].split(" "))
        """The action units' names, such as ``AU12``."""
        self.sided = tuple(unit for unit in self.units if f"{unit}/lean_noise" in arrays)
        """Those whose left and right are told apart."""
        self.columns = (*self.units, *(unit + side for unit in self.sided for side in "LR"))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Model:
        """Reads a model file. A damaged or foreign one raises `ValueError`."""
        return read_as(path, cls, "model")

    @staticmethod
    def shipped(landmarks: int = MESH) -> Model:
        """The default model, or its version for callers with 68 or 8 landmarks."""
        if landmarks not in SHIPPED_LAYOUTS:
            raise ValueError(f"landmarks must be 468, 68 or 8, not {landmarks!r}")
        return _loaded_once(layout_file(SHIPPED_FILE, int(landmarks)))

    def save(self, path: str | os.PathLike[str]) -> None:
        write_arrays(path, self.arrays)

    @property
    def head(self) -> Head:
        """The generic head, whose points are the landmarks that the model takes."""
        arrays = self.arrays
        eye_distance = np.asarray(arrays["head/eye_distance"]).item()
        return Head(arrays["head/points"].reshape(-1, 3), arrays["head/rigid"], eye_distance)

    def select_landmarks(self, mesh: NDArray[np.float64]) -> NDArray[np.float64]:
        """The points of the bundled network's mesh that the model takes."""
        return from_mesh(mesh, self.arrays["head/points"].size // 3)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Model) and self._bytes() == other._bytes())

    def __hash__(self) -> int:
        return hash((self.units, self.arrays["svm/intercepts"].astype(np.float32).tobytes()))

    def digest(self) -> str:
        """The SHA-256 of its file."""
        return hashlib.sha256(self._bytes()).hexdigest()

    def _bytes(self) -> bytes:
        return to_bytes(self.arrays)

    def __reduce__(self) -> tuple[type[Model], tuple[Arrays]]:
        return type(self), (dict(self.arrays),)


_loaded_once = cache(Model.load)

ModelSource = Model | str | os.PathLike[str] | None


def as_model(source: ModelSource) -> Model:
    if source is None:
        return Model.shipped()
    return source if isinstance(source, Model) else Model.load(source)


def model_for(landmarks: ArrayLike, layout: ArrayLike | None = None) -> Model:
    """The shipped one that suits a caller's landmarks."""
    if layout is not None:  # the larger ones lean on geometry, which interpolation smooths
        return Model.shipped(8)
    shape = real_array(landmarks, "landmarks").shape
    if len(shape) != 2 or shape[0] not in SHIPPED_LAYOUTS:
        raise ValueError(
            f"landmarks must be x and y of 8, 68 or 468 points, not of the shape {shape}; "
            "of MediaPipe's 478, give the first 468; for others, give their 3D points as layout="
        )
    return Model.shipped(shape[0])


def svm_arrays(svm: Svm) -> dict[str, Any]:
    fields = ("kernel", "gamma", "constant", "degree", "vectors", "coefficients", "intercepts")
    return {f"svm/{field}": getattr(svm, field) for field in fields}


def banded_svm_arrays(weights: NDArray[Any], intercepts: NDArray[Any]) -> dict[str, Any]:
    """Of linear machines whose (outputs, features) weights are mostly zero."""
    runs, kept = [], []
    for output, row in enumerate(weights.astype(np.float32)):
        used = np.flatnonzero(row)
        for stretch in np.split(used, np.flatnonzero(np.diff(used) > _LONGEST_GAP) + 1):
            for first, last in zip(stretch[:1], stretch[-1:], strict=True):
                runs.append((output, first, last + 1 - first))
                kept.append(row[first : last + 1])
    return {
        "svm/runs": np.array(runs, np.int32),
        "svm/weights": np.concatenate(kept),
        "svm/intercepts": intercepts.astype(np.float32),
    }


def hmm_arrays(unit: str, hmm: GaussianMixtureHMM, step_seconds: float) -> dict[str, Any]:
    arrays = {f"{unit}/hmm/{group}": getattr(hmm, group) for group in PARAMETER_GROUPS}
    return arrays | {f"{unit}/step_seconds": step_seconds}


def _frozen(value: object) -> str | NDArray[Any]:
    if isinstance(value, str):
        return value
    array = np.array(value)
    array.flags.writeable = False
    return array
