"""The result of scikit-learn's ``KMeans(clusters, n_init=10).fit``, from the same random draws."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.utils import check_random_state

from facsfast import _core

RUNS = 10
_MOST_SINGLE_POINTS = 3000  # among more, some choice nearly always hangs on float32's rounding

Seed = int | np.random.RandomState | None


def k_means(X: NDArray[Any], clusters: int, seed: Seed) -> tuple[NDArray[Any], NDArray[np.int32]]:
    """Centres and labels.

    Where rounding picks between two outcomes, only scikit-learn's own arithmetic picks the same.
    """
    single = X.dtype == np.float32  # which scikit-learn does not widen
    starts = np.empty(0, np.int32)
    if _is_possible(X, clusters) and not (single and len(X) > _MOST_SINGLE_POINTS):
        if isinstance(seed, int):
            starts, centres, labels = _core.k_means(
                X, clusters, _seeded_draws(seed, clusters), single
            )
        else:
            generator = check_random_state(seed)
            state = generator.get_state(legacy=False)
            starts, centres, labels = _core.k_means(
                X, clusters, _draws(generator, clusters), single
            )
            if not len(starts):
                generator.set_state(state)
        if len(centres):
            return centres.astype(np.float32) if single else centres, labels
    if len(starts):  # on few points, choosing them would be most of scikit-learn's time
        rows = iter(starts)
        model = KMeans(clusters, init=lambda X, *_, **__: X[next(rows)], n_init=len(starts))
        model._init_centroids = model.init  # skips a slow check of each start
    else:
        model = KMeans(clusters, random_state=seed, n_init=RUNS)
    return model.fit(X).cluster_centers_, model.labels_


def skip_k_means(X: NDArray[Any], clusters: int, seed: Seed) -> None:
    """Leave a shared generator as `k_means` would, and raise as it would."""
    if not _is_possible(X, clusters):
        k_means(X, clusters, seed)
    elif not isinstance(seed, int):
        _draws(check_random_state(seed), clusters)


def _is_possible(X: NDArray[Any], clusters: int) -> bool:
    return isinstance(clusters, int | np.integer) and 1 <= clusters <= len(X)


def _draws(generator: np.random.RandomState, clusters: int) -> NDArray[np.float64]:
    candidates = 2 + int(math.log(clusters))
    return generator.random_sample((RUNS, 1 + (clusters - 1) * candidates))


@lru_cache(maxsize=4)  # seeding a generator takes longer than clustering a few points
def _seeded_draws(seed: int, clusters: int) -> NDArray[np.float64]:
    return _draws(np.random.RandomState(seed), clusters)
