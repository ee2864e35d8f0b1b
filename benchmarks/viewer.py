"""The viewer on an hour of video, in headless Chromium."""

import shutil
import statistics
import tempfile
import time
from pathlib import Path

from command import lengthened, run
from playwright.sync_api import Page, sync_playwright
from report import Report

_PAINTED = "() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def milliseconds(page: Page, *keys: str) -> float:
    """The median, from a key to the picture that answers it."""
    times = []
    for key in keys * 5:
        start = time.perf_counter()
        page.keyboard.press(key)
        page.wait_for_function("() => player.shown === player.wanted")
        page.evaluate(_PAINTED)
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


if __name__ == "__main__":
    report = Report()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as driver:
        folder = Path(scratch)
        seconds, peak = run(["view", lengthened(60, folder), "-o", folder])
        report.figure(f"making it, in {peak:.0f} MB: s", seconds)
        for path in folder.glob("*.view.*"):
            report.figure(f"{path.name}, MB", path.stat().st_size / 1e6)
        browser = driver.chromium.launch(executable_path=shutil.which("chromium-headless-shell"))
        viewer = browser.new_page(viewport={"width": 1920, "height": 1080})
        begun = time.perf_counter()
        viewer.goto((folder / "60.view.html").as_uri())
        viewer.wait_for_function("() => player.film.readyState > 1")
        events = viewer.inner_text("#tally").split()[2]
        report.figure(f"opening, with {events} events: s", time.perf_counter() - begun, most=2)
        for name, presses in (
            ("a jump to either end", ("End", "Home")),
            ("a step", ("ArrowRight", "ArrowRight", "ArrowLeft")),
            ("the next event, and rejecting it", ("ArrowDown", "x")),
            ("zooming at the whole hour", ("+", "0")),
        ):
            report.figure(f"{name}, ms", milliseconds(viewer, *presses), most=200)
        begun = time.perf_counter()
        with viewer.expect_download():
            viewer.click("#save")
        report.figure("saving, s", time.perf_counter() - begun, most=2)
    report.finish()
