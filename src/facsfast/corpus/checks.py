"""What can be known to be wrong with a manifest before the long work starts."""

import os
import warnings
from collections.abc import Sequence

import numpy as np

from facsfast.corpus.landmark_files import read_landmarks
from facsfast.corpus.manifest import Manifest
from facsfast.layouts import MESH

_MOST_LISTED = 20


class ManifestWarning(UserWarning):
    """Part of a manifest is left out, or cannot be learnt well."""


def notify(notes: list[str], message: str) -> None:
    if message not in notes:
        notes.append(message)
        warnings.warn(message, ManifestWarning, stacklevel=2)


def listing(problems: Sequence[str]) -> str:
    more = len(problems) - _MOST_LISTED
    return "\n  ".join(["", *problems[:_MOST_LISTED], *[f"and {more:,} more"] * (more > 0)])


def check_files(manifest: Manifest) -> int:
    """Every file must open. Returns the number of points in the layout of the landmarks."""
    first_line: dict[int, int] = {}
    for line, *sources in np.column_stack(
        [manifest.lines, manifest.source, manifest.neutral]
    ).tolist():
        for index in sources:
            first_line.setdefault(index, line)
    first_line.pop(-1, None)
    problems, layouts = [], dict[int, int]()
    for index, line in first_line.items():
        source = manifest.sources[index]
        try:
            source.probe()
            if source.landmarks:
                layouts.setdefault(read_landmarks(source.landmarks).shape[1], line)
        except FileNotFoundError as error:
            problems.append(f"row {line}: the file {error.filename} is missing")
        except (OSError, ValueError) as error:
            problems.append(f"row {line}: {error}")
    if problems:
        raise ValueError(f"{manifest.path}: some files cannot be read:{listing(problems)}")
    if len(layouts) > 1:
        found = [f"row {line} has {count} points" for count, line in layouts.items()]
        raise ValueError(f"{manifest.path}: landmarks must share a layout, but {', '.join(found)}")
    return next(iter(layouts), MESH)


def check_files_have_one_subject(manifest: Manifest) -> None:
    """Otherwise a person left out would be in training under another name."""
    owners: dict[object, tuple[int, int]] = {}
    rows = np.unique(np.stack([manifest.source, manifest.subject]), axis=1, return_index=True)[1]
    for row in np.sort(rows):
        source, subject, line = manifest.source[row], manifest.subject[row], manifest.lines[row]
        key = os.path.abspath(manifest.sources[source].path), manifest.sources[source].face
        owner, first = owners.setdefault(key, (subject, line))
        if owner != subject:
            raise ValueError(
                f"{manifest.path}, row {line}: {manifest.name_of(source)} shows subject "
                f"{manifest.subjects[subject]}, but {manifest.subjects[owner]} in row {first}"
            )


def note_readings(manifest: Manifest, notes: list[str]) -> None:
    """Says what was assumed."""
    if manifest.ignored:
        notify(notes, f"these columns are not used: {', '.join(manifest.ignored)}")
    if manifest.exclusive and manifest.background is None:
        notify(
            notes,
            "no class is named neutral or none, so the detectors learn only to tell the classes "
            "apart, and will find one in a resting face too",
        )
    elif manifest.background is not None and len(manifest.units) > 2:
        name = manifest.units[manifest.background]
        notify(notes, f"the class {name} is the background, and gets no detector")


def learnable(manifest: Manifest, notes: list[str]) -> Manifest:
    """Without the rows that have no code, and the units that are never or always present."""
    manifest = _coded_rows(manifest)
    if not len(manifest):
        raise ValueError(f"{manifest.path}: no row has a code")
    subjects = np.unique(manifest.subject)
    if len(subjects) < 2:
        raise ValueError(
            f"{manifest.path}: there is only one subject ({manifest.subjects[subjects[0]]}); "
            "thresholds and accuracy are measured on people left out, which takes two or more"
        )
    kept, reasons = [], []
    for index, (name, codes) in enumerate(zip(manifest.units, manifest.present.T, strict=True)):
        if not (codes == 1).any():
            reasons.append(f"{name} has no positives: no row has it present")
        elif not (codes == 0).any():
            reasons.append(f"{name} has no negatives: no row has it absent")
        else:
            kept.append(index)
    if not kept:
        raise ValueError(f"{manifest.path}: there is nothing to learn:{listing(reasons)}")
    for reason in reasons:
        notify(notes, f"{reason}, so it is left out")
    manifest = manifest.with_units(np.array(kept))
    for name, codes in zip(manifest.units, manifest.present.T, strict=True):
        showing = np.unique(manifest.subject[codes == 1])
        if len(showing) == 1:
            only = manifest.subjects[showing[0]]
            notify(notes, f"only subject {only} shows {name}, so it cannot be tested on anyone new")
    return _coded_rows(manifest)


def _coded_rows(manifest: Manifest) -> Manifest:
    return manifest.with_rows(np.flatnonzero(~np.isnan(manifest.present).all(axis=1)))
