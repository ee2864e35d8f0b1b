"""A choice among the report's methods, by name."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from facsfast.extras import require_extra
from facsfast.warp import REPORT_CROP, Crop

if TYPE_CHECKING:
    from facsfast.corpus.manifest import Manifest

CROPS = {"face": Crop(176, 128, 70.0, 0.335), "upper": REPORT_CROP}
UNLEARNT = ("gabor", "pixels", "flow")
COARTICULATION = ("context-free", "context-dependent", "interpolated", "network")
CHOICES = {
    "representation": (
        "gabor", "pixels", "gabor-pca", "pca", "lfa", "fisher", "ica", "flow", "explicit"
    ),
    "classifier": ("svm", "nearest", "hmm", "svm-hmm", *COARTICULATION),
    "kernel": ("linear", "inverse_quadratic", "gaussian", "polynomial"),
    "alignment": ("3d", "2d"),
    "crop": tuple(CROPS),
}  # fmt: skip


@dataclass(frozen=True)
class Method:
    """One way from pictures to codes, for `evaluate`. ``docs/methods.md`` explains each name.

    Examples
    --------
    >>> Method("ica", "nearest").alignment
    '3d'
    """

    representation: str = "gabor"
    classifier: str = "svm"
    kernel: str = "linear"
    alignment: str = "3d"
    crop: str = "face"
    frequencies: tuple[float, float] = (6, 24)
    """The lowest and highest of the five Gabor frequencies, in cycles across the face."""
    difference: bool = True
    """Subtract the neutral picture, where there is one."""
    components: int | None = None
    """How many a learnt representation keeps. By default, as in the report."""
    derivatives: bool = True
    states: tuple[int, ...] = (1, 3, 5)
    mixtures: tuple[int, ...] = (1, 3)
    """The HMMs' sizes to search, inside each fold."""

    def __post_init__(self) -> None:
        for field, names in CHOICES.items():
            if getattr(self, field) not in names:
                raise ValueError(f"{field} must be one of {', '.join(names)}")
        low, high = self.frequencies
        if not 1 <= low <= high <= 64:
            raise ValueError("frequencies must be a low and a high one, from 1 to 64")
        if self.components is not None and not 1 <= self.components <= 1000:
            raise ValueError("components must be from 1 to 1,000")
        if self.components and self.representation in (*UNLEARNT, "explicit"):
            raise ValueError(f"{self.representation} has no components to choose")
        for name, counts in (("states", self.states), ("mixtures", self.mixtures)):
            if not counts or not all(1 <= count <= 64 for count in counts):
                raise ValueError(f"{name} must list counts from 1 to 64")
        if self.classifier == "hmm" and self.representation in UNLEARNT:
            raise ValueError(
                f"{self.representation} has too many features for an HMM: "
                "use gabor-pca or pca, or the classifier svm-hmm"
            )
        if self.representation == "flow" and not self.difference:
            raise ValueError("flow is measured from the neutral picture, so it needs difference")

    @property
    def window(self) -> Crop:
        return CROPS[self.crop]

    def check(self, manifest: Manifest) -> None:
        """Raises an error if the method cannot run here, or makes no sense for this manifest."""
        if self.representation not in UNLEARNT or self.classifier in COARTICULATION:
            require_extra("study", "this", "sklearn")
        if self.classifier in COARTICULATION and manifest.exclusive:
            raise ValueError(f"{self.classifier} needs action units, not a label column")
        stills = all(source.is_still for source in manifest.sources)
        if self.representation == "flow" and stills and (manifest.neutral < 0).all():
            raise ValueError("flow needs video, or a neutral column")
