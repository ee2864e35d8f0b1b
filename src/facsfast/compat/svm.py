"""scikit-learn's `SVC`, trained and evaluated through the core."""

import contextlib
import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn import svm
from sklearn.base import _fit_context
from sklearn.utils import check_random_state
from sklearn.utils._sparse import _align_api_if_sparse
from sklearn.utils.metaestimators import available_if

from facsfast import _core
from facsfast._svm_route import Floats
from facsfast.compat import _svc_decide, _svc_fit, _svc_input
from facsfast.compat._svc_vectors import HeldVectors

_KERNELS = ("rbf", "linear", "poly", "sigmoid", "precomputed")
_LEAST_HELD = 2**18  # elements of the support vectors
_MOST_MARGINS = 2**21  # held at a time
_Upstream = svm.SVC  # as it is now: a user may put this module's class in its place


class SVC(_Upstream):  # type: ignore[misc, valid-type]
    """`sklearn.svm.SVC`, with the same parameters, attributes and errors, but faster.

    Examples
    --------
    >>> SVC(kernel="linear").fit([[0.0], [1.0], [3.0], [4.0]], [0, 0, 1, 1]).predict([[5.0]])
    array([1])
    """

    dual_coef_: Any  # sparse after a sparse fit
    intercept_: Floats

    @property
    def support_vectors_(self) -> Any:
        """(support vectors, features), in float64."""
        try:
            stored = self.__dict__["support_vectors_"]
        except KeyError:
            message = f"{type(self).__name__!r} object has no attribute 'support_vectors_'"
            raise AttributeError(message) from None
        return stored.lend() if isinstance(stored, HeldVectors) else stored

    @support_vectors_.setter
    def support_vectors_(self, value: Any) -> None:
        self.__dict__["support_vectors_"] = value

    @support_vectors_.deleter
    def support_vectors_(self) -> None:
        if self.__dict__.pop("support_vectors_", self) is self:
            raise AttributeError("support_vectors_")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        weights = _svc_input.finite_weights(self, sample_weight)
        native = self._has_native_kernel() and not self.verbose and not sparse.issparse(X)
        if not (native and self._fit_dense(X, y, weights)):
            super().fit(X, y, sample_weight)
        return self

    def decision_function(self, X: Any) -> Any:
        def finish(margins: Floats, classes: int) -> Floats:
            if classes == 2:
                return -margins.ravel()
            by_class = self.decision_function_shape == "ovr"
            return _core.score_classes(margins, classes) if by_class else margins

        values = self._decide(X, finish)
        return super().decision_function(X) if values is None else values

    def predict(self, X: Any) -> Any:
        # Upstream breaks ties through decision_function, and refuses to for "ovo".
        by_votes = not self.break_ties or (
            self.decision_function_shape != "ovo" and len(getattr(self, "classes_", ())) == 2
        )
        winners = self._decide(X, _core.elect_classes) if by_votes else None
        return super().predict(X) if winners is None else self.classes_.take(winners)

    @available_if(_Upstream._check_proba)
    def predict_proba(self, X: Any) -> Any:
        def finish(margins: Floats, classes: int) -> Floats:
            return _core.couple_probabilities(margins, classes, self._probA, self._probB)

        calibrated = hasattr(self, "_probA") and self._probA.size and self._probB.size
        values = self._decide(X, finish) if calibrated else None
        return super().predict_proba(X) if values is None else values

    def _has_native_kernel(self) -> bool:
        return isinstance(self.kernel, str) and self.kernel in _KERNELS

    @_fit_context(prefer_skip_nested_validation=True)
    def _fit_dense(self, X: Any, y: Any, weights: Floats) -> bool:
        """False for input that is left to upstream, mostly so that it raises its own error."""
        generator = check_random_state(self.random_state)
        self._sparse = False
        X, labels = _svc_input.samples_to_fit(self, X, y)
        if not (_svc_fit.is_regular(self, labels, weights) and self._choose_gamma(X)):
            return False
        deprecated = self.probability != "deprecated"
        self._effective_probability = self.probability if deprecated else False
        seed = generator.randint(np.iinfo(np.intc).max)
        try:
            fitted = _svc_fit.fit(self, X, labels, weights, seed)
        except OverflowError:
            return False
        if not (np.isfinite(fitted.coefficients).all() and np.isfinite(fitted.intercepts).all()):
            return False
        if deprecated:
            warnings.warn(
                "The `probability` parameter was deprecated in 1.9 and will be removed in version "
                "1.11. Use `CalibratedClassifierCV(SVC(), ensemble=False)` instead of "
                "`SVC(probability=True)`",
                FutureWarning,
                stacklevel=4,
            )
        self.support_vectors_ = self._stored_vectors(X, fitted.support)
        self._adopt(fitted, weights)
        self.shape_fit_, self.n_iter_ = X.shape, self._num_iter
        # For two classes, the public attributes favour the second.
        self._intercept_, self._dual_coef_ = self.intercept_.copy(), self.dual_coef_
        if len(self.classes_) == 2:
            self.intercept_, self.dual_coef_ = -self.intercept_, -self.dual_coef_
        return True

    def _choose_gamma(self, X: Floats) -> bool:
        """False if X is not finite, or is not the square that a precomputed kernel must be."""
        if self.kernel == "precomputed":
            self._gamma = 0.0
            return X.shape[0] == X.shape[1] and _core.all_samples_finite(X)
        if self.gamma != "scale":
            self._gamma = 1 / X.shape[1] if self.gamma == "auto" else self.gamma
            return _core.all_samples_finite(X)
        means, variances = _core.feature_moments(X)
        with np.errstate(all="ignore"):
            means -= means[0]
            means -= means.sum() / len(means)
            total = variances.sum() + (means * means).sum()
            self._gamma = 1 / total if total else 1.0
        return bool(np.isfinite(total))

    def _stored_vectors(self, X: Floats, support: NDArray[np.int32]) -> Floats | HeldVectors:
        if self.kernel == "precomputed":
            return np.empty((0, 0))
        vectors: Floats = _core.copy_samples(X, support)
        if vectors.size >= _LEAST_HELD and (vectors.dtype == np.float32 or self.kernel == "linear"):
            return HeldVectors(vectors)
        return vectors.astype(np.float64, copy=False)

    def _adopt(self, fitted: _svc_fit.Fitted, weights: Floats) -> None:
        self.support_ = fitted.support
        if weights.size and self.kernel != "precomputed":
            # Upstream numbers only the samples that have weight.
            self.support_ = (np.cumsum(weights > 0) - 1)[fitted.support].astype(np.int32)
        self._n_support, self._num_iter = fitted.counts, fitted.iterations
        self.dual_coef_, self.intercept_ = fitted.coefficients, fitted.intercepts
        self._probA, self._probB = fitted.slopes, fitted.offsets
        self.fit_status_ = int(not fitted.converged)
        self._warn_from_fit_status()

    def _sparse_fit(
        self, X: Any, y: Any, sample_weight: Any, solver_type: int, kernel: str, random_seed: int
    ) -> None:
        labels, fitted = y.astype(np.int64), None
        dense = not self.verbose and _svc_input.is_nearly_dense(X, len(y))
        if dense and _svc_fit.is_regular(self, labels, sample_weight):
            with contextlib.suppress(OverflowError):
                fitted = _svc_fit.fit(self, X.toarray(), labels, sample_weight, random_seed)
        if fitted is None or not fitted.support.size:
            super()._sparse_fit(X, y, sample_weight, solver_type, kernel, random_seed)
            return
        self._adopt(fitted, sample_weight)
        # Upstream reads the coefficients' data as a full table, so zeros are stored too.
        table = sparse.csr_array(np.ones(fitted.coefficients.shape))
        table.data = fitted.coefficients.ravel()
        self.dual_coef_ = _align_api_if_sparse(table)
        self.support_vectors_ = _align_api_if_sparse(sparse.csr_array(X[fitted.support]))

    def _decide(self, X: Any, finish: Callable[[Floats, int], NDArray[Any]]) -> NDArray[Any] | None:
        """finish(margins of the pairs, classes), or None if the call is left to upstream."""
        if not (self._has_native_kernel() and hasattr(self, "_dual_coef_")):
            return None
        vectors: Any = self.__dict__.get("support_vectors_")
        dual = self._dual_coef_
        if self._sparse:
            if not (
                hasattr(X, "shape") and X.shape and _svc_input.is_nearly_dense(vectors, X.shape[0])
            ):
                return None
            X = self._validate_for_predict(X)
            vectors, dual = vectors.toarray(), dual.toarray()
        elif sparse.issparse(X):
            return None
        else:
            X = _svc_input.samples_to_decide(self, X)
        count, classes = X.shape[0], len(self.classes_)
        step = max(256, _MOST_MARGINS // (X.shape[1] if self._sparse else classes * classes // 2))
        try:
            margins_of = _svc_decide.margin_function(self, vectors, dual, count)
            if margins_of is None:
                return None
            blocks = [X] if count <= step else (X[i : i + step] for i in range(0, count, step))
            parts = [
                finish(margins_of(x.toarray() if self._sparse else x), classes) for x in blocks
            ]
        except OverflowError:
            return None
        return parts[0] if len(parts) == 1 else np.concatenate(parts)
