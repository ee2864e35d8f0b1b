from __future__ import annotations

import collections.abc
import typing

import numpy
import numpy.typing

__all__: list[str] = [
    "DETECTOR_EYE_DISTANCE",
    "FEW_SVM_SAMPLES",
    "VERSION",
    "BoxTracker",
    "ColourCropper",
    "FactorAnalyser",
    "FeatureExtractor",
    "FlexibleFlow",
    "FrontalWarp",
    "GaborBank",
    "Head",
    "Hmm",
    "HmmFilter",
    "ImageParticleFilter",
    "JetDetector",
    "KernelFunction",
    "Model",
    "MorphableShape",
    "NearestPoints",
    "ParticleFilter",
    "Pipeline",
    "PositionMap",
    "Rbf",
    "SnowDetector",
    "Svm",
    "SvmKernel",
    "SvmSolverSettings",
    "TrackerModel",
    "align_2d",
    "all_samples_finite",
    "copy_nearest",
    "copy_samples",
    "couple_probabilities",
    "elect_classes",
    "feature_moments",
    "fit_head",
    "fit_pairs",
    "fit_sigmoid",
    "gabor_response",
    "instruction_set",
    "interpolate",
    "k_means",
    "kernel_matrix",
    "normalize",
    "num_threads",
    "orthogonal_iteration",
    "pair_margins",
    "pose_angles",
    "rbf_check",
    "rbf_evaluate",
    "rbf_evaluate_locally",
    "rbf_fit",
    "read_arrays",
    "remap",
    "score_classes",
    "serialize_arrays",
    "set_instruction_set",
    "set_num_threads",
    "solve_svms",
    "spline_prefilter",
    "spread_non_finite",
    "supported_instruction_sets",
    "train_jets",
    "train_snow",
    "value_range",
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

class ImageParticleFilter:
    def __init__(
        self,
        points_3d: typing.Any,
        camera_matrix: typing.Any,
        n_particles: typing.SupportsInt | typing.SupportsIndex,
        seed: typing.SupportsInt | typing.SupportsIndex,
        diffusion: typing.SupportsFloat | typing.SupportsIndex,
    ) -> None: ...
    def start(
        self, pose: typing.Any, spread: typing.SupportsFloat | typing.SupportsIndex
    ) -> None: ...
    def step_maps(
        self, maps: typing.Any, places: typing.Any
    ) -> numpy.typing.NDArray[numpy.float64]: ...
    def step_points(
        self, points_2d: typing.Any, covariances: typing.Any
    ) -> numpy.typing.NDArray[numpy.float64]: ...
    @property
    def size(self) -> int: ...

class NearestPoints:
    def __init__(self, y: typing.Any) -> None: ...
    def find(
        self, x: typing.Any, k: typing.SupportsInt | typing.SupportsIndex
    ) -> tuple[numpy.typing.NDArray[numpy.int64], int]: ...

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

class PositionMap:
    @staticmethod
    def homography(
        matrix: typing.Any,
        size: tuple[
            typing.SupportsInt | typing.SupportsIndex, typing.SupportsInt | typing.SupportsIndex
        ],
    ) -> PositionMap: ...
    @staticmethod
    def listed(positions: typing.Any) -> PositionMap: ...
    @staticmethod
    def piecewise_affine(
        corners: typing.Any,
        matrices: typing.Any,
        size: tuple[
            typing.SupportsInt | typing.SupportsIndex, typing.SupportsInt | typing.SupportsIndex
        ],
    ) -> PositionMap: ...
    @staticmethod
    def polynomial(
        coefficients: typing.Any,
        size: tuple[
            typing.SupportsInt | typing.SupportsIndex, typing.SupportsInt | typing.SupportsIndex
        ],
    ) -> PositionMap: ...
    @staticmethod
    def thin_plate(
        centres: typing.Any,
        coefficients: typing.Any,
        tolerance: typing.SupportsFloat | typing.SupportsIndex,
        size: tuple[
            typing.SupportsInt | typing.SupportsIndex, typing.SupportsInt | typing.SupportsIndex
        ],
    ) -> PositionMap: ...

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
    ) -> tuple[numpy.typing.NDArray[numpy.float32], numpy.typing.NDArray[numpy.bool_]]: ...

class FactorAnalyser:
    def __init__(self, mean: typing.Any, loadings: typing.Any, variances: typing.Any) -> None: ...
    def complete(
        self, values: typing.Any, hidden: typing.Any
    ) -> numpy.typing.NDArray[numpy.float32]: ...

class JetDetector:
    def __init__(self, file: bytes) -> None: ...
    def respond(self, picture: typing.Any) -> numpy.typing.NDArray[numpy.float32]: ...

class SnowDetector:
    def __init__(self, file: bytes) -> None: ...
    def respond(self, picture: typing.Any) -> numpy.typing.NDArray[numpy.float32]: ...

class MorphableShape:
    def __init__(self, points: typing.Any, modes: typing.Any) -> None: ...

class FlexibleFlow:
    def __init__(
        self,
        shape: MorphableShape,
        rigid: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
        flexible: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
        watched: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
    ) -> None: ...
    def follow(self, image: typing.Any) -> tuple[numpy.typing.NDArray[numpy.float64], float]: ...
    def pose(
        self,
    ) -> tuple[
        numpy.typing.NDArray[numpy.float64],
        float,
        numpy.typing.NDArray[numpy.float64],
        numpy.typing.NDArray[numpy.float32],
    ]: ...
    def take_keyframe(
        self, image: typing.Any, points: typing.Any, gradually: bool
    ) -> numpy.typing.NDArray[numpy.float64]: ...

class TrackerModel:
    def __init__(self, file: bytes) -> None: ...

class BoxTracker:
    def __init__(
        self, model: TrackerModel, landmarks: typing.SupportsInt | typing.SupportsIndex
    ) -> None: ...
    def track(
        self, image: typing.Any, box: typing.Any
    ) -> numpy.typing.NDArray[numpy.float64] | None: ...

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

class KernelFunction:
    def __init__(
        self,
        form: str,
        gamma: typing.SupportsFloat | typing.SupportsIndex,
        constant: typing.SupportsFloat | typing.SupportsIndex,
        degree: typing.SupportsInt | typing.SupportsIndex,
        allow_single: bool,
        tolerance: typing.SupportsFloat | typing.SupportsIndex = 0.0,
    ) -> None: ...
    @property
    def form(self) -> str: ...

class SvmSolverSettings:
    def __init__(
        self,
        tolerance: typing.SupportsFloat | typing.SupportsIndex,
        most_iterations: typing.SupportsInt | typing.SupportsIndex,
        shrinking: bool,
        cache_bytes: typing.SupportsInt | typing.SupportsIndex,
        table_bytes: typing.SupportsInt | typing.SupportsIndex,
    ) -> None: ...

class Hmm:
    def __init__(
        self,
        start: typing.Any,
        transitions: typing.Any,
        weights: typing.Any,
        means: typing.Any,
        spreads: typing.Any,
        full: bool = False,
    ) -> None: ...
    def expect(
        self, X: typing.Any, lengths: typing.Any
    ) -> tuple[
        float,
        numpy.typing.NDArray[numpy.float64],
        numpy.typing.NDArray[numpy.float64],
        numpy.typing.NDArray[numpy.float64],
        numpy.typing.NDArray[numpy.float64],
        numpy.typing.NDArray[numpy.float64],
        bool,
    ]: ...
    def means(self) -> numpy.typing.NDArray[numpy.float64]: ...
    def posterior_mode(
        self,
        X: typing.Any,
        lengths: typing.Any,
        priors: typing.Annotated[collections.abc.Sequence[typing.Any], "FixedSize(4)"],
        counts: typing.Annotated[
            collections.abc.Sequence[typing.SupportsFloat | typing.SupportsIndex], "FixedSize(2)"
        ],
        pooling: str,
        chosen: typing.Annotated[collections.abc.Sequence[bool], "FixedSize(4)"],
    ) -> tuple[
        float,
        bool,
        typing.Annotated[list[numpy.typing.NDArray[numpy.float64]], "FixedSize(4)"] | None,
    ]: ...
    def posteriors(
        self, X: typing.Any, lengths: typing.Any, out: typing.Any
    ) -> tuple[float, numpy.typing.NDArray[numpy.float64]]: ...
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

class FeatureExtractor:
    def __init__(self, file: bytes) -> None: ...
    def extract(
        self, image: typing.Any, landmarks: typing.Any, mask: typing.Any, out: typing.Any
    ) -> numpy.typing.NDArray[numpy.float32] | None: ...
    def frontal_face(self, normalized: bool) -> numpy.typing.NDArray[numpy.float32]: ...
    def hidden_shares(self) -> list[float]: ...
    def reset(self) -> None: ...

class Model:
    def __init__(self, file: bytes) -> None: ...

class Pipeline:
    def __init__(
        self,
        model: Model,
        look_ahead: bool,
        camera_matrix: typing.Any,
        neutral_levels: typing.Any,
        one_person: bool,
        layout: typing.Any,
    ) -> None: ...
    def last_face(self) -> numpy.typing.NDArray[numpy.float32] | None: ...
    def last_features(self) -> tuple[numpy.typing.NDArray[numpy.float32], int] | None: ...
    def push(
        self,
        image: typing.Any,
        landmarks: typing.Any,
        timestamp: typing.SupportsFloat | typing.SupportsIndex,
        confidence: typing.SupportsFloat | typing.SupportsIndex,
        mask: typing.Any,
    ) -> None: ...
    def push_margins(
        self, margins: typing.Any, timestamps: typing.Any, new_person: bool
    ) -> None: ...
    def take(self, finish: bool) -> tuple[numpy.typing.NDArray[numpy.float64], list[float]]: ...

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
def all_samples_finite(X: typing.Any) -> bool: ...
def copy_nearest(
    image: numpy.ndarray, map: PositionMap, border: str, fill: numpy.ndarray
) -> tuple[numpy.ndarray, bool]: ...
def copy_samples(X: typing.Any, indices: typing.Any) -> numpy.ndarray: ...
def couple_probabilities(
    margins: typing.Any,
    classes: typing.SupportsInt | typing.SupportsIndex,
    slopes: typing.Any,
    offsets: typing.Any,
) -> numpy.typing.NDArray[numpy.float64]: ...
def elect_classes(
    margins: typing.Any, classes: typing.SupportsInt | typing.SupportsIndex
) -> numpy.typing.NDArray[numpy.int64]: ...
def feature_moments(
    X: typing.Any,
) -> tuple[numpy.typing.NDArray[numpy.float64], numpy.typing.NDArray[numpy.float64]]: ...
def fit_head(
    head: Head,
    views: typing.Any,
    camera_matrix: typing.Any,
    basis: str,
    scale: typing.SupportsFloat | typing.SupportsIndex,
    out: typing.Any,
) -> numpy.typing.NDArray[numpy.float64]: ...
def fit_pairs(
    kernel: KernelFunction,
    X: typing.Any,
    classes: typing.SupportsInt | typing.SupportsIndex,
    labels: typing.Any,
    costs: typing.Any,
    settings: SvmSolverSettings,
    fold_seed: typing.SupportsInt | typing.SupportsIndex | None,
) -> tuple[
    numpy.typing.NDArray[numpy.int32],
    numpy.typing.NDArray[numpy.int32],
    numpy.typing.NDArray[numpy.float64],
    numpy.typing.NDArray[numpy.float64],
    numpy.typing.NDArray[numpy.float64],
    numpy.typing.NDArray[numpy.float64],
    bool,
    numpy.typing.NDArray[numpy.int32],
]: ...
def fit_sigmoid(
    positive: typing.Any, negative: typing.Any
) -> typing.Annotated[list[float], "FixedSize(2)"]: ...
def gabor_response(
    image: typing.Any,
    border: str,
    fill: typing.SupportsFloat | typing.SupportsIndex,
    radians_per_pixel: typing.SupportsFloat | typing.SupportsIndex,
    angle: typing.SupportsFloat | typing.SupportsIndex,
    phase: typing.SupportsFloat | typing.SupportsIndex,
    gain: typing.SupportsFloat | typing.SupportsIndex,
    variance_along: typing.SupportsFloat | typing.SupportsIndex,
    variance_across: typing.SupportsFloat | typing.SupportsIndex,
    row_radius: typing.SupportsInt | typing.SupportsIndex,
    column_radius: typing.SupportsInt | typing.SupportsIndex,
    method: str = "auto",
) -> tuple[numpy.ndarray, numpy.ndarray, bool]: ...
def instruction_set() -> str: ...
def interpolate(
    image: numpy.ndarray,
    map: PositionMap,
    interpolant: str,
    border: str,
    fill: typing.SupportsFloat | typing.SupportsIndex,
    gain: typing.SupportsFloat | typing.SupportsIndex,
    margin: typing.SupportsFloat | typing.SupportsIndex,
    limits: tuple[
        typing.SupportsFloat | typing.SupportsIndex, typing.SupportsFloat | typing.SupportsIndex
    ],
    single: bool,
) -> tuple[numpy.ndarray, tuple[float, float], bool]: ...
def k_means(
    points: typing.Any,
    clusters: typing.SupportsInt | typing.SupportsIndex,
    draws: typing.Any,
    single: bool = False,
) -> tuple[
    numpy.typing.NDArray[numpy.int32],
    numpy.typing.NDArray[numpy.float64],
    numpy.typing.NDArray[numpy.int32],
]: ...
def kernel_matrix(kernel: KernelFunction, X: typing.Any) -> numpy.typing.NDArray[numpy.float64]: ...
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
def pair_margins(
    kernel: KernelFunction,
    X: typing.Any,
    vectors: typing.Any,
    support: typing.Any,
    counts: typing.Any,
    coefficients: typing.Any,
    intercepts: typing.Any,
) -> numpy.typing.NDArray[numpy.float64]: ...
def pose_angles(matrix: typing.Any) -> tuple[float, float, float]: ...
def rbf_check(y: typing.Any, d: typing.Any, smoothing: typing.Any) -> None: ...
def rbf_evaluate(
    x: typing.Any,
    y: typing.Any,
    kernel: str,
    epsilon: typing.SupportsFloat | typing.SupportsIndex,
    powers: typing.Any,
    shift: typing.Any,
    scale: typing.Any,
    coefficients: typing.Any,
) -> numpy.typing.NDArray[numpy.float64]: ...
def rbf_evaluate_locally(
    x: typing.Any,
    neighbours: typing.Any,
    y: typing.Any,
    d: typing.Any,
    smoothing: typing.Any,
    kernel: str,
    epsilon: typing.SupportsFloat | typing.SupportsIndex,
    powers: typing.Any,
) -> tuple[numpy.typing.NDArray[numpy.float64], tuple[float, bool]]: ...
def rbf_fit(
    y: typing.Any,
    d: typing.Any,
    smoothing: typing.Any,
    kernel: str,
    epsilon: typing.SupportsFloat | typing.SupportsIndex,
    powers: typing.Any,
) -> tuple[
    numpy.typing.NDArray[numpy.float64],
    numpy.typing.NDArray[numpy.float64],
    numpy.typing.NDArray[numpy.float64],
    tuple[float, bool],
]: ...
def read_arrays(encoded_path: bytes) -> dict[str, numpy.ndarray | str]: ...
def remap(
    image: typing.Any,
    xs: typing.Any,
    ys: typing.Any,
    shrink: typing.SupportsFloat | typing.SupportsIndex,
    out: typing.Any,
) -> numpy.typing.NDArray[numpy.float32]: ...
def score_classes(
    margins: typing.Any, classes: typing.SupportsInt | typing.SupportsIndex
) -> numpy.typing.NDArray[numpy.float64]: ...
def serialize_arrays(mapping: dict[str, typing.Any]) -> bytes: ...
def set_instruction_set(name: str) -> None: ...
def set_num_threads(count: typing.SupportsInt | typing.SupportsIndex) -> None: ...
def solve_svms(
    kernel: KernelFunction,
    X: typing.Any,
    problems: collections.abc.Sequence[
        tuple[
            typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
            typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
            typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        ]
    ],
    settings: SvmSolverSettings,
) -> list[
    tuple[
        numpy.typing.NDArray[numpy.float64], float, int, bool, numpy.typing.NDArray[numpy.float64]
    ]
]: ...
def spline_prefilter(
    values: typing.Any, degree: typing.SupportsInt | typing.SupportsIndex, border: str
) -> None: ...
def spread_non_finite(
    image: typing.Any,
    border: str,
    fill: typing.SupportsFloat | typing.SupportsIndex,
    weights: typing.Any,
    out: numpy.ndarray,
) -> None: ...
def supported_instruction_sets() -> list[str]: ...
def train_jets(
    pictures: typing.Any, marks: typing.Any, wavelengths: typing.Any
) -> dict[str, numpy.ndarray | str]: ...
def train_snow(
    pictures: typing.Any, marks: typing.Any, seed: typing.SupportsInt | typing.SupportsIndex
) -> dict[str, numpy.ndarray | str]: ...
def value_range(values: numpy.ndarray) -> tuple[float, float]: ...

DETECTOR_EYE_DISTANCE: float = 32.0
FEW_SVM_SAMPLES: int = 4
VERSION: str = "0.1.0"
