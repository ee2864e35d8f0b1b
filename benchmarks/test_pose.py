"""A particle step against the report's filter in vectorised NumPy."""

import itertools

import numpy as np
import pytest
from machine import Work
from scipy.spatial.transform import Rotation

import facsfast

FOCAL, CENTRE = 600.0, np.array([320.0, 240.0])
CAMERA = np.array([[FOCAL, 0, CENTRE[0]], [0, FOCAL, CENTRE[1]], [0, 0, 1]])
START = np.array([0.0, 0.0, 500.0])
FRAMES = 240


def filmed_head(count):
    """Points in mm, their noisy pixels through one cycle of turning, and the true rotations."""
    rng = np.random.default_rng(count)
    points = rng.uniform(-1, 1, (count, 3)) * [70, 80, 50]
    phase = np.sin(np.linspace(0, 2 * np.pi, FRAMES, endpoint=False))[:, None]
    turns = Rotation.from_rotvec(phase * [0.1, 0.3, 0.05]).as_matrix()
    posed = points @ turns.mT + (START + phase * [20, 5, 10])[:, None]
    pixels = FOCAL * posed[..., :2] / posed[..., 2:] + CENTRE
    return points, pixels + rng.normal(0, 0.3, pixels.shape), turns


class NumPyFilter:
    """Diffuse, project, weigh and resample, in float32 with the particles along the last axis."""

    def __init__(self, points, count):
        self.rng = np.random.Generator(np.random.SFC64(0))
        self.points = np.float32(points)
        self.state = np.tile(np.float32([1, 0, 0, 0, *START])[:, None], count)
        self.spread = np.float32([0.004] * 3 + [0.6] * 3)[:, None]
        self.steps = np.arange(count) / count

    def step(self, pixels):
        state = self.state
        state[1:] += self.spread * self.rng.standard_normal(state[1:].shape, np.float32)
        state[:4] /= np.sqrt((state[:4] ** 2).sum(0))
        posed = self.points @ self.matrices(*state[:4]) + state[4:, None]
        misses = posed[:2] / posed[2] - np.float32((pixels - CENTRE).T / FOCAL)[..., None]
        cost = np.einsum("apn,apn->n", misses, misses) * (FOCAL**2 / 2)
        weights = np.exp(np.maximum(cost.min() - cost, -50))
        weights /= weights.sum()
        mean = state @ weights
        positions = self.steps + self.rng.random() / len(weights)
        self.state = state.take(np.searchsorted(weights.cumsum(), positions), axis=1, mode="clip")
        return self.matrices(*(mean[:4] / np.linalg.norm(mean[:4])))

    @staticmethod
    def matrices(w, x, y, z):
        xx, yy, zz, xy, xz, yz = x * x, y * y, z * z, x * y, x * z, y * z
        wx, wy, wz = w * x, w * y, w * z
        return 2 * np.array(
            [
                [0.5 - yy - zz, xy - wz, xz + wy],
                [xy + wz, 0.5 - xx - zz, yz - wx],
                [xz - wy, yz + wx, 0.5 - xx - yy],
            ]
        )


def degrees_from(truth, rotations):
    return np.degrees(Rotation.from_matrix(truth.mT @ np.array(rotations)).magnitude()).mean()


@pytest.mark.parametrize(
    ("particles", "count", "floor"),
    [
        (100, 8, 20),
        (10_000, 8, 30),
        (7, 8, None),
        (1_009, 68, None),
        (300, 468, None),
        (200_003, 8, None),
    ],
)
def test_step(race, particles, count, floor):
    points, pixels, truth = filmed_head(count)
    tracker = facsfast.ParticleFilter(points, CAMERA, particles)
    peer = NumPyFilter(points, particles)
    own_frames, peer_frames = itertools.cycle(pixels), itertools.cycle(pixels)

    # Both are random, so they are compared with the truth over a stretch of frames.
    own_error = degrees_from(
        truth[:30], [tracker.step(next(own_frames)).rotation for _ in range(30)]
    )
    peer_error = degrees_from(truth[:30], [peer.step(next(peer_frames)) for _ in range(30)])
    assert own_error < 0.5
    assert peer_error < 3

    race(
        f"Particle step, {particles:,} particles, {count} points",
        lambda: tracker.step(next(own_frames)),
        {"NumPy": lambda: peer.step(next(peer_frames))},
        lambda pose, rotation: np.testing.assert_allclose(pose.rotation, rotation, atol=0.1),
        floor=floor,
        large=particles > 100_000,
        # For each particle: 3 pairs of normal values, 5 triangular products, and each point.
        work=Work(float32=particles * (3 * 45 + 5 * 21 + 110 + 19 * count)),
    )


def test_growth(growth):
    points, pixels, _ = filmed_head(8)

    def make(factor):
        def track():
            tracker = facsfast.ParticleFilter(points, CAMERA, 50_000 * factor)
            return [tracker.step(frame) for frame in pixels[:10]]

        return track

    growth("Particle filter, 50,000 particles", make, time=10, memory=10)
