from __future__ import annotations

import collections.abc
import typing

import numpy
import numpy.typing

__all__: list[str] = [
    "ColourCropper",
    "FeatureExtractor",
    "FrontalWarp",
    "GaborBank",
    "Head",
    "Hmm",
    "HmmFilter",
    "LandmarkFlow",
    "Model",
    "ParticleFilter",
    "Pipeline",
    "Rbf",
    "Svm",
    "SvmKernel",
    "align_2d",
    "fit_head",
    "instruction_set",
    "normalize",
    "num_threads",
    "orthogonal_iteration",
    "pose_angles",
    "read_arrays",
    "remap",
    "serialize_arrays",
    "set_instruction_set",
    "set_num_threads",
    "supported_instruction_sets",
]

class ParticleFilter:
    def __init__(
        self,
        points_3d: typing.Any,
        camera_matrix: typing.Any,
        n_particles: typing.SupportsInt | typing.SupportsIndex,
        seed: typing.SupportsInt | typing.SupportsIndex,
    ) -> None: ...
    def reset(self) -> None: ...
    def set_camera(self, camera_matrix: typing.Any) -> None: ...
    def set_points(self, points_3d: typing.Any) -> None: ...
    def state(self) -> str: ...
    def step(
        self, points_2d: typing.Any, out: typing.Any
    ) -> numpy.typing.NDArray[numpy.float64]: ...

class Rbf:
    def __init__(
        self,
        centres: typing.Any,
        values: typing.Any,
        basis: str,
        scale: typing.SupportsFloat | typing.SupportsIndex,
        smoothing: typing.SupportsFloat | typing.SupportsIndex,
    ) -> None: ...
    def evaluate(
        self, queries: typing.Any, out: typing.Any
    ) -> numpy.typing.NDArray[numpy.float64]: ...

class ColourCropper:
    def __init__(self, side: typing.SupportsInt | typing.SupportsIndex) -> None: ...
    def crop(
        self,
        planes: typing.Annotated[collections.abc.Sequence[typing.Any], "FixedSize(3)"],
        map: typing.Any,
        mix: typing.Any,
        out: typing.Any,
    ) -> numpy.typing.NDArray[numpy.float32]: ...

class Head:
    def __init__(
        self,
        points: typing.Any,
        rigid: typing.Any,
        eye_distance: typing.SupportsFloat | typing.SupportsIndex,
    ) -> None: ...

class FrontalWarp:
    def __init__(
        self,
        head: Head,
        crop: tuple[
            typing.SupportsInt | typing.SupportsIndex,
            typing.SupportsInt | typing.SupportsIndex,
            typing.SupportsFloat | typing.SupportsIndex,
            typing.SupportsFloat | typing.SupportsIndex,
        ],
    ) -> None: ...
    def warp(
        self,
        image: typing.Any,
        pose: typing.Any,
        camera_matrix: typing.Any,
        shape: typing.Any,
        points_2d: typing.Any,
        out: typing.Any,
    ) -> tuple[numpy.typing.NDArray[numpy.float32], numpy.typing.NDArray[numpy.bool]]: ...

class LandmarkFlow:
    def __init__(
        self,
        landmarks: typing.SupportsInt | typing.SupportsIndex,
        rigid: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
        flexible: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
        watched: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
    ) -> None: ...
    def follow(self, image: typing.Any) -> numpy.typing.NDArray[numpy.float64] | None: ...
    def start(self, image: typing.Any, points: typing.Any, view: typing.Any) -> None: ...
    @property
    def side(self) -> int: ...

class GaborBank:
    def __init__(
        self,
        rows: typing.SupportsInt | typing.SupportsIndex,
        columns: typing.SupportsInt | typing.SupportsIndex,
        wavelengths: typing.Any,
        orientations: typing.SupportsInt | typing.SupportsIndex,
        stride: typing.SupportsInt | typing.SupportsIndex,
        envelope: typing.SupportsFloat | typing.SupportsIndex,
        method: str,
    ) -> None: ...
    def energy(self, image: typing.Any, out: typing.Any) -> numpy.typing.NDArray[numpy.float32]: ...
    def kernel(
        self,
        scale: typing.SupportsInt | typing.SupportsIndex,
        orientation: typing.SupportsInt | typing.SupportsIndex,
    ) -> numpy.typing.NDArray[numpy.complex128]: ...
    def output_columns(self) -> int: ...
    def output_rows(self) -> int: ...
    def scratch_size(self) -> int: ...
    def uses_fft(self, scale: typing.SupportsInt | typing.SupportsIndex) -> bool: ...

class SvmKernel:
    def __init__(
        self,
        type: str,
        gamma: typing.SupportsFloat | typing.SupportsIndex,
        constant: typing.SupportsFloat | typing.SupportsIndex,
        degree: typing.SupportsInt | typing.SupportsIndex,
    ) -> None: ...
    @property
    def constant(self) -> float: ...
    @property
    def degree(self) -> int: ...
    @property
    def gamma(self) -> float: ...
    @property
    def type(self) -> str: ...

class Svm:
    def __init__(
        self,
        kernel: SvmKernel,
        vectors: typing.Any,
        coefficients: typing.Any,
        intercepts: typing.Any,
    ) -> None: ...
    def coefficients(self) -> numpy.typing.NDArray[numpy.float32]: ...
    def decide(self, X: typing.Any, out: typing.Any) -> numpy.typing.NDArray[numpy.float32]: ...
    def intercepts(self) -> numpy.typing.NDArray[numpy.float32]: ...
    def vectors(self) -> numpy.typing.NDArray[numpy.float32]: ...
    @property
    def kernel(self) -> SvmKernel: ...
    @property
    def outputs(self) -> int: ...

class Hmm:
    def __init__(
        self,
        start: typing.Any,
        transitions: typing.Any,
        weights: typing.Any,
        means: typing.Any,
        variances: typing.Any,
    ) -> None: ...
    def means(self) -> numpy.typing.NDArray[numpy.float64]: ...
    def posteriors(
        self, X: typing.Any, lengths: typing.Any, out: typing.Any
    ) -> numpy.typing.NDArray[numpy.float64]: ...
    def reestimate(
        self,
        X: typing.Any,
        lengths: typing.Any,
        variance_floor: typing.Any,
        start: bool,
        transitions: bool,
        weights: bool,
        means: bool,
        variances: bool,
    ) -> tuple[Hmm, float, list[int]]: ...
    def score(self, X: typing.Any, lengths: typing.Any) -> float: ...
    def score_sequences(
        self, X: typing.Any, lengths: typing.Any, out: typing.Any
    ) -> numpy.typing.NDArray[numpy.float64]: ...
    def start(self) -> numpy.typing.NDArray[numpy.float64]: ...
    def transitions(self) -> numpy.typing.NDArray[numpy.float64]: ...
    def variances(self) -> numpy.typing.NDArray[numpy.float64]: ...
    def viterbi(
        self, X: typing.Any, lengths: typing.Any, out: typing.Any
    ) -> tuple[float, numpy.typing.NDArray[numpy.int64]]: ...
    def weights(self) -> numpy.typing.NDArray[numpy.float64]: ...

class HmmFilter:
    def __init__(self, model: Hmm) -> None: ...
    def log_likelihood(self) -> float: ...
    def reset(self) -> None: ...
    def smoothed(
        self, later_observations: typing.Any, fractions: typing.Any, out: typing.Any
    ) -> numpy.typing.NDArray[numpy.float64]: ...
    def step(
        self,
        observation: typing.Any,
        fraction: typing.SupportsFloat | typing.SupportsIndex,
        out: typing.Any,
    ) -> numpy.typing.NDArray[numpy.float64]: ...

class Model:
    def __init__(self, file: bytes) -> None: ...

class FeatureExtractor:
    def __init__(self, file: bytes) -> None: ...
    def extract(
        self, image: typing.Any, landmarks: typing.Any, out: typing.Any
    ) -> numpy.typing.NDArray[numpy.float32] | None: ...
    def frontal_face(self) -> numpy.typing.NDArray[numpy.float32]: ...
    def reset(self) -> None: ...

class Pipeline:
    def __init__(
        self, model: Model, look_ahead: bool, camera_matrix: typing.Any, neutral_levels: typing.Any
    ) -> None: ...
    def push(
        self,
        image: typing.Any,
        landmarks: typing.Any,
        timestamp: typing.SupportsFloat | typing.SupportsIndex,
        confidence: typing.SupportsFloat | typing.SupportsIndex,
    ) -> None: ...
    def push_margins(self, margins: typing.Any, timestamps: typing.Any) -> None: ...
    def take(
        self, finish: bool
    ) -> tuple[
        numpy.typing.NDArray[numpy.float64],
        numpy.typing.NDArray[numpy.float64],
        numpy.typing.NDArray[numpy.float64],
        numpy.typing.NDArray[numpy.float64],
    ]: ...

def align_2d(
    image: typing.Any,
    points: typing.Any,
    crop: tuple[
        typing.SupportsInt | typing.SupportsIndex,
        typing.SupportsInt | typing.SupportsIndex,
        typing.SupportsFloat | typing.SupportsIndex,
        typing.SupportsFloat | typing.SupportsIndex,
    ],
    eyes_to_mouth: typing.SupportsFloat | typing.SupportsIndex,
    out: typing.Any,
) -> numpy.typing.NDArray[numpy.float32]: ...
def fit_head(
    head: Head,
    views: typing.Any,
    camera_matrix: typing.Any,
    basis: str,
    scale: typing.SupportsFloat | typing.SupportsIndex,
    out: typing.Any,
) -> numpy.typing.NDArray[numpy.float64]: ...
def instruction_set() -> str: ...
def normalize(
    image: typing.Any,
    neutral: typing.Any,
    softness: typing.SupportsFloat | typing.SupportsIndex,
    difference: bool,
    out: typing.Any,
) -> numpy.typing.NDArray[numpy.float32]: ...
def num_threads() -> int: ...
def orthogonal_iteration(
    points_3d: typing.Any, points_2d: typing.Any, camera_matrix: typing.Any, out: typing.Any
) -> numpy.typing.NDArray[numpy.float64]: ...
def pose_angles(matrix: typing.Any) -> tuple[float, float, float]: ...
def read_arrays(encoded_path: bytes) -> dict[str, numpy.ndarray | str]: ...
def remap(
    image: typing.Any,
    xs: typing.Any,
    ys: typing.Any,
    shrink: typing.SupportsFloat | typing.SupportsIndex,
    out: typing.Any,
) -> numpy.typing.NDArray[numpy.float32]: ...
def serialize_arrays(mapping: dict[str, typing.Any]) -> bytes: ...
def set_instruction_set(name: str) -> None: ...
def set_num_threads(count: typing.SupportsInt | typing.SupportsIndex) -> None: ...
def supported_instruction_sets() -> list[str]: ...
