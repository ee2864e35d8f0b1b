"""The expression synthesiser, and augmentation with it."""

import csv

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import center_of_mass
from skimage.data import astronaut

import facsfast
from facsfast.cli import main
from facsfast.synthesis.acting import ACTIONS, random_expression, strengths_in
from facsfast.synthesis.expression import Expression


@pytest.fixture(scope="module")
def photograph(data):
    return np.asarray(Image.open(data / "open/london/images/002_03.jpg"))


@pytest.fixture(scope="module")
def resting(photograph):
    return facsfast.Synthesiser(photograph)


@pytest.mark.parametrize(
    ("codes", "landmark", "direction"),
    [
        ({"AU01": 5}, 107, (0, -1)),
        ({"AU02L": 5}, 334, (0, -1)),
        ({"AU04": 5}, 107, (0.7, 0.7)),
        ({"AU06": 5}, 118, (0, -1)),
        ({"AU09": 5}, 49, (0, -1)),
        ({"AU12R": 5}, 57, (-0.7, -0.7)),
        ({"AU15": 5}, 57, (0, 1)),
        ({"AU17": 5}, 200, (0, -1)),
        ({"AU18": 5}, 57, (1, 0)),
        ({"AU20": 5}, 61, (-0.95, 0.3)),
        ({"AU24": 5}, 0, (0, 1)),
        ({"AU25": 5}, 17, (0, 1)),
        ({"AU26": 5}, 199, (0, 1)),
    ],
)
def test_an_action_moves_a_dot_on_the_skin(photograph, codes, landmark, direction):
    x, y = facsfast.analyze_image(photograph)[0].landmarks[landmark].astype(int)
    marked = photograph.copy()
    marked[y - 3 : y + 4, x - 3 : x + 4] = 0, 255, 0
    face = facsfast.Synthesiser(marked)
    greens = [(face.render(each) @ [-1, 1, 0] - 30).clip(0) for each in ({}, codes)]
    move = np.subtract(*map(center_of_mass, greens[::-1]))[::-1]
    assert move @ direction > max(2, 0.8 * np.hypot(*move))


def test_parted_lips_show_teeth_and_a_dropped_jaw_the_dark_behind_them(resting):
    x, y = facsfast.analyze_image(resting.render({}))[0].landmarks[13].astype(int)
    columns = [
        resting.render(codes)[y - 4 : y + 16, x + 4].astype(int)
        for codes in ({}, {"AU10": 4, "AU25": 4}, {"AU25": 3, "AU26": 5})
    ]
    white = [(column @ [-1, 1, 0] > -22) & (column[:, 1] > 100) for column in columns]
    dark = [column[:, 0] < 70 for column in columns]
    assert (white[0].sum(), dark[0].sum()) == pytest.approx((0, 0), abs=1)
    assert white[1].sum() >= 5
    assert dark[2].sum() >= 5


def test_a_wink_changes_the_subjects_own_side_alone(resting):
    changed = (resting.render({"AU45L": 5}) != resting.render({})).any(axis=(0, 2))
    assert changed[165:].any()
    assert not changed[:165].any()


def test_labels_follow_what_was_rendered():
    expression = Expression({"AU02": 0.9, "AU45": 0.7}, lean={"AU02": 1})
    expected = {"AU01": [0, np.nan], "AU02": [0, 0.9], "AU43": [np.nan] * 2, "AU45": [0.7] * 2}
    for name, sides in zip(ACTIONS, strengths_in(expression), strict=True):
        np.testing.assert_allclose(sides, expected.get(name, 0), rtol=1e-6)
    spoken = strengths_in(Expression({"AU18": 0.4, "AU25": 0.5}, speaking=True))
    assert np.compress(spoken.any(axis=1), ACTIONS).tolist() == ["AU25"]


def test_every_unit_is_acted_and_opposites_never_meet():
    rng = np.random.default_rng(0)
    strengths = np.array([strengths_in(random_expression(rng)) for _ in range(1500)])
    acted = dict(zip(ACTIONS, (strengths > 0).any(axis=2).T, strict=True))
    assert min(each.sum() for each in acted.values()) > 30
    for first, second in (("AU12", "AU18"), ("AU24", "AU25"), ("AU05", "AU45")):
        assert not (acted[first] & acted[second]).any()


@pytest.mark.parametrize(
    ("codes", "options", "message"),
    [
        ({"AU03": 1}, {}, "not one of"),
        ({"AU04L": 1}, {}, "may end in L or R"),
        ({"AU04": 6}, {}, "from 0 to 5"),
        ({"AU04": np.nan}, {}, "from 0 to 5"),
        ({}, {"yaw": 20}, "radians"),
    ],
)
def test_a_bad_request_is_named(codes, options, message):
    with pytest.raises(ValueError, match=message):
        facsfast.Synthesiser(astronaut()).render(codes, **options)


def test_augment_repeats_itself_and_loses_nothing(tmp_path):
    portrait, wall = tmp_path / "=1+1.png", tmp_path / "wall.png"
    Image.fromarray(astronaut()).save(portrait)
    Image.new("RGB", (99, 99)).save(wall)
    first, second = (facsfast.augment(portrait, tmp_path / name, count=3) for name in "ab")
    for file in first.parent.iterdir():
        assert file.read_bytes() == (second.parent / file.name).read_bytes()
    assert [row["subject"] for row in csv.DictReader(first.read_text().splitlines())] == [
        "'=1+1"
    ] * 3
    with pytest.raises(ValueError, match="not empty"):
        facsfast.augment(portrait, first.parent)
    with pytest.raises(ValueError, match=r"wall\.png: it shows no face"):
        facsfast.augment([portrait, wall], tmp_path / "c")
    assert not (tmp_path / "c").exists()


@pytest.mark.whole_program
@pytest.mark.filterwarnings("ignore::facsfast.ManifestWarning")
def test_a_model_trained_on_augmented_pictures_finds_a_real_smile(data, tmp_path):
    london = sorted((data / "open/london/images").glob("*.jpg"))
    assert main(["augment", *map(str, london[2:14:2]), "-o", str(tmp_path), "--count", "40"]) == 0
    model = facsfast.train(tmp_path / "manifest.csv", cache=False)
    (face,) = facsfast.analyze_image(Image.open(london[1]), london[0], model=model)
    assert face.present["AU12"]
    assert not face.present["AU04"]
