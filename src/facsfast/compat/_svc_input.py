"""Input for `SVC`. Plain arrays skip scikit-learn's checks, which cost more than a small fit."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import validate_data

from facsfast._svm_route import Floats

# float32 is kept. The core finds NaN and infinity on its way, and upstream then reports them.
_CHECKS = {"dtype": [np.float64, np.float32], "order": "C", "ensure_all_finite": False}


def _is_plain(svc: Any, X: Any) -> bool:
    plain = type(X) is np.ndarray and X.ndim == 2 and X.size > 0 and X.dtype.kind in "fiub"
    return plain and not hasattr(svc, "feature_names_in_")


def _floats(X: NDArray[Any]) -> Floats:
    return np.ascontiguousarray(X, np.float32 if X.dtype == np.float32 else np.float64)


def samples_to_decide(svc: Any, X: Any) -> Floats:
    if _is_plain(svc, X) and X.shape[1] == getattr(svc, "n_features_in_", None):
        return _floats(X)
    return _floats(validate_data(svc, X, reset=False, **_CHECKS))


def samples_to_fit(svc: Any, X: Any, y: Any) -> tuple[Floats, NDArray[np.int64]]:
    """X and class numbers. Sets the attributes that upstream sets while it checks them."""
    if _is_plain(svc, X) and type(y) is np.ndarray and y.shape == X.shape[:1] and _is_discrete(y):
        svc.n_features_in_ = X.shape[1]
    else:
        X, y = validate_data(svc, X, y, **_CHECKS)
    classes = np.unique(y) if _is_discrete(y) else y[:0]
    # Upstream warns of targets with nearly as many classes as samples.
    if not 2 <= len(classes) <= max(10, len(y) // 2):
        return _floats(X), svc._validate_targets(y).astype(np.int64)
    labels = classes.searchsorted(y)
    if svc.class_weight is None:
        svc.class_weight_ = np.ones(len(classes))
    elif svc.class_weight == "balanced":
        svc.class_weight_ = len(y) / (len(classes) * np.bincount(labels))
    else:  # a dictionary's weights do not depend on how often a class occurs
        svc.class_weight_ = compute_class_weight(svc.class_weight, classes=classes, y=classes)
    svc.classes_ = classes
    return _floats(X), labels


def finite_weights(svc: Any, sample_weight: Any) -> Floats:
    """Empty for equal weights. libsvm would drop a NaN's sample in silence, or never finish."""
    weights = np.asarray([] if sample_weight is None else sample_weight, np.float64)
    if weights.size and not np.isfinite(weights).all():
        raise ValueError("sample_weight contains NaN or infinity")
    by_class = svc.class_weight
    if isinstance(by_class, dict) and not np.isfinite(np.array([*by_class.values()], float)).all():
        raise ValueError("class_weight contains NaN or infinity")
    return weights


def _is_discrete(y: NDArray[Any]) -> bool:
    if y.dtype.kind == "f":
        return bool(np.abs(y).max() < 2**15 and (y == np.rint(y)).all())
    return y.dtype.kind in "iubU"


def is_nearly_dense(matrix: Any, uses: int) -> bool:
    """Whether a sparse matrix whose rows each meet `uses` others is faster as a bounded array."""
    size = matrix.shape[0] * matrix.shape[1]
    fast = matrix.nnz * min(uses, 32) >= size / 2
    return bool(fast and size <= max(2**25, 4 * matrix.nnz) and matrix.has_canonical_format)
