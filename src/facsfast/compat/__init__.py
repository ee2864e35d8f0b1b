"""Faster stand-ins for classes and functions of SciPy, scikit-image, hmmlearn and scikit-learn.

Each name loads its own upstream package when it is first asked for, and no other.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from facsfast.compat.filters import gabor
    from facsfast.compat.hmm import GMMHMM, GaussianHMM
    from facsfast.compat.interpolate import RBFInterpolator
    from facsfast.compat.svm import SVC
    from facsfast.compat.transform import ThinPlateSplineTransform, warp

__all__ = [
    "GMMHMM",
    "SVC",
    "GaussianHMM",
    "RBFInterpolator",
    "ThinPlateSplineTransform",
    "gabor",
    "warp",
]

_MODULES = {
    "GMMHMM": "hmm",
    "GaussianHMM": "hmm",
    "RBFInterpolator": "interpolate",
    "SVC": "svm",
    "ThinPlateSplineTransform": "transform",
    "gabor": "filters",
    "warp": "transform",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        module = import_module(f"{__name__}.{_MODULES[name]}")
    except ModuleNotFoundError as error:
        error.add_note(f'{name} needs the extra: pip install "facsfast[compat]"')
        raise
    globals()[name] = getattr(module, name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
