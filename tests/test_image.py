import numpy as np
import pytest
from scipy.ndimage import convolve1d, map_coordinates

import facsfast
from facsfast.video.picture import Picture, yuv_mix

LUMA = [0.299, 0.587, 0.114]

LAYOUTS = {
    "plain": lambda a: a,
    "rotated": np.rot90,
    "upside down": lambda a: a[::-1, ::-1],
    "every other": lambda a: a[::2, ::2],
    "sparse": lambda a: a[:, ::5],
    "fortran": np.asfortranarray,
    "last axis reversed": lambda a: a[..., ::-1],
    "first channel": lambda a: a[..., 0] if a.ndim == 3 else a[:1],
    "planar": lambda a: np.moveaxis(np.moveaxis(a, -1, 0).copy(), 0, -1),
    "broadcast": lambda a: np.broadcast_to(a[:, :1], a.shape),
}


def reference_remap(image, xs, ys, shrink):
    grey = (image[..., :3] @ LUMA if image.ndim == 3 else image).astype(float)
    taps = np.maximum(0, 1 - np.abs(np.arange(-int(shrink), int(shrink) + 1)) / shrink)
    for axis in (0, 1):
        grey = convolve1d(grey, taps / taps.sum(), axis, mode="nearest")
    return map_coordinates(grey, [ys, xs], order=1, mode="nearest")


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
def test_remap_matches_scipy_in_every_layout(instruction_set, layout, dtype):
    rng = np.random.default_rng(0)
    for shape in [(1, 1), (17, 23), (31, 65, 3), (16, 33, 4), (3, 2100)]:
        image = LAYOUTS[layout](rng.uniform(0, 255, shape).astype(dtype))
        for count, shrink in [(1, 1), (15, 1.7), (33, 2.9), (200, 1)]:
            ys, xs = (rng.uniform(-3, size + 3, count).astype("f4") for size in image.shape[:2])
            expected = reference_remap(image, xs, ys, shrink)
            np.testing.assert_allclose(facsfast.remap(image, xs, ys, shrink), expected, atol=0.08)


@pytest.mark.parametrize("shrink", [3.0, 4.6, 11.0, 40.0])
@pytest.mark.parametrize("layout", ["plain", "rotated", "upside down"])
def test_shrinking_keeps_a_ramp_and_drops_fine_stripes(instruction_set, shrink, layout):
    y, x = np.mgrid[:400, :2500]
    ramp = LAYOUTS[layout](0.05 * x + 0.1 * y)
    stripes = LAYOUTS[layout](100 * np.sin(2.2 * x))
    ys, xs = np.meshgrid(*(np.arange(100, size - 100, shrink) for size in ramp.shape))
    expected = map_coordinates(ramp, [ys, xs], order=1)
    np.testing.assert_allclose(facsfast.remap(ramp, xs, ys, shrink), expected, atol=0.01)
    assert np.abs(facsfast.remap(stripes, xs, ys, shrink)).max() < 4
    assert np.abs(facsfast.remap(stripes, xs, ys)).max() > 30


@pytest.mark.parametrize("shrink", [2.5, 4.0, 5.3, 8.0, 15.7, 16.2, 41.0, 128.5, 130.0])
@pytest.mark.parametrize("shape", [(300, 301), (140, 277, 3)])
def test_any_shrinking_of_bytes_is_a_triangle_filter(instruction_set, shrink, shape):
    image = np.random.default_rng(1).integers(0, 256, shape, np.uint8)
    image[:, -150:] = 255  # the largest sums
    spacing = int(shrink / 2 + 0.5)  # the positions that are filtered, and not interpolated
    ys, xs = np.mgrid[: shape[0] : spacing, : shape[1] : spacing].astype("f4")
    expected = reference_remap(image, xs, ys, shrink)
    np.testing.assert_allclose(facsfast.remap(image, xs, ys, shrink), expected, atol=0.01)


def test_remap_reads_no_pixel_outside_its_view():
    pixels = np.full((8, 8, 4), np.nan, np.float32)
    pixels[..., :3] = 7
    for view in (pixels, pixels[..., 2::-1], pixels[..., 1]):
        np.testing.assert_allclose(facsfast.remap(view, [2.5, 7], [0, 3.5], 2), 7, rtol=1e-5)


@pytest.mark.parametrize(
    ("image", "xs", "message"),
    [
        (np.zeros((0, 4)), [0], "image is empty"),
        (np.zeros((4, 4, 2)), [0], "image must have shape"),
        (np.zeros(4), [0], "image must have shape"),
        (np.full((4, 4), np.nan), [0], "image contains NaN"),
        (np.zeros((4, 4)), [np.inf], "xs contains NaN or infinity"),
        (np.zeros((4, 4)), [0, 1], "ys must have shape"),
        (np.zeros((1, 40000), np.uint8), [0], "32,768"),
    ],
)
def test_remap_names_bad_input(image, xs, message):
    with pytest.raises(ValueError, match=message):
        facsfast.remap(image, xs, [0])


def test_out_is_filled_or_refused():
    image, out = np.ones((2, 2), np.float32), np.zeros(3, np.float32)
    assert facsfast.remap(image, [0] * 3, [0] * 3, out=out) is out
    assert out.tolist() == [1, 1, 1]
    with pytest.raises(TypeError, match="float32"):
        facsfast.remap(image, [0] * 3, [0] * 3, out=np.zeros(3))
    with pytest.raises(ValueError, match="share memory"):
        facsfast.remap(image[::-1], [0] * 2, [0] * 2, out=image[0])


def reference_normalize(image, neutral, softness):
    image, neutral = ((a - a.min()) / np.ptp(a) for a in (image, neutral))
    spread = neutral.std() * np.sqrt(3) / np.pi * softness
    return 255 / (1 + np.exp(-(image - neutral.mean()) / spread))


@pytest.mark.parametrize("shape", [(1, 2), (3, 5), (4, 4), (1, 17), (132, 192)])
@pytest.mark.parametrize("softness", [1, 3.3])
def test_normalize_matches_its_formula(instruction_set, shape, softness):
    image, neutral = np.random.default_rng(1).uniform(1000, 1100, (2, *shape)).astype("f4")
    expected = reference_normalize(image.astype(float), neutral.astype(float), softness)
    resting = reference_normalize(neutral.astype(float), neutral.astype(float), softness)
    np.testing.assert_allclose(facsfast.normalize(image, neutral, softness), expected, atol=2e-3)
    np.testing.assert_allclose(facsfast.normalize(neutral, None, softness), resting, atol=2e-3)
    difference = facsfast.difference_image(image, neutral, softness)
    np.testing.assert_allclose(difference, expected - resting, atol=4e-3)


def test_a_flat_image_normalises_to_mid_grey():
    assert (facsfast.normalize(np.full((5, 7), 9, np.uint8)) == 127.5).all()


@pytest.mark.parametrize("chroma", [(1, 1), (1, 2), (2, 2)])
def test_a_colour_crop_of_yuv_planes_matches_the_rgb_picture(instruction_set, chroma):
    def colours(x, y):
        return np.stack([0.2 + x / 200, 0.8 - y / 200, 0.1 + (x + y) / 400], axis=-1)

    def plane(index, down, across):
        y, x = np.mgrid[: 100 // down, : 120 // across] + 0.5
        rgb = colours(x * across - 0.5, y * down - 0.5)
        return ((rgb - mix[:, 3]) @ np.linalg.inv(mix[:, :3]).T)[..., index]

    mix = yuv_mix(0.299, 0.114, full_range=False)
    np.testing.assert_allclose(mix @ [81.481, 90.203, 240, 1], [1, 0, 0], atol=1e-3)
    planes = (plane(0, 1, 1), plane(1, *chroma), plane(2, *chroma))
    affine = np.array([[1.2, -0.5, 40], [0.5, 1.2, 20]])
    y, x = np.mgrid[:32, :32]
    expected = colours(*np.tensordot(affine, [x, y, np.ones_like(x)], 1))
    crop = Picture(planes[0], planes, mix).crop(affine, 32)
    np.testing.assert_allclose(crop, expected, atol=0.006)
    np.testing.assert_allclose((crop - expected).mean(axis=(0, 1)), 0, atol=1e-4)
