"""Face video to FACS action units, and the kernels that do it."""

from importlib import import_module
from typing import TYPE_CHECKING

from facsfast import _core
from facsfast.analysis import Result, analyze
from facsfast.analyzer import Analyzer, analyze_image
from facsfast.box_tracker import BoxTracker
from facsfast.coded import Event
from facsfast.detectors import JetDetector, SnowDetector
from facsfast.embedding import get_cmake_dir, get_include, get_library_dir, get_model_dir
from facsfast.face import Face
from facsfast.factor_analyser import FactorAnalyser
from facsfast.flow import FlexibleFlow
from facsfast.gabor import GaborBank
from facsfast.head import Head, fit_head
from facsfast.hmm import GaussianMixtureHMM
from facsfast.image_filter import ImageParticleFilter, ResponseMaps
from facsfast.model import Model
from facsfast.neutral import NeutralFace, measure_neutral
from facsfast.pipeline import Pipeline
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

if TYPE_CHECKING:
    from facsfast.batch.run import Batch as Batch
    from facsfast.batch.run import analyze_files as analyze_files
    from facsfast.batch.viewing import view as view
    from facsfast.comparisons.study import study as study
    from facsfast.corpus.checks import ManifestWarning as ManifestWarning
    from facsfast.corpus.converters import convert as convert
    from facsfast.evaluation.evaluate import Evaluation as Evaluation
    from facsfast.evaluation.evaluate import evaluate as evaluate
    from facsfast.learning.train import train as train
    from facsfast.methods.method import Method as Method
    from facsfast.synthesis.augment import augment as augment
    from facsfast.synthesis.synthesiser import Synthesiser as Synthesiser

__version__: str = _core.VERSION

# Loaded on first use, since most need the video extra.
_LAZY = {
    "Batch": "batch.run",
    "Evaluation": "evaluation.evaluate",
    "ManifestWarning": "corpus.checks",
    "Method": "methods.method",
    "Synthesiser": "synthesis.synthesiser",
    "analyze_files": "batch.run",
    "augment": "synthesis.augment",
    "convert": "corpus.converters",
    "evaluate": "evaluation.evaluate",
    "study": "comparisons.study",
    "train": "learning.train",
    "view": "batch.viewing",
}

__all__ = [
    "Analyzer",
    "BoxTracker",
    "Crop",
    "Event",
    "Face",
    "FactorAnalyser",
    "FlexibleFlow",
    "FrontalWarp",
    "GaborBank",
    "GaussianMixtureHMM",
    "Head",
    "ImageParticleFilter",
    "JetDetector",
    "Model",
    "NeutralFace",
    "ParticleFilter",
    "Pipeline",
    "Pose",
    "Rbf",
    "ResponseMaps",
    "Result",
    "SnowDetector",
    "Svm",
    "align_2d",
    "analyze",
    "analyze_image",
    "difference_image",
    "fit_head",
    "get_cmake_dir",
    "get_include",
    "get_instruction_set",
    "get_library_dir",
    "get_model_dir",
    "get_num_threads",
    "measure_neutral",
    "normalize",
    "orthogonal_iteration",
    "remap",
    "set_instruction_set",
    "set_num_threads",
    "supported_instruction_sets",
]


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module 'facsfast' has no attribute {name!r}")
    return getattr(import_module(f"facsfast.{_LAZY[name]}"), name)
