"""The representations that learn nothing: each picture becomes a vector on its own."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from facsfast.gabor import GaborBank
from facsfast.methods.explicit_features import explicit_features
from facsfast.methods.method import Method
from facsfast.methods.optic_flow import correlation_flow
from facsfast.methods.sequences import Pictures
from facsfast.warp import Crop, difference_image, normalize

Floats = NDArray[np.float32]
Representation = Callable[[Pictures, Pictures | None], Floats]
"""From (frames, rows, columns) and their neutral to (frames, features)."""

FREQUENCIES = 5
GABOR_STRIDE = 4


def representation(method: Method, crop: Crop) -> Representation:
    """What `method` classifies, or what it then fits a subspace to."""
    name = method.representation
    bank = None
    if name.startswith("gabor"):
        # The report measures the face from temple to temple, which is the width of its crop.
        wavelengths = crop.columns / np.geomspace(*method.frequencies[::-1], FREQUENCIES)
        stride = GABOR_STRIDE * (2 if name == "gabor-pca" else 1)
        bank = GaborBank((crop.rows, crop.columns), wavelengths, stride=stride)

    def represent(pictures: Pictures, neutral: Pictures | None) -> Floats:
        neutral = neutral if method.difference else None
        if name == "explicit":
            measures = explicit_features(pictures, crop)
            return (
                measures if neutral is None else measures - explicit_features(neutral[None], crop)
            )
        if name == "flow":
            first = halved(normalize(pictures[0] if neutral is None else neutral))
            flows = [correlation_flow(first, halved(normalize(each))) for each in pictures]
            return np.array(flows)[..., ::2, ::2].reshape(len(pictures), -1)
        images = _differences(pictures, neutral)
        if name != "pixels":
            images = bank.energy(images) if bank else halved(images)
        return images.reshape(len(pictures), -1)

    return represent


def _differences(pictures: Pictures, neutral: Pictures | None) -> Floats:
    images = np.empty(pictures.shape, np.float32)
    reference = None if neutral is None else neutral.astype(np.float32)
    for picture, image in zip(pictures.astype(np.float32), images, strict=True):
        if reference is None:
            normalize(picture, out=image)
            image -= 127.5
        else:
            difference_image(picture, reference, out=image)
    return images


def halved(images: Floats) -> Floats:
    """About the size of the pictures behind the report's Table 1."""
    rows = images[..., ::2, :] + images[..., 1::2, :]
    return np.asarray((rows[..., ::2] + rows[..., 1::2]) / 4, np.float32)
