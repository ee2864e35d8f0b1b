"""Gabor energy: the amplitude of an image's response to a bank of complex Gabor filters."""

import operator
import sys
from typing import Any, Literal, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facsfast import _core


class GaborBank:
    """A plan that filters images of one shape at several wavelengths and orientations.

    A bank never changes. Threads may share one, and it can be pickled.

    Parameters
    ----------
    shape
        The images' (rows, columns).
    wavelengths
        Pixels per cycle of the carrier, each at least 2. One scale of the output each.
    orientations
        The number of carrier directions. Direction ``k`` is ``pi * k / orientations`` radians
        from rightwards towards downwards, so orientation 0 responds to vertical stripes.
    stride
        Keep only pixels ``0, stride, 2 * stride, ...`` of both axes.
    envelope
        The standard deviation of the Gaussian envelope, in wavelengths.
    method
        ``"auto"`` takes the cheaper of ``"fft"`` and ``"separable"`` for each wavelength.
        They differ only by rounding.

    References
    ----------
    Bartlett et al., "Automatic Analysis of Spontaneous Facial Behavior", UCSD MPLab TR 2001.08,
    sections 2 and 5.2.

    Examples
    --------
    >>> bank = GaborBank((48, 64), wavelengths=[4, 8, 16], stride=4)
    >>> stripes = np.tile(100 * np.cos(2 * np.pi * np.arange(64) / 8), (48, 1))
    >>> energy = bank.energy(stripes)
    >>> energy.shape
    (3, 8, 12, 16)
    >>> round(float(energy[1, 0, 6, 8]))  # half the amplitude of the stripes that it matches
    50
    """

    def __init__(
        self,
        shape: tuple[int, int],
        wavelengths: ArrayLike,
        orientations: int = 8,
        stride: int = 1,
        envelope: float = 0.5,
        method: Literal["auto", "fft", "separable"] = "auto",
    ) -> None:
        if np.shape(shape) != (2,):
            raise ValueError(f"shape must be (rows, columns), not {shape!r}")
        self._shape = (_integer(shape[0], "shape"), _integer(shape[1], "shape"))
        self._orientations = _integer(orientations, "orientations")
        self._stride = _integer(stride, "stride")
        self._plan = _core.GaborBank(
            *self._shape, wavelengths, self._orientations, self._stride, envelope, method
        )
        self._wavelengths = tuple(map(float, np.asarray(wavelengths)))
        self._envelope = float(envelope)
        self._method = method

    @property
    def shape(self) -> tuple[int, int]:
        """The images' (rows, columns)."""
        return self._shape

    @property
    def wavelengths(self) -> tuple[float, ...]:
        """Pixels per cycle at each scale."""
        return self._wavelengths

    @property
    def output_shape(self) -> tuple[int, int, int, int]:
        """One image's (scales, orientations, ceil(rows / stride), ceil(columns / stride))."""
        rows, columns = self._plan.output_rows(), self._plan.output_columns()
        return len(self._wavelengths), self._orientations, rows, columns

    @property
    def methods(self) -> tuple[str, ...]:
        """``"fft"`` or ``"separable"``: what the plan took for each wavelength."""
        scales = range(len(self._wavelengths))
        return tuple("fft" if self._plan.uses_fft(scale) else "separable" for scale in scales)

    @property
    def scratch_bytes(self) -> int:
        """The working memory that each thread needs."""
        return 4 * self._plan.scratch_size()

    def energy(
        self, image: ArrayLike, out: NDArray[np.float32] | None = None
    ) -> NDArray[np.float32]:
        """The amplitude of each filter's response, in the units of the pixels.

        Parameters
        ----------
        image
            (rows, columns), or a batch (n, rows, columns), of finite real numbers. Values are
            taken as they are: uint8 runs from 0 to 255. Borders are mirrored as by
            ``numpy.pad(mode="symmetric")``.
        out
            A C-contiguous float32 array to write into.

        Returns
        -------
        float32 of `output_shape`, with a leading axis of n for a batch.
        """
        return self._plan.energy(image, out)

    def kernel(self, scale: int, orientation: int) -> NDArray[np.complex128]:
        """One filter, as a centred square (rows, columns) with an odd side. It sums to zero."""
        return self._plan.kernel(_integer(scale, "scale"), _integer(orientation, "orientation"))

    def __reduce__(self) -> tuple[type[GaborBank], tuple[Any, ...]]:
        filters = (self._wavelengths, self._orientations, self._stride, self._envelope)
        return type(self), (self._shape, *filters, self._method)

    def __repr__(self) -> str:
        return (
            f"GaborBank({self._shape}, wavelengths={list(self._wavelengths)}, "
            f"orientations={self._orientations}, stride={self._stride}, "
            f"envelope={self._envelope}, method={self._method!r})"
        )


def _integer(value: SupportsIndex, name: str) -> int:
    """`value`, clamped to what the core can take and then refuse by name."""
    try:
        return max(-1, min(operator.index(value), sys.maxsize))
    except TypeError:
        raise TypeError(f"{name} takes whole numbers, not {value!r}") from None
