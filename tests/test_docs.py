"""Every example in the README and the manual, run with the files and names that it assumes."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from coded_sets import as_subject, write_rows, write_stills
from matplotlib import pyplot
from PIL import Image
from videos import write_video

import facsfast
from facsfast.cli import main

pytestmark = [
    pytest.mark.whole_program,
    pytest.mark.filterwarnings("ignore::facsfast.ManifestWarning"),
]

ROOT = Path(__file__).parents[1]
# In order: fenced code, and commands. One with capitals, such as DIR, is a synopsis.
EXAMPLE = re.compile(
    r"^```(\w+)\n(.*?)^```|^    ((?:facsfast|cat) (?:[^\nA-Z]|(?<=\\)\n)*)$", re.M | re.S
)
PAGES = [
    path
    for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if EXAMPLE.search(path.read_text())
]
PROGRAMS = {
    "c": """#include <facsfast/facsfast.h>
#include <stdio.h>
static unsigned char pixels[3 * 64 * 64];
static double landmarks[2 * 68];
int main(void) { const int width = 64, height = 64, stride = 192; const double seconds = 0;
%s }""",
    "cpp": "#include <facsfast/pipeline.hpp>\nint main() { %s }",
}


@pytest.fixture(scope="module")
def files(demo_frames, blink_clip, tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    (folder / "interviews").mkdir()
    for name in ("clip.mp4", "interviews/a.mp4"):
        shutil.copy(blink_clip, folder / name)
    for name in ("ann.jpg", "bo.jpg"):
        Image.fromarray(demo_frames[0]).save(folder / name)
    shutil.copy(Path(facsfast.get_model_dir(), "shipped-68.facsfast"), folder)
    stills = [row | {"AU12": row["AU02"]} for row in write_stills(folder, demo_frames, 3)]
    write_rows(folder / "codes.csv", stills)
    sequences = []
    for subject in range(3):
        write_rows(folder / f"{subject}.corrections.csv", stills[12 * subject : 12 * subject + 12])
        write_video(
            folder / f"{subject}.mp4", [as_subject(rgb, subject) for rgb in demo_frames[:64]]
        )
        for label, onset in (("none", 1), ("blink", 17), ("none", 31), ("brows", 46)):
            span = {"onset": onset, "apex": onset + 7, "offset": onset + 13}
            sequences.append({"file": f"{subject}.mp4", "subject": subject, "label": label} | span)
    write_rows(folder / "blinks.csv", sequences)
    return folder


@pytest.fixture(scope="module")
def names(demo_frames):
    rng, rgb, head = np.random.default_rng(0), demo_frames[0], facsfast.Model.shipped().head
    mesh = facsfast.analyze_image(rgb)[0].landmarks
    rigid, grey = mesh[head.rigid], rgb[..., 1]
    samples = rng.normal(size=(120, 60))
    pupils = [mesh[[33, 133]].mean(axis=0), mesh[[362, 263]].mean(axis=0)]
    return {
        "facsfast": facsfast,
        **dict.fromkeys(["rgb", "neutral", "first_frame", "keyframe", "frame"], rgb),
        **dict.fromkeys(["points", "frontal_points"], rigid),
        **dict.fromkeys(["grid_points", "seen_points", "points_2d"], rigid + 1),
        **dict.fromkeys(
            ["points_3d", "generic_points", "generic_vertices"], head.points[head.rigid]
        ),
        **dict.fromkeys(["X", "new_samples"], samples[:, :3]),
        **dict(
            zip(
                ["left", "top", "width", "height"],
                [*mesh.min(axis=0), *np.ptp(mesh, axis=0)],
                strict=True,
            )
        ),
        "image": grey,
        "images": [grey] * 2,
        "marks": [[*pupils, mesh[164]]] * 2,
        "eye_distances": [np.linalg.norm(pupils[0] - pupils[1])] * 2,
        "hands": np.zeros(grey.shape, bool),
        "timestamp": 0.0,
        "landmarks": mesh,
        "your_detector": lambda _: mesh,
        "camera_matrix": [[800, 0, 160], [0, 800, 160], [0, 0, 1]],
        "frames": [rigid] * 2,
        "views": [rigid] * 2,
        "covariances": [np.eye(2)] * len(rigid),
        "responses": [
            -np.hypot(*np.ogrid[-y : 320 - y, -x : 320 - x]) for x, y in rigid.astype(int)
        ],
        "person_points": 1.1 * head.points[head.rigid],
        "neutral_face": rng.random((132, 192)),
        "values": samples[0],
        "samples": samples,
        "hidden": np.arange(60) < 3,
        "lengths": [60, 60],
        "y": samples[:, 0] > 0,
        "next_frames": samples[1:4, :3],
    }


def run_command(line):
    if line.startswith("cat"):
        subprocess.run(line, shell=True, check=True)
    else:
        assert main(shlex.split(line.replace("\\\n", ""), comments=True)[1:]) == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.stem)
def test_the_examples_run(page, files, names, cpp_program, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    own = {"hmm": {"frame": names["X"][0]}, "compat-rbf": {"values": names["points"]}}
    scope = names | own.get(page.stem, {})
    for language, code, command in EXAMPLE.findall(page.read_text()):
        if command:
            run_command(command)
        elif language == "python":
            exec(compile(code, page, "exec"), scope)
        else:
            (source := tmp_path / f"example.{language}").write_text(PROGRAMS[language] % code)
            assert subprocess.check_output(cpp_program(source)) == b""
    pyplot.close("all")


def test_every_link_leads_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
                assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
