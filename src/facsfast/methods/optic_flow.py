"""Correlation optic flow with sub-pixel accuracy (section 2)."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter

Floats = NDArray[np.float32]


def correlation_flow(first: Floats, second: Floats, reach: int = 4, window: int = 7) -> Floats:
    """(2, rows, columns): how far right and down each pixel of `first` has moved in `second`.

    The whole-pixel shift, up to `reach`, is the one with the least squared difference over a
    window. A parabola through that difference and its neighbours on each axis refines it.
    """
    side = 2 * reach + 3  # the outer ring only serves the parabolas
    shifted = sliding_window_view(np.pad(second, reach + 1, "edge"), first.shape)
    errors = uniform_filter((shifted - first) ** 2, window, axes=(2, 3))
    # Where nothing tells shifts apart, as on smooth skin, the least one wins.
    squares = np.arange(-reach, reach + 1, dtype=np.float32) ** 2
    penalties = 2e-4 * first.var() * (squares[:, None] + squares) + 1e-12 * (squares + 1)
    inner = errors[1:-1, 1:-1] + penalties[..., None, None]
    down, right = np.divmod(inner.reshape(-1, *first.shape).argmin(axis=0), side - 2)
    pixels = np.indices(first.shape, sparse=True)
    least = errors[down + 1, right + 1, *pixels]
    flow = []
    for whole, step in ((right, (0, 1)), (down, (1, 0))):
        before, after = (
            errors[down + 1 + sign * step[0], right + 1 + sign * step[1], *pixels]
            for sign in (-1, 1)
        )
        bend = before + after - 2 * least
        part = np.divide(before - after, 2 * bend, out=np.zeros_like(bend), where=bend > 1e-6)
        # A perfect match has not moved, however lopsided its surroundings.
        flow.append(whole - reach + np.where(least > 1e-6, part.clip(-0.5, 0.5), 0))
    return np.array(flow, np.float32)
