"""compat.warp and compat.ThinPlateSplineTransform against scikit-image."""

import numpy as np
import pytest
from machine import Work
from scipy import ndimage
from skimage import transform

import facsfast
from facsfast import compat

CROP, VGA, HD, UHD = (132, 192), (480, 640), (1080, 1920), (2160, 3840)


def picture(shape, dtype="f8"):
    """No two neighbours differ by more than 1 / 4 of the range."""
    noise = np.random.default_rng(0).random(shape)
    smooth = ndimage.uniform_filter(noise, 4, axes=(0, 1))
    return (smooth * 255).astype(dtype) if dtype == "u1" else smooth.astype(dtype)


def landmarks(shape, count):
    """Points over the middle of a picture, and the same moved by about 1.5% of its width."""
    rng = np.random.default_rng(count)
    points = rng.uniform(0.1, 0.9, (count, 2)) * shape[1::-1]
    if count == 68:
        face = facsfast.Model.shipped().head.points[::6][:68, :2]
        points = (0.1 + 0.8 * (face - face.min(0)) / np.ptp(face, axis=0)) * shape[1::-1]
    return points, points + rng.normal(0, 0.015 * shape[1], points.shape)


def same_picture(atol):
    def agree(ours, theirs):
        assert ours.dtype == theirs.dtype
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=atol)

    return agree


def label(shape):
    return "x".join(map(str, (shape[1], shape[0], *shape[2:])))


@pytest.mark.parametrize(
    ("shape", "count", "floor"),
    [(CROP, 68, 40), ((23, 17), 5, None), ((251, 331), 468, None), (HD, 17, None)],
)
def test_spline_warp(race, shape, count, floor):
    image, points = picture(shape), landmarks(shape, count)
    ours = compat.ThinPlateSplineTransform.from_estimate(*points)
    theirs = transform.ThinPlateSplineTransform.from_estimate(*points)
    if floor:  # warping the pixels' own coordinates shows the positions
        ramps = np.indices(shape, np.float64).transpose(1, 2, 0)
        same_picture(0.05)(
            compat.warp(ramps, ours, mode="edge"), transform.warp(ramps, theirs, mode="edge")
        )
    else:  # with many points, upstream's float32 fit is itself further off than that
        theirs._spline_mappings = ours._spline_mappings
    race(
        f"compat.warp by a {count}-point spline, {label(shape)}",
        lambda: compat.warp(image, ours),
        {"scikit-image": lambda: transform.warp(image, theirs)},
        same_picture(0.05),
        floor=floor,
        large=shape == HD,
        # 64 nodes a tile and 3 tiles a centre, at 21 operations a term; 45 for each pixel.
        work=Work(float64=21 * count * 2 * np.sqrt(192 * image.size) + 45 * image.size),
    )


@pytest.mark.parametrize(("count", "queries"), [(3, 1), (68, 68), (68, 25_344), (1_009, 2_003)])
def test_spline_transform(race, count, queries):
    points = landmarks(VGA, count)
    places = np.random.default_rng(1).uniform(0, 480, (queries, 2))
    race(
        f"compat.ThinPlateSplineTransform, {count:,} points to {queries:,}",
        lambda: compat.ThinPlateSplineTransform.from_estimate(*points)(places),
        {"scikit-image": lambda: transform.ThinPlateSplineTransform.from_estimate(*points)(places)},
        lambda ours, theirs: np.testing.assert_array_less(np.median(abs(ours - theirs)), 0.5),
    )


def turn(shape):
    return transform.AffineTransform(scale=1.05, rotation=0.2, translation=(shape[1] / 10, -5))


@pytest.mark.parametrize(
    ("shape", "dtype", "order", "mode"),
    [
        ((23, 17), "f8", 1, "constant"),
        ((23, 17), "u1", 0, "constant"),
        ((23, 17), "f4", 5, "edge"),
        (CROP, "f4", 1, "constant"),
        ((479, 641), "f8", 1, "reflect"),
        ((479, 641), "f4", 3, "constant"),
        ((479, 641), "u1", 0, "wrap"),
        ((479, 641, 3), "u1", 1, "constant"),
        ((479, 641, 3), "u1", 0, "constant"),
        ((479, 641, 4), "f4", 3, "edge"),
        ((479, 641), "f8", 4, "symmetric"),
        (UHD, "f4", 1, "constant"),
        ((*UHD, 3), "u1", 1, "constant"),
    ],
)
def test_affine_warp(race, shape, dtype, order, mode):
    image, form = picture(shape, dtype), turn(shape)
    race(
        f"compat.warp, affine, {label(shape)} {image.dtype}, order {order}, {mode}",
        lambda: compat.warp(image, form, order=order, mode=mode),
        {"scikit-image": lambda: transform.warp(image, form, order=order, mode=mode)},
        same_picture(1e-3 if dtype == "f4" else 1e-9),
        large=shape[:2] == UHD,
    )


@pytest.mark.parametrize(("dtype", "order"), [("f8", 1), ("f8", 3), ("u1", 3), ("f8", 5)])
def test_small_crop_of_a_large_image(race, dtype, order):
    image, form = picture(HD, dtype), turn(HD)
    race(
        f"compat.warp, 96x96 out of {label(HD)} {image.dtype}, order {order}",
        lambda: compat.warp(image, form, output_shape=(96, 96), order=order),
        {"scikit-image": lambda: transform.warp(image, form, output_shape=(96, 96), order=order)},
        same_picture(1e-9),
    )


def ripple(xy):
    return xy + 0.001 * xy[:, ::-1]


MAPS = {
    "a mesh": lambda shape: transform.PiecewiseAffineTransform.from_estimate(*landmarks(shape, 68)),
    "a polynomial": lambda shape: transform.PolynomialTransform.from_estimate(*landmarks(shape, 30)),
    "a function": lambda shape: ripple,
    "listed coordinates": lambda shape: transform.warp_coords(turn(shape), shape),
}


@pytest.mark.parametrize("shape", [(23, 17), VGA, (241, 317, 3)])
@pytest.mark.parametrize("order", [1, 3])
@pytest.mark.parametrize("kind", MAPS)
def test_other_maps(race, kind, order, shape):
    image, form = picture(shape), MAPS[kind](shape)
    race(
        f"compat.warp by {kind}, {label(shape)}, order {order}",
        lambda: compat.warp(image, form, order=order),
        {"scikit-image": lambda: transform.warp(image, form, order=order)},
        same_picture(1e-9),
    )


def test_growth(growth):
    def make(factor):
        shape = (500, 800) if factor == 1 else (1600, 2500)
        image = picture(shape)
        form = compat.ThinPlateSplineTransform.from_estimate(*landmarks(shape, 68))
        return lambda: compat.warp(image, form)

    growth("compat.warp by a spline, 800x500", make, time=10, memory=10)
