"""Face video to FACS action units, and the kernels that do it."""

from facsfast.analysis import Result, analyze
from facsfast.analyzer import Analyzer, Face, analyze_image
from facsfast.gabor import GaborBank
from facsfast.head import Head, fit_head
from facsfast.hmm import GaussianMixtureHMM
from facsfast.model import Model
from facsfast.pipeline import Event, Pipeline
from facsfast.pose import ParticleFilter, Pose, orthogonal_iteration
from facsfast.rbf import Rbf
from facsfast.runtime import (
    get_instruction_set,
    get_num_threads,
    set_instruction_set,
    set_num_threads,
    supported_instruction_sets,
)
from facsfast.svm import Svm
from facsfast.warp import Crop, FrontalWarp, align_2d, difference_image, normalize, remap

__version__ = "0.1.0"

__all__ = [
    "Analyzer",
    "Crop",
    "Event",
    "Face",
    "FrontalWarp",
    "GaborBank",
    "GaussianMixtureHMM",
    "Head",
    "Model",
    "ParticleFilter",
    "Pipeline",
    "Pose",
    "Rbf",
    "Result",
    "Svm",
    "align_2d",
    "analyze",
    "analyze_image",
    "difference_image",
    "fit_head",
    "get_instruction_set",
    "get_num_threads",
    "normalize",
    "orthogonal_iteration",
    "remap",
    "set_instruction_set",
    "set_num_threads",
    "supported_instruction_sets",
]
