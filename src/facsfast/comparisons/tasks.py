"""The report's decisions, as far as a manifest's codes can pose them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facsfast.corpus.manifest import Manifest

Mask = NDArray[np.bool_]

BLINK, RAISE, LOWER = "blink", "brow raise", "brow lower"
RAISE_OR_LOWER, THREE_WAY = "raise or lower", "raise, lower or neither"
DUCHENNE, ACTIONS, LABELS = "Duchenne or other smile", "commonest actions", "labels"

_LEAST_ROWS, _LEAST_SUBJECTS = 6, 3  # of each class
_MOST_ACTIONS = 12


@dataclass(frozen=True)
class Task:
    name: str
    classes: tuple[str, ...]
    rows: NDArray[np.intp]
    codes: NDArray[np.float32]
    """(rows, classes), with a single 1 in each row."""


def upper_face_tasks(manifest: Manifest) -> list[Task]:
    """Section 4's, and 9.5's. Rows without the action are matched to those with it by subject."""
    if manifest.exclusive:
        return []
    unknown = np.full(len(manifest), np.nan)
    codes = dict(zip(manifest.units, manifest.present.T, strict=True))
    au1, au2, au4, au6, au12, au45 = (codes.get(f"AU{n:02}", unknown) for n in (1, 2, 4, 6, 12, 45))
    raised, lowered = (au1 == 1) & (au2 == 1) & (au4 != 1), (au4 == 1) & (au2 != 1)
    brows = np.array([codes[name] for name in ("AU01", "AU02", "AU04") if name in codes])
    still = (brows == 0).all(axis=0) & np.ones(len(manifest), bool)

    def matched(candidates: Mask, actions: Mask) -> Mask:
        chosen, rng = np.zeros_like(candidates), np.random.default_rng(0)
        for subject, count in zip(
            *np.unique(manifest.subject[actions], return_counts=True), strict=True
        ):
            own = np.flatnonzero(candidates & (manifest.subject == subject))
            chosen[rng.permutation(own)[:count]] = True
        # Where people have a picture each, nobody has both kinds.
        short = actions.sum() - chosen.sum()
        chosen[rng.permutation(np.flatnonzero(candidates & ~chosen))[:short]] = True
        return chosen

    either = raised | lowered
    designs = {
        BLINK: {"blink": au45 == 1, "none": matched(au45 == 0, au45 == 1)},
        RAISE: {"raise": raised, "none": matched(still, raised)},
        LOWER: {"lower": lowered, "none": matched(still, lowered)},
        RAISE_OR_LOWER: {"raise": raised, "lower": lowered},
        THREE_WAY: {"raise": raised, "lower": lowered, "none": matched(still, either)},
        DUCHENNE: {"Duchenne": (au12 == 1) & (au6 == 1), "other": (au12 == 1) & (au6 == 0)},
    }
    return [
        _task(name, classes)
        for name, classes in designs.items()
        if all(_enough(manifest, rows) for rows in classes.values())
    ]


def whole_face_tasks(manifest: Manifest) -> list[Task]:
    """The labels; or Table 1's choice of one action in twelve, among the commonest combinations."""
    present = manifest.present == 1
    if manifest.exclusive:
        return [_task(LABELS, dict(zip(manifest.units, present.T, strict=True)))]
    usable = present.any(axis=1) & ~np.isnan(manifest.present).any(axis=1)
    kinds, counts = np.unique(present[usable], axis=0, return_counts=True)
    classes = {
        "+".join(np.compress(kind, manifest.units)): rows
        for kind in kinds[np.argsort(-counts, kind="stable")[:_MOST_ACTIONS]]
        if _enough(manifest, rows := usable & (present == kind).all(axis=1))
    }
    return [_task(ACTIONS, dict(sorted(classes.items())))] if len(classes) > 2 else []


def _enough(manifest: Manifest, rows: Mask) -> bool:
    return bool(rows.sum() >= _LEAST_ROWS and len(set(manifest.subject[rows])) >= _LEAST_SUBJECTS)


def _task(name: str, classes: dict[str, Mask]) -> Task:
    flags = np.column_stack(list(classes.values()))
    rows = np.flatnonzero(flags.any(axis=1))
    return Task(name, tuple(classes), rows, flags[rows].astype(np.float32))
