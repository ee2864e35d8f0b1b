"""Splits by subject."""

import numpy as np
from numpy.typing import NDArray

INNER_FOLDS = 5
_MOST_FOLDS = 2000


def deal(subjects: NDArray[np.intp], folds: int) -> NDArray[np.intp]:
    """Each row's fold. Subjects are dealt out in turn; if they are few, each has its own."""
    return np.unique(subjects, return_inverse=True)[1] % folds


def inner_folds(
    subjects: NDArray[np.intp], training: NDArray[np.bool_], count: int = INNER_FOLDS
) -> NDArray[np.intp]:
    """Folds within the training rows, and -1 for the others."""
    folds = np.full(len(subjects), -1)
    folds[training] = deal(subjects[training], count)
    return folds


def check_fold_count(subjects: NDArray[np.intp], folds: int | None) -> None:
    """None leaves one subject out."""
    count = len(np.unique(subjects))
    if folds is not None and not 2 <= folds <= count:
        raise ValueError(f"folds must be from 2 to the number of subjects, {count}")
    if (folds or count) > _MOST_FOLDS:
        raise ValueError(f"there would be over {_MOST_FOLDS:,} folds; ask for fewer, such as 10")
