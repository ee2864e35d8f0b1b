"""The representations that are learnt from the training pictures (sections 2 and 7.1).

Each takes (pictures, features), their classes and a number of components, and returns the map
from pictures to components.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import qr
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import f_classif
from sklearn.preprocessing import StandardScaler

from facsfast.methods.infomax import infomax
from facsfast.methods.representations import FREQUENCIES

Floats = NDArray[np.floating[Any]]
Classes = NDArray[np.intp]
Map = Callable[[Floats], Floats]

_ICA_SOURCES = 200


def principal_components(pictures: Floats, count: int) -> PCA:
    """Fewer than `count` if the pictures span less."""
    if len(pictures) < 2:
        raise ValueError("this method needs two or more training rows in every fold")
    count = min(count, len(pictures) - 1, pictures.shape[1])
    return PCA(count, svd_solver="randomized", random_state=0).fit(pictures)


def pca(pictures: Floats, _: Classes, count: int = 30) -> Map:
    transform: Map = principal_components(pictures, count).transform
    return transform


def gabor_pca(amplitudes: Floats, classes: Classes, count: int = 20) -> Map:
    """`count` components of each frequency on its own."""
    maps = [pca(part, classes, count) for part in np.hsplit(amplitudes, FREQUENCIES)]
    return lambda new: np.hstack(
        [each(part) for each, part in zip(maps, np.hsplit(new, FREQUENCIES), strict=True)]
    )


def lfa(pictures: Floats, _: Classes, count: int = 155) -> Map:
    """Local feature analysis (Penev and Atick 1996): the whitened picture, at `count` pixels.

    Each next pixel is the one that those before it predict worst, which is what pivoted QR picks.
    """
    fitted = principal_components(pictures, count)
    basis, deviations = fitted.components_, np.sqrt(fitted.explained_variance_)
    pixels = qr(basis, mode="r", pivoting=True)[1][: len(basis)]
    kernels = basis[:, pixels] / np.maximum(deviations, 1e-4 * deviations[0] + 1e-12)[:, None]
    return lambda new: fitted.transform(new) @ kernels


def fisher(pictures: Floats, classes: Classes, count: int = 30) -> Map:
    """Fisher's discriminants, within the first `count` principal components."""
    if not 2 <= len(np.unique(classes)) < len(classes):
        return pca(pictures, classes, count)  # there is no scatter to compare
    reduce = pca(pictures, classes, min(count, len(classes) - len(np.unique(classes))))
    discriminants = LinearDiscriminantAnalysis().fit(reduce(pictures), classes)
    return lambda new: discriminants.transform(reduce(new))


def ica(pictures: Floats, classes: Classes, count: int = 75) -> Map:
    """Coefficients of independent basis images: the `count` that best tell the classes apart.

    The basis images are mixtures of the eigenfaces, with pixels as the observations.
    """
    fitted = principal_components(pictures, max(_ICA_SOURCES, count))
    mixing = np.linalg.pinv(infomax(fitted.components_))
    coefficients = fitted.transform(pictures) @ mixing
    kept = mixing[:, by_discriminability(coefficients, classes)[:count]]
    return lambda new: fitted.transform(new) @ kept


def by_discriminability(components: Floats, classes: Classes) -> NDArray[np.intp]:
    """The columns, from the highest ratio of between-class to within-class variance."""
    if not 2 <= len(np.unique(classes)) < len(classes):
        return np.arange(components.shape[1])
    return np.argsort(-f_classif(components, classes)[0], kind="stable")


def standardised(measures: Floats, _: Classes, __: int = 0) -> Map:
    transform: Map = StandardScaler().fit(measures).transform
    return transform


SUBSPACES: dict[str, Callable[..., Map]] = {
    "pca": pca,
    "gabor-pca": gabor_pca,
    "lfa": lfa,
    "fisher": fisher,
    "ica": ica,
    "explicit": standardised,
}
