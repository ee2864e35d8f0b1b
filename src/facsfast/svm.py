"""Support vector machines: trained by libsvm's method, evaluated in the core."""

from functools import partial
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facsfast import _core, _svm_training

Kernel = Literal["linear", "gaussian", "polynomial", "inverse_quadratic"]


class Svm:
    """Two-class machines, one per output, that share their support vectors.

    ``margin[o](x) = intercepts[o] + sum(coefficients[o, i] * K(x, vectors[i]))``, in float32
    (Bartlett et al. 2001, sections 5.3 and 7.1). A machine is immutable and can be pickled.

    Parameters
    ----------
    vectors : (m, features)
    coefficients : (outputs, m)
    intercepts : (outputs,)
    kernel
        ``linear``: x . v; ``gaussian``: exp(-gamma d^2); ``polynomial``:
        (gamma x . v + constant)^degree; ``inverse_quadratic``: 1 / (constant + d^2),
        where d = |x - v|.

    Examples
    --------
    >>> svm = Svm.fit([[0.0], [1.0], [3.0], [4.0]], [0, 0, 1, 1])
    >>> svm.decision_function([[1.0], [5.0]]).round(2).tolist()
    [[-1.0], [3.0]]
    """

    def __init__(
        self,
        vectors: ArrayLike,
        coefficients: ArrayLike,
        intercepts: ArrayLike,
        kernel: Kernel = "linear",
        *,
        gamma: float = 1.0,
        constant: float = 0.0,
        degree: int = 3,
    ) -> None:
        settings = _core.SvmKernel(kernel, gamma, constant, degree)
        self._native = _core.Svm(settings, vectors, coefficients, intercepts)

    @classmethod
    def fit(
        cls,
        X: ArrayLike,
        y: ArrayLike,
        kernel: Kernel = "linear",
        C: ArrayLike = 1.0,
        class_weight: Literal["balanced"] | None = None,
        *,
        gamma: float | None = None,
        constant: float | None = None,
        degree: int = 3,
        tolerance: float = 1e-3,
    ) -> Self:
        """Train one machine per column of `y`, sharing the kernel values.

        Parameters
        ----------
        X : (n, features)
            Trained on as float32.
        y : (n,) or (n, outputs)
            True or 1 for present; False, 0 or -1 for absent; NaN for unknown.
        C : scalar or (outputs,)
            The cost of a margin violation. For ``inverse_quadratic`` it applies to the kernel
            scaled to 1 at d = 0, so that it does not depend on the units of `X`.
        class_weight
            ``"balanced"`` gives an output's two classes the same total cost.
        gamma, constant
            By default, with s the summed variance of the features: gamma = 1 / s (``gaussian``);
            constant = 2 s, the mean d^2 (``inverse_quadratic``); gamma = 1 / mean |x|^2 and
            constant = 1 (``polynomial``).
        tolerance
            libsvm's stopping criterion, in units of the margin.
        """
        samples = _svm_training.checked_samples(X)
        labels = _svm_training.signed_labels(y, len(samples))
        costs = _svm_training.class_costs(labels, C, class_weight)
        settings, vectors, coefficients, intercepts = _svm_training.train(
            samples, labels, costs, kernel, gamma, constant, degree, tolerance
        )
        return cls(
            vectors,
            coefficients,
            intercepts,
            kernel,
            gamma=settings.gamma,
            constant=settings.constant,
            degree=degree,
        )

    def decision_function(
        self, X: ArrayLike, out: NDArray[np.float32] | None = None
    ) -> NDArray[np.float32]:
        """Margins, positive for present: (n, outputs) for (n, features), (outputs,) for one row."""
        return self._native.decide(X, out)

    @property
    def vectors(self) -> NDArray[np.float32]:
        """(m, features). Of a linear machine, one row of weights per output."""
        return self._native.vectors()

    @property
    def coefficients(self) -> NDArray[np.float32]:
        """(outputs, m). Of a linear machine, the identity."""
        if self.kernel == "linear":
            identity = np.eye(self._native.outputs, dtype=np.float32)
            identity.setflags(write=False)
            return identity
        return self._native.coefficients()

    @property
    def intercepts(self) -> NDArray[np.float32]:
        """(outputs,)."""
        return self._native.intercepts()

    @property
    def kernel(self) -> str:
        return self._native.kernel.type

    @property
    def gamma(self) -> float:
        return self._native.kernel.gamma

    @property
    def constant(self) -> float:
        return self._native.kernel.constant

    @property
    def degree(self) -> int:
        return self._native.kernel.degree

    def __reduce__(self) -> tuple[Any, ...]:
        make = partial(type(self), gamma=self.gamma, constant=self.constant, degree=self.degree)
        return make, (self.vectors, self.coefficients, self.intercepts, self.kernel)
