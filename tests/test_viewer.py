"""The page, in headless Chromium, with no network."""

import io
import shutil

import numpy as np
import pandas
import pytest
from coded_sets import as_subject
from conftest import go_without
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from videos import write_video

import facsfast
from facsfast.cli import main
from facsfast.corpus import measuring
from facsfast.corpus.manifest import read_manifest

pytestmark = pytest.mark.whole_program

NAME = "=1+1 <img src=x onerror=alert(1)> & é #1?,%41"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    if not program:
        go_without("needs Debian's chromium-headless-shell")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    context = browser.new_context(offline=True, viewport={"width": 1280, "height": 800})
    faults = []

    def open_page(path):
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("request", lambda each: each.url.startswith("file:") or faults.append(each))
        page.goto(path.as_uri())
        page.wait_for_function("() => player.film.readyState > 1 || player.film.error")
        return page

    yield open_page
    context.close()
    assert not faults


@pytest.fixture(scope="module")
def study(demo_frames, tmp_path_factory):
    """Two people, in a format that no browser plays, at an uneven rate, with a bar that counts."""
    folder = tmp_path_factory.mktemp("study") / "</script>"
    folder.mkdir(parents=True)
    frames = np.zeros((100, 320, 640, 3), np.uint8)
    for index, frame in enumerate(frames):
        frame[:, :320], frame[:300, 330:626] = (
            demo_frames[index],
            as_subject(demo_frames[140 + index], 1),
        )
        frame[304:, 330 : 330 + 3 * index] = 255
    stamps = 40 * np.arange(100) + np.random.default_rng(0).integers(0, 20, 100)
    clip = write_video(folder / f"{NAME}.mkv", frames, stamps, codec="ffv1", beep_at=1)
    facsfast.analyze_files(clip, folder, exports="crops", span=(0.1, np.inf), max_faces=2)
    assert main(["view", str(folder / f"{NAME}.csv")]) == 0
    return lambda ending: folder / f"{NAME}.{ending}"


def pixels(page, name):
    encoded = page.locator(name).screenshot()
    return Image.open(io.BytesIO(encoded)).convert("L")


def assert_shows(page, frame):
    """By the readout, and by the length of the bar in the picture."""
    expect(page.locator("#position")).to_contain_text(f"frame {frame} ·")
    image = pixels(page, "#picture")
    height = image.width / 2
    row = np.asarray(image)[round((image.height - height) / 2 + height * 314 / 320)]
    bar = row[round(image.width * 330 / 640) :].sum() / 255 * 640 / image.width / 3
    assert bar == pytest.approx(frame - 1, abs=0.5)


def saved(page, folder):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(path := folder / "corrections.csv")
    return path


def test_keys_step_by_frame_with_all_in_step(visit, study):
    page = visit(study("view.html"))
    assert page.title() == page.inner_text("h1") == NAME
    for keys, frame in (
        ([], 4),
        (["ArrowLeft", "ArrowRight"], 5),
        (["Shift+ArrowRight"] * 2 + ["ArrowLeft"], 24),
        (["End"], 100),
        (["ArrowLeft"] * 7, 93),
    ):
        for key in keys:
            page.keyboard.press(key)
        assert_shows(page, frame)
    page.keyboard.press("Space")
    expect(page.locator("#position")).to_contain_text("frame 100 ·")
    assert_shows(page, 100)


def test_an_event_leads_to_its_apex_in_the_list_and_on_the_timeline(visit, study):
    page, events = visit(study("view.html")), pandas.read_csv(study("events.csv"))
    table = pandas.read_csv(study("csv")).set_index(["face_id", "frame"])
    for face_id in (1, 0):
        page.select_option("#face", str(face_id))
        own = events[events["face_id"] == face_id]
        expect(page.locator("#tally")).to_have_text(f"0 of {len(own)} checked")
        blink, brow = (own[own["au"] == unit].iloc[0] for unit in ("AU45", "AU02"))
        page.locator(".event", has_text="AU45").first.click()
        assert_shows(page, blink.apex_frame)
        row = table.loc[face_id, blink.apex_frame]
        expect(page.locator("#angles")).to_contain_text(f"yaw {round(np.degrees(row.pose_Ry))}°")
        expect(page.locator("#present")).to_contain_text("AU45")
        shown = pixels(page, "#frontal")
        margin = (shown.height - shown.width * 121 / 97) / 2
        shown = np.asarray(
            shown.resize((97, 121), box=(0, margin, shown.width, shown.height - margin)), float
        )
        errors = [
            np.abs(
                shown - np.asarray(Image.open(study("crops") / f"face{who}_{frame:06}.png"))
            ).mean()
            for who, frame in (
                (face_id, blink.apex_frame),
                (face_id, blink.apex_frame + 5),
                (1 - face_id, blink.apex_frame),
            )
        ]
        assert errors[0] < min(5, *errors[1:])

        box = page.locator("#lanes").bounding_box()
        first, last = table["timestamp"].agg(["min", "max"])
        x = 64 + (box["width"] - 64) * (brow.onset_s + 0.02 - first) / (last + 0.04 - first)
        point = box["x"] + x, box["y"] + 20 + 1.5 * (box["height"] - 20) / 20
        page.mouse.move(*point)
        page.mouse.wheel(0, -200)  # what is under the pointer stays there
        page.wait_for_function("() => timeline.end - timeline.start < 3")
        page.mouse.click(*point)
        assert_shows(page, brow.apex_frame)
        page.keyboard.press("0")


@pytest.mark.filterwarnings(
    "ignore:.*(no positives|no negatives|only subject):facsfast.ManifestWarning"
)
@pytest.mark.filterwarnings("error:these columns|.* rows are left out")
def test_corrections_are_kept_reopened_and_trained_on(visit, study, browser, tmp_path):
    page, events = visit(study("view.html")), pandas.read_csv(study("events.csv"))
    page.select_option("#face", "1")
    own = events[events["face_id"] == 1]
    blink, brow = (own[own["au"] == unit].iloc[0] for unit in ("AU45", "AU02"))
    page.locator(".event", has_text="AU02").first.click()
    page.keyboard.press("x")
    page.locator(".event", has_text="AU01").first.click()
    page.select_option("#unit", "AU04")
    page.locator(".event", has_text="AU45").first.click()
    for key in ["2", *["ArrowRight"] * 9, "]"]:
        page.keyboard.press(key)
    page.fill("#subject", '@anna, "B"')
    page.keyboard.press("Enter")
    path = saved(page, tmp_path)

    rows = pandas.read_csv(path)
    assert set(rows["subject"]) == {f"'{NAME}-{rows['fingerprint'][0]} face0", '\'@anna, "B"'}
    checked = rows[rows["status"].notna() & (rows["status"] != "unchecked")].set_index("event")
    assert sorted(checked["status"]) == ["added", "corrected", "rejected", "rejected"]
    assert checked.loc[f"AU02 at {brow.onset_frame}", "AU02"] == 0
    assert checked.loc[f"AU45 at {blink.onset_frame}", ["onset", "offset", "AU45"]].tolist() == [
        blink.onset_frame,
        blink.apex_frame + 9,
        2,
    ]
    assert (rows["status"] == "unchecked").sum() == len(events) - 3

    manifest = read_manifest(path)
    assert [source.face for source in manifest.sources] == [(0, 2, 0.1), (1, 2, 0.1)]
    assert {"AU04", "AU45"} <= set(facsfast.train(path).units)

    before, other_tab = path.read_bytes(), visit(study("view.html"))
    assert saved(other_tab, tmp_path).read_bytes() == before
    other_tab.locator(".event", has_text="AU45").first.click()
    other_tab.select_option("#unit", "AU43")
    page.select_option("#face", "0")
    expect(page.locator("#tally")).to_contain_text("2 of ")
    other_tab.keyboard.press("u")
    expect(page.locator("#tally")).to_contain_text("0 of ")
    page.evaluate("() => localStorage.clear()")
    page = visit(study("view.html"))
    assert saved(page, tmp_path).read_bytes() != before
    pandas.read_csv(io.BytesIO(before), dtype=str).to_csv(
        path, sep=";", index=False, encoding="utf-8-sig", lineterminator="\r\n"
    )
    page.set_input_files("#opened", path)
    expect(page.locator("#message")).to_have_text("Opened 4 checked events.")
    assert saved(page, tmp_path).read_bytes() == before
    page.set_input_files("#opened", path)  # once more, which adds nothing
    page.check("#only-checked")
    assert len(pandas.read_csv(saved(page, tmp_path))) == 4
    path.write_text(path.read_text().replace(rows["fingerprint"][0], "v12345678"))
    page.set_input_files("#opened", path)
    expect(page.locator("#message")).to_have_text("These corrections are not for this video.")
    page.set_input_files("#opened", study("events.csv"))
    expect(page.locator("#message")).to_have_text("This is not a file of corrections.")


def test_a_manifests_face_column_chooses_whom_to_measure(study, tmp_path):
    class Middles:
        points, dtype = 468, np.float32

        def start(self, one_person=False):
            return lambda _, points, time: None if points is None else (points.mean(axis=0), 0)

    rows = [
        {"file": study("mkv"), "subject": face, "face": face, "frame": 9, "AU01": 1}
        for face in ("0", "1 of 2 from 0.1 s")
    ]
    pandas.DataFrame(rows).to_csv(tmp_path / "a.csv", index=False)
    sides = []
    for source in read_manifest(tmp_path / "a.csv").sources:
        described = measuring._described(source, Middles(), measuring.threading.Event())
        sides.append([middle[0] > 320 for _, _, middle in described if middle is not None])
    assert sides == [[False] * 100, [True] * 97]


def test_a_page_with_no_face_or_no_film_says_so(visit, tmp_path):
    clip = write_video(tmp_path / "a.mp4", [np.zeros((30, 20, 3), np.uint8)] * 3)
    path = facsfast.view(clip, tmp_path / "a.html")
    expect(visit(path).locator("#message")).to_have_text("No face was found.")
    (tmp_path / "b").mkdir()
    page = visit(path.rename(tmp_path / "b/a.html"))
    expect(page.locator("#message")).to_have_text("Keep a.view.mp4 beside this page.")


def test_a_table_is_not_shown_with_other_codes_than_its_own(blink_clip, demo_frames, tmp_path):
    clip = shutil.copy(blink_clip, tmp_path / "a.mp4")
    (table,) = facsfast.analyze_files(clip, tmp_path, span=(0, 0.2)).tables.values()
    with pytest.raises(ValueError, match="has its own settings"):
        facsfast.view(table, max_faces=1)
    with pytest.raises(ValueError, match="name one video or table"):
        facsfast.view(shutil.copy(clip, tmp_path / "b.mp4").parent)
    with pytest.raises(ValueError, match="another model"):
        facsfast.view(table, model=facsfast.Model.shipped(8))
    page = facsfast.view(table)
    before = page.read_bytes()
    assert facsfast.view(clip, tmp_path, span=(0, 0.1)) != page
    facsfast.analyze_files(clip, tmp_path, span=(0, 0.3))
    assert page.read_bytes() != before
    first = facsfast.view(clip, tmp_path / "pages", span=(0, 0.1))
    write_video(clip, demo_frames[:2])
    assert facsfast.view(clip, tmp_path / "pages") != first
    with pytest.raises(ValueError, match="has changed since"):
        facsfast.view(table)
